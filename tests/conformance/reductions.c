/* Reductions. */
#include "harness/kernels.h"

#include <math.h>

CX_REDUCE_KERNEL(statistics, (i), ((const int64_t *, x)),
                 ((int8_t, least, CX_MIN), (double, product, CX_PRODUCT), (uint16_t, most, CX_MAX),
                  (float, total, CX_SUM), (bool, any, CX_MAX), (double, top, CX_MAX), (uint64_t, wrapped, CX_SUM),
                  (float, bottom, CX_MIN)),
                 {
                   const int64_t v = x[i] + i % 100;
                   if (v < least) least = (int8_t)v;
                   product *= i % 1000 == 0 ? 2.0 : 1.0;
                   if (v + 60000 > most) most = (uint16_t)(v + 60000);
                   total += 0.5F;
                   any = any || i == 777;
                   if (-1.0 - (double)i > top) top = -1.0 - (double)i;
                   wrapped += UINT64_MAX;
                   if ((float)(i + 1) < bottom) bottom = (float)(i + 1);
                 })

typedef struct summary {
  int8_t least;
  double product;
  uint16_t most;
  float total;
  bool any;
  double top;
  uint64_t wrapped;
  float bottom;
} summary;

static summary summarise(cx_scheduler *s, const int64_t *x, int64_t n) {
  summary r = {.any = true, .total = -1, .most = 1, .wrapped = 1};
  CHECK_RUN(s, cx_pipe(CX_REDUCE(statistics, cx_range1(n), .x = x),
                       CX_INTO(&r.least, &r.product, &r.most, &r.total, &r.any, &r.top, &r.wrapped, &r.bottom)));
  return r;
}

TEST_ON(one_pass_fills_accumulators_of_several_types, ON_ALL) {
  enum { N = 30001 };
  int64_t *x = device_array(s, N);
  CHECK_RUN(s, fill(x, N, 3));
  const summary r = summarise(s, x, N);
  CHECK_EQ(r.least, 3);
  CHECK_EQ(r.product, 0x1p31);
  CHECK_EQ(r.most, 60102);
  CHECK_EQ(r.total, N / 2.0);
  CHECK_EQ(r.any, true);
  CHECK_EQ(r.top, -1);
  CHECK_EQ(r.wrapped, UINT64_MAX - N + 1);
  CHECK_EQ(r.bottom, 1);
}

TEST_ON(empty_reduction_sends_the_identities, ON_ALL) {
  const summary r = summarise(s, NULL, 0);
  CHECK_EQ(r.least, INT8_MAX);
  CHECK_EQ(r.product, 1);
  CHECK_EQ(r.most, 0);
  CHECK_EQ(r.total, 0);
  CHECK_EQ(r.any, false);
  CHECK_EQ(r.top, -INFINITY);
  CHECK_EQ(r.wrapped, 0);
  CHECK_EQ(r.bottom, INFINITY);
}

/* `kept` and `least` hold on to a NaN. `overwritten` takes one, and would lose it at the next iteration. `skipped`
 * never takes one. */
CX_REDUCE_KERNEL(extremes, (i), ((int64_t, first_nan), (int64_t, last_nan)),
                 ((double, kept, CX_MAX), (float, least, CX_MIN), (double, overwritten, CX_MAX),
                  (double, skipped, CX_MAX)),
                 {
                   const double x = i >= first_nan && i <= last_nan ? NAN : 1.0;
                   if (x > kept || isnan(x)) kept = x;
                   if (x < least || isnan(x)) least = (float)x;
                   overwritten = overwritten > x ? overwritten : x;
                   if (x > skipped) skipped = x;
                 })

static void check_nans_are_kept(cx_scheduler *s, int64_t n, int64_t first_nan, int64_t last_nan) {
  double kept = 0, overwritten = 0, skipped = 0;
  float least = 0;
  CHECK_RUN(s, cx_pipe(CX_REDUCE(extremes, cx_range1(n), .first_nan = first_nan, .last_nan = last_nan),
                       CX_INTO(&kept, &least, &overwritten, &skipped)));
  CHECK(isnan(kept));
  CHECK(isnan(least));
  CHECK(isnan(overwritten));
  CHECK_EQ(skipped, last_nan - first_nan + 1 < n ? 1 : -INFINITY);
}

TEST_ON(minimum_and_maximum_keep_a_nan_from_any_iteration, ON_ALL) {
  /* The largest gives each thread of a GPU several iterations. */
  const int64_t sizes[] = {1, 21, 1000, test_is_on(ON_CUDA) ? 3000017 : 30017};
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    const int64_t n = sizes[k];
    for (int64_t at = 0; at < n; at += 1 + n / 23) check_nans_are_kept(s, n, at, at);
    check_nans_are_kept(s, n, n - 1, n - 1);
    check_nans_are_kept(s, n, 0, n - 1);
  }
}

TEST_ON(reduction_starts_from_the_identity_in_each_round_and_run, ON_ALL) {
  int64_t *x = device_array(s, 5000), *total = device_array(s, 1);
  cx_op *op =
      connect_on(s, cx_pipe(fill(x, 5000, 1), cx_repeat_n(3, cx_pipe(sum_of(x, 5000), add_incoming(total, 1)))));
  start_and_wait(op);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(fetch(s, total), 6 * 5000);
}

TEST_ON(reductions_side_by_side_have_separate_scratch_memory, ON_ALL) {
  enum { N = 50000 };
  int64_t *x = device_array(s, 3 * N);
  cx_sender *first = sum_of(x, N);
  cx_sender *work = cx_when_all(cx_ref(first), sum_of(x + N, N), cx_when_all(sum_of(x + 2 * N, N - 1), first));
  CHECK_RUN(s, cx_pipe(fill(x, N, 1), fill(x + N, N, 10), fill(x + 2 * N, N, 100)));
  for (int run = 0; run < 3; ++run) CHECK_SENDS(s, cx_ref(work), N, 10 * N, 100 * (N - 1), N);
  cx_unref(work);
}

/* Terms of very different sizes, so that any other order of additions gives other bits. */
CX_REDUCE_KERNEL(rough_sum, (i), (), (double, sum, CX_SUM),
                 { sum += (double)(i * 7919 % 10007 - 5003) / (double)(1 + i % 977) * (i % 13 ? 1e-3 : 1e6); })

CX_REDUCE_KERNEL(rough_sum2, (row, col), (), (double, sum, CX_SUM),
                 { sum += (double)((row * 31 + col) * 7919 % 10007 - 5003) / (double)(1 + col); })

static const int64_t rough_sizes[] = {1000, 33333, 200003};

static cx_op *connect_rough_sums(cx_scheduler *s, int64_t n, double sums[2]) {
  return connect_on(
      s, cx_pipe(cx_when_all(CX_REDUCE(rough_sum, cx_range1(n)), CX_REDUCE(rough_sum2, cx_range2(n / 111, 111))),
                 CX_INTO(&sums[0], &sums[1])));
}

static void check_same_bits(cx_scheduler *reference, cx_scheduler *s) {
  for (size_t k = 0; k < COUNT_OF(rough_sizes); ++k) {
    double wanted[2] = {0}, got[2] = {0};
    cx_op *first = connect_rough_sums(reference, rough_sizes[k], wanted);
    start_and_wait(first);
    cx_op_destroy(first);
    CHECK(wanted[0] != 0 && wanted[1] != 0);
    cx_op *op = connect_rough_sums(s, rough_sizes[k], got);
    for (int run = 0; run < 4; ++run) {
      start_and_wait(op);
      CHECK_EQ(got[0], wanted[0]);
      CHECK_EQ(got[1], wanted[1]);
    }
    cx_op_destroy(op);
  }
}

TEST_ON(reduction_gives_the_same_bits_on_every_run, ON_ALL) { check_same_bits(test_open(test_spec()), s); }

TEST(reduction_gives_the_same_bits_for_every_thread_count) {
  static const char *const specs[] = {"threads,count=1", "threads,count=2",           "threads,count=3",
                                      "threads,count=7", "threads,count=16,fuse=off", "loop"};
  cx_scheduler *serial = test_open("serial");
  for (size_t k = 0; k < COUNT_OF(specs); ++k) check_same_bits(serial, test_open(specs[k]));
}

TEST(reduction_kernels_compile_for_a_gpu) {
  check_compiles(
      cx_pipe(CX_REDUCE(statistics, cx_range1(0), .x = NULL), cx_split(CX_REDUCE(rough_sum2, cx_range2(0, 0)))));
  check_compiles(CX_REDUCE(extremes, cx_range1(0), .first_nan = 0, .last_nan = 0));
}
