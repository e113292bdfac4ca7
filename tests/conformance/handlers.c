/* Host functions, handlers, let_* and cx_finally. */
#include "harness/kernels.h"

#include <string.h>

static cx_sender *forbidden_let(cx_call *call, void *user) {
  forbidden_call(call, user);
  return NULL;
}

static cx_status forbidden_chunk(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)begin;
  (void)end;
  return forbidden_call(call, user);
}

static void forbidden_async(cx_call *call, void *user) { forbidden_call(call, user); }

TEST_ON(connected_pipeline_has_run_nothing_before_it_starts, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  cx_sender *bulk = test_is_on(ON_CPU) ? cx_bulk(9, forbidden_chunk, NULL) : cx_pass();
  cx_op *op = connect_on(s, cx_pipe(tick(cell), forbidden(), cx_let_value(forbidden_let, NULL), bulk,
                                    cx_async(forbidden_async, NULL), cx_split(forbidden()),
                                    cx_when_any(forbidden(), tick(cell)), cx_repeat_n(2, forbidden()),
                                    cx_upon_error(forbidden_call, NULL), cx_finally(forbidden())));
  CHECK_STILL_RUNNING(op);
  cx_op_destroy(op);
  CHECK_EQ(*cell, 0);
}

TEST_ON(then_sends_what_it_puts_and_nothing_else, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(just(1), host_plus(2), host_plus(4)), 7);
  CHECK_SENDS(s, cx_pipe(cx_when_all(just(1), just(2)), host_plus(10)), 11);
  CHECK_SENDS_NOTHING(s, cx_pipe(just(1), returning(CX_OK)));
}

TEST_ON(sources_drop_the_incoming_values, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(just(1), just(2)), 2);
  CHECK_SENDS_NOTHING(s, cx_pipe(just(1), cx_just()));
  CHECK_SENDS_NOTHING(s, cx_pipe(just(1), cx_schedule(s)));
  CHECK_SENDS(s, cx_pipe(just(1), cx_split(just(2))), 2);
}

TEST_ON(pipe_is_associative, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(cx_pipe(just(1), host_plus(2)), cx_pipe(cx_pass(), cx_pipe(host_plus(4)))), 7);
  probe handler = {0};
  CHECK_RUN(s, cx_pipe(ending_with(FIRST_ERROR), cx_pipe(forbidden(), cx_upon_error(probe_call, &handler))));
  CHECK_EQ(handler.error.code, FIRST_ERROR);
  CHECK_SENDS(s, cx_pipe(just(1), cx_pipe_n(NULL, 0), cx_pipe_n((cx_sender *[]){host_plus(1), host_plus(2)}, 2)), 4);
}

TEST_ON(error_or_stop_skips_later_steps_and_goes_on_unchanged, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  cx_sender *rest = cx_pipe(forbidden(), tick(cell), just(1), cx_let_value(forbidden_let, NULL), cx_delay(AN_HOUR));
  cx_error err = {0};
  CHECK_EQ(cx_run(s, cx_pipe(cx_just_error(7, "as it was"), cx_ref(rest)), &err), 7);
  CHECK_EQ(err.code, 7);
  CHECK_STR(err.message, "as it was");
  CHECK_STOPS(s, cx_pipe(cx_just_stopped(), rest));
  CHECK_EQ(*cell, 0);
}

TEST_ON(handlers_on_another_channel_do_nothing, ON_ALL) {
  cx_sender *on_error = cx_pipe(cx_upon_error(forbidden_call, NULL), cx_let_error(forbidden_let, NULL));
  cx_sender *on_stop = cx_pipe(cx_upon_stopped(forbidden_call, NULL), cx_let_stopped(forbidden_let, NULL));
  CHECK_SENDS(s, cx_pipe(just(3), cx_ref(on_error), cx_ref(on_stop)), 3);
  CHECK_SENDS(s, cx_pipe(device_emit(3), cx_ref(on_error), cx_ref(on_stop), device_plus(1)), 4);
  CHECK_FAILS(s, cx_pipe(ending_with(FIRST_ERROR), on_stop), FIRST_ERROR, "boom");
  CHECK_STOPS(s, cx_pipe(cx_just_stopped(), on_error));
}

static cx_status send_error_code(cx_call *call, void *user) {
  (void)user;
  const cx_error *error = cx_call_error(call);
  CX_PUT(call, int64_t, error ? error->code : -1);
  return CX_OK;
}

TEST_ON(upon_error_and_upon_stopped_recover_with_values, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(ending_with(7), cx_upon_error(send_error_code, NULL), device_plus(1)), 8);
  CHECK_SENDS(s, cx_pipe(cx_just_stopped(), cx_upon_stopped(send_error_code, NULL), device_plus(1)), 0);
}

static cx_status fail_with_digit(cx_call *call, void *code) {
  CX_PUT(call, int64_t, 1);
  return cx_fail(call, *(const cx_status *)code, "bad digit %d", 7);
}

TEST_ON(failing_function_gives_one_error_with_code_message_and_label, ON_ALL) {
  cx_status code = FIRST_ERROR;
  probe handler = {0};
  CHECK_RUN(s, cx_pipe(cx_label("parse", cx_then(fail_with_digit, &code)), cx_upon_error(probe_call, &handler),
                       cx_upon_error(forbidden_call, NULL)));
  CHECK_EQ(handler.calls, 1);
  CHECK_EQ(handler.value_count, 0);
  CHECK_EQ(handler.error.code, FIRST_ERROR);
  CHECK_STR(handler.error.message, "parse: bad digit 7");
}

TEST_ON(message_names_the_innermost_label_or_else_the_kind_of_step, ON_ALL) {
  cx_status code = FIRST_ERROR;
  cx_sender *failing = cx_then(fail_with_digit, &code);
  CHECK_FAILS(s, cx_label("outer", cx_pipe(cx_just(), cx_label("inner", cx_ref(failing)))), code, "inner: bad digit");
  CHECK_FAILS(s, cx_label("outer", cx_pipe(cx_label("inner", cx_just()), cx_ref(failing))), code, "outer: bad digit");
  CHECK_FAILS(s, cx_label("outer", let_return(cx_let_value, cx_ref(failing))), code, "outer: bad digit");
  CHECK_FAILS(s, cx_label("quiet", returning(code)), code, "quiet");
  CHECK_FAILS(s, failing, code, "then: bad digit");
}

TEST_ON(returning_minus_one_is_an_error_and_not_a_stop, ON_ALL) {
  CHECK_FAILS(s, cx_pipe(returning(-1), cx_upon_stopped(forbidden_call, NULL)), -1, "");
  CHECK_STOPS(s, cx_pipe(returning(CX_STOPPED), cx_upon_error(forbidden_call, NULL)));
}

TEST_ON(failing_handler_replaces_the_error, ON_ALL) {
  cx_status code = SECOND_ERROR;
  CHECK_FAILS(s, cx_pipe(ending_with(FIRST_ERROR), cx_upon_error(fail_with_digit, &code)), code, "bad digit");
  CHECK_FAILS(s, cx_pipe(cx_just_stopped(), cx_upon_stopped(fail_with_digit, &code)), code, "bad digit");
}

static cx_status fail_at_length(cx_call *call, void *user) {
  (void)user;
  return cx_fail(call, FIRST_ERROR, "begin%5000s", "end");
}

TEST(overlong_message_is_cut_and_still_ends) {
  cx_error err;
  memset(&err, 'x', sizeof err);
  CHECK_EQ(cx_sync_wait(cx_then(fail_at_length, NULL), &err), FIRST_ERROR);
  CHECK(memchr(err.message, 0, sizeof err.message));
  CHECK_CONTAINS(err.message, "begin");
}

TEST(strings_are_copied) {
  char text[] = "before";
  cx_sender *labelled = cx_label(text, returning(FIRST_ERROR));
  cx_sender *failing = cx_just_error(FIRST_ERROR, text);
  memset(text, 'x', sizeof text - 1);
  CHECK_FAILS(NULL, labelled, FIRST_ERROR, "before");
  CHECK_FAILS(NULL, failing, FIRST_ERROR, "before");
}

/* ---- let_* ---- */

TEST_ON(let_value_gives_its_sender_the_same_values_and_scheduler, ON_ALL) {
  probe inside = {0};
  CHECK_SENDS(s, cx_pipe(just(1), let_return(cx_let_value, device_plus(2)), host_plus(4)), 7);
  CHECK_SENDS(s, cx_pipe(device_emit(1), let_return(cx_let_value, cx_pass())), 1);
  CHECK_RUN(s, cx_pipe(cx_when_all(just(1), just(2)), let_return(cx_let_value, probing(&inside))));
  CHECK_EQ(inside.value_count, 2);
  CHECK(inside.scheduler == s);
}

TEST_ON(let_value_moves_back_after_its_sender, ON_ALL) {
  cx_scheduler *other = test_open("threads,count=1");
  probe inside = {0}, after = {0};
  CHECK_RUN(s, cx_pipe(let_return(cx_let_value, cx_pipe(cx_continues_on(other), probing(&inside))), probing(&after)));
  CHECK(inside.scheduler == other && after.scheduler == s);
}

TEST_ON(kernels_of_a_let_sender_are_ordered_with_those_around_it, ON_ALL) {
  int64_t *x = device_array(s, 100), sum = 0;
  cx_sender *inner = let_return(cx_let_value, cx_pipe(add_to(x, 100, 2), sum_of(x, 100)));
  cx_op *op = connect_on(s, cx_pipe(fill(x, 100, 1), let_return(cx_let_value, inner), add_incoming(x, 100),
                                    sum_of(x, 100), CX_INTO(&sum)));
  for (int run = 0; run < 3; ++run, sum = 0) {
    start_and_wait(op);
    CHECK_EQ(sum, 100 * 303);
  }
  cx_op_destroy(op);
}

static cx_sender *emit_error_code(cx_call *call, void *user) {
  (void)user;
  return device_emit(cx_call_error(call)->code);
}

TEST_ON(let_error_and_let_stopped_run_their_senders, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(ending_with(7), cx_let_error(emit_error_code, NULL), device_plus(1)), 8);
  CHECK_SENDS(s, cx_pipe(cx_just_stopped(), let_return(cx_let_stopped, device_emit(3))), 3);
  CHECK_STOPS(s, cx_pipe(ending_with(7), let_return(cx_let_error, cx_just_stopped())));
  CHECK_FAILS(s, cx_pipe(cx_just_stopped(), let_return(cx_let_stopped, ending_with(7))), 7, "boom");
}

static cx_sender *return_null(cx_call *call, void *user) {
  (void)call;
  (void)user;
  return NULL;
}

TEST_ON(let_whose_sender_is_null_or_cannot_connect_sends_an_error, ON_ALL) {
  cx_sender *(*const lets[CHANNEL_COUNT])(cx_let_fn *, void *) = {cx_let_value, cx_let_error, cx_let_stopped};
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    cx_sender *source = ending_with(channel_status[k]);
    cx_sender *handler = cx_upon_error(send_error_code, NULL);
    cx_sender *broken = cx_pipe(forbidden(), cx_then(NULL, NULL));
    cx_sender *mistyped = cx_pipe(CX_JUST(float, 1), device_plus(1));
    CHECK_SENDS(s, cx_pipe(cx_ref(source), lets[k](return_null, NULL), cx_ref(handler)), CX_ERR_INVALID);
    CHECK_SENDS(s, cx_pipe(cx_ref(source), let_return(lets[k], broken), cx_ref(handler)), CX_ERR_INVALID);
    CHECK_SENDS(s, cx_pipe(source, let_return(lets[k], mistyped), handler), CX_ERR_TYPE);
  }
}

/* ---- Bodies ---- */

TEST_ON(handler_inside_a_body_is_not_entered_from_before_that_body, ON_ALL) {
  cx_sender *inner = cx_pipe(cx_upon_error(forbidden_call, NULL), cx_upon_stopped(forbidden_call, NULL),
                             cx_let_error(forbidden_let, NULL), cx_finally(forbidden()));
  atomic_int destroyed = 0;
  cx_sender *bodies[] = {
      cx_group(cx_ref(inner)),
      cx_starts_on(s, cx_ref(inner)),
      cx_on(s, cx_ref(inner)),
      cx_when_all(cx_ref(inner)),
      cx_when_all(cx_ref(inner), cx_ref(inner)),
      cx_when_any(cx_ref(inner)),
      cx_split(cx_ref(inner)),
      cx_repeat_n(1, cx_ref(inner)),
      cx_repeat_until(cx_pipe(cx_ref(inner), just_bool(true))),
      cx_repeat_while(cx_pipe(cx_ref(inner), just_bool(true)), cx_ref(inner)),
      cx_pipe(just_bool(true), cx_if(cx_ref(inner), cx_ref(inner))),
      cx_stoppable(new_stop_source(), cx_ref(inner)),
      cx_unstoppable(cx_ref(inner)),
      cx_owning(cx_ref(inner), &destroyed, increment),
      cx_label("body", cx_ref(inner)),
  };
  cx_unref(inner);
  for (size_t k = 0; k < COUNT_OF(bodies); ++k) {
    CHECK_FAILS(s, cx_pipe(returning(FIRST_ERROR), cx_ref(bodies[k])), FIRST_ERROR, "");
    CHECK_STOPS(s, cx_pipe(returning(CX_STOPPED), bodies[k]));
  }
  CHECK_EQ(destroyed, 1);
}

TEST_ON(handler_inside_a_body_sees_what_that_body_did, ON_ALL) {
  CHECK_SENDS(s, cx_group(cx_pipe(returning(7), cx_upon_error(send_error_code, NULL))), 7);
  CHECK_SENDS(s, cx_pipe(cx_group(returning(7)), cx_upon_error(send_error_code, NULL)), 7);
}

/* ---- cx_finally ---- */

TEST_ON(finally_runs_once_on_each_channel_and_passes_the_result_on, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  probe seen = {0};
  cx_sender *cleanup = cx_finally(cx_pipe(tick(cell), probing(&seen), just(99)));
  CHECK_SENDS(s, cx_pipe(cx_when_all(device_emit(1), just(2)), cx_ref(cleanup)), 1, 2);
  CHECK_EQ(seen.value_count, 0);
  CHECK_FAILS(s, cx_pipe(ending_with(FIRST_ERROR), cx_ref(cleanup)), FIRST_ERROR, "boom");
  CHECK_STOPS(s, cx_pipe(cx_just_stopped(), cleanup));
  CHECK_EQ(seen.calls, 3);
  CHECK_EQ(*cell, 3);
}

TEST_ON(failing_cleanup_replaces_values_or_a_stop, ON_ALL) {
  CHECK_FAILS(s, cx_pipe(just(1), cx_finally(returning(SECOND_ERROR))), SECOND_ERROR, "");
  CHECK_FAILS(s, cx_pipe(cx_just_stopped(), cx_finally(returning(SECOND_ERROR))), SECOND_ERROR, "");
}

TEST_ON(failing_cleanup_does_not_hide_an_earlier_error, ON_ALL) {
  CHECK_FAILS(s, cx_pipe(ending_with(FIRST_ERROR), cx_finally(returning(SECOND_ERROR))), FIRST_ERROR, "boom");
  CHECK_FAILS(s, cx_pipe(ending_with(FIRST_ERROR), cx_finally(cx_just_stopped())), FIRST_ERROR, "boom");
}

TEST_ON(stop_request_cannot_skip_a_cleanup, ON_ALL) {
  cx_stop_source *source = new_stop_source();
  int64_t *cell = pinned_array(s, 1);
  probe seen = {0};
  cx_sender *cleanup = cx_pipe(cx_schedule(test_open("threads,count=1")), cx_delay(1000), cx_continues_on(s),
                               cx_repeat_n(3, tick(cell)), probing(&seen));
  CHECK_STOPS(s, cx_stoppable(source, cx_pipe(requesting_stop(source), cx_delay(AN_HOUR), cx_finally(cleanup))));
  CHECK_EQ(*cell, 3);
  CHECK_EQ(seen.calls, 1);
  CHECK(!seen.stop_requested);
}
