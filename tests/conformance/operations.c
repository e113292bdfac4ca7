/* Connecting, starting, waiting, receivers and cx_op_explain. */
#include "harness/kernels.h"

#include <stdlib.h>

typedef struct reception {
  int calls[CHANNEL_COUNT];
  int64_t value;
  cx_error error;
} reception;

static void take_values(cx_call *call, void *user) {
  reception *got = user;
  ++got->calls[0];
  got->value = CX_GET(call, 0, int64_t);
}

static void take_error(const cx_error *error, void *user) {
  reception *got = user;
  ++got->calls[1];
  got->error = *error;
}

static void take_stop(void *user) { ++((reception *)user)->calls[2]; }

TEST_ON(receiver_gets_exactly_one_call_for_each_start, ON_ALL) {
  for (int channel = 0; channel < CHANNEL_COUNT; ++channel) {
    reception got = {0};
    cx_receiver receiver = {sizeof receiver, take_values, take_error, take_stop, &got};
    cx_op *op = connect_with(s, cx_pipe(ending_with(channel_status[channel]), device_emit(5)), &receiver);
    receiver = (cx_receiver){0}; /* it was copied */
    for (int start = 1; start <= 3; ++start) {
      CHECK_EQ(cx_start(op), CX_OK);
      CHECK_EQ(cx_wait(op, NULL), channel_status[channel]);
      for (int k = 0; k < CHANNEL_COUNT; ++k) CHECK_EQ(got.calls[k], k == channel ? start : 0);
    }
    cx_op_destroy(op);
    CHECK_EQ(got.value, channel == 0 ? 5 : 0);
    CHECK_STR(got.error.message, channel == 1 ? "boom" : "");
  }
}

TEST_ON(receiver_functions_may_be_null, ON_ALL) {
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    cx_op *op = connect_with(s, returning(channel_status[k]), &(cx_receiver){.size = sizeof(cx_receiver)});
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_ENDS(op, channel_status[k]);
  }
}

TEST_ON(operation_completes_unwatched_and_keeps_its_outcome, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  cx_op *op = start_on(s, cx_pipe(tick(cell), host_emit(1), tick(cell), ending_with(FIRST_ERROR)));
  await_done(op);
  CHECK_EQ(*cell, 2);
  for (int wait = 0; wait < 2; ++wait) {
    cx_error err = {0};
    CHECK_EQ(cx_wait(op, &err), FIRST_ERROR);
    CHECK_STR(err.message, "boom");
  }
  cx_op_destroy(op);
}

TEST_ON(start_runs_no_host_function_of_another_scheduler, ON_ALL & ~ON_SERIAL) {
  probe seen = {0};
  cx_op *op = start_on(s, probing(&seen));
  await_done(op);
  CHECK_ENDS(op, CX_OK);
  CHECK(!pthread_equal(seen.thread, pthread_self()));
}

TEST_ON(start_does_not_wait_for_a_running_kernel, ON_ALL & ~ON_SERIAL) {
  need_live_cells(s);
  int64_t *cells = pinned_array(s, 3), *x = device_array(s, 1);
  int64_t up = 7, down = 0;
  cx_op *op = start_on(s, cx_pipe(spin_until_told(cells), cx_copy(x, &up, sizeof up), cx_copy(&down, x, sizeof down)));
  await_cell(cells, 1);
  CHECK(!cx_is_done(op));
  set_cell(cells + 1, 1);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(down, 7);
}

TEST_ON(borrowed_memory_is_read_afresh_at_each_start, ON_ALL) {
  int64_t *x = device_array(s, 1);
  int64_t in = 0, out = 0;
  cx_op *op = connect_on(s, cx_pipe(cx_copy(x, &in, sizeof in), device_load(x), device_plus(1), CX_INTO(&out)));
  for (in = 10; in < 15; ++in) {
    start_and_wait(op);
    CHECK_EQ(out, in + 1);
  }
  cx_op_destroy(op);
}

typedef struct actor {
  cx_op *op;
  int starts_left;
  int depth;
  gate linger;
  atomic_int calls;
} actor;

static void restart(void *user) {
  actor *a = user;
  CHECK_EQ(++a->depth, 1);
  if (--a->starts_left > 0) CHECK_EQ(cx_start(a->op), CX_OK);
  --a->depth;
  ++a->calls;
}

TEST_ON(receiver_may_restart_and_restarts_do_not_recurse, ON_ALL) {
  const int starts = test_is_on(ON_SERIAL) ? 200000 : 200;
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    actor a = {.starts_left = starts};
    any_receiver receiver = {restart, &a, 0};
    a.op = connect_to(s, cx_pipe(ending_with(channel_status[k]), device_emit(1)), &receiver);
    CHECK_EQ(cx_start(a.op), CX_OK);
    CHECK_ENDS(a.op, channel_status[k]);
    CHECK_EQ(a.calls, starts);
  }
}

TEST_ON(receiver_may_destroy_its_operation, ON_ALL) {
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    doomed d = {0};
    atomic_int released = 0;
    start_doomed(&d, s, cx_owning(cx_pipe(ending_with(channel_status[k]), device_emit(1)), &released, increment));
    await_count(&released, 1);
    await_count(&d.calls, 1);
    CHECK_EQ(d.receiver.status, channel_status[k]);
  }
}

TEST_ON(receiver_may_destroy_its_operation_while_another_thread_waits, ON_ALL) {
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    doomed d = {0};
    gate g = {0};
    start_doomed(&d, s, held_at(&g));
    waiter w = {.op = d.op};
    start_waiter(&w);
    open_gate(&g, channel_status[k]);
    CHECK_EQ(join_waiter(&w), channel_status[k]);
    CHECK_EQ(d.calls, 1);
  }
}

TEST_ON(wait_lasts_through_the_restarts_of_the_receiver, ON_ALL) {
  actor a = {.starts_left = 3};
  any_receiver receiver = {restart, &a, 0};
  a.op = connect_to(s, held_at(&a.linger), &receiver);
  CHECK_EQ(cx_start(a.op), CX_OK);
  waiter w = {.op = a.op};
  start_waiter(&w);
  open_gate(&a.linger, CX_OK);
  open_gate(&a.linger, FIRST_ERROR);
  open_gate(&a.linger, SECOND_ERROR);
  CHECK_EQ(join_waiter(&w), SECOND_ERROR);
  cx_op_destroy(a.op);
}

static void linger(void *user) {
  actor *a = user;
  CHECK(!cx_is_done(a->op));
  CHECK_EQ(cx_wait(a->op, NULL), CX_ERR_INVALID);
  ++a->linger.entered;
  await_count(&a->linger.stops, 1);
  sleep_microseconds(1000);
  ++a->calls;
}

TEST_ON(operation_is_running_until_its_receiver_has_returned, ON_ALL & ~ON_SERIAL) {
  actor a = {0};
  any_receiver receiver = {linger, &a, 0};
  a.op = connect_to(s, device_emit(1), &receiver);
  CHECK_EQ(cx_start(a.op), CX_OK);
  await_count(&a.linger.entered, 1);
  CHECK(!cx_is_done(a.op));
  CHECK_EQ(cx_start(a.op), CX_ERR_INVALID);
  ++a.linger.stops;
  CHECK_EQ(cx_wait(a.op, NULL), CX_OK);
  CHECK_EQ(a.calls, 1);
  cx_op_destroy(a.op);
}

static cx_status meddle(cx_call *call, void *user) {
  (void)call;
  cx_op *op = *(cx_op **)user;
  CHECK_EQ(cx_start(op), CX_ERR_INVALID);
  CHECK_EQ(cx_wait(op, NULL), CX_ERR_INVALID);
  return CX_OK;
}

TEST_ON(starting_a_running_operation_is_invalid, ON_ALL) {
  gate g = {0};
  cx_op *op = NULL;
  op = connect_on(s, cx_pipe(cx_then(meddle, &op), held_at(&g)));
  CHECK_EQ(cx_start(op), CX_OK);
  CHECK_EQ(cx_start(op), CX_ERR_INVALID);
  open_gate(&g, CX_OK);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(g.entered, 0);
}

TEST_ON(waiting_for_an_operation_that_never_started_is_invalid, ON_ALL) {
  CHECK_ENDS(connect_on(s, forbidden()), CX_ERR_INVALID);
}

TEST_ON(destroying_a_running_operation_stops_it_and_waits, ON_ALL) {
  gate g = {0};
  atomic_int cleaned = 0;
  cx_op *op =
      start_on(s, cx_pipe(until_stopped(&g, CX_STOPPED), cx_finally(cx_pipe(cx_delay(1000000), counting(&cleaned)))));
  await_count(&g.entered, 1);
  cx_op_destroy(op);
  CHECK_EQ(cleaned, 1);
}

TEST_ON(destroying_an_operation_ends_its_endless_loop, ON_ALL & ~ON_SERIAL) {
  int64_t *cell = pinned_array(s, 1);
  cx_op *op = start_on(s, ticking_for_ever(cell));
  await_ticks(s, cell, 2);
  cx_op_destroy(op);
  const int64_t rounds = *cell;
  sleep_microseconds(1000);
  CHECK_EQ(*cell, rounds);
}

static void restart_for_ever(void *user) {
  actor *a = user;
  const cx_status status = cx_start(a->op);
  CHECK(status == CX_OK || status == CX_STOPPED);
  ++a->calls;
}

TEST_ON(destroying_an_operation_ends_the_restarts_of_its_receiver, ON_ALL & ~ON_SERIAL) {
  actor a = {0};
  any_receiver receiver = {restart_for_ever, &a, 0};
  a.op = connect_to(s, device_emit(1), &receiver);
  CHECK_EQ(cx_start(a.op), CX_OK);
  await_count(&a.calls, 10);
  CHECK_SENDS(s, host_emit(1), 1);
  cx_op_destroy(a.op);
  const int calls = a.calls;
  sleep_microseconds(1000);
  CHECK_EQ(a.calls, calls);
}

/* ---- cx_op_explain ---- */

static char *explained(cx_op *op) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  CHECK(out);
  CHECK_EQ(cx_op_explain(op, "text", out), CX_OK);
  CHECK_EQ(fclose(out), 0);
  test_defer(free, text);
  cx_op_destroy(op);
  return text;
}

TEST_ON(explain_names_the_steps_the_scheduler_and_the_host_waits, ON_ALL) {
  int64_t *x = device_array(s, 10);
  const char *text = explained(connect_on(s, cx_pipe(fill(x, 10, 1), cx_label("report", forbidden()), sum_of(x, 10))));
  CHECK_CONTAINS(text, "fill_kernel");
  CHECK_CONTAINS(text, "report");
  CHECK_CONTAINS(text, "sum_kernel");
  CHECK_CONTAINS(text, cx_scheduler_name(s));
  if (test_is_on(ON_DEVICE)) CHECK_CONTAINS(text, "host wait");
}

TEST_ON(explain_reaches_into_every_adaptor, ON_ALL) {
  cx_sender *loop = cx_repeat_while(just_bool(true), cx_label("in_loop", forbidden()));
  cx_sender *choice = cx_pipe(just_bool(true), cx_if(cx_label("in_if", forbidden()), device_emit(1)));
  cx_sender *race = cx_when_any(cx_label("in_any", forbidden()), cx_delay(1));
  const char *text = explained(
      connect_on(s, cx_pipe(cx_when_all(loop, choice, race), cx_finally(cx_label("in_finally", forbidden())))));
  CHECK_CONTAINS(text, "in_loop");
  CHECK_CONTAINS(text, "in_if");
  CHECK_CONTAINS(text, "in_any");
  CHECK_CONTAINS(text, "in_finally");
}

TEST_ON(explain_reaches_into_the_loops_and_branches_of_a_segment, ON_ALL) {
  int64_t *x = device_array(s, 4);
  cx_sender *choice = cx_pipe(device_below(1), cx_if(fill(x, 1, 0), add_to(x, 1, 1)));
  cx_sender *round = cx_pipe(cx_iteration(), cx_when_all(choice, cx_repeat_n(2, mirror(x + 1, x + 2, 1))));
  const char *text = explained(connect_on(s, cx_repeat_while(cx_pipe(sum_of(x, 1), device_below(9)), round)));
  static const char *const parts[] = {"sum_kernel", "fill_kernel", "add_kernel", "mirror_kernel"};
  for (size_t k = 0; k < COUNT_OF(parts); ++k) CHECK_CONTAINS(text, parts[k]);
}

TEST(explain_refuses_an_unknown_format) {
  cx_op *op = connect_on(NULL, cx_just());
  CHECK_EQ(cx_op_explain(op, "yaml", stdout), CX_ERR_INVALID);
  CHECK_EQ(cx_op_explain(op, NULL, stdout), CX_ERR_INVALID);
  CHECK_EQ(cx_op_explain(op, "text", NULL), CX_ERR_INVALID);
  cx_op_destroy(op);
}
