#include "arrays.h"

#include <math.h>

CX_PREDICATE(above, (int, x), ((int, limit)), { return x > limit; })

static void check_sums(cx_scheduler *s, int *keys, int64_t n) {
  int64_t sum = 0;
  uint64_t squares = 0;
  int greatest = INT_MIN;
  for (int64_t i = 0; i < n; ++i) {
    sum += keys[i];
    squares += (uint64_t)keys[i] * (uint64_t)keys[i];
    if (keys[i] > greatest) greatest = keys[i];
  }
  const int *in = UPLOAD(s, keys, n);
  uint64_t found_squares = 1;
  int found_greatest = 1;
  CHECK_EQ(count_from(s, CX_REDUCE_ARRAY(int64_t, in, n, CX_SUM)), sum);
  CHECK_RUN(s, cx_pipe(cx_when_all(CX_INNER_PRODUCT(uint64_t, in, in, n), CX_REDUCE_ARRAY(int, in, n, CX_MAX)),
                       CX_INTO(&found_squares, &found_greatest)));
  CHECK_EQ(found_squares, squares);
  CHECK_EQ(found_greatest, greatest);
}

TEST_ON(sums_have_the_type_that_is_asked_for, ON_ALL) { for_each_input(s, check_sums); }

TEST_ON(min_and_max_skip_nans_in_reductions_and_scans, ON_ALL) {
  enum { N = 20011 };
  static double x[N], wanted[N];
  for (int i = 0; i < N; ++i) {
    x[i] = i % 3 == 0 ? NAN : (double)i;
    wanted[i] = i == 0 ? -INFINITY : (double)(i - (i % 3 == 0));
  }
  const double *in = UPLOAD(s, x, N);
  double *out = JUNK(s, double, N);
  double least = 0, greatest = 0, of_one_nan = 0;
  CHECK_RUN(s, cx_pipe(cx_when_all(CX_REDUCE_ARRAY(double, in, N, CX_MIN), CX_REDUCE_ARRAY(double, in, N, CX_MAX),
                                   CX_REDUCE_ARRAY(double, in, 1, CX_MIN), CX_INCLUSIVE_SCAN(out, in, N, CX_MAX)),
                       CX_INTO(&least, &greatest, &of_one_nan)));
  CHECK_EQ(least, 1);
  CHECK_EQ(greatest, wanted[N - 1]);
  CHECK_EQ(of_one_nan, INFINITY);
  CHECK_ARRAY(s, out, wanted, N);
}

static void check_extremes(cx_scheduler *s, int *keys, int64_t n) {
  int64_t least = 0;
  int64_t greatest = 0;
  for (int64_t i = 0; i < n; ++i) {
    if (keys[i] < keys[least]) least = i;
    if (keys[i] > keys[greatest]) greatest = i;
  }
  const int *in = UPLOAD(s, keys, n);
  CHECK_EQ(count_from(s, CX_MIN_ELEMENT(in, n)), least);
  CHECK_EQ(count_from(s, CX_MAX_ELEMENT(in, n)), greatest);
}

TEST_ON(min_and_max_element_find_the_first, ON_ALL) { for_each_input(s, check_extremes); }

static void check_searches(cx_scheduler *s, int *keys, int64_t n) {
  const int limit = n > 0 ? keys[n / 2] : 0;
  int64_t count = 0;
  int64_t first = n;
  bool sorted = true;
  for (int64_t i = n - 1; i >= 0; --i) {
    count += keys[i] > limit;
    if (keys[i] > limit) first = i;
    sorted &= i == 0 || keys[i - 1] <= keys[i];
  }
  const int *in = UPLOAD(s, keys, n);
  const int *same = UPLOAD(s, keys, n);
  CHECK_EQ(count_from(s, CX_COUNT_IF(in, n, above, .limit = limit)), count);
  CHECK_EQ(count_from(s, CX_FIND_IF(in, n, above, .limit = limit)), first);
  CHECK_EQ(answer_from(s, CX_IS_SORTED(in, n)), sorted);
  CHECK(answer_from(s, CX_EQUAL(in, same, n)));
  if (n == 0) return;
  keys[n - 1] ^= 1;
  const int *changed = UPLOAD(s, keys, n);
  CHECK(!answer_from(s, CX_EQUAL(in, changed, n)));
}

TEST_ON(searches_agree_with_a_loop, ON_ALL) { for_each_input(s, check_searches); }
