/* Stop requests, cx_async and cx_delay. */
#include "harness/kernels.h"

#include <signal.h>
#include <time.h>

/* Requests a stop, and then runs `rest` under it. */
static cx_sender *after_a_stop(cx_sender *rest) {
  cx_stop_source *source = new_stop_source();
  return cx_stoppable(source, cx_pipe(requesting_stop(source), rest));
}

TEST_ON(stop_is_noticed_at_scheduler_moves, ON_ALL) {
  cx_scheduler *other = test_open("threads,count=1");
  for (int turn = 0; turn < 2; ++turn) {
    cx_scheduler *from = turn ? s : other, *to = turn ? other : s;
    CHECK_STOPS(from, after_a_stop(cx_pipe(cx_schedule(to), forbidden())));
    CHECK_STOPS(from, after_a_stop(cx_pipe(cx_continues_on(to), forbidden())));
    CHECK_STOPS(from, after_a_stop(cx_starts_on(to, forbidden())));
    CHECK_STOPS(from, after_a_stop(cx_on(to, forbidden())));
    cx_stop_source *source = new_stop_source();
    CHECK_STOPS(from, cx_stoppable(source, cx_pipe(cx_on(to, requesting_stop(source)), forbidden())));
  }
}

TEST_ON(stop_is_noticed_at_waits, ON_ALL) {
  gate g = {0};
  cx_scope *scope = new_scope();
  CHECK_EQ(cx_spawn(scope, held_at(&g), NULL), CX_OK);
  CHECK_STOPS(s, after_a_stop(cx_delay(AN_HOUR)));
  CHECK_STOPS(s, after_a_stop(cx_scope_join(scope)));
  CHECK_EQ(g.stops, 0);
  open_gate(&g, CX_OK);
}

TEST_ON(stop_is_noticed_after_a_host_wait_for_the_device_but_not_the_final_one, ON_DEVICE) {
  int64_t *cell = pinned_array(s, 1);
  CHECK_STOPS(s, after_a_stop(cx_pipe(tick(cell), forbidden())));
  CHECK_RUN(s, after_a_stop(tick(cell)));
  CHECK_EQ(*cell, 2);
}

TEST_ON(stop_is_noticed_between_rounds, ON_ALL) {
  for (int kind = 0; kind < 3; ++kind) {
    atomic_int rounds = 0;
    cx_stop_source *source = new_stop_source();
    cx_sender *body =
        cx_pipe(cx_iteration(), host_below(2), cx_if(cx_pass(), requesting_stop(source)), counting(&rounds));
    cx_sender *loop = kind == 0   ? cx_repeat_n(INT64_MAX, body)
                      : kind == 1 ? cx_repeat_while(just_bool(true), body)
                                  : cx_repeat_until(cx_pipe(body, just_bool(false)));
    CHECK_STOPS(s, cx_stoppable(source, loop));
    CHECK_EQ(rounds, 3);
  }
}

TEST_ON(counted_loop_that_is_stopped_beforehand_runs_one_round, ON_ALL) {
  atomic_int rounds = 0;
  CHECK_STOPS(s, after_a_stop(cx_repeat_n(5, counting(&rounds))));
  CHECK_EQ(rounds, 1);
}

TEST_ON(when_any_sends_its_winners_value_under_an_outer_stop, ON_ALL) {
  CHECK_SENDS(s, after_a_stop(cx_when_any(host_emit(7), host_emit(7))), 7);
}

TEST_ON(host_functions_see_a_stop_request_but_still_run, ON_ALL) {
  probe seen = {0};
  CHECK_SENDS(s, after_a_stop(cx_pipe(probing(&seen), just(1), host_plus(2))), 3);
  CHECK(seen.stop_requested);
  CHECK_RUN(s, cx_stoppable(new_stop_source(), probing(&seen)));
  CHECK(!seen.stop_requested);
}

TEST_ON(stop_request_never_replaces_an_error, ON_ALL) {
  cx_sender *move = cx_continues_on(test_open("threads,count=1"));
  CHECK_FAILS(s, after_a_stop(cx_pipe(ending_with(FIRST_ERROR), move)), FIRST_ERROR, "boom");
  CHECK_FAILS(s, after_a_stop(cx_repeat_n(1, returning(FIRST_ERROR))), FIRST_ERROR, "");
}

TEST_ON(unstoppable_hides_all_outer_requests, ON_ALL) {
  probe seen = {0};
  cx_sender *body = cx_pipe(cx_delay(1000), cx_continues_on(s), cx_repeat_n(3, probing(&seen)));
  CHECK_RUN(s, after_a_stop(cx_unstoppable(body)));
  CHECK_EQ(seen.calls, 3);
  CHECK(!seen.stop_requested);
  CHECK_STOPS(s, cx_unstoppable(after_a_stop(cx_delay(AN_HOUR))));
}

TEST_ON(stoppable_adds_a_source_for_its_body_alone, ON_ALL) {
  CHECK_STOPS(s, after_a_stop(cx_stoppable(new_stop_source(), cx_delay(AN_HOUR))));
  CHECK_STOPS(s, cx_stoppable(new_stop_source(), after_a_stop(cx_delay(AN_HOUR))));
  CHECK_RUN(s, cx_pipe(after_a_stop(cx_pass()), cx_delay(1000), cx_continues_on(s)));
}

TEST_ON(sender_keeps_its_stop_source_alive, ON_ALL) {
  cx_stop_source *source = cx_stop_source_create();
  cx_sender *work = cx_stoppable(source, cx_pipe(cx_delay(1000), just(1)));
  cx_stop_source_destroy(source);
  CHECK_SENDS(s, work, 1);
}

static void check_stop_ends_loop(cx_scheduler *s, cx_sender *loop, int64_t *cell) {
  cx_stop_source *source = new_stop_source();
  *cell = 0;
  cx_op *op = start_on(s, cx_stoppable(source, cx_pipe(loop, fill(cell, 1, -1))));
  await_ticks(s, cell, 3);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
  CHECK_LE(3, *cell);
}

TEST_ON(stop_ends_a_loop_of_kernels_and_skips_what_follows, ON_ALL & ~ON_SERIAL) {
  int64_t *cell = pinned_array(s, 1);
  check_stop_ends_loop(s, ticking_for_ever(cell), cell);
  check_stop_ends_loop(s, cx_repeat_n(INT64_MAX, tick(cell)), cell);
  check_stop_ends_loop(s, cx_repeat_until(cx_pipe(tick(cell), cx_iteration(), device_below(0))), cell);
  check_stop_ends_loop(s, cx_repeat_n(2, ticking_for_ever(cell)), cell);
  check_stop_ends_loop(s, cx_when_all(ticking_for_ever(cell), cx_repeat_n(INT64_MAX, device_emit(1))), cell);
}

TEST_ON(loop_that_was_stopped_runs_whole_when_started_again, ON_ALL & ~ON_SERIAL) {
  int64_t *cells = pinned_array(s, 2);
  gate g = {0};
  cx_sender *loop = cx_repeat_while(cx_pipe(device_load(cells + 1), device_below(1)), tick(cells));
  cx_op *op = start_on(s, cx_when_all(cx_pipe(loop, cx_repeat_n(5, tick(cells + 1))), held_at(&g)));
  await_ticks(s, cells, 3);
  open_gate(&g, FIRST_ERROR);
  CHECK_EQ(cx_wait(op, NULL), FIRST_ERROR);
  cells[1] = 1;
  CHECK_EQ(cx_start(op), CX_OK);
  open_gate(&g, CX_OK);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(cells[1], 6);
}

TEST_ON(running_kernel_is_never_interrupted, ON_ALL & ~ON_SERIAL) {
  need_live_cells(s);
  int64_t *cells = pinned_array(s, 3);
  cx_stop_source *source = new_stop_source();
  cx_op *op = start_on(s, cx_stoppable(source, cx_repeat_n(INT64_MAX, spin_until_told(cells))));
  await_cell(cells, 1);
  cx_request_stop(source);
  CHECK_STILL_RUNNING(op);
  set_cell(cells + 1, 1);
  CHECK_ENDS(op, CX_STOPPED);
  CHECK_EQ(cells[2], 1);
}

TEST(long_loop_on_a_pool_lets_other_work_in_between_rounds) {
  cx_scheduler *pool = test_open("threads,count=1");
  int64_t *cell = pinned_array(pool, 1);
  cx_sender *rounds[] = {tick(cell), cx_pipe(tick(cell), host_emit(1))};
  for (size_t k = 0; k < COUNT_OF(rounds); ++k) {
    cx_stop_source *source = new_stop_source();
    *cell = 0;
    cx_op *loop = start_on(pool, cx_stoppable(source, cx_repeat_n(INT64_MAX, rounds[k])));
    await_cell(cell, 3);
    cx_op *other = start_on(pool, requesting_stop(source));
    await_done(other);
    CHECK_ENDS(other, CX_OK);
    CHECK_ENDS(loop, CX_STOPPED);
  }
}

TEST(only_the_first_stop_request_returns_true) {
  cx_stop_source *source = new_stop_source();
  CHECK(cx_request_stop(source));
  CHECK(!cx_request_stop(source));
  CHECK(!cx_request_stop(source));
}

/* ---- cx_async ---- */

static void register_late(cx_call *call, void *user) {
  atomic_int *calls = user;
  cx_on_stop(call, increment, calls);
  CHECK_EQ(*calls, 1);
  cx_complete(call, CX_OK);
}

TEST_ON(on_stop_after_a_request_calls_at_once, ON_ALL) {
  atomic_int calls = 0;
  CHECK_RUN(s, after_a_stop(cx_async(register_late, &calls)));
  CHECK_EQ(calls, 1);
}

TEST_ON(complete_may_be_called_from_the_stop_callback, ON_ALL) {
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    gate early = {0}, late = {0};
    CHECK_FAILS(s, after_a_stop(until_stopped(&early, channel_status[k])), channel_status[k], "");
    cx_stop_source *source = new_stop_source();
    cx_op *op = start_on(s, cx_stoppable(source, until_stopped(&late, channel_status[k])));
    await_count(&late.entered, 1);
    cx_request_stop(source);
    CHECK_ENDS(op, channel_status[k]);
    CHECK_EQ(late.stops, 1);
  }
}

TEST_ON(stop_callback_is_never_called_after_complete, ON_ALL) {
  gate completed = {0}, next = {0};
  cx_stop_source *source = new_stop_source();
  cx_op *op = start_on(s, cx_stoppable(source, cx_pipe(held_at(&completed), until_stopped(&next, CX_STOPPED))));
  open_gate(&completed, CX_OK);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
  CHECK_EQ(completed.stops, 0);
}

TEST_ON(async_reads_and_sends_values_from_another_thread, ON_ALL) {
  gate g = {0};
  int64_t result = 0;
  cx_op *op = start_on(s, cx_pipe(device_emit(5), held_at(&g), device_plus(1), CX_INTO(&result)));
  await_count(&g.entered, 1);
  CX_PUT(g.call, int64_t, CX_GET(g.call, 0, int64_t) * 10);
  open_gate(&g, CX_OK);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(result, 51);
}

static void fail_at_once(cx_call *call, void *user) {
  (void)user;
  cx_complete(call, cx_fail(call, FIRST_ERROR, "no reply"));
}

TEST_ON(async_fails_with_a_message, ON_ALL) {
  CHECK_FAILS(s, cx_label("fetch", cx_async(fail_at_once, NULL)), FIRST_ERROR, "fetch: no reply");
}

TEST_ON(steps_after_async_or_delay_run_on_their_scheduler, ON_LOOP) {
  probe before = {0}, after_async = {0}, after_delay = {0};
  gate g = {0};
  cx_op *op = start_on(
      s, cx_pipe(probing(&before), held_at(&g), probing(&after_async), cx_delay(1000000), probing(&after_delay)));
  await_count(&g.entered, 1);
  CHECK_STILL_RUNNING(op);
  open_gate(&g, CX_OK);
  CHECK_ENDS(op, CX_OK);
  CHECK(pthread_equal(before.thread, after_async.thread));
  CHECK(pthread_equal(before.thread, after_delay.thread));
}

/* ---- cx_delay ---- */

static cx_status read_clock(cx_call *call, void *nanoseconds) {
  (void)call;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *(int64_t *)nanoseconds = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
  return CX_OK;
}

TEST_ON(delay_passes_and_never_ends_early, ON_ALL) {
  int64_t before = 0, after = 0;
  CHECK_RUN(s, cx_pipe(cx_then(read_clock, &before), cx_delay(2000000), cx_then(read_clock, &after)));
  CHECK_LE(2000000, after - before);
  CHECK_SENDS(s, cx_pipe(device_emit(1), cx_delay(1000), cx_delay(0), cx_delay(INT64_MIN), device_plus(1)), 2);
}

TEST_ON(delay_holds_no_worker_and_a_stop_ends_it, ON_ALL) {
  enum { COUNT = 40 };
  cx_op *waiting[COUNT];
  cx_stop_source *source = new_stop_source();
  atomic_int started = 0;
  for (int k = 0; k < COUNT; ++k)
    waiting[k] = start_on(s, cx_stoppable(source, cx_pipe(counting(&started), cx_delay(k % 2 ? AN_HOUR : INT64_MAX))));
  await_count(&started, COUNT);
  CHECK_SENDS(s, cx_pipe(cx_delay(1000), host_emit(1)), 1);
  cx_request_stop(source);
  for (int k = 0; k < COUNT; ++k) CHECK_ENDS(waiting[k], CX_STOPPED);
}

/* ---- Signals ---- */

static volatile sig_atomic_t old_handler_calls;

static void old_handler(int signal) {
  (void)signal;
  old_handler_calls = old_handler_calls + 1;
}

TEST_ON(signal_requests_a_stop_until_the_source_is_destroyed, ON_CPU | ON_SHUFFLE | ON_CUDA_AUTO | OWN_PROCESS) {
  CHECK_EQ(sigaction(SIGINT, &(struct sigaction){.sa_handler = old_handler}, NULL), 0);
  for (int use = 0; use < 2; ++use) {
    cx_stop_source *source = cx_stop_source_create();
    CHECK_EQ(cx_stop_on_signal(source, SIGINT), CX_OK);
    cx_op *op = start_on(s, cx_stoppable(source, cx_delay(AN_HOUR)));
    CHECK_STILL_RUNNING(op);
    raise(SIGINT);
    CHECK_ENDS(op, CX_STOPPED);
    CHECK_EQ(old_handler_calls, use);
    cx_stop_source_destroy(source);
    raise(SIGINT);
    CHECK_EQ(old_handler_calls, use + 1);
  }
}

TEST_WITH(signal_that_cannot_be_caught_or_is_taken_is_refused, OWN_PROCESS) {
  cx_stop_source *source = new_stop_source();
  CHECK_EQ(cx_stop_on_signal(source, SIGKILL), CX_ERR_INVALID);
  CHECK_EQ(cx_stop_on_signal(source, 0), CX_ERR_INVALID);
  CHECK_EQ(cx_stop_on_signal(source, -1), CX_ERR_INVALID);
  CHECK_EQ(cx_stop_on_signal(source, 100000), CX_ERR_INVALID);
  CHECK_EQ(cx_stop_on_signal(source, SIGINT), CX_OK);
  CHECK_EQ(cx_stop_on_signal(source, SIGTERM), CX_OK);
  CHECK_EQ(cx_stop_on_signal(new_stop_source(), SIGINT), CX_ERR_INVALID);
}
