/* Which scheduler runs a step. */
#include "harness/kernels.h"

/* The one thread of a served loop. */
static pthread_t thread_of(cx_scheduler *loop) {
  probe seen = {0};
  CHECK_RUN(loop, probing(&seen));
  return seen.thread;
}

/* Runs `work`, whatever its outcome, and returns the name of the scheduler that the next step finds. */
static const char *name_after(cx_sender *work) {
  probe seen = {0};
  CHECK_SENDS_NOTHING(NULL, cx_pipe(work, probing_any(&seen)));
  CHECK_EQ(seen.calls, 1);
  return cx_scheduler_name(seen.scheduler);
}

TEST(scheduler_is_serial_until_one_is_named) {
  probe seen = {0};
  CHECK_SENDS_NOTHING(NULL, probing(&seen));
  CHECK(pthread_equal(seen.thread, pthread_self()));
  CHECK_STR(name_after(cx_just()), "serial");
}

TEST_ON(continues_on_delivers_all_three_channels_on_its_scheduler, ON_ALL) {
  cx_scheduler *loop = test_open("loop");
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    probe leaving = {0}, arriving = {0};
    CHECK_RUN(s, cx_pipe(returning(channel_status[k]), cx_continues_on(loop), probing_any(&leaving)));
    CHECK(leaving.scheduler == loop);
    CHECK(pthread_equal(leaving.thread, thread_of(loop)));

    CHECK_RUN(loop, cx_pipe(returning(channel_status[k]), cx_continues_on(s), probing_any(&arriving)));
    CHECK(arriving.scheduler == s);
    CHECK_EQ(pthread_equal(arriving.thread, thread_of(loop)) != 0, test_is_on(ON_SERIAL));
    CHECK_EQ(arriving.error.code, channel_status[k] == FIRST_ERROR ? FIRST_ERROR : 0);
  }
}

TEST_ON(on_brings_values_errors_and_stops_back, ON_ALL) {
  cx_scheduler *loop = test_open("loop");
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    probe inside = {0}, after = {0};
    CHECK_RUN(loop, cx_pipe(cx_on(s, cx_pipe(probing(&inside), returning(channel_status[k]))), probing_any(&after)));
    CHECK(inside.scheduler == s);
    CHECK(after.scheduler == loop);
    CHECK(pthread_equal(after.thread, thread_of(loop)));
  }
  CHECK_SENDS(loop, cx_pipe(just(1), cx_on(s, device_plus(2)), host_plus(4)), 7);
}

TEST_ON(starts_on_takes_the_incoming_values_and_stays, ON_ALL) {
  CHECK_SENDS(NULL, cx_pipe(just(1), cx_starts_on(s, device_plus(2))), 3);
  CHECK_STR(name_after(cx_starts_on(s, cx_just())), cx_scheduler_name(s));
  CHECK_STR(name_after(cx_on(s, cx_just())), "serial");
}

TEST_ON(move_holds_even_when_an_error_skips_it, ON_ALL) {
  cx_scheduler *loop = test_open("loop");
  cx_sender *moves[] = {cx_schedule(loop), cx_starts_on(loop, forbidden()), cx_group(cx_schedule(loop))};
  for (size_t k = 0; k < COUNT_OF(moves); ++k) {
    probe handler = {0};
    CHECK_RUN(s, cx_pipe(returning(FIRST_ERROR), moves[k], cx_upon_error(probe_call, &handler)));
    CHECK(handler.scheduler == loop);
    CHECK(pthread_equal(handler.thread, thread_of(loop)));
  }
}

TEST_ON(adaptors_return_to_the_scheduler_that_they_were_entered_on, ON_ALL) {
  cx_scheduler *loop = test_open("loop");
  for (int channel = 0; channel < CHANNEL_COUNT; ++channel) {
    cx_sender *away = cx_pipe(cx_schedule(s), device_emit(1), returning(channel_status[channel]));
    cx_sender *adaptors[] = {
        let_return(cx_let_value, cx_ref(away)),
        cx_pipe(ending_with(SECOND_ERROR), let_return(cx_let_error, cx_ref(away))),
        cx_pipe(cx_just_stopped(), let_return(cx_let_stopped, cx_ref(away))),
        cx_pipe(just_bool(true), cx_if(cx_ref(away), cx_pass())),
        cx_repeat_n(2, cx_ref(away)),
        cx_repeat_until(cx_pipe(cx_ref(away), just_bool(true))),
        cx_repeat_while(cx_pipe(cx_ref(away), just_bool(false)), cx_pass()),
        cx_finally(cx_ref(away)),
        cx_when_all(cx_ref(away), cx_ref(away)),
        cx_when_any(cx_ref(away), cx_ref(away)),
    };
    cx_unref(away);
    for (size_t k = 0; k < COUNT_OF(adaptors); ++k) {
      probe after = {0};
      CHECK_RUN(loop, cx_pipe(adaptors[k], probing_any(&after)));
      if (after.scheduler != loop || !pthread_equal(after.thread, thread_of(loop)))
        FAIL("adaptor %zu did not come back on channel %d", k, channel);
    }
  }
}

TEST_ON(each_round_of_a_loop_begins_on_the_loops_scheduler, ON_ALL) {
  cx_scheduler *loop = test_open("loop");
  probe last_round = {0};
  CHECK_RUN(loop, cx_repeat_n(3, cx_pipe(probing(&last_round), cx_continues_on(s), device_emit(1))));
  CHECK_EQ(last_round.calls, 3);
  CHECK(pthread_equal(last_round.thread, thread_of(loop)));
}

TEST_ON(unnamed_join_takes_its_branches_scheduler_where_they_agree, ON_ALL) {
  const char *name = cx_scheduler_name(s);
  CHECK_STR(name_after(cx_when_all(cx_schedule(s), cx_starts_on(s, device_emit(1)))), name);
  CHECK_STR(name_after(cx_when_any(cx_schedule(s), cx_schedule(s))), name);
  CHECK_STR(name_after(cx_when_all(cx_schedule(s), cx_schedule(test_open("loop")))), "serial");
  CHECK_STR(name_after(cx_split(cx_schedule(s))), name);
}

static void note_thread(void *thread) { *(pthread_t *)thread = pthread_self(); }

TEST_ON(receiver_runs_on_the_last_scheduler, ON_ALL) {
  cx_scheduler *loop = test_open("loop");
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    pthread_t thread = pthread_self();
    any_receiver receiver = {note_thread, &thread, 0};
    cx_op *op = connect_to(s, cx_pipe(returning(channel_status[k]), cx_continues_on(loop)), &receiver);
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_ENDS(op, channel_status[k]);
    CHECK(pthread_equal(thread, thread_of(loop)));
  }
}

/* Both directions, so that the specs of `s` give every ordered pair of kinds. */
static void check_crossing(cx_scheduler *a, cx_scheduler *b) {
  for (int turn = 0; turn < 2; ++turn) {
    cx_scheduler *from = turn ? b : a, *to = turn ? a : b;
    int64_t *x = device_array(to, 100);
    CHECK_SENDS(from, cx_pipe(device_emit(1), cx_continues_on(to), device_plus(2)), 3);
    CHECK_SENDS(from, cx_pipe(host_emit(1), cx_continues_on(to), device_plus(2)), 3);
    CHECK_SENDS(from, cx_pipe(device_emit(1), cx_continues_on(to), host_plus(2)), 3);
    CHECK_SENDS(from, cx_pipe(device_emit(1), cx_on(to, device_plus(2)), device_plus(4)), 7);
    CHECK_SENDS(from, cx_pipe(device_emit(5), cx_continues_on(to), add_incoming(x, 100), sum_of(x, 100)), 500);
  }
}

TEST_ON(value_crosses_every_pair_of_schedulers_and_a_kernel_reads_it, ON_ALL) {
  const char *specs[] = {"serial", "threads,count=2", "loop", "shuffle,mode=stream", "shuffle,mode=graph", test_spec()};
  for (size_t k = 0; k < COUNT_OF(specs); ++k) check_crossing(s, test_open(specs[k]));
}
