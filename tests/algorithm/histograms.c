#include "arrays.h"

#include <math.h>

static void check_histogram(cx_scheduler *s, int *keys, int64_t n) {
  enum { BINS = 49, WIDTH = 3, LOW = -20 };
  unsigned wanted[BINS] = {0};
  for (int64_t i = 0; i < n; ++i)
    if (keys[i] >= LOW && keys[i] < LOW + BINS * WIDTH) ++wanted[(keys[i] - LOW) / WIDTH];
  const int *in = UPLOAD(s, keys, n);
  unsigned *counts = JUNK(s, unsigned, BINS);
  CHECK_RUN(s, CX_HISTOGRAM(counts, BINS, in, n, LOW, LOW + BINS * WIDTH));
  CHECK_ARRAY(s, counts, wanted, BINS);
}

TEST_ON(histogram_counts_what_lies_in_its_bins, ON_ALL) { for_each_input(s, check_histogram); }

/* A team has room for 4,096. */
TEST_ON(histogram_takes_any_number_of_bins, ON_ALL) {
  enum { N = 20000 };
  int *x = JUNK(s, int, N);
  for (int bins = 4096; bins <= 4097; ++bins) {
    int *counts = JUNK(s, int, bins), *wanted = HOST(int, bins);
    for (int i = 0; i < N; ++i) ++wanted[i * bins / N];
    CHECK_RUN(s, cx_pipe(CX_SEQUENCE(x, N, 0, 1), CX_HISTOGRAM(counts, bins, x, N, 0, N)));
    CHECK_ARRAY(s, counts, wanted, bins);
  }
}

TEST_ON(histogram_leaves_out_nans_and_its_upper_end, ON_ALL) {
  double x[] = {NAN, 0, 0.5, 1, nextafter(1, 0), -INFINITY, -0.0};
  const int64_t wanted[] = {2, 2};
  const double *in = UPLOAD(s, x, 7);
  int64_t *counts = JUNK(s, int64_t, 2);
  CHECK_RUN(s, CX_HISTOGRAM(counts, 2, in, 7, 0, 1));
  CHECK_ARRAY(s, counts, wanted, 2);
}

TEST_ON(histogram_of_timestamps_is_exact, ON_ALL) {
  enum { N = 10000, BINS = 10 };
  const int64_t start = INT64_C(1700000000000000001);
  int64_t *times = JUNK(s, int64_t, N);
  int *counts = JUNK(s, int, BINS);
  int wanted[BINS];
  for (int bin = 0; bin < BINS; ++bin) wanted[bin] = N / BINS;
  CHECK_RUN(s, cx_pipe(CX_SEQUENCE(times, N, start, 1), CX_HISTOGRAM(counts, BINS, times, N, start, start + N)));
  CHECK_ARRAY(s, counts, wanted, BINS);
}

__extension__ typedef __int128 wide;

/* The elements are those of the type that lie beside an edge, and its extremes. */
static void check_edges(cx_scheduler *s, bool is_signed, wide low, wide high, int bins) {
  const wide least = is_signed ? INT64_MIN : 0;
  const wide greatest = least + UINT64_MAX;
  const int n = 4 * (bins + 1);
  uint64_t *host = HOST(uint64_t, n);
  int *wanted = HOST(int, bins);
  for (int i = 0; i < n; ++i) {
    wide x = low + (high - low) * (i / 4) / bins + (i % 4 < 3 ? i % 4 - 1 : (high - low) / bins * (i % 31) / 32);
    x = x < least ? least : x > greatest ? greatest : x;
    host[i] = (uint64_t)x;
    if (x >= low && x < high) ++wanted[(x - low) * bins / (high - low)];
  }
  const uint64_t *in = UPLOAD(s, host, n);
  int *counts = JUNK(s, int, bins);
  const long double from = (long double)low, to = (long double)high;
  CHECK_RUN(s, is_signed ? CX_HISTOGRAM(counts, bins, (const int64_t *)in, n, from, to)
                         : CX_HISTOGRAM(counts, bins, in, n, from, to));
  CHECK_ARRAY(s, counts, wanted, bins);
  free_arrays();
}

TEST_ON(histogram_of_integers_is_exact_beside_every_edge, ON_ALL) {
  const wide all = (wide)1 << 64;
  const wide ends[] = {-all,          INT64_MIN, INT64_MIN + 3,  -5,         0,  (INT64_C(1) << 53) + 1,
                       INT64_MAX - 2, INT64_MAX, UINT64_MAX - 1, UINT64_MAX, all};
  const size_t count = sizeof ends / sizeof *ends;
  for (int is_signed = 0; is_signed < 2; ++is_signed) {
    for (size_t low = 0; low < count; ++low)
      for (size_t high = low + 1; high < count; ++high)
        check_edges(s, is_signed, ends[low], ends[high], 1 + (int)(random_bits() % 50));
    for (int bits = 1; bits < 64; ++bits) {
      const wide low = random_bits() >> 2;
      check_edges(s, is_signed, low, low + 1 + (random_bits() >> bits), 1 + (int)(random_bits() % 300));
    }
  }
}

TEST_ON(histogram_of_narrow_integers_takes_any_bounds, ON_ALL) {
  const signed char *in = UPLOAD(s, ((signed char[]){-128, -1, 0, 1, 127}), 5);
  int *counts = JUNK(s, int, 10);
  const int wanted[] = {2, 3, 0, 0, 3, 0, 2, 1, 2, 0};
  CHECK_RUN(s, cx_pipe(CX_HISTOGRAM(counts, 2, in, 5, -0x1p64, 0x1p64), CX_HISTOGRAM(counts + 2, 2, in, 5, 128, 384),
                       CX_HISTOGRAM(counts + 4, 2, in, 5, 0, UINT64_MAX), CX_HISTOGRAM(counts + 6, 2, in, 5, -1.5, 2.5),
                       CX_HISTOGRAM(counts + 8, 2, (const bool *)in + 2, 2, 0, 1e30)));
  CHECK_ARRAY(s, counts, wanted, 10);
}
