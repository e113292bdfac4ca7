#include "arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_value(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left;
  const int64_t b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

/* Sorts `keys` stably, and returns where each came from. */
static int *sort_slowly(int *keys, int64_t n, bool descending) {
  int64_t *packed = HOST(int64_t, n);
  int *origins = HOST(int, n);
  for (int64_t i = 0; i < n; ++i) packed[i] = (descending ? ~keys[i] : keys[i]) * ((int64_t)1 << 32) + i;
  qsort(packed, (size_t)n, sizeof *packed, by_value);
  for (int64_t i = 0; i < n; ++i) {
    origins[i] = (int)(packed[i] & INT_MAX);
    keys[i] = (int)(descending ? ~(packed[i] >> 32) : packed[i] >> 32);
  }
  return origins;
}

static void check_sorts(cx_scheduler *s, int *host, int64_t n) {
  int *alone = UPLOAD(s, host, n);
  int *keys = UPLOAD(s, host, n);
  int *values = JUNK(s, int, n);
  CHECK_RUN(s,
            cx_pipe(CX_SORT(alone, n), CX_SEQUENCE(values, n, 0, 1), CX_SORT_BY_KEY(keys, values, n, CX_DESCENDING)));
  CHECK_ARRAY(s, values, sort_slowly(host, n, true), n);
  CHECK_ARRAY(s, keys, host, n);
  int *ascending = HOST(int, n);
  for (int64_t i = 0; i < n; ++i) ascending[i] = host[n - 1 - i];
  CHECK_ARRAY(s, alone, ascending, n);
}

TEST_ON(sorts_are_stable_in_both_directions, ON_ALL) { for_each_input(s, check_sorts); }

/* One outlier leaves nearly all keys in one bucket, which is too large for the cache. */
TEST_ON(skewed_keys_are_sorted, ON_THREADS | ON_CUDA_AUTO | ON_OPENCL) {
  const int64_t n = TEST_SANITIZED ? 70000 : 300000;
  int *keys = HOST(int, n);
  for (int64_t i = 0; i < n; ++i) keys[i] = i == n / 2 ? INT_MIN : (int)(random_bits() % 500000);
  check_sorts(s, keys, n);
}

static void check_merge_and_bounds(cx_scheduler *s, int *host, int64_t total) {
  const int64_t n = total / 3;
  const int64_t m = total - n;
  sort_slowly(host, n, false);
  sort_slowly(host + n, m, false);
  int64_t *lower = HOST(int64_t, n);
  int *upper = HOST(int, n);
  for (int64_t i = 0, low = 0, high = 0; i < n; ++i) {
    while (low < m && host[n + low] < host[i]) ++low;
    while (high < m && host[n + high] <= host[i]) ++high;
    lower[i] = low;
    upper[i] = (int)high;
  }
  const int *in = UPLOAD(s, host, n);
  const int *other = UPLOAD(s, host + n, m);
  int64_t *found_lower = JUNK(s, int64_t, n);
  int *found_upper = JUNK(s, int, n);
  int *merged = JUNK(s, int, total);
  CHECK_RUN(s, cx_when_all(CX_LOWER_BOUND(found_lower, in, n, other, m), CX_UPPER_BOUND(found_upper, in, n, other, m),
                           CX_MERGE(merged, in, n, other, m)));
  CHECK_ARRAY(s, found_lower, lower, n);
  CHECK_ARRAY(s, found_upper, upper, n);
  sort_slowly(host, total, false);
  CHECK_ARRAY(s, merged, host, total);
}

TEST_ON(merge_and_bounds_agree_with_a_loop, ON_ALL) { for_each_input(s, check_merge_and_bounds); }

TEST_ON(nans_sort_by_their_sign_and_zeros_are_equal, ON_ALL) {
  enum { KINDS = 8, EACH = 5, N = KINDS * EACH };
  const float kinds[KINDS] = {NAN, 0.0F, -1, INFINITY, -0.0F, -NAN, -INFINITY, 1e-45F};
  const int ranks[KINDS] = {6, 3, 2, 5, 3, 0, 1, 4};
  float host[N];
  float wanted[N];
  for (int i = 0; i < N; ++i) host[i] = kinds[i % KINDS];
  for (int rank = 0, at = 0; rank < KINDS; ++rank)
    for (int i = 0; i < N; ++i)
      if (ranks[i % KINDS] == rank) wanted[at++] = host[i];
  float *keys = UPLOAD(s, host, N);
  CHECK_EQ(count_from(s, CX_MIN_ELEMENT(keys, N)), 5);
  CHECK(answer_from(s, cx_pipe(CX_SORT(keys, N), CX_IS_SORTED(keys, N))));
  CHECK_ARRAY(s, keys, wanted, N);
  CHECK_EQ(count_from(s, CX_UNIQUE(keys, keys, N)), 2 * EACH + 5);
}

typedef struct odd_size {
  char bytes[37];
} odd_size;

TEST_ON(values_of_any_size_follow_their_keys, ON_ALL) {
  enum { N = 1001 };
  int *host = HOST(int, N);
  odd_size *before = HOST(odd_size, N);
  odd_size *after = HOST(odd_size, N);
  for (int i = 0; i < N; ++i) {
    host[i] = (int)(random_bits() % 300);
    for (size_t k = 0; k < sizeof(odd_size); ++k) before[i].bytes[k] = (char)random_bits();
  }
  int *keys = UPLOAD(s, host, N);
  odd_size *values = UPLOAD(s, before, N);
  CHECK_RUN(s, CX_SORT_BY_KEY(keys, values, N));
  const int *origins = sort_slowly(host, N, false);
  for (int i = 0; i < N; ++i) after[i] = before[origins[i]];
  CHECK_ARRAY(s, values, after, N);
}

CX_COMPARATOR(at_random, (int, a, b), (), { return ((unsigned)a * 2654435761U + (unsigned)b * 40503U) >> 15 & 1; })

TEST_ON(keys_with_no_order_are_merged_and_sorted_within_their_arrays, ON_SHUFFLE) {
  enum { N = 6000 };
  int *host = HOST(int, N + 1);
  for (int i = 0; i < N; ++i) host[i] = 1 + (int)(random_bits() % 1000);
  int *keys = UPLOAD(s, host, N + 1), *out = JUNK(s, int, N + 1);
  CHECK_RUN(s, cx_pipe(CX_MERGE(out, keys, N / 3, keys + N / 3, N - N / 3), CX_SORT(keys, N, at_random)));
  CHECK_ARRAY(s, out + N, &(int){0x5a5a5a5a}, 1);
  CHECK_ARRAY(s, keys + N, &(int){0}, 1);
  CHECK_EQ(count_from(s, CX_MIN_ELEMENT(keys, N + 1)), N);
}
