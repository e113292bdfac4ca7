/* Many dot products with one vector, in one pass. The arrays are borrowed. */
#ifndef BENCH_SUBJECTS_PROJECTION_H
#define BENCH_SUBJECTS_PROJECTION_H

#include <cexec/cexec.h>

/** h[j] = basis[j]·w for each of `m` vectors of `n` elements, `passes` times over. */
cx_sender *projections(int passes, int64_t m, int64_t n, const double *basis, const double *w, double *h);

#endif
