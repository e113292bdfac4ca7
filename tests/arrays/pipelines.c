/* Array accumulators among other steps, which must see the totals stored at the right moment. */
#include "support.h"

CX_REDUCE_KERNEL(sum_by_residue, (i), ((int64_t, m), (const int64_t *, x)), (int64_t, h, CX_SUM, [m]),
                 { h[i % m] += x[i]; })
CX_REDUCE_KERNEL(sum_and_count, (i), ((int64_t, m), (const int64_t *, x)),
                 ((int64_t, h, CX_SUM, [m]), (int64_t, count, CX_SUM)), {
                   h[i % m] += x[i];
                   ++count;
                 })
CX_REDUCE_KERNEL(count_parity, (i), (), (int, h, CX_SUM, [2]), { h[i & 1]++; })
CX_THEN_KERNEL(add_first, ((const int64_t *, value), (const int64_t *, h), (int64_t *, sum)), { *sum = *value + h[0]; })

static const int64_t lengths[] = {4, 10000};
#define FOR_EACH_LENGTH(m) for (int64_t k_ = 0, m = 0; k_ < 2 && (m = lengths[k_]); ++k_)

static cx_sender *sum_into(int64_t *h, int64_t m, const int64_t *x, cx_range range) {
  return CX_REDUCE(sum_by_residue, range, .m = m, .x = x, .h = h);
}

TEST_ON(kernel_with_only_arrays_passes, ON_ALL) {
  int *h = room_for_totals(s, 2 * sizeof *h);
  int64_t passed = 0;
  CHECK_RUN(s, cx_pipe(device_emit(41), CX_REDUCE(count_parity, cx_range1(7), .h = h), CX_INTO(&passed)));
  CHECK_EQ(passed, 41);
  check_totals(s, h, (int[]){4, 3}, 2 * sizeof *h);
}

TEST_ON(next_step_sees_both_the_scalars_and_the_totals, ON_ALL) {
  FOR_EACH_LENGTH(m) {
    int64_t *x = device_array(s, 3 * m), *h = device_array(s, m), sum = 0;
    CHECK_RUN(s,
              cx_pipe(fill(x, 3 * m, 5), CX_REDUCE(sum_and_count, cx_range1(3 * m), .m = m, .x = x, .h = h),
                      CX_THEN(add_first, .value = CX_IN(0, int64_t), .h = h, .sum = CX_OUT(int64_t)), CX_INTO(&sum)));
    CHECK_EQ(sum, 3 * m + 15);
  }
}

TEST_ON(steps_over_the_same_range_keep_their_order_around_the_totals, ON_ALL) {
  FOR_EACH_LENGTH(m) {
    int64_t *x = device_array(s, m), *h = device_array(s, m), sum = 0;
    CHECK_RUN(s, cx_pipe(fill(x, m, 2), fill(h, m, 100), sum_into(h, m, x, cx_range1(m)), add_to(h, m, 1), sum_of(h, m),
                         CX_INTO(&sum)));
    CHECK_EQ(sum, 3 * m);
    /* An empty range touches nothing, and yet the identities are stored. */
    CHECK_RUN(s, cx_pipe(fill(h, m, 100), sum_into(h, m, x, cx_range1(0)), sum_of(h, m), CX_INTO(&sum)));
    CHECK_EQ(sum, 0);
  }
}

TEST_ON(totals_may_replace_the_input, ON_ALL) {
  FOR_EACH_LENGTH(m) {
    int64_t *x = device_array(s, 3 * m), sum = 0;
    CHECK_RUN(s, cx_pipe(fill(x, 3 * m, 1), sum_into(x, m, x, cx_range1(3 * m)), sum_of(x, 3 * m), CX_INTO(&sum)));
    CHECK_EQ(sum, 5 * m);
  }
}

TEST_ON(range_is_read_when_the_reduction_runs, ON_ALL) {
  enum { MOST = 30000 };
  int64_t *x = device_array(s, MOST);
  CHECK_RUN(s, fill(x, MOST, 1));
  FOR_EACH_LENGTH(m) {
    int64_t *h = device_array(s, m), sum = -1;
    for (int64_t n = MOST + 9; n > -20000; n -= 14999) {
      const int64_t taken = n < 0 ? 0 : n < MOST ? n : MOST;
      CHECK_RUN(s, cx_pipe(device_emit(n), sum_into(h, m, x, cx_range_at(CX_IN(0, int64_t), MOST)), sum_of(h, m),
                           CX_INTO(&sum)));
      CHECK_EQ(sum, taken);
      CHECK_RUN(s, cx_pipe(fill(h, 1, n), sum_into(h, m, x, cx_range_at(h, MOST)), sum_of(h, m), CX_INTO(&sum)));
      CHECK_EQ(sum, taken);
    }
  }
}

/* x has 2 m equal elements. Each of the first m becomes their sum, and then so do the rest. */
static cx_sender *double_all(int64_t *x, int64_t m) {
  return cx_pipe(sum_into(x, m, x, cx_range1(2 * m)), mirror(x + m, x, m));
}

TEST_ON(every_round_of_a_loop_starts_from_the_identities, ON_ALL) {
  FOR_EACH_LENGTH(m) {
    int64_t *x = device_array(s, 2 * m);
    CHECK_RUN(s, cx_pipe(fill(x, 2 * m, 1), cx_repeat_n(40, double_all(x, m))));
    CHECK_EQ(fetch(s, x + m), INT64_C(1) << 40);
    CHECK_RUN(s, cx_pipe(fill(x, 2 * m, 1),
                         cx_repeat_until(cx_pipe(double_all(x, m), device_load(x), device_at_least(1000)))));
    CHECK_EQ(fetch(s, x + m), 1024);
    /* Here the reduction ends the round, and the second half stays as it is. */
    CHECK_RUN(s, cx_pipe(fill(x, 2 * m, 1), cx_repeat_while(cx_pipe(device_load(x), device_below(9)),
                                                            sum_into(x, m, x, cx_range1(2 * m)))));
    CHECK_EQ(fetch(s, x + m - 1), 9);
  }
}

TEST_ON(swap_in_a_loop_moves_the_totals, ON_ALL) {
  FOR_EACH_LENGTH(m) {
    int64_t *x = device_array(s, m), *h = device_array(s, m);
    CHECK_RUN(s, cx_repeat_n(5, cx_pipe(add_to(x, m, 1), sum_into(h, m, x, cx_range1(m - 1)),
                                        cx_swap(x, h, (size_t)m * sizeof *x))));
    CHECK_EQ(fetch(s, x), 5);
    CHECK_EQ(fetch(s, x + m - 1), 0);
  }
}

TEST_ON(branches_of_a_fork_have_their_own_copies, ON_ALL) {
  FOR_EACH_LENGTH(m) {
    int64_t *x = device_array(s, 4 * m), *h = device_array(s, 2 * m), sum = 0;
    cx_sender *both = cx_when_all(sum_into(h, m, x, cx_range1(4 * m)), sum_into(h + m, m, x, cx_range1(4 * m)));
    CHECK_RUN(s, cx_pipe(fill(x, 4 * m, 1), cx_repeat_n(3, both), sum_of(h, 2 * m), CX_INTO(&sum)));
    CHECK_EQ(sum, 8 * m);
  }
}

TEST_ON(place_for_the_totals_is_checked_at_connect, ON_ALL) {
  int64_t *h = device_array(s, 4);
  const cx_range one = cx_range1(1);
  CHECK_REFUSED(s, sum_into(h, 5, h, one), CX_ERR_INVALID, "h has the shape [m] = [5], which takes 40 bytes");
  CHECK_REFUSED(s, sum_into(h, -1, h, one), CX_ERR_INVALID, "negative extent");
  CHECK_REFUSED(s, sum_into(NULL, 4, h, one), CX_ERR_INVALID, "argument h is NULL");
  CHECK_REFUSED(s, sum_into(CX_OUT(int64_t), 1, h, one), CX_ERR_INVALID, "totals are stored there");
  CHECK_REFUSED(s, CX_REDUCE(sum_by_residue, one, .m = 1, .x = h), CX_ERR_INVALID, "argument h is missing");
  CHECK_RUN(s, sum_into(NULL, 0, h, cx_range1(0)));
}

TEST(absurd_length_is_refused_for_lack_of_memory) {
  int64_t x = 0;
  CHECK_REFUSED(test_open("serial"), sum_into(&x, INT64_C(1) << 59, &x, cx_range1(1)), CX_ERR_NO_MEMORY, "memory");
}
