/* What each algorithm takes. */
#ifndef CEXEC_ALGORITHM_SIGNATURE_H
#define CEXEC_ALGORITHM_SIGNATURE_H

#include "algorithm/elements.h"

/* Which of the types in elements.h an array has. An index is a sum that must be an integer. */
enum { ABSENT, KEYS, VALUES, SUMS, INDICES, ROLE_BITS = 7 };

/* How many elements it has. */
enum {
  LENGTH_N = 0,
  LENGTH_M = 8,
  LENGTH_N_PLUS_M = 16,
  LENGTH_OFFSETS = 24,        /* m + 1, unless m is 0 */
  LENGTH_SOME = 32,           /* it depends on the data, unless n is 0 */
  LENGTH_SOME_OF_EITHER = 40, /* likewise, unless n and m are 0 */
  LENGTH_NONE = 64            /* a type without an array */
};

enum { OUT, OUT_KEYS, IN, OTHER, KEY_ARRAY, VALUE_ARRAY, ARGUMENTS };

enum { OUT_MAY_BE_IN = 1, NUMBER_KEYS = 2, OUT_KEYS_MAY_BE_KEYS = 4 };

typedef struct signature {
  const char *name;                   /* of its macro */
  int function_role;                  /* 0 if it takes none */
  unsigned char arguments[ARGUMENTS]; /* a role and a length */
  unsigned char flags;
} signature;

/* NULL for an algorithm of a later version. */
const signature *signature_of(cx_algorithm_kind kind);

size_t constants_size(const cx_algorithm *a);

/* `k` is OUT, IN and so on. The role is ABSENT, KEYS and so on. */
const cx_array *argument_at(const cx_algorithm *a, int k);
int argument_role(const cx_algorithm *a, int k);

/* Whether `other` holds the offsets of segments. */
bool has_offsets(const cx_algorithm *a);

element_types types_of(const cx_algorithm *a);

#endif
