/* The loops of a radix sort, for each size of key. They see a key as its rank: an unsigned number in sorted order. */
#ifndef CEXEC_ALGORITHM_CPU_RADIX_H
#define CEXEC_ALGORITHM_CPU_RADIX_H

#include "algorithm/elements.h"

typedef struct pairs {
  char *keys, *values; /* no values: NULL */
} pairs;

typedef struct rank_range {
  uint64_t least, greatest;
} rank_range;

static inline void include_rank(rank_range *range, uint64_t rank) {
  range->least = rank < range->least ? rank : range->least;
  range->greatest = rank > range->greatest ? rank : range->greatest;
}

typedef struct radix {
  const struct radix_loops *loops;
  size_t key_size, value_size;
  uint64_t flip;  /* turns a key's bits into its rank; a float's are first made to sort like a signed integer's */
  uint64_t least; /* is subtracted from each rank, so that only the bits that vary are sorted */
} radix;

typedef struct digit {
  int shift, bits;
} digit;

typedef struct radix_loops {
  rank_range (*measure)(const radix *r, const char *keys, int64_t n);

  /* Adds to the counts of `d`; and with `next`, to those of the digit of that width above it. */
  void (*count)(const radix *r, const char *keys, int64_t n, digit d, int64_t *counts, int64_t *next);

  /* Moves each pair to the place of its digit, and advances that place. `far` says that `to` is not in the cache. */
  void (*scatter)(const radix *r, pairs to, pairs from, int64_t n, digit d, int64_t *places, bool far);

  /* Sorts a few pairs into another array. */
  void (*insert)(const radix *r, pairs to, pairs from, int64_t n);
} radix_loops;

/* For arithmetic keys of at most 8 bytes, in a built-in order. */
radix radix_for(const element_types *types);

#endif
