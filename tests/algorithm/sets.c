#include "arrays.h"

#include <math.h>
#include <stdlib.h>

/* The origin shows which of several equal elements was taken. */
CX_SHARED(typedef struct { int key, origin; } member;)
CX_COMPARATOR(by_key, (member, a, b), (), { return a.key < b.key; })

enum { ONLY_A = 1, ONLY_B = 2, BOTH = 4 };

static int compare_ints(const void *a, const void *b) {
  return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static member *sorted_members(int *keys, int64_t n, int first_origin) {
  member *members = HOST(member, n);
  qsort(keys, (size_t)n, sizeof *keys, compare_ints);
  for (int i = 0; i < n; ++i) members[i] = (member){keys[i], first_origin + i};
  return members;
}

static int64_t model(member *out, const member *a, int64_t n, const member *b, int64_t m, int keeps) {
  int64_t count = 0;
  for (int64_t i = 0, j = 0; i < n || j < m;) {
    const int side = j == m                ? ONLY_A
                     : i == n              ? ONLY_B
                     : a[i].key < b[j].key ? ONLY_A
                     : b[j].key < a[i].key ? ONLY_B
                                           : BOTH;
    if (keeps & side) out[count++] = side == ONLY_B ? b[j] : a[i];
    i += side != ONLY_B;
    j += side != ONLY_A;
  }
  return count;
}

static void check_operations(cx_scheduler *s, int *keys, int64_t total) {
  const int64_t n = (int64_t)(random_bits() % (uint64_t)(total + 1));
  const int64_t m = total - n;
  for (int64_t i = 1; i < total; ++i) {
    const int64_t j = (int64_t)(random_bits() % (uint64_t)(i + 1));
    const int held = keys[i];
    keys[i] = keys[j];
    keys[j] = held;
  }
  const member *host_a = sorted_members(keys, n, 0);
  const member *host_b = sorted_members(keys + n, m, (int)n);
  const member *a = UPLOAD(s, (member *)host_a, n);
  const member *b = UPLOAD(s, (member *)host_b, m);
  member *wanted = HOST(member, total + 1);
  static const int rules[] = {ONLY_A | ONLY_B | BOTH, BOTH, ONLY_A, ONLY_A | ONLY_B};
  for (int k = 0; k < 4; ++k) {
    const int64_t count = model(wanted, host_a, n, host_b, m, rules[k]);
    wanted[count] = (member){0x5a5a5a5a, 0x5a5a5a5a};
    member *out = JUNK(s, member, count + 1);
    cx_sender *work = k == 0   ? CX_SET_UNION(out, a, n, b, m, by_key)
                      : k == 1 ? CX_SET_INTERSECTION(out, a, n, b, m, by_key)
                      : k == 2 ? CX_SET_DIFFERENCE(out, a, n, b, m, by_key)
                               : CX_SET_SYMMETRIC_DIFFERENCE(out, a, n, b, m, by_key);
    CHECK_EQ(count_from(s, work), count);
    CHECK_ARRAY(s, out, wanted, count + 1);
  }
}

TEST_ON(set_operations_match_repeated_keys_one_to_one, ON_ALL) { for_each_input(s, check_operations); }

TEST_ON(set_operations_follow_the_built_in_orders, ON_ALL) {
  const double *a = UPLOAD(s, ((double[]){NAN, NAN, 2, -0.0, -1}), 5);
  const double *b = UPLOAD(s, ((double[]){NAN, 3, 0, 0}), 4);
  double *out = JUNK(s, double, 9);
  CHECK_EQ(count_from(s, CX_SET_UNION(out, a, 5, b, 4, CX_DESCENDING)), 7);
  CHECK_ARRAY(s, out, ((double[]){NAN, NAN, 3, 2, -0.0, 0, -1}), 7);
  CHECK_EQ(count_from(s, CX_SET_UNION(out, (double *)NULL, 0, b + 2, 2)), 2);
  CHECK_ARRAY(s, out, ((double[]){0, 0}), 2);
  CHECK_EQ(count_from(s, CX_SET_DIFFERENCE((double *)NULL, a, 0, b, 4)), 0);
}

TEST_ON(unsorted_sets_write_no_more_than_sorted_ones_could, ON_SHUFFLE | ON_CUDA_AUTO) {
  enum { N = 5000 };
  int *keys = HOST(int, 2 * N);
  for (int i = 0; i < 2 * N; ++i) keys[i] = (int)(random_bits() % 50);
  const int *in = UPLOAD(s, keys, 2 * N);
  int *out = JUNK(s, int, 2 * N + 1);
  CHECK_RUN(s, CX_SET_UNION(out, in, N, in + N, N));
  CHECK_ARRAY(s, &out[N + N], &(int){0x5a5a5a5a}, 1);
}
