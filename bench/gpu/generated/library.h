/* A stand-in for a program's large header: 500 functions, of which a kernel uses one. */
#ifndef BENCH_GPU_GENERATED_LIBRARY_H
#define BENCH_GPU_GENERATED_LIBRARY_H

#define ONE_FUNCTION(number)                                    \
  static inline double curve_##number(double x, int terms) {    \
    double sum = 0;                                             \
    for (int k = 1; k <= terms; ++k) sum += x / (k + (number)); \
    return sum;                                                 \
  }

/* clang-format off */
#define TEN_FUNCTIONS(n) \
  ONE_FUNCTION(n##0) ONE_FUNCTION(n##1) ONE_FUNCTION(n##2) ONE_FUNCTION(n##3) ONE_FUNCTION(n##4) \
  ONE_FUNCTION(n##5) ONE_FUNCTION(n##6) ONE_FUNCTION(n##7) ONE_FUNCTION(n##8) ONE_FUNCTION(n##9)
#define HUNDRED_FUNCTIONS(n) \
  TEN_FUNCTIONS(n##0) TEN_FUNCTIONS(n##1) TEN_FUNCTIONS(n##2) TEN_FUNCTIONS(n##3) TEN_FUNCTIONS(n##4) \
  TEN_FUNCTIONS(n##5) TEN_FUNCTIONS(n##6) TEN_FUNCTIONS(n##7) TEN_FUNCTIONS(n##8) TEN_FUNCTIONS(n##9)

HUNDRED_FUNCTIONS(1) HUNDRED_FUNCTIONS(2) HUNDRED_FUNCTIONS(3) HUNDRED_FUNCTIONS(4) HUNDRED_FUNCTIONS(5)
/* clang-format on */

#endif
