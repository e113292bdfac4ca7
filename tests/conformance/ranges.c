/* The ranges of kernels. */
#include "harness/kernels.h"

CX_FOR_KERNEL(visit1, (i), ((int64_t *, hits), (int64_t, origin)), { hits[i - origin] += 1; })

CX_FOR_KERNEL(visit2, (row, col), ((int64_t *, hits), (int64_t, side)), { hits[(row + 2) * side + col + 2] += 1; })

CX_FOR_KERNEL(visit3, (plane, row, col), ((int64_t *, hits), (int64_t, side)),
              { hits[((plane + 2) * side + row + 2) * side + col + 2] += 1; })

CX_REDUCE_KERNEL(weigh3, (plane, row, col), (), ((int64_t, count, CX_SUM), (int64_t, weight, CX_SUM)), {
  count += 1;
  weight += plane * 1000000 + row * 1000 + col;
})

CX_REDUCE_KERNEL(weigh2, (row, col), (), (int64_t, weight, CX_SUM), { weight += row * 1000 + col; })

CX_REDUCE_KERNEL(span1, (i), (), ((int64_t, count, CX_SUM), (int64_t, least, CX_MIN), (int64_t, most, CX_MAX)), {
  count += 1;
  least = i < least ? i : least;
  most = i > most ? i : most;
})

/* Runs `work`, and returns a host copy of `hits`, which it clears. */
static const int64_t *hits_of(cx_scheduler *s, cx_sender *work, int64_t *hits, int64_t n) {
  int64_t *copy = host_bytes((size_t)n * sizeof *copy);
  CHECK_RUN(s, cx_pipe(work, cx_copy(copy, hits, (size_t)n * sizeof *copy), fill(hits, n, 0)));
  return copy;
}

TEST_ON(for_visits_each_index_once, ON_ALL) {
  static const int64_t sizes[] = {1, 15, 16, 17, 255, 1025, 70001};
  int64_t *hits = device_array(s, 70003);
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    const int64_t n = sizes[k];
    const int64_t *got = hits_of(s, CX_FOR(visit1, cx_range1(n), .hits = hits, .origin = -1), hits, n + 2);
    for (int64_t i = 0; i < n + 2; ++i) CHECK_EQ(got[i], i >= 1 && i <= n);
  }
}

TEST_ON(slices_may_lie_anywhere_among_the_64_bit_integers, ON_ALL) {
  static const int64_t begins[] = {
      -500, 7, (INT64_C(1) << 31) - 500, (INT64_C(1) << 32) - 500, INT64_MIN, INT64_MAX - 1000};
  int64_t *hits = device_array(s, 1001);
  for (size_t k = 0; k < COUNT_OF(begins); ++k) {
    const cx_range range = cx_slice(begins[k], begins[k] + 1000);
    const int64_t *got = hits_of(s, CX_FOR(visit1, range, .hits = hits, .origin = begins[k]), hits, 1001);
    for (int64_t i = 0; i < 1001; ++i) CHECK_EQ(got[i], i < 1000);
    CHECK_SENDS(s, CX_REDUCE(span1, range), 1000, begins[k], begins[k] + 999);
  }
}

static bool within(int64_t cell, int64_t begin, int64_t end) { return cell - 2 >= begin && cell - 2 < end; }

TEST_ON(two_dimensional_ranges_visit_each_cell_once, ON_ALL) {
  enum { SIDE = 150 };
  static const int64_t boxes[][4] = {{0, 1, 0, 1}, {0, 147, 0, 1}, {0, 1, 0, 147}, {0, 131, 0, 140}, {-2, 35, 5, 22}};
  int64_t *hits = device_array(s, SIDE * SIDE);
  for (size_t k = 0; k < COUNT_OF(boxes); ++k) {
    const int64_t *b = boxes[k];
    const cx_range range = b[0] ? cx_slice2(b[0], b[1], b[2], b[3]) : cx_range2(b[1], b[3]);
    const int64_t *got = hits_of(s, CX_FOR(visit2, range, .hits = hits, .side = SIDE), hits, SIDE * SIDE);
    for (int64_t i = 0; i < SIDE * SIDE; ++i)
      CHECK_EQ(got[i], within(i / SIDE, b[0], b[1]) && within(i % SIDE, b[2], b[3]));
  }
  CHECK_SENDS(s, CX_REDUCE(weigh2, cx_slice2(1, 3, 10, 13)), 3 * 3000 + 2 * 33);
  CHECK_SENDS(s, CX_REDUCE(weigh2, cx_range2(70000, 1)), INT64_C(70000) * 69999 / 2 * 1000);
}

TEST_ON(three_dimensional_ranges_visit_each_cell_once, ON_ALL) {
  enum { SIDE = 36, CELLS = SIDE * SIDE * SIDE };
  static const int64_t boxes[][6] = {
      {0, 33, 0, 1, 0, 1}, {0, 2, 0, 33, 0, 1}, {0, 31, 0, 32, 0, 33}, {-2, 3, 4, 11, -1, 18}};
  int64_t *hits = device_array(s, CELLS);
  for (size_t k = 0; k < COUNT_OF(boxes); ++k) {
    const int64_t *b = boxes[k];
    const cx_range range = b[0] ? cx_slice3(b[0], b[1], b[2], b[3], b[4], b[5]) : cx_range3(b[1], b[3], b[5]);
    const int64_t *got = hits_of(s, CX_FOR(visit3, range, .hits = hits, .side = SIDE), hits, CELLS);
    int64_t count = 0, weight = 0;
    for (int64_t i = 0; i < CELLS; ++i) {
      const int64_t plane = i / SIDE / SIDE, row = i / SIDE % SIDE, col = i % SIDE;
      CHECK_EQ(got[i], within(plane, b[0], b[1]) && within(row, b[2], b[3]) && within(col, b[4], b[5]));
      count += got[i];
      weight += got[i] * ((plane - 2) * 1000000 + (row - 2) * 1000 + col - 2);
    }
    CHECK_SENDS(s, CX_REDUCE(weigh3, range), count, weight);
  }
}

TEST_ON(empty_or_negative_range_calls_nothing, ON_ALL) {
  const cx_range lines[] = {cx_range1(0), cx_range1(-3), cx_range1(INT64_MIN), cx_slice(5, 5),
                            cx_slice(INT64_MAX, INT64_MIN)};
  for (size_t k = 0; k < COUNT_OF(lines); ++k) {
    CHECK_SENDS(s, cx_pipe(just(1), CX_FOR(visit1, lines[k], .hits = NULL, .origin = 0)), 1);
    CHECK_SENDS(s, CX_REDUCE(span1, lines[k]), 0, INT64_MAX, INT64_MIN);
  }
  CHECK_SENDS(s, cx_when_all(CX_REDUCE(weigh2, cx_range2(-2, -2)), CX_REDUCE(weigh2, cx_range2(INT64_MAX, 0))), 0, 0);
  CHECK_SENDS(s, CX_REDUCE(weigh3, cx_range3(INT64_MAX, INT64_MAX, 0)), 0, 0);
  CHECK_SENDS(s, CX_REDUCE(weigh3, cx_slice3(0, 5, 3, 1, 4, 2)), 0, 0);
}

CX_FOR_KERNEL(mark_sparsely, (i), ((int64_t *, hits)), {
  if (((i - 1) & 0xfffffff) == 0) hits[i >> 28] += 1;
})

static void check_range_past_32_bits(cx_scheduler *s) {
  const int64_t n = (INT64_C(1) << 32) + 5;
  int64_t *hits = device_array(s, 18);
  const int64_t *got = hits_of(s, CX_FOR(mark_sparsely, cx_range1(n), .hits = hits), hits, 18);
  for (int k = 0; k < 18; ++k) CHECK_EQ(got[k], k < 17);
}

TEST(pool_visits_more_than_2_to_the_32_indices) {
  if (TEST_SANITIZED) test_skip("too slow under a sanitizer");
  check_range_past_32_bits(test_open("threads"));
}

TEST_ON(gpu_visits_more_than_2_to_the_32_indices, ON_CUDA) {
  check_range_past_32_bits(s);
  const int64_t n = (INT64_C(1) << 32) + 5;
  CHECK_SENDS(s, cx_repeat_until(cx_when_all(CX_REDUCE(span1, cx_range1(n)), just_bool(true))), n, 0, n - 1);
}

TEST_ON(range_at_reads_its_extent_when_the_step_runs, ON_ALL) {
  int64_t *n = device_array(s, 1), *hits = device_array(s, 5001);
  static const int64_t cases[][2] = {{0, 0}, {-4, 0}, {1, 1}, {4321, 4321}, {5000, 5000}, {INT64_MAX, 5000}, {17, 17}};
  int64_t extent = 0, count = 0, visited = 0;
  cx_op *op = connect_on(s, cx_pipe(cx_copy(n, &extent, sizeof extent), fill(hits, 5001, 0),
                                    CX_FOR(visit1, cx_range_at(n, 5000), .hits = hits, .origin = 0),
                                    cx_when_all(sum_of(hits, 5001), CX_REDUCE(span1, cx_range_at(n, 5000))),
                                    CX_INTO(&visited, &count)));
  for (size_t k = 0; k < COUNT_OF(cases); ++k) {
    extent = cases[k][0];
    start_and_wait(op);
    CHECK_EQ(visited, cases[k][1]);
    CHECK_EQ(count, cases[k][1]);
  }
  cx_op_destroy(op);
}

TEST_ON(range_at_takes_an_incoming_value, ON_ALL) {
  int64_t *hits = device_array(s, 10);
  const cx_range range = cx_range_at(CX_IN(0, int64_t), 10);
  CHECK_SENDS(s, cx_pipe(device_emit(4), CX_REDUCE(span1, range)), 4, 0, 3);
  CHECK_SENDS(s, cx_pipe(host_emit(40), CX_REDUCE(span1, range)), 10, 0, 9);
  cx_sender *round = cx_pipe(cx_iteration(), CX_FOR(visit1, range, .hits = hits, .origin = 0));
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(5, round), sum_of(hits, 10)), 0 + 1 + 2 + 3 + 4);
  CHECK_REFUSED(s, cx_pipe(CX_JUST(int, 4), CX_REDUCE(span1, range)), CX_ERR_TYPE, "span1");
}

TEST_ON(range_at_sees_what_the_kernel_before_it_wrote, ON_ALL) {
  int64_t *n = device_array(s, 1);
  CHECK_SENDS(s, cx_pipe(fill(n, 1, 6), CX_REDUCE(span1, cx_range_at(n, 100))), 6, 0, 5);
}

TEST_ON(range_that_overflows_or_has_the_wrong_rank_is_refused, ON_ALL) {
  const int64_t big = INT64_C(1) << 32;
  CHECK_REFUSED(s, CX_REDUCE(weigh2, cx_range2(big, big)), CX_ERR_LIMIT, "weigh2");
  CHECK_REFUSED(s, CX_REDUCE(weigh3, cx_range3(big, 2, big / 4)), CX_ERR_LIMIT, "weigh3");
  CHECK_REFUSED(s, CX_REDUCE(span1, cx_slice(INT64_MIN, INT64_MAX)), CX_ERR_LIMIT, "span1");
  CHECK_REFUSED(s, CX_REDUCE(weigh2, cx_slice2(-2, INT64_MAX, 0, 1)), CX_ERR_LIMIT, "weigh2");
  CHECK_REFUSED(s, CX_REDUCE(span1, cx_range2(2, 2)), CX_ERR_INVALID, "span1");
  CHECK_REFUSED(s, CX_REDUCE(weigh3, cx_range1(2)), CX_ERR_INVALID, "weigh3");
  CHECK_REFUSED(s, CX_REDUCE(span1, cx_range_at(NULL, 2)), CX_ERR_INVALID, "span1");
}
