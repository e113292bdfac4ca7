/* What each algorithm takes, and the checks that follow from it. */
#ifndef CEXEC_ALGORITHM_SIGNATURE_H
#define CEXEC_ALGORITHM_SIGNATURE_H

#include "algorithm/composer.h"

/* Which of the types in elements.h an array has. An index is a sum that must be an integer. */
typedef enum argument_role { ABSENT, KEYS, VALUES, SUMS, INDICES } argument_role;

/* How many elements it has. SOME depends on the data, and NONE is a type without an array. */
typedef enum argument_length { LENGTH_N, LENGTH_M, LENGTH_N_PLUS_M, LENGTH_SOME, LENGTH_NONE } argument_length;

typedef struct argument {
  argument_role role;
  argument_length length;
} argument;

enum { OUT, OUT_KEYS, IN, OTHER, KEY_ARRAY, VALUE_ARRAY, ARGUMENTS };

typedef struct signature {
  version_fn *generic;
  int function_role; /* 0 if it takes none */
  argument arguments[ARGUMENTS];
  bool out_may_be_in;
  bool needs_number_keys;
} signature;

/* NULL for an algorithm of a later version. */
const signature *signature_of(cx_algorithm_kind kind);
const char *algorithm_name(cx_algorithm_kind kind);

size_t constants_size(const cx_algorithm *a);

/* What can be checked without knowing the scheduler. */
cx_status check_algorithm(const cx_algorithm *a, cx_error *err);

cx_status check_algorithm_memory(const cx_algorithm *a, const cx_scheduler *s, cx_error *err);

element_types types_of(const cx_algorithm *a);

#endif
