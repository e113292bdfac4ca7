/* A user's predicates, comparators and reducers. */
#include "arrays.h"

#include <math.h>

CX_SHARED(
    typedef struct {
      double value;
      int64_t index;
    } ranked;

    /* x -> scale * x + shift */
    typedef struct { uint32_t scale, shift; } affine;)

CX_REDUCER(best, (ranked, a, b), (-INFINITY, -1),
           { return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a; })

CX_REDUCER(and_then, (affine, f, g), (1, 0), { return (affine){f.scale * g.scale, f.shift * g.scale + g.shift}; })

CX_REDUCER(either, (unsigned, a, b), (0), { return a | b; })

CX_COMPARATOR(by_value, (ranked, a, b), (), { return a.value < b.value; })

CX_COMPARATOR(by_table, (int, a, b), ((const double *, table), (double, sign)),
              { return sign * table[a] < sign * table[b]; })

CX_COMPARATOR(at_most, (int, a, b), (), { return a <= b; })

CX_PREDICATE(between, (ranked, x), ((double, low), (const double *, high)),
             { return x.value >= low && x.value < *high; })

CX_REDUCE_KERNEL(survey, (i), ((const ranked *, x)), ((ranked, top, best), (unsigned, bits, either), (int, n, CX_SUM)),
                 {
                   top = best(top, x[i]);
                   bits = either(bits, (unsigned)x[i].value);
                   ++n;
                 })

enum { N = 9001, LEVELS = 100 };

static ranked *random_ranked(void) {
  ranked *x = HOST(ranked, N);
  for (int i = 0; i < N; ++i) x[i] = (ranked){(double)(random_bits() % LEVELS), i};
  return x;
}

static ranked *in_stable_order(const ranked *x) {
  ranked *sorted = HOST(ranked, N);
  for (int level = 0, at = 0; level < LEVELS; ++level)
    for (int i = 0; i < N; ++i)
      if (x[i].value == level) sorted[at++] = x[i];
  return sorted;
}

TEST_ON(a_reducer_works_in_a_kernel_and_on_an_array, ON_ALL) {
  ranked *host = random_ranked();
  int first = 0;
  while (host[first].value != LEVELS - 1) ++first;
  const ranked *x = UPLOAD(s, host, N);
  ranked of_kernel;
  ranked of_array;
  ranked of_nothing;
  unsigned bits = 0;
  int n = 0;
  CHECK_RUN(s, cx_pipe(cx_when_all(CX_REDUCE(survey, cx_range1(N), .x = x), CX_REDUCE_ARRAY(ranked, x, N, best),
                                   CX_REDUCE_ARRAY(ranked, x, 0, best)),
                       CX_INTO(&of_kernel, &bits, &n, &of_array, &of_nothing)));
  CHECK_EQ(of_kernel.index, first);
  CHECK_EQ(bits, 127);
  CHECK_EQ(n, N);
  CHECK_EQ(of_array.index, first);
  CHECK_EQ(of_nothing.index, -1);
}

TEST_ON(scans_do_not_need_a_commutative_reducer, ON_ALL) {
  enum { RUN = 4000 };
  affine *host = HOST(affine, N);
  affine *whole = HOST(affine, N);
  affine *by_run = HOST(affine, N);
  short *host_keys = HOST(short, N);
  for (int i = 0; i < N; ++i) {
    host[i] = (affine){(uint32_t)random_bits() | 1, (uint32_t)random_bits()};
    host_keys[i] = (short)(i / RUN);
    whole[i] = i > 0 ? and_then(whole[i - 1], host[i]) : host[i];
    by_run[i] = i % RUN > 0 ? and_then(by_run[i - 1], host[i]) : host[i];
  }
  const affine *in = UPLOAD(s, host, N);
  const short *keys = UPLOAD(s, host_keys, N);
  affine *out = JUNK(s, affine, N);
  short *out_keys = JUNK(s, short, N);
  CHECK_RUN(s, CX_INCLUSIVE_SCAN(out, in, N, and_then));
  CHECK_ARRAY(s, out, whole, N);
  CHECK_RUN(s, CX_INCLUSIVE_SCAN_BY_KEY(out, keys, in, N, and_then));
  CHECK_ARRAY(s, out, by_run, N);
  const affine totals[] = {by_run[RUN - 1], by_run[2 * RUN - 1], by_run[N - 1]};
  CHECK_EQ(count_from(s, CX_REDUCE_BY_KEY(out_keys, out, keys, in, N, and_then)), 3);
  CHECK_ARRAY(s, out, totals, 3);
}

TEST_ON(a_comparator_orders_structs_stably, ON_ALL) {
  enum { HALF = N / 2 };
  ranked *host = random_ranked();
  const ranked *sorted = in_stable_order(host);
  ranked *x = UPLOAD(s, host, N);
  ranked *merged = JUNK(s, ranked, N);
  CHECK_EQ(count_from(s, CX_MIN_ELEMENT(x, N, by_value)), sorted[0].index);
  CHECK_RUN(s, cx_pipe(CX_SORT(x, HALF, by_value), CX_SORT(x + HALF, N - HALF, by_value),
                       CX_MERGE(merged, x, HALF, x + HALF, N - HALF, by_value)));
  CHECK_ARRAY(s, merged, sorted, N);
  CHECK_EQ(count_from(s, CX_UNIQUE(x, merged, N, by_value)), LEVELS);
  CHECK_ARRAY(s, x, sorted, 1);
}

TEST_ON(functions_take_arguments, ON_ALL) {
  ranked *host = random_ranked();
  const ranked *sorted = in_stable_order(host);
  double *host_table = HOST(double, N);
  int *wanted = HOST(int, N);
  int64_t in_range = 0;
  for (int i = 0; i < N; ++i) {
    host_table[i] = -host[i].value;
    wanted[i] = (int)sorted[i].index;
    in_range += host[i].value >= 10 && host[i].value < 30;
  }
  const double *table = UPLOAD(s, host_table, N);
  int *order = JUNK(s, int, N);
  CHECK_RUN(s, cx_pipe(CX_SEQUENCE(order, N, 0, 1), CX_SORT(order, N, by_table, .table = table, .sign = -1)));
  CHECK_ARRAY(s, order, wanted, N);
  ranked *x = UPLOAD(s, host, N);
  double *high = JUNK(s, double, 1);
  CHECK_EQ(count_from(s, cx_pipe(CX_JUST(double, 30), CX_INTO(high), CX_COPY_IF(x, x, N, between, 10, high))),
           in_range);
}

TEST_ON(a_comparator_that_is_not_strict_stays_within_the_arrays, ON_ALL) {
  int *keys = JUNK(s, int, N);
  CHECK_EQ(
      count_from(s, cx_pipe(CX_FILL(keys, N, 2), CX_SORT(keys, N, at_most), CX_REDUCE_ARRAY(int64_t, keys, N, CX_SUM))),
      2 * N);
}

TEST(generic_versions_compile_for_a_gpu) {
  enum { FEW = 40 };
  static ranked x[FEW];
  static affine f[FEW];
  static float reals[FEW];
  static short keys[FEW];
  cx_error err;
  const cx_status status = cx_check_kernels(
      cx_pipe(CX_REDUCE(survey, cx_range1(FEW), .x = x), CX_REDUCE_ARRAY(ranked, x, FEW, best), CX_SORT(x, 2, by_value),
              CX_INCLUSIVE_SCAN(f, f, 2, and_then), CX_COUNT_IF(x, FEW, between, .low = 0, .high = NULL),
              CX_INNER_PRODUCT(double, reals, reals, FEW), CX_HISTOGRAM(keys, 2, reals, FEW, 0, 1),
              CX_HISTOGRAM(keys, 2, keys + 2, 9, 0, 1)),
      &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}
