/* The data of the algorithms' rows, and cexec's side of each. */
#ifndef BENCH_GPU_ALGORITHMS_SUBJECTS_H
#define BENCH_GPU_ALGORITHMS_SUBJECTS_H

#include <cexec/cexec.h>

enum { BINS = 256, MEAN_SEGMENT = 64, SOUGHT_ABOVE = 2147000000 };

/* Device arrays of `n` elements. */
typedef struct arrays {
  int64_t n;
  int32_t *noise;   /* any bits */
  int32_t *runs;    /* ascending, with about eight of each */
  int32_t *order;   /* a permutation, in which neighbours lie far apart */
  int32_t *offsets; /* of n / MEAN_SEGMENT segments, which grow from empty to four times the mean */
  float *values;    /* -1, 0 or 1, so that sums are exact in any order */
  int32_t *out;     /* starts as `noise` */
  float *out_real;  /* starts as the bits of `noise`, with NaNs among them, and with many of either zero */
} arrays;

/* On the host. A row sets at most one. */
typedef struct answer {
  int64_t integer;
  float real;
  bool truth;
} answer;

/* Does the work of the row called `name`, or is NULL. */
cx_sender *algorithm_subject(const char *name, arrays a, answer *to);

#endif
