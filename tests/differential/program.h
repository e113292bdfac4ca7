/* What a generated plugin gives to run.c. */
#ifndef CEXEC_TESTS_DIFFERENTIAL_PROGRAM_H
#define CEXEC_TESTS_DIFFERENTIAL_PROGRAM_H

#include <cexec/cexec.h>

typedef struct generated_program {
  size_t value_count, scratch_bytes;
  cx_sender *(*step)(uint64_t *values, void *scratch);
} generated_program;

/* The body sets `values`, and may use `scratch`. */
#define PROGRAM(value_count, scratch_bytes, ...)                                \
  CX_THEN_KERNEL(whole, ((uint64_t *, values), (void *, scratch)), __VA_ARGS__) \
  static cx_sender *step(uint64_t *values, void *scratch) {                     \
    return CX_THEN(whole, .values = values, .scratch = scratch);                \
  }                                                                             \
  const generated_program program = {value_count, scratch_bytes, step};

#endif
