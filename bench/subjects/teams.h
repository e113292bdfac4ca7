/* Kernels whose iterations have parallel loops of their own. */
#ifndef BENCH_SUBJECTS_TEAMS_H
#define BENCH_SUBJECTS_TEAMS_H

#include <cexec/cexec.h>

/* Factors each 32 x 32 block in place, with partial pivoting. */
cx_sender *factor_blocks(int64_t count, double *blocks, int32_t *pivots);

cx_sender *sparse_product(int64_t n, const int32_t *start, const int32_t *columns, const double *values,
                          const double *x, double *y);

/* n is a multiple of 64. */
cx_sender *transpose_in_tiles(int64_t n, const double *a, double *b);
cx_sender *multiply_in_tiles(int64_t n, const double *a, const double *b, double *c);

#endif
