/* What the generated file gives to compare.c: each body as a kernel, and as a plain loop. */
#ifndef CEXEC_TESTS_OVERLAP_TRIAL_H
#define CEXEC_TESTS_OVERLAP_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An odd number of columns, so that each row has whole vectors and a remainder. An iteration owns `width` elements of
 * each array. */
enum { ROWS = 3, COLS = 83, ITERATIONS = ROWS * COLS, MAX_WIDTH = 4 };

/* A kernel that has no DISJOINT version runs its WIDE one instead. Both need AVX2. */
typedef enum version { PLAIN, WIDE, DISJOINT } version;

typedef struct trial {
  void *p, *q, *r; /* the arrays; any of them may be the same */
  int j;           /* which of an iteration's elements the body chooses at run time */
  version version;
} trial;

/* Stores a reduction's sum, a double or a uint64_t, in `sum`. */
typedef void trial_fn(const trial *t, void *sum);

typedef struct loop_case {
  const char *name, *body;
  int width;
  void (*fill)(void *array, int salt);
  trial_fn *run;
} loop_case;

extern const int case_count;
extern const loop_case *const loops[];
extern trial_fn *const kernels[];

#endif
