/* Pipelines over plain vectors. The arrays are borrowed. */
#ifndef BENCH_SUBJECTS_VECTORS_H
#define BENCH_SUBJECTS_VECTORS_H

#include <cexec/cexec.h>

/** a = b + scale * c. */
cx_sender *vector_triad(int64_t n, double *a, const double *b, double scale, const double *c);

/** *result = u·v. */
cx_sender *vector_dot(int64_t n, const double *u, const double *v, double *result);

/** Each round is x += alpha * p, then r -= alpha * q, then alpha = UPDATE_ALPHA(n, r·w). q and w may be x or r. */
typedef struct update_loop {
  int64_t n, rounds;
  double *x, *r;
  const double *p, *q, *w;
  double *alpha;
} update_loop;

#define UPDATE_ALPHA(n, dot) (0.01 * (double)(n) / ((double)(n) + fabs(dot)))

cx_sender *vector_updates(const update_loop *loop);

#endif
