#include "arrays.h"

/* Returns the number of runs. Without keys there is one. */
static int64_t scan_slowly(int64_t *inclusive, int64_t *exclusive, const int *keys, const int *values, int64_t n) {
  int64_t runs = 0;
  for (int64_t i = 0; i < n; ++i) {
    const bool starts = i == 0 || (keys && keys[i] != keys[i - 1]);
    runs += starts;
    exclusive[i] = starts ? 0 : inclusive[i - 1];
    inclusive[i] = exclusive[i] + values[i];
  }
  return runs;
}

static void check_scans(cx_scheduler *s, int *keys, int64_t n) {
  int64_t *inclusive = HOST(int64_t, n);
  int64_t *exclusive = HOST(int64_t, n);
  scan_slowly(inclusive, exclusive, NULL, keys, n);
  int *in = UPLOAD(s, keys, n);
  int64_t *out = JUNK(s, int64_t, n);
  CHECK_RUN(s, CX_INCLUSIVE_SCAN(out, in, n, CX_SUM));
  CHECK_ARRAY(s, out, inclusive, n);
  CHECK_RUN(s, CX_EXCLUSIVE_SCAN(out, in, n, CX_SUM));
  CHECK_ARRAY(s, out, exclusive, n);

  CHECK_RUN(s, CX_EXCLUSIVE_SCAN(in, in, n, CX_MIN));
  int *least = HOST(int, n);
  for (int64_t i = 0; i < n; ++i) least[i] = i == 0 ? INT_MAX : keys[i - 1] < least[i - 1] ? keys[i - 1] : least[i - 1];
  CHECK_ARRAY(s, in, least, n);
}

TEST_ON(scans_agree_with_a_loop, ON_ALL) { for_each_input(s, check_scans); }

static void check_by_key(cx_scheduler *s, int *host_keys, int64_t n) {
  int *values = HOST(int, n);
  int64_t *wide = HOST(int64_t, n);
  for (int64_t i = 0; i < n; ++i) wide[i] = values[i] = (int)(uint32_t)random_bits();
  int64_t *inclusive = HOST(int64_t, n);
  int64_t *exclusive = HOST(int64_t, n);
  const int64_t runs = scan_slowly(inclusive, exclusive, host_keys, values, n);
  const int *keys = UPLOAD(s, host_keys, n);
  const int *in = UPLOAD(s, values, n);
  int64_t *out = JUNK(s, int64_t, n);
  int64_t *in_place = UPLOAD(s, wide, n);
  CHECK_RUN(s, CX_INCLUSIVE_SCAN_BY_KEY(out, keys, in, n, CX_SUM));
  CHECK_ARRAY(s, out, inclusive, n);
  CHECK_RUN(s, CX_EXCLUSIVE_SCAN_BY_KEY(in_place, keys, in_place, n, CX_SUM));
  CHECK_ARRAY(s, in_place, exclusive, n);

  int *out_keys = JUNK(s, int, runs);
  int64_t *totals = JUNK(s, int64_t, runs);
  CHECK_EQ(count_from(s, CX_REDUCE_BY_KEY(out_keys, totals, keys, in, n, CX_SUM)), runs);
  for (int64_t i = 0, run = 0; i < n; ++i) {
    run += host_keys[i] != host_keys[run];
    host_keys[run] = host_keys[i];
    inclusive[run] = inclusive[i];
  }
  CHECK_ARRAY(s, out_keys, host_keys, runs);
  CHECK_ARRAY(s, totals, inclusive, runs);
}

TEST_ON(algorithms_by_key_start_again_at_each_run, ON_ALL) { for_each_input(s, check_by_key); }

enum { REALS = 50001 };

static void sum_reals(cx_scheduler *s, float *host, float *scanned, float *total) {
  float *x = UPLOAD(s, host, REALS);
  CHECK_RUN(s, cx_pipe(CX_REDUCE_ARRAY(float, x, REALS, CX_SUM), CX_INTO(total), CX_INCLUSIVE_SCAN(x, x, REALS, CX_SUM),
                       cx_copy(scanned, x, REALS * sizeof *x)));
}

TEST_ON(floating_point_sums_repeat_bit_for_bit, ON_ALL) {
  float *host = HOST(float, REALS);
  double exact = 0;
  for (int i = 0; i < REALS; ++i) exact += host[i] = (float)(random_bits() % 100000) / 7;
  float *first = HOST(float, REALS);
  float *again = HOST(float, REALS);
  float totals[2];
  sum_reals(test_is_on(ON_CPU) ? test_open("threads,count=3") : s, host, first, &totals[0]);
  CHECK_NEAR(totals[0], exact, exact * 1e-5);
  CHECK_NEAR(first[REALS - 1], exact, exact * 1e-4);
  for (int run = 0; run < 5; ++run) {
    sum_reals(s, host, again, &totals[1]);
    CHECK_EQ(totals[1], totals[0]);
    for (int i = 0; i < REALS; ++i) CHECK(again[i] == first[i]);
  }
}
