/* The macros of algorithm.h, as version 0.1.0 expands them. */
#include "arrays.h"

CX_PREDICATE(is_between, (int, x), ((char, low), (double, high)), { return low < x && x < high; })
CX_PREDICATE(is_odd, (int, x), (), { return x % 2 != 0; })
CX_COMPARATOR(is_nearer, (int, a, b), ((int, to)), { return (a - to) * (a - to) < (b - to) * (b - to); })
CX_REDUCER(last_set, (int, a, b), (0), { return b ? b : a; })

#define ROOM() ARRAY(int, 0, 0, 0, 0, 0, 0)

TEST_ON(algorithms_fill_and_move, ON_ALL) {
  int *x = ROOM(), *gathered = ROOM(), *scattered = ROOM();
  const short *places = ARRAY(short, 2, 0, 1);
  CHECK_RUN(s, cx_pipe(CX_FILL(x, 5, 7), CX_SEQUENCE(x, 3, 10, 5), CX_GATHER(gathered, x, places, 3),
                       CX_SCATTER(scattered, x, places, 3), CX_REVERSE(x, x, 4)));
  CHECK_HOLDS(x, 7, 20, 15, 10, 7, 0);
  CHECK_HOLDS(gathered, 20, 10, 15);
  CHECK_HOLDS(scattered, 15, 20, 10);
}

TEST_ON(algorithms_reduce_and_search, ON_ALL) {
  const int *x = ARRAY(int, 4, 9, 1, 6, 3);
  CHECK_GIVES(double, 23, CX_REDUCE_ARRAY(double, x, 5, CX_SUM));
  CHECK_GIVES(int, 648, CX_REDUCE_ARRAY(int, x, 5, CX_PRODUCT));
  CHECK_GIVES(int, 1, CX_REDUCE_ARRAY(int, x, 5, CX_MIN));
  CHECK_GIVES(int, 9, CX_REDUCE_ARRAY(int, x, 5, CX_MAX));
  CHECK_GIVES(int64_t, 143, CX_INNER_PRODUCT(int64_t, x, x, 5));
  CHECK_GIVES(int64_t, 3, CX_MIN_ELEMENT(x, 5, is_nearer, .to = 7));
  CHECK_GIVES(int64_t, 1, CX_MAX_ELEMENT(x, 5));
  CHECK_GIVES(int64_t, 2, CX_COUNT_IF(x, 5, is_between, .low = 3, .high = 6.5));
  CHECK_GIVES(int64_t, 1, CX_FIND_IF(x, 5, is_odd));
  CHECK_GIVES(bool, true, CX_EQUAL(x, ARRAY(int, 4, 9, 2), 2));
  CHECK_GIVES(bool, false, CX_IS_SORTED(x, 3, CX_ASCENDING));
}

TEST_ON(histograms_count_integers_and_reals, ON_ALL) {
  int *of_integers = ROOM(), *of_reals = ROOM();
  CHECK_RUN(s, cx_pipe(CX_HISTOGRAM(of_integers, 3, ARRAY(int64_t, 4, 9, 1, 6, 3), 5, 0, 9),
                       CX_HISTOGRAM(of_reals, 2, ARRAY(double, 0.5, 1.25, 1.5, 3), 4, 0.5, 2.5)));
  CHECK_HOLDS(of_integers, 1, 2, 1);
  CHECK_HOLDS(of_reals, 2, 1);
  const int64_t low = (INT64_C(1) << 60) - 1; /* the macro rounds it up */
  CHECK_RUN(s, CX_HISTOGRAM(of_integers, 2, ARRAY(int64_t, low, low + 3000), 2, low, low + 4096));
  CHECK_HOLDS(of_integers, 1, 1);
}

TEST_ON(algorithms_scan, ON_ALL) {
  const int *x = ARRAY(int, 3, 0, 5, 0, 2), *keys = ARRAY(int, 1, 1, 2, 2, 2);
  int *out = ROOM(), *out_keys = ROOM();
  CHECK_RUN(s, CX_INCLUSIVE_SCAN(out, x, 5, last_set));
  CHECK_HOLDS(out, 3, 3, 5, 5, 2);
  CHECK_RUN(s, CX_EXCLUSIVE_SCAN(out, x, 5, CX_SUM));
  CHECK_HOLDS(out, 0, 3, 3, 8, 8);
  CHECK_RUN(s, CX_INCLUSIVE_SCAN_BY_KEY(out, keys, x, 5, CX_SUM));
  CHECK_HOLDS(out, 3, 3, 5, 5, 7);
  CHECK_RUN(s, CX_EXCLUSIVE_SCAN_BY_KEY(out, keys, x, 5, CX_SUM));
  CHECK_HOLDS(out, 0, 3, 0, 5, 5);
  CHECK_GIVES(int64_t, 2, CX_REDUCE_BY_KEY(out_keys, out, keys, x, 5, CX_SUM));
  CHECK_HOLDS(out_keys, 1, 2);
  CHECK_HOLDS(out, 3, 7);
}

TEST_ON(algorithms_select, ON_ALL) {
  const int *x = ARRAY(int, 4, 9, 9, 6, 3);
  int *out = ROOM();
  CHECK_GIVES(int64_t, 3, CX_COPY_IF(out, x, 5, is_odd));
  CHECK_HOLDS(out, 9, 9, 3);
  CHECK_GIVES(int64_t, 2, CX_REMOVE_IF(out, x, 5, is_odd));
  CHECK_HOLDS(out, 4, 6);
  CHECK_GIVES(int64_t, 3, CX_PARTITION(out, x, 5, is_odd));
  CHECK_HOLDS(out, 9, 9, 3, 4, 6);
  CHECK_GIVES(int64_t, 4, CX_UNIQUE(out, x, 5));
  CHECK_HOLDS(out, 4, 9, 6, 3);
}

TEST_ON(algorithms_sort_and_merge, ON_ALL) {
  int *x = ARRAY(int, 4, 9, 1, 6), *keys = ARRAY(int, 1, 8, 5), *out = ROOM();
  double *values = ARRAY(double, 0.5, 1.5, 2.5);
  const int *others = ARRAY(int, 4, 7);
  CHECK_RUN(
      s, cx_pipe(CX_SORT(x, 4), CX_SORT_BY_KEY(keys, values, 3, is_nearer, .to = 6), CX_MERGE(out, x, 4, others, 2)));
  CHECK_HOLDS(values, 2.5, 1.5, 0.5);
  CHECK_HOLDS(out, 1, 4, 4, 6, 7, 9);
  CHECK_RUN(s, cx_pipe(CX_LOWER_BOUND(out, others, 2, x, 4), CX_UPPER_BOUND(out + 2, others, 2, x, 4)));
  CHECK_HOLDS(out, 1, 3, 2, 3);
}

TEST_ON(a_placeholder_as_a_size_is_refused, ON_SERIAL) {
  cx_error err;
  cx_sender *sort = CX_SORT(ROOM(), (intptr_t)CX_IN(0, int64_t));
  CHECK_STATUS(cx_run(s, cx_pipe(CX_JUST(int64_t, 3), sort), &err), CX_ERR_INVALID, &err);
}

TEST(predicates_orders_and_reducers_compile_for_a_gpu) {
  int x[2] = {0}, out[2];
  cx_error err;
  const cx_status status =
      cx_check_kernels(cx_pipe(CX_COUNT_IF(x, 2, is_between, .low = 0, .high = 1),
                               CX_MIN_ELEMENT(x, 2, is_nearer, .to = 0), CX_INCLUSIVE_SCAN(out, x, 2, last_set)),
                       &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}
