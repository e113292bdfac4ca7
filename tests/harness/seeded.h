/* Random numbers for generated tests. Not rand(), so that a seed means the same on every system. */
#ifndef CEXEC_TESTS_HARNESS_SEEDED_H
#define CEXEC_TESTS_HARNESS_SEEDED_H

#include <stdint.h>

/* Advances `state`, and returns a number from 0 to n - 1. */
static inline int seeded_below(uint64_t *state, int64_t n) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (int)((*state >> 33) % (uint64_t)n);
}

#endif
