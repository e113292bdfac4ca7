/* Array accumulators against plain loops. The lengths reach each way in which a GPU keeps its copies, and the numbers
 * are whole, so that every order gives the same bits. */
#include "support.h"

#include <complex.h>
#include <math.h>

enum { MILLION = TEST_SANITIZED ? 70001 : 1 << 20 };

/* clang-format off */
CX_SHARED(
  static inline int64_t scatter(int64_t i, int64_t bins) { return (int64_t)((uint64_t)i * 2654435761U % (uint64_t)bins); }
  static inline void add_at(double *sums, int64_t bin, double amount) { sums[bin] += amount; }
  typedef struct span { int64_t low, high; float count; } span;
)
/* clang-format on */

/* ---- Dense ---- */

CX_FOR_KERNEL(number, (i), ((double *, x)), { x[i] = (double)scatter(i, 7); })
CX_REDUCE_KERNEL(project, (i), ((int64_t, m), (int64_t, n), (const double, basis, [m][n]), (const double *, w)),
                 (double, h, CX_SUM, [m]), {
                   for (int64_t j = 0; j < m; ++j) h[j] += basis[j][i] * w[i];
                 })

TEST_ON(dense_array_holds_every_dot_product, ON_ALL | ON_JIT) {
  static const int64_t sizes[][2] = {{0, 5},     {1, 1},     {3, 0},     {30, 255},  {31, 20011},
                                     {200, 999}, {512, 300}, {513, 300}, {5000, 70}, {MILLION / 8, 3}};
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; ++k) {
    const int64_t m = sizes[k][0], n = sizes[k][1];
    const size_t bytes = (size_t)m * sizeof(double);
    double *x = device_bytes(s, (size_t)((m + 1) * n + 1) * sizeof *x), *h = room_for_totals(s, bytes);
    double *wanted = host_bytes(bytes + 1);
    for (int64_t j = 0; j < m; ++j)
      for (int64_t i = 0; i < n; ++i) wanted[j] += (double)(scatter(j * n + i, 7) * scatter(m * n + i, 7));
    CHECK_RUN(s, cx_pipe(CX_FOR(number, cx_range1((m + 1) * n), .x = x),
                         CX_REDUCE(project, cx_range1(n), .m = m, .n = n, .basis = x, .w = x + m * n, .h = h)));
    check_totals(s, h, wanted, bytes);
  }
}

/* ---- Sparse ---- */

CX_REDUCE_KERNEL(weigh, (i), ((int64_t, bins)), (double, h, CX_SUM, [bins]),
                 { h[scatter(i, bins)] += (double)(i % 5); })
CX_REDUCE_KERNEL(weigh_by_call, (i), ((int64_t, bins)), (double, h, CX_SUM, [bins]),
                 { add_at(h, scatter(i, bins), (double)(i % 5)); })
CX_REDUCE_KERNEL(count, (i), ((int, bins)), (unsigned, h, CX_SUM, [bins]), { ++h[scatter(i / 64, bins)]; })

TEST_ON(histogram_has_any_number_of_bins, ON_ALL) {
  static const int64_t lengths[] = {1, 33, 512, 513, 9000, MILLION};
  enum { FIRST = 3, END = 150003 };
  for (size_t k = 0; k < sizeof lengths / sizeof *lengths; ++k) {
    const int64_t bins = lengths[k];
    const size_t bytes = (size_t)bins * sizeof(double);
    double *weights = host_bytes(bytes), *h = room_for_totals(s, bytes), *by_call = room_for_totals(s, bytes);
    unsigned *counts = host_bytes(bytes / 2), *c = room_for_totals(s, bytes / 2);
    for (int64_t i = FIRST; i < END; ++i) {
      weights[scatter(i, bins)] += (double)(i % 5);
      ++counts[scatter(i / 64, bins)];
    }
    const cx_range all = cx_slice(FIRST, END);
    CHECK_RUN(s, cx_pipe(CX_REDUCE(weigh, all, .bins = bins, .h = h), CX_REDUCE(count, all, .bins = (int)bins, .h = c),
                         CX_REDUCE(weigh_by_call, all, .bins = bins, .h = by_call)));
    check_totals(s, h, weights, bytes);
    check_totals(s, by_call, weights, bytes);
    check_totals(s, c, counts, bytes / 2);
  }
}

/* ---- Inside a CX_EACH, whose rounds meet at the same elements ---- */

CX_REDUCE_KERNEL(count_in_rounds, (i), ((int64_t, bins)), ((int64_t, h, CX_SUM, [bins]), (int64_t, all, CX_SUM)), {
  h[0] += 1;
  CX_EACH(k, 0, 100) {
    h[(i + k / 10) % bins] += k;
    all += 1;
  }
})

TEST_ON(rounds_of_an_iteration_may_fold_into_one_element, ON_ALL) {
  enum { N = 700 };
  for (int64_t bins = 3; bins < 10000; bins *= 300) {
    const size_t bytes = (size_t)bins * sizeof(int64_t);
    int64_t *wanted = host_bytes(bytes), *h = room_for_totals(s, bytes), all = 0;
    wanted[0] = N;
    for (int64_t i = 0; i < N; ++i)
      for (int64_t k = 0; k < 100; ++k) wanted[(i + k / 10) % bins] += k;
    CHECK_RUN(s, cx_pipe(CX_REDUCE(count_in_rounds, cx_lanes(cx_range1(N), 32), .bins = bins, .h = h), CX_INTO(&all)));
    CHECK_EQ(all, 100 * N);
    check_totals(s, h, wanted, bytes);
  }
}

/* ---- Every kind of accumulator in one kernel ---- */

CX_REDUCER(widen, (span, a, b), (INT64_MAX, INT64_MIN, 0), {
  return (span){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high, a.count + b.count};
})

#define FOLD_EVERYTHING                                                  \
  {                                                                      \
    const int64_t v = row * 1000 + col, b = scatter(v, bins);            \
    if (v % 11 == 0) return;                                             \
    ++taken;                                                             \
    if ((double)v < least[b]) least[b] = (double)v;                      \
    marks[b] = (unsigned char)(v % 200 > marks[b] ? v % 200 : marks[b]); \
    signs[b][col % 2] *= v % 3 ? 1.0F : -1.0F;                           \
    turns[b] += 1.0 + (double)(v % 4) * I;                               \
    spans[b] = widen(spans[b], (span){v, v, 1});                         \
    if (v > last) last = v;                                              \
  }

CX_REDUCE_KERNEL(fold_everything, (row, col), ((int64_t, bins)),
                 ((unsigned char, marks, CX_MAX, [bins]), (int64_t, taken, CX_SUM), (double, least, CX_MIN, [bins]),
                  (float, signs, CX_PRODUCT, [bins][2]), (double _Complex, turns, CX_SUM, [bins]),
                  (span, spans, widen, [bins]), (int64_t, last, CX_MAX)),
                 FOLD_EVERYTHING)

typedef struct everything {
  unsigned char *marks;
  double *least;
  float (*signs)[2];
  double _Complex *turns;
  span *spans;
  int64_t taken, last;
} everything;

static void fold_on_host(everything *e, int64_t bins, int64_t row, int64_t col) {
  unsigned char *marks = e->marks;
  double *least = e->least;
  float(*signs)[2] = e->signs;
  double _Complex *turns = e->turns;
  span *spans = e->spans;
  int64_t taken = e->taken, last = e->last;
  FOLD_EVERYTHING
  e->taken = taken;
  e->last = last;
}

static void check_everything(cx_scheduler *s, int64_t bins, int64_t rows, int64_t cols) {
  const size_t n = (size_t)bins;
  everything wanted = {
      host_bytes(n), host_bytes(8 * n), host_bytes(8 * n), host_bytes(16 * n), host_bytes(n * sizeof(span)), 0,
      INT64_MIN};
  for (int64_t b = 0; b < bins; ++b) {
    wanted.least[b] = INFINITY;
    wanted.signs[b][0] = wanted.signs[b][1] = 1;
    wanted.spans[b] = (span){INT64_MAX, INT64_MIN, 0};
  }
  for (int64_t k = 0; k < rows * cols; ++k) fold_on_host(&wanted, bins, k / cols, k % cols);
  everything e = {room_for_totals(s, n),
                  room_for_totals(s, 8 * n),
                  room_for_totals(s, 8 * n),
                  room_for_totals(s, 16 * n),
                  room_for_totals(s, n * sizeof(span)),
                  -1,
                  -1};
  CHECK_RUN(s, cx_pipe(CX_REDUCE(fold_everything, cx_range2(rows, cols), .bins = bins, .marks = e.marks,
                                 .least = e.least, .signs = e.signs[0], .turns = e.turns, .spans = e.spans),
                       CX_INTO(&e.taken, &e.last)));
  CHECK_EQ(e.taken, wanted.taken);
  CHECK_EQ(e.last, wanted.last);
  check_totals(s, e.marks, wanted.marks, n);
  check_totals(s, e.least, wanted.least, 8 * n);
  check_totals(s, e.signs, wanted.signs, 8 * n);
  check_totals(s, e.turns, wanted.turns, 16 * n);
  const span *spans = fetch_totals(s, e.spans, n * sizeof(span));
  for (int64_t b = 0; b < bins; ++b)
    CHECK(spans[b].low == wanted.spans[b].low && spans[b].high == wanted.spans[b].high &&
          spans[b].count == wanted.spans[b].count);
}

TEST_ON(arrays_of_any_type_and_reducer_mix_with_scalars, ON_ALL | ON_JIT) {
  check_everything(s, 3, 101, 333);
  check_everything(s, 3, 0, 333);
  check_everything(s, 1000, 101, 333);
  check_everything(s, 1000, 7, 0);
  if (test_is_on(ON_GPU)) check_everything(s, 6000, 101, 333); /* long enough to share a copy */
}

/* ---- Extremes ---- */

CX_REDUCE_KERNEL(extremes, (i), ((int64_t, bins)), ((float, most, CX_MAX, [bins]), (int64_t, least, CX_MIN, [bins])), {
  const int64_t b = i % bins;
  const float x = i == bins + 1 ? NAN : (float)i;
  if (x > most[b] || isnan(x)) most[b] = x;
  if (-i < least[b]) least[b] = -i;
})

TEST_ON(element_that_meets_a_nan_keeps_it, ON_ALL) {
  enum { ROUNDS = 50 };
  for (int64_t bins = 2; bins < 10000; bins *= 30) {
    float *most = room_for_totals(s, (size_t)bins * sizeof *most);
    int64_t *least = room_for_totals(s, (size_t)bins * sizeof *least);
    CHECK_RUN(s, CX_REDUCE(extremes, cx_range1(ROUNDS * bins), .bins = bins, .most = most, .least = least));
    most = fetch_totals(s, most, (size_t)bins * sizeof *most);
    least = fetch_totals(s, least, (size_t)bins * sizeof *least);
    for (int64_t b = 0, last = (ROUNDS - 1) * bins; b < bins; ++b, ++last)
      CHECK(least[b] == -last && (b == 1 ? isnan(most[b]) : most[b] == (float)last));
  }
}

/* ---- Bits ---- */

CX_REDUCE_KERNEL(harmonic, (i), ((int64_t, bins)), (double, h, CX_SUM, [bins]),
                 { h[scatter(i, bins)] += 1.0 / (double)(i + 1); })

TEST_ON(rounding_repeats_bit_for_bit, ON_ALL | ON_JIT) {
  const int64_t lengths[] = {30, 512, test_is_on(ON_GPU) ? 1 : 9000};
  cx_scheduler *other = test_open(test_is_on(ON_GPU) ? test_spec() : "serial");
  for (size_t k = 0; k < sizeof lengths / sizeof *lengths; ++k) {
    const size_t bytes = (size_t)lengths[k] * sizeof(double);
    double *first = room_for_totals(other, bytes), *again = room_for_totals(s, bytes);
    CHECK_RUN(other, CX_REDUCE(harmonic, cx_range1(200003), .bins = lengths[k], .h = first));
    CHECK_RUN(s, CX_REDUCE(harmonic, cx_range1(200003), .bins = lengths[k], .h = again));
    check_totals(s, again, fetch_totals(other, first, bytes), bytes);
  }
}
