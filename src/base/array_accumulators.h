/* The array accumulators of one launch, laid out in a copy that holds all of them.
 *
 * A back end points the kernel's arguments into copies that start as identities. When all iterations have run, it
 * merges the copies and stores the totals where the arguments first pointed. */
#ifndef CEXEC_BASE_ARRAY_ACCUMULATORS_H
#define CEXEC_BASE_ARRAY_ACCUMULATORS_H

#include "base/kernel.h"

typedef struct array_accumulator {
  const field_info *field;
  int param;
  int64_t length; /* in elements, of all its dimensions */
  size_t offset;  /* in a copy */
} array_accumulator;

typedef struct array_accumulators {
  array_accumulator list[MAX_PARAMS];
  int count;
  int64_t length; /* of all together */
  size_t
      bytes; /* of a copy, a multiple of `alignment`. Absurd shapes give MAX_COPY_BYTES, which nothing can allocate */
  size_t alignment; /* of a copy */
} array_accumulators;

#define MAX_COPY_BYTES ((size_t)1 << 56)

/* The shapes have been checked. No array is aligned to more than `max_alignment`, a power of two. */
void lay_out_array_accumulators(const kernel_info *kernel, const void *args, size_t max_alignment,
                                array_accumulators *arrays);

#endif
