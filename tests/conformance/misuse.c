/* Bad arguments give a clear error, and never a crash. */
#include "harness/kernels.h"

#include <math.h>

TEST(null_sender_anywhere_is_refused_before_anything_runs) {
  cx_scheduler *s = test_open("serial");
  atomic_int released = 0;
  cx_sender *broken[] = {
      NULL,
      cx_pipe(NULL),
      cx_pipe(cx_just(), NULL, cx_just()),
      cx_pipe_n(NULL, 2),
      cx_pipe_n((cx_sender *[]){NULL}, 1),
      cx_group(NULL),
      cx_split(NULL),
      cx_starts_on(s, NULL),
      cx_on(s, NULL),
      cx_when_all(cx_just(), NULL),
      cx_when_all_n(NULL, 2),
      cx_when_any(NULL, cx_just()),
      cx_when_any_n(NULL, 2),
      cx_repeat_n(0, NULL),
      cx_repeat_while(NULL, cx_just()),
      cx_repeat_while(just_bool(false), NULL),
      cx_repeat_until(NULL),
      cx_if(NULL, cx_just()),
      cx_if(cx_just(), NULL),
      cx_finally(NULL),
      cx_stoppable(new_stop_source(), NULL),
      cx_unstoppable(NULL),
      cx_owning(NULL, &released, increment),
      cx_label("name", NULL),
  };
  for (size_t k = 0; k < COUNT_OF(broken); ++k) {
    CHECK(k == 0 || broken[k]);
    CHECK_REFUSED(NULL, cx_pipe(forbidden(), broken[k], cx_upon_error(forbidden_call, NULL)), CX_ERR_INVALID, "NULL");
  }
}

TEST(null_function_scheduler_or_handle_is_refused_and_the_constructor_is_named) {
  const struct {
    const char *name;
    cx_sender *sender;
  } cases[] = {
      {"cx_then", cx_then(NULL, NULL)},
      {"cx_upon_error", cx_upon_error(NULL, NULL)},
      {"cx_upon_stopped", cx_upon_stopped(NULL, NULL)},
      {"cx_let_value", cx_let_value(NULL, NULL)},
      {"cx_let_error", cx_let_error(NULL, NULL)},
      {"cx_let_stopped", cx_let_stopped(NULL, NULL)},
      {"cx_defer", cx_defer(NULL, NULL)},
      {"cx_bulk", cx_bulk(1, NULL, NULL)},
      {"cx_async", cx_async(NULL, NULL)},
      {"cx_schedule", cx_schedule(NULL)},
      {"cx_continues_on", cx_continues_on(NULL)},
      {"cx_starts_on", cx_starts_on(NULL, cx_just())},
      {"cx_on", cx_on(NULL, cx_just())},
      {"cx_stoppable", cx_stoppable(NULL, cx_just())},
      {"cx_label", cx_label(NULL, cx_just())},
      {"cx_owning", cx_owning(cx_just(), NULL, NULL)},
      {"cx_scope_join", cx_scope_join(NULL)},
      {"cx_spawn_future", cx_spawn_future(NULL, forbidden())},
      {"CX_INTO", CX_INTO((int64_t *)NULL)},
  };
  for (size_t k = 0; k < COUNT_OF(cases); ++k) {
    CHECK(cases[k].sender);
    CHECK_REFUSED(NULL, cx_pipe(just(1), cases[k].sender), CX_ERR_INVALID, cases[k].name);
  }
}

TEST(connecting_reports_the_first_broken_step) {
  CHECK_REFUSED(NULL, cx_pipe(cx_just(), cx_when_all(cx_just(), cx_bulk(1, NULL, NULL)), cx_async(NULL, NULL)),
                CX_ERR_INVALID, "cx_bulk");
}

TEST(senders_that_mean_nothing_are_refused) {
  CHECK_REFUSED(NULL, cx_just_error(CX_OK, "fine"), CX_ERR_INVALID, "cx_just_error");
  CHECK_REFUSED(NULL, cx_just_error(CX_STOPPED, "halt"), CX_ERR_INVALID, "cx_just_error");
  CHECK_REFUSED(NULL, cx_when_any_n(NULL, 0), CX_ERR_INVALID, "cx_when_any");
  CHECK_REFUSED(NULL, cx_iteration(), CX_ERR_INVALID, "loop");
  CHECK_REFUSED(NULL, cx_repeat_n(2, cx_split(cx_iteration())), CX_ERR_INVALID, "loop");
  CHECK_REFUSED(NULL, cx_pipe(cx_repeat_n(1, cx_pass()), cx_iteration()), CX_ERR_INVALID, "loop");
}

TEST(error_message_may_be_null) {
  CHECK_EQ(cx_sync_wait(cx_just_error(FIRST_ERROR, NULL), &(cx_error){0}), FIRST_ERROR);
}

TEST(calls_with_null_handles_fail_and_still_take_their_sender) {
  atomic_int released = 0;
  cx_sender *work = cx_owning(forbidden(), &released, increment);
  cx_error err = {0};
  CHECK_EQ(cx_run(NULL, cx_ref(work), &err), CX_ERR_INVALID);
  CHECK_CONTAINS(err.message, "NULL");
  CHECK_EQ(cx_spawn(NULL, work, NULL), CX_ERR_INVALID);
  CHECK_EQ(released, 1);

  CHECK_FAILS(NULL, NULL, CX_ERR_INVALID, "NULL");
  CHECK_FAILS(test_open("serial"), NULL, CX_ERR_INVALID, "NULL");
  CHECK(!cx_connect(NULL, NULL, NULL));
  CHECK_EQ(cx_spawn(new_scope(), NULL, NULL), CX_ERR_INVALID);
  CHECK_FAILS(NULL, cx_spawn_future(new_scope(), NULL), CX_ERR_INVALID, "NULL");
  CHECK_EQ(cx_check_kernels(NULL, NULL), CX_ERR_INVALID);
  CHECK_EQ(cx_start(NULL), CX_ERR_INVALID);
  CHECK_EQ(cx_wait(NULL, NULL), CX_ERR_INVALID);
  CHECK_EQ(cx_op_explain(NULL, "text", stdout), CX_ERR_INVALID);
  CHECK_EQ(cx_loop_run(NULL), CX_ERR_INVALID);
  CHECK_EQ(cx_stop_on_signal(NULL, 2), CX_ERR_INVALID);
}

TEST(null_handles_are_ignored_where_there_is_no_status_to_return) {
  cx_unref(NULL);
  cx_free(NULL);
  cx_op_destroy(NULL);
  cx_scheduler_close(NULL);
  cx_loop_finish(NULL);
  cx_stop_source_destroy(NULL);
  cx_scope_close(NULL);
  cx_scope_request_stop(NULL);
  cx_scope_destroy(NULL);
  CHECK(!cx_ref(NULL));
  CHECK(!cx_is_done(NULL));
  CHECK(!cx_request_stop(NULL));
  CHECK(!cx_alloc(NULL, 8));
  CHECK(!cx_alloc_host(NULL, 8));
  CHECK(cx_scheduler_name(NULL));
  CHECK_EQ(cx_scheduler_count(NULL, CX_COUNT_LAUNCHES), 0);
  CHECK_EQ(cx_scheduler_count(test_open("serial"), (cx_counter)7), 0);
}

TEST(receiver_without_its_size_is_refused) {
  cx_error err = {0};
  CHECK(!cx_connect(cx_just(), &(cx_receiver){0}, &err));
  CHECK_EQ(err.code, CX_ERR_INVALID);
  CHECK_CONTAINS(err.message, "size");
}

static cx_status put_in_bulk(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)user;
  CX_PUT(call, int64_t, end - begin);
  return CX_OK;
}

static cx_sender *put_in_let(cx_call *call, void *user) {
  put_in_bulk(call, 0, 1, user);
  return forbidden();
}

static cx_status complete_in_then(cx_call *call, void *user) {
  (void)user;
  cx_complete(call, CX_OK);
  return CX_OK;
}

static cx_status listen_in_then(cx_call *call, void *count) {
  cx_on_stop(call, increment, count);
  return CX_OK;
}

TEST_ON(call_that_belongs_to_another_kind_of_step_fails_the_step, ON_CPU) {
  atomic_int stops = 0;
  CHECK_FAILS(s, cx_bulk(100, put_in_bulk, NULL), CX_ERR_INVALID, "CX_PUT");
  CHECK_FAILS(s, cx_let_value(put_in_let, NULL), CX_ERR_INVALID, "CX_PUT");
  CHECK_REFUSED(s, cx_defer(put_in_let, NULL), CX_ERR_INVALID, "CX_PUT");
  CHECK_FAILS(s, cx_then(complete_in_then, NULL), CX_ERR_INVALID, "cx_async");
  CHECK_FAILS(s, cx_then(listen_in_then, &stops), CX_ERR_INVALID, "cx_async");
}

/* ---- Counts ---- */

CX_FOR_KERNEL(store_flagged, (i), ((int64_t *, x), (int, n), (bool, flag)), { x[i] = flag ? n : 0; })

static cx_sender *store_over(cx_range range) { return CX_FOR(store_flagged, range, .x = NULL, .n = 0, .flag = false); }

static cx_status forbidden_chunk(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)begin, (void)end;
  return forbidden_call(call, user);
}

TEST(a_placeholder_or_a_nan_is_not_a_count) {
  const long double counts[] = {NAN, (intptr_t)CX_IN(0, int64_t), (intptr_t)CX_OUT(int)};
  int64_t cells[2] = {0};
  cx_sender *const steps[] = {cx_pass()};
  for (size_t k = 0; k < COUNT_OF(counts); ++k) {
    const long double n = counts[k];
    cx_sender *broken[] = {store_over(cx_range1(n)),
                           store_over(cx_slice(n, 1)),
                           store_over(cx_range_at(cells, n)),
                           cx_copy(cells, cells + 1, n),
                           cx_copy2d(cells, n, cells + 1, 1, 1, 1),
                           cx_copy2d(cells, 1, cells + 1, 1, 1, n),
                           cx_repeat_n(n, forbidden()),
                           cx_bulk(n, forbidden_chunk, NULL),
                           cx_delay(n),
                           cx_pipe_n(steps, n),
                           cx_when_all_n(steps, n),
                           cx_when_any_n(steps, n),
                           CX_SORT(cells, n),
                           CX_LOWER_BOUND(cells, cells + 1, 1, cells + 1, n)};
    for (size_t b = 0; b < COUNT_OF(broken); ++b)
      CHECK_REFUSED(NULL, broken[b], CX_ERR_INVALID, "CX_IN, CX_OUT or NaN");
    CHECK(!cx_alloc(test_open("serial"), n));
  }
}

TEST(a_placeholder_is_not_a_number) {
  int64_t cells[1] = {0};
  const cx_range one = cx_range1(1);
  CHECK_REFUSED(NULL, CX_FOR(store_flagged, one, .x = cells, .n = (int)(intptr_t)CX_IN(0, int), .flag = true),
                CX_ERR_INVALID, "argument n is CX_IN");
  CHECK_REFUSED(NULL, CX_FOR(store_flagged, one, cells, 1, CX_IN(0, bool)), CX_ERR_INVALID, "argument flag is CX_IN");
  CHECK_REFUSED(NULL, CX_SEQUENCE(cells, 1, 0, CX_IN(0, int64_t)), CX_ERR_INVALID, "a constant is CX_IN");
  CHECK_REFUSED(NULL, CX_FILL(cells, 1, (intptr_t)CX_IN(0, int64_t)), CX_ERR_INVALID, "a constant is CX_IN");
}

TEST_ON(a_count_may_be_any_number, ON_SERIAL) {
  int64_t cells[4] = {0};
  const size_t none = 0;
  CHECK_RUN(s, cx_pipe(cx_copy(cells, (int64_t[]){3, 2, 1}, 24.0), CX_SORT(cells, 2.9f),
                       cx_repeat_n(1e1, add_to(cells, 1, 1)), store_over(cx_range1(none - 1)),
                       store_over(cx_range1(-INFINITY))));
  CHECK(cells[0] == 12 && cells[1] == 3 && cells[2] == 1);
  CHECK_FAILS(s, cx_repeat_n(INFINITY, cx_just_error(FIRST_ERROR, "ran")), FIRST_ERROR, "ran");
  CHECK_REFUSED(s, CX_SORT(cells, 1e30), CX_ERR_LIMIT, "too long");
}

TEST_ON(a_count_is_evaluated_once_and_may_hold_a_compound_literal, ON_SERIAL) {
  int64_t cell = 0;
  int n = 7;
  CHECK_RUN(s, cx_repeat_n(n++ / 2, add_to(&cell, 1, 1)));
  CHECK_EQ(cell, 3);
  CHECK_RUN(s, cx_repeat_n((int[]){10, 20}[n++ - 7], add_to(&cell, 1, 1)));
  CHECK_EQ(cell, 23);
  CHECK_EQ(n, 9);
}
