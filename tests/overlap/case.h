/* The generated file is compiled twice. CASE makes a kernel of a body, or with AS_LOOPS a plain loop.
 *
 * The arrays hold numbers of type T, and the pointers point to E, which is T or a struct of them. `q` starts `shift`
 * elements into its array. A body also sees j, n, stride, `both`, which holds p and q again, and perhaps `sum`. */
#ifndef CEXEC_TESTS_OVERLAP_CASE_H
#define CEXEC_TESTS_OVERLAP_CASE_H

#include "trial.h"

#include <string.h>

#define DEFINE_PAIR(name, E) \
  typedef struct {           \
    E *p, *q;                \
  } name##_pair;

#ifdef AS_LOOPS

#define LOOP_1 for (int64_t col = 0; col < ITERATIONS; ++col)
#define LOOP_2                             \
  for (int64_t row = 0; row < ROWS; ++row) \
    for (int64_t col = 0; col < COLS; ++col)

/* Small whole numbers, so that floating-point sums are exact in any order. */
#define CASE(name, kind, rank, T, E, Sum, width, shift, ...)                                        \
  DEFINE_PAIR(name, E)                                                                              \
  static void fill_##name(void *array, int salt) {                                                  \
    for (int k = 0; k < (width)*ITERATIONS; ++k) ((T *)array)[k] = (T)((k * 37 + salt * 11) % 101); \
  }                                                                                                 \
  static void run_##name(const trial *t, void *total) {                                             \
    E *p = t->p, *q = (E *)t->q + (shift);                                                          \
    const E *r = t->r;                                                                              \
    const name##_pair both = {p, q};                                                                \
    const int64_t j = t->j, n = ITERATIONS, stride = width;                                         \
    Sum sum = 0;                                                                                    \
    LOOP_##rank __VA_ARGS__ memcpy(total, &sum, sizeof sum);                                        \
  }                                                                                                 \
  static const loop_case name = {#name, #__VA_ARGS__, width, fill_##name, run_##name};

#define ENTRY(name) &name,
#define TABLE(...)                                \
  const loop_case *const loops[] = {__VA_ARGS__}; \
  const int case_count = sizeof loops / sizeof *loops;

#else

#include <cexec/kernel.h>

#define INDICES_1 (col)
#define INDICES_2 (row, col)
#define RANGE_1 \
  { .extent_ = {1, 1, ITERATIONS}, .rank_ = 1 }
#define RANGE_2 \
  { .extent_ = {1, ROWS, COLS}, .rank_ = 2 }
#define PARAMS(name, E) \
  ((E *, p), (E *, q), (const E *, r), (name##_pair, both), (int, j), (int64_t, n), (int64_t, stride))
#define FOR_KERNEL(name, indices, params, Sum, ...) CX_FOR_KERNEL(name, indices, params, __VA_ARGS__)
#define REDUCE_KERNEL(name, indices, params, Sum, ...) \
  CX_REDUCE_KERNEL(name, indices, params, (Sum, sum, CX_SUM), __VA_ARGS__)

static inline cx_run_fn_ *code_of(const cx_kernel_ *kernel, version wanted) {
  if (wanted == DISJOINT && kernel->run_disjoint_) return kernel->run_disjoint_;
  return wanted == PLAIN ? kernel->run : kernel->run_wide;
}

/* It calls the kernel's CPU code itself, since the library would run only one of the versions. */
#define CASE(name, kind, rank, T, E, Sum, width, shift, ...)                                                    \
  DEFINE_PAIR(name, E)                                                                                          \
  kind##_KERNEL(name, INDICES_##rank, PARAMS(name, E), Sum, __VA_ARGS__) static void run_##name(const trial *t, \
                                                                                                void *total) {  \
    E *p = t->p, *q = (E *)t->q + (shift);                                                                      \
    const struct cx_args_##name args = {RANGE_##rank, p, q, t->r, {p, q}, t->j, ITERATIONS, width};             \
    cx_run_fn_ *volatile run = code_of(&cx_kernel_of_##name, t->version);                                       \
    run(&args, 0, ITERATIONS, total);                                                                           \
  }

#define ENTRY(name) run_##name,
#define TABLE(...) trial_fn *const kernels[] = {__VA_ARGS__};

#endif

#endif
