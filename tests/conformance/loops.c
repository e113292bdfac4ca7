/* Loops and cx_if, decided on the host and by kernels. */
#include "harness/kernels.h"

TEST_ON(repeat_n_runs_its_body_n_times, ON_ALL) {
  static const int64_t counts[] = {1, 2, 7, 64, 257};
  int64_t *x = device_array(s, 10);
  for (size_t k = 0; k < COUNT_OF(counts); ++k) {
    atomic_int rounds = 0;
    CHECK_SENDS(s, cx_pipe(fill(x, 10, 0), cx_repeat_n(counts[k], add_to(x, 10, 1)), sum_of(x, 10)), 10 * counts[k]);
    CHECK_RUN(s, cx_repeat_n(counts[k], counting(&rounds)));
    CHECK_EQ(rounds, counts[k]);
  }
}

TEST_ON(repeat_zero_times_or_a_false_first_test_runs_nothing, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  cx_sender *bodies[] = {forbidden(), tick(cell)};
  for (size_t k = 0; k < COUNT_OF(bodies); ++k) {
    CHECK_SENDS(s, cx_pipe(just(1), cx_repeat_n(0, cx_ref(bodies[k]))), 1);
    CHECK_SENDS(s, cx_pipe(just(1), cx_repeat_n(-5, cx_ref(bodies[k]))), 1);
    CHECK_SENDS(s, cx_pipe(just(1), cx_repeat_while(host_below(0), cx_ref(bodies[k]))), 1);
    CHECK_SENDS(s, cx_pipe(just(1), cx_repeat_while(device_below(0), bodies[k])), 1);
  }
  CHECK_EQ(*cell, 0);
}

TEST_ON(repeat_until_runs_at_least_once, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  CHECK_SENDS_NOTHING(s, cx_repeat_until(cx_pipe(tick(cell), just_bool(true))));
  CHECK_SENDS_NOTHING(s, cx_repeat_until(cx_pipe(tick(cell), device_emit(0), device_below(1))));
  CHECK_EQ(*cell, 2);
}

TEST_ON(repeat_while_ends_on_the_exact_round, ON_ALL) {
  int64_t *x = device_array(s, 1000);
  cx_sender *tests[] = {device_below(37000), host_below(37000)};
  for (size_t k = 0; k < COUNT_OF(tests); ++k) {
    cx_sender *loop = cx_repeat_while(cx_pipe(sum_of(x, 1000), tests[k]), add_to(x, 1000, 1));
    CHECK_SENDS(s, cx_pipe(fill(x, 1000, 0), loop, sum_of(x, 1000)), 37000);
  }
}

TEST_ON(repeat_until_sends_the_last_rounds_other_values, ON_ALL) {
  int64_t *x = device_array(s, 10);
  cx_sender *round =
      cx_pipe(add_to(x, 10, 1), sum_of(x, 10), cx_when_all(cx_forward(), cx_iteration(), device_at_least(50)));
  CHECK_SENDS(s, cx_pipe(just(9), cx_repeat_until(round)), 50, 4);
}

TEST_ON(each_round_gets_the_incoming_values_and_loops_pass_them_on, ON_ALL) {
  int64_t *x = device_array(s, 1);
  cx_sender *body = cx_pipe(add_incoming(x, 1), device_plus(100));
  CHECK_SENDS(s, cx_pipe(device_emit(3), cx_repeat_n(4, cx_ref(body))), 3);
  CHECK_EQ(fetch(s, x), 12);
  CHECK_SENDS(s, cx_pipe(host_emit(5), cx_repeat_while(cx_pipe(cx_iteration(), device_below(2)), body)), 5);
  CHECK_EQ(fetch(s, x), 22);
  CHECK_SENDS(
      s, cx_pipe(just(3), cx_repeat_until(cx_when_all(host_plus(1), cx_pipe(cx_iteration(), device_at_least(2))))), 4);
}

TEST_ON(iteration_counts_the_innermost_loop_from_zero, ON_ALL) {
  int64_t *x = device_array(s, 2);
  cx_sender *inner = cx_repeat_n(4, cx_pipe(cx_iteration(), add_incoming(x, 1)));
  cx_op *op = connect_on(s, cx_repeat_n(3, cx_pipe(inner, cx_iteration(), add_incoming(x + 1, 1))));
  start_and_wait(op);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(fetch(s, x), 2 * 3 * (0 + 1 + 2 + 3));
  CHECK_EQ(fetch(s, x + 1), 2 * (0 + 1 + 2));
}

TEST_ON(iteration_reaches_host_functions_and_let_senders, ON_ALL) {
  int64_t *x = device_array(s, 1);
  CHECK_RUN(s, cx_repeat_n(4, cx_pipe(cx_iteration(), host_plus(10), add_incoming(x, 1))));
  CHECK_EQ(fetch(s, x), 46);
  CHECK_RUN(s, cx_repeat_n(4, let_return(cx_let_value, cx_pipe(cx_iteration(), add_incoming(x, 1)))));
  CHECK_EQ(fetch(s, x), 52);
}

TEST_ON(inner_conditional_loop_starts_afresh_in_each_outer_round, ON_ALL) {
  int64_t *x = device_array(s, 1);
  cx_sender *inner = cx_repeat_while(cx_pipe(cx_iteration(), device_below(3)), add_to(x, 1, 1));
  CHECK_RUN(s, cx_repeat_until(cx_pipe(inner, cx_iteration(), device_at_least(4))));
  CHECK_EQ(fetch(s, x), 15);
}

TEST_ON(loops_run_side_by_side, ON_ALL) {
  int64_t *x = device_array(s, 2);
  cx_sender *left = cx_repeat_while(cx_pipe(device_load(x), device_below(5)), add_to(x, 1, 1));
  cx_sender *right = cx_repeat_n(9, add_to(x + 1, 1, 10));
  CHECK_SENDS(s, cx_pipe(cx_when_all(left, right), sum_of(x, 2)), 95);
}

TEST_ON(deeply_nested_loops_and_branches_run, ON_ALL) {
  int64_t *x = device_array(s, 1);
  cx_sender *work = add_to(x, 1, 1);
  for (int depth = 0; depth < 8; ++depth)
    work = cx_repeat_n(depth % 4 ? 1 : 2, cx_pipe(device_emit(0), device_below(1), cx_if(work, cx_pass())));
  CHECK_RUN(s, work);
  CHECK_EQ(fetch(s, x), 4);
}

TEST_ON(error_or_stop_ends_a_loop, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  for (int k = 1; k < CHANNEL_COUNT; ++k) {
    const cx_status status = channel_status[k];
    cx_sender *round = cx_pipe(tick(cell), cx_iteration(), device_below(2), cx_if(cx_pass(), returning(status)));
    *cell = 0;
    CHECK_FAILS(s, cx_repeat_n(100, cx_ref(round)), status, "");
    CHECK_FAILS(s, cx_repeat_while(just_bool(true), cx_ref(round)), status, "");
    CHECK_FAILS(s, cx_repeat_while(cx_pipe(cx_ref(round), just_bool(true)), cx_pass()), status, "");
    CHECK_FAILS(s, cx_repeat_until(cx_pipe(round, just_bool(false))), status, "");
    CHECK_EQ(*cell, 4 * 3);
  }
}

TEST_ON(if_takes_the_last_value_and_runs_one_branch_with_the_rest, ON_ALL) {
  for (int64_t limit = 0; limit < 2; ++limit) {
    cx_sender *conditions[] = {device_below(limit), host_below(limit), just_bool(limit)};
    for (size_t k = 0; k < COUNT_OF(conditions); ++k) {
      cx_sender *values = cx_pipe(device_emit(0), cx_when_all(device_plus(5), just(6), conditions[k]));
      CHECK_SENDS(s, cx_pipe(cx_ref(values), cx_if(device_plus(10), device_plus(20))), limit ? 15 : 25);
      CHECK_SENDS(s, cx_pipe(cx_ref(values), cx_if(host_plus(10), device_plus(20)), device_plus(1)), limit ? 16 : 26);
      CHECK_SENDS(s, cx_pipe(values, cx_if(cx_pass(), cx_pass())), 5, 6);
    }
  }
}

TEST_ON(branches_of_if_may_send_different_lists, ON_ALL) {
  cx_sender *choice = cx_pipe(device_below(1), cx_if(cx_when_all(device_emit(1), device_emit(2)), device_emit(3)));
  CHECK_SENDS(s, cx_pipe(just(0), cx_ref(choice)), 1, 2);
  CHECK_SENDS(s, cx_pipe(just(1), cx_ref(choice)), 3);
  CHECK_SENDS(s, cx_pipe(just(1), choice, device_plus(1)), 4);
}

TEST_ON(if_decides_afresh_in_each_round, ON_ALL) {
  int64_t *x = device_array(s, 1);
  cx_sender *choice = cx_pipe(cx_iteration(), device_below(3), cx_if(device_emit(100), just(1)), add_incoming(x, 1));
  CHECK_RUN(s, cx_repeat_n(7, choice));
  CHECK_EQ(fetch(s, x), 304);
}

TEST_ON(condition_that_is_missing_or_no_bool_is_a_type_error, ON_ALL) {
  cx_sender *conditions[] = {cx_just(), just(1), device_emit(1), host_emit(1), returning(CX_OK)};
  for (size_t k = 0; k < COUNT_OF(conditions); ++k) {
    CHECK_FAILS(s, cx_pipe(cx_ref(conditions[k]), cx_if(forbidden(), forbidden())), CX_ERR_TYPE, "bool");
    CHECK_FAILS(s, cx_repeat_while(cx_ref(conditions[k]), forbidden()), CX_ERR_TYPE, "bool");
    CHECK_FAILS(s, cx_repeat_until(conditions[k]), CX_ERR_TYPE, "bool");
  }
}
