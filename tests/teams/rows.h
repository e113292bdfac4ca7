/* A header of the user's, which kernels see through CX_INCLUDE. */
#ifndef TESTS_TEAMS_ROWS_H
#define TESTS_TEAMS_ROWS_H

#include <cexec/cexec.h>

static inline double harmonic_sum(int64_t first, int64_t count) {
  double sum = 0;
  CX_EACH_REDUCE(k, first, first + count, sum, CX_SUM) sum += 1 / (double)k;
  return sum;
}

#endif
