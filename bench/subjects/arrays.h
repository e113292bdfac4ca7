/* Algorithms over 32-bit elements. The arrays are borrowed. */
#ifndef BENCH_SUBJECTS_ARRAYS_H
#define BENCH_SUBJECTS_ARRAYS_H

#include <cexec/cexec.h>

/** Each has its result in `out`; the sort also has its keys there. */
cx_sender *array_sort(uint32_t *out, const uint32_t *in, int64_t n);
cx_sender *array_scan(uint32_t *out, const uint32_t *in, int64_t n);
cx_sender *array_reduce(uint32_t *out, const uint32_t *in, int64_t n);

#endif
