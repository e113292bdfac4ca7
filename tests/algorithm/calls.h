/* A call of each algorithm that has an n, in place too where it can be. */
#ifndef CEXEC_TESTS_ALGORITHM_CALLS_H
#define CEXEC_TESTS_ALGORITHM_CALLS_H

#include <cexec/cexec.h>

typedef struct operands {
  int *x, *y;          /* n each */
  int *out, *out_keys; /* n + m each */
  const int *indices;  /* n, each below n and all different */
  const int *offsets;  /* 4 */
  int64_t m;           /* the first m of `y` are sorted */
} operands;

/* The calls from SORTED_CALLS on need `x` sorted. */
enum { CALLS = 39, SORTED_CALLS = 33 };

/* It sends an int64_t or a bool, or passes. */
cx_sender *call_number(int k, operands on, int64_t n);

bool call_sends_bool(int k);

#endif
