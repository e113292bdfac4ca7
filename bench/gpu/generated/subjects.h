/* Pipelines that show what generating code costs. The arrays are borrowed, and in the scheduler's memory. */
#ifndef BENCH_GPU_GENERATED_SUBJECTS_H
#define BENCH_GPU_GENERATED_SUBJECTS_H

#include <cexec/cexec.h>

/** Sorts with a comparator, in a file that embeds a header of 500 functions. The order is descending. */
cx_sender *sort_beside_header(int32_t *keys, int64_t n);

/** Both set `*total` to the sum of `n` random walks: in one CX_REDUCE, or by a CX_FOR into `scores` and a sum. */
cx_sender *walks_reduced(int64_t n, double *total);
cx_sender *walks_stored(int64_t n, double *scores, double *total);

#endif
