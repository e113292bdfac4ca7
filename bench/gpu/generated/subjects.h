/* Pipelines that show what generating code costs. The arrays are borrowed, and in the scheduler's memory. */
#ifndef BENCH_GPU_GENERATED_SUBJECTS_H
#define BENCH_GPU_GENERATED_SUBJECTS_H

#include <cexec/cexec.h>

/** The doubles that multigrid_solve needs for a cube of `side` cells a side, which is a power of two from 4 up. */
int64_t multigrid_doubles(int64_t side);

/** Solves Poisson's equation by CG with a V-cycle, and sets `*reduction` to the factor by which the residual fell. */
cx_sender *multigrid_solve(int64_t side, double *memory, double *reduction);

/** Sorts with a comparator, in a file that embeds a header of 500 functions. The order is descending. */
cx_sender *sort_beside_header(int32_t *keys, int64_t n);

/** Both set `*total` to the sum of `n` random walks: in one CX_REDUCE, or by a CX_FOR into `scores` and a sum. */
cx_sender *walks_reduced(int64_t n, double *total);
cx_sender *walks_stored(int64_t n, double *scores, double *total);

#endif
