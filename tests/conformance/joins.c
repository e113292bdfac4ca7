/* cx_when_all and cx_when_any. */
#include "harness/kernels.h"

TEST_ON(when_all_keeps_argument_order_whatever_finishes_first, ON_ALL) {
  static const int orders[][3] = {{0, 1, 2}, {2, 1, 0}, {1, 2, 0}};
  for (size_t n = 0; n < COUNT_OF(orders); ++n) {
    gate gates[3] = {{0}};
    atomic_int finished = 0;
    int64_t got[3] = {0};
    cx_sender *branches[3];
    for (int k = 0; k < 3; ++k) branches[k] = cx_pipe(held_at(&gates[k]), counting(&finished), just(10 + k));
    cx_op *op = start_on(s, cx_pipe(cx_when_all_n(branches, 3), CX_INTO(&got[0], &got[1], &got[2])));
    for (int k = 0; k < 3; ++k) {
      open_gate(&gates[orders[n][k]], CX_OK);
      await_count(&finished, k + 1);
    }
    CHECK_ENDS(op, CX_OK);
    for (int k = 0; k < 3; ++k) CHECK_EQ(got[k], 10 + k);
  }
}

TEST_ON(when_all_gives_each_branch_the_incoming_values_and_scheduler, ON_ALL) {
  probe seen = {0};
  CHECK_SENDS(s, cx_pipe(device_emit(1), cx_when_all(host_plus(1), device_plus(2), probing(&seen), cx_forward())), 2, 3,
              1);
  CHECK(seen.scheduler == s);
  CHECK_EQ(seen.value_count, 1);
  CHECK_SENDS(s, cx_when_all(cx_when_all(just(1), device_emit(2)), cx_just(), cx_when_all(host_emit(3))), 1, 2, 3);
}

TEST_ON(when_all_passes_only_if_every_branch_passes, ON_ALL) {
  int64_t *x = device_array(s, 2);
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_all(cx_pass(), fill(x, 1, 0), cx_delay(0))), 1);
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_all(fill(x, 1, 0), fill(x + 1, 1, 0))), 1);
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_all(cx_pass(), just(2), fill(x, 1, 0))), 2);
  CHECK_SENDS_NOTHING(s, cx_pipe(just(1), cx_when_all(cx_pass(), cx_just())));
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_all(cx_forward(), cx_forward())), 1, 1);
}

TEST_ON(branch_sends_if_a_sending_step_ran_in_it, ON_ALL) {
  atomic_int handled = 0;
  cx_sender *passing[] = {let_return(cx_let_value, cx_pass()), cx_repeat_n(2, just(9)), cx_finally(just(9)),
                          cx_repeat_while(just_bool(false), just(9)), cx_upon_error(forbidden_call, NULL)};
  for (size_t k = 0; k < COUNT_OF(passing); ++k) CHECK_SENDS(s, cx_pipe(just(1), cx_when_all(passing[k], just(2))), 2);
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_all(let_return(cx_let_value, cx_forward()), just(2))), 1, 2);
  CHECK_SENDS(s, cx_pipe(cx_when_all(just(1), just_bool(true)), cx_when_all(cx_if(cx_pass(), cx_pass()), just(2))), 1,
              2);
  CHECK_SENDS_NOTHING(s, cx_pipe(just(1), cx_when_all(cx_pipe(ending_with(7), cx_upon_error(count_call, &handled)))));
}

TEST_ON(when_all_of_no_branches_completes_at_once, ON_ALL) {
  cx_op *op = start_on(NULL, cx_when_all_n(NULL, 0));
  CHECK(cx_is_done(op));
  CHECK_ENDS(op, CX_OK);
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_all_n(NULL, 0), cx_when_all(), cx_pipe()), 1);
}

static cx_status check_ramp(cx_call *call, void *count) {
  CHECK_EQ(cx_call_count(call), *(size_t *)count);
  for (size_t k = 0; k < cx_call_count(call); ++k) CHECK_EQ(CX_GET(call, k, int64_t), k);
  return FIRST_ERROR;
}

TEST_ON(when_all_takes_65535_branches, ON_ALL) {
  size_t count = TEST_SANITIZED && !test_is_on(ON_SERIAL) ? 4095 : 65535;
  cx_sender **branches = host_bytes(count * sizeof *branches);
  for (size_t k = 0; k < count; ++k) branches[k] = host_emit((int64_t)k);
  CHECK_FAILS(s, cx_pipe(cx_when_all_n(branches, count), cx_then(check_ramp, &count)), FIRST_ERROR, "");
}

TEST_ON(when_all_takes_hundreds_of_kernels, ON_ALL) {
  enum { COUNT = 200 };
  int64_t *x = device_array(s, COUNT * 2);
  cx_sender *branches[COUNT];
  for (int k = 0; k < COUNT; ++k) branches[k] = fill(x + 2 * k, 1 + k % 2, k);
  CHECK_SENDS(s, cx_pipe(cx_when_all_n(branches, COUNT), sum_of(x, COUNT * 2)), 199 * 100 + 100 * 100);
}

TEST_ON(error_or_stop_in_a_branch_stops_the_others_and_waits_for_them, ON_ALL) {
  for (int k = 1; k < CHANNEL_COUNT; ++k) {
    gate failing = {0}, slow = {0};
    cx_op *op = start_on(s, cx_pipe(cx_when_all(held_at(&slow), held_at(&failing), cx_delay(AN_HOUR)), forbidden()));
    await_count(&slow.entered, 1);
    CHECK_EQ(slow.stops, 0);
    open_gate(&failing, channel_status[k]);
    await_count(&slow.stops, 1);
    CHECK_STILL_RUNNING(op);
    open_gate(&slow, CX_OK);
    CHECK_ENDS(op, channel_status[k]);
    CHECK_EQ(slow.stops, 1);
  }
}

/* The first branch ends only because the second has, so their order is certain. */
static cx_sender *join_ending(cx_status earlier, gate *g, cx_status later) {
  return cx_when_all(until_stopped(g, later), returning(earlier));
}

TEST_ON(when_all_lets_an_error_beat_a_stop, ON_ALL) {
  gate g = {0};
  CHECK_FAILS(s, join_ending(CX_STOPPED, &g, FIRST_ERROR), FIRST_ERROR, "");
  CHECK_FAILS(s, join_ending(FIRST_ERROR, &g, CX_STOPPED), FIRST_ERROR, "");
}

TEST_ON(when_all_keeps_the_first_error, ON_ALL) {
  gate g = {0};
  CHECK_FAILS(s, join_ending(FIRST_ERROR, &g, SECOND_ERROR), FIRST_ERROR, "");
}

TEST_ON(failure_stops_the_branches_of_its_join_and_nothing_later, ON_ALL) {
  gate nested = {0};
  atomic_int handled = 0;
  cx_sender *join = cx_when_all(cx_when_all(until_stopped(&nested, CX_STOPPED), cx_pass()), returning(FIRST_ERROR));
  cx_op *op = connect_on(s, cx_pipe(join, cx_upon_error(count_call, &handled), cx_delay(1000), cx_continues_on(s)));
  start_and_wait(op);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(handled, 2);
  CHECK_EQ(nested.stops, 2);
}

TEST_ON(join_that_failed_starts_afresh_in_the_next_round, ON_ALL) {
  atomic_int handled = 0, passed = 0;
  cx_sender *fails_first = cx_pipe(cx_iteration(), host_below(1), cx_if(ending_with(FIRST_ERROR), cx_pass()));
  cx_sender *join = cx_when_all(fails_first, cx_delay(1000));
  CHECK_RUN(s, cx_repeat_n(3, cx_pipe(join, counting(&passed), cx_upon_error(count_call, &handled))));
  CHECK_EQ(handled, 1);
  CHECK_EQ(passed, 2);
}

TEST_ON(when_all_sends_its_values_if_every_branch_ignores_a_stop, ON_ALL) {
  cx_stop_source *source = new_stop_source();
  gate g = {0};
  cx_sender *join = cx_when_all(cx_pipe(until_stopped(&g, CX_OK), just(1)), cx_pipe(requesting_stop(source), just(2)));
  CHECK_SENDS(s, cx_stoppable(source, join), 1, 2);
  CHECK_EQ(g.stops, 1);
  CHECK_SENDS(s, cx_stoppable(source, cx_when_all(host_emit(1), host_emit(2))), 1, 2);
}

/* ---- cx_when_any ---- */

TEST_ON(when_any_takes_the_first_completion_on_any_channel, ON_ALL) {
  gate loser = {0};
  CHECK_SENDS(s, cx_when_any(cx_pipe(until_stopped(&loser, CX_OK), just(1)), device_emit(2)), 2);
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_any(host_plus(2), until_stopped(&loser, SECOND_ERROR))), 3);
  CHECK_SENDS(s, cx_pipe(just(1), cx_when_any(cx_delay(AN_HOUR), cx_pass())), 1);
  CHECK_FAILS(s, cx_when_any(until_stopped(&loser, CX_OK), ending_with(FIRST_ERROR)), FIRST_ERROR, "boom");
  CHECK_STOPS(s, cx_when_any(until_stopped(&loser, SECOND_ERROR), cx_just_stopped()));
}

TEST_ON(when_any_waits_for_the_losers, ON_ALL) {
  gate loser = {0};
  int64_t result = 0;
  cx_op *op = start_on(s, cx_pipe(cx_when_any(cx_pipe(held_at(&loser), just(1)), just(2)), CX_INTO(&result)));
  await_count(&loser.stops, 1);
  CHECK_STILL_RUNNING(op);
  open_gate(&loser, CX_OK);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(result, 2);
}

/* On one queue, the short branch would wait for ever behind the endless one. */
TEST_ON(when_any_gives_its_branches_separate_queues, ON_THREADS | ON_DEVICE) {
  int64_t *cell = pinned_array(s, 1);
  CHECK_SENDS(s, cx_when_any(ticking_for_ever(cell), device_emit(2)), 2);
  CHECK_SENDS(s, cx_when_any(device_emit(2), ticking_for_ever(cell)), 2);
  CHECK_SENDS(s, cx_when_any(ticking_for_ever(cell), cx_pipe(cx_delay(1000000), device_emit(2))), 2);
}

TEST_ON(when_any_is_won_by_finishing_and_not_by_submitting, ON_DEVICE) {
  int64_t *cell = pinned_array(s, 1);
  CHECK_SENDS(s, cx_when_any(cx_pipe(ticking_for_ever(cell), device_emit(1)), cx_pipe(cx_delay(1000000), just(2))), 2);
}

TEST_ON(branches_may_complete_in_stop_callbacks_while_the_receiver_destroys_the_operation, ON_ALL) {
  cx_sender *(*const joins[])(cx_sender *const *, size_t) = {cx_when_all_n, cx_when_any_n};
  for (size_t n = 0; n < COUNT_OF(joins); ++n) {
    cx_stop_source *source = new_stop_source();
    gate gates[4] = {{0}};
    cx_sender *branches[4];
    for (int k = 0; k < 4; ++k) branches[k] = until_stopped(&gates[k], CX_STOPPED);
    doomed d = {0};
    start_doomed(&d, s, cx_stoppable(source, cx_when_all(joins[n](branches, 4), cx_pass())));
    for (int k = 0; k < 4; ++k) await_count(&gates[k].entered, 1);
    CHECK(cx_request_stop(source));
    await_count(&d.calls, 1);
    CHECK_EQ(d.receiver.status, CX_STOPPED);
    for (int k = 0; k < 4; ++k) CHECK_EQ(gates[k].stops, 1);
  }
}
