/* The one operation on data. It neither commutes nor associates, so a result shows the order of the steps behind it. */
#ifndef TESTS_RANDOM_MIX_H
#define TESTS_RANDOM_MIX_H

#include <cexec/kernel.h>

CX_SHARED(static inline int64_t mix(int64_t a, int64_t b) {
  const uint64_t both = ((uint64_t)a * 31U + (uint64_t)b + 1U) * 0x9e3779b97f4a7c15U;
  return (int64_t)(both >> 33);
})

#endif
