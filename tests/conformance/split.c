/* cx_split. */
#include "harness/kernels.h"

/* A consumer that has arrived by the time that it is returned, since `serial` runs inside cx_start. */
static cx_op *start_consumer(cx_stop_source *source, cx_sender *shared) {
  return start_on(NULL, cx_stoppable(source, cx_ref(shared)));
}

TEST_ON(split_runs_its_body_once_at_the_first_start, ON_ALL) {
  atomic_int runs = 0;
  cx_sender *shared = cx_split(cx_starts_on(s, cx_pipe(counting(&runs), device_emit(5))));
  cx_op *op = connect_on(s, cx_ref(shared));
  CHECK_STILL_RUNNING(op);
  CHECK_EQ(runs, 0);
  start_and_wait(op);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_SENDS(s, cx_when_all(cx_pipe(cx_ref(shared), device_plus(1)), cx_pipe(cx_ref(shared), host_plus(2))), 6, 7);
  CHECK_SENDS(s, cx_repeat_until(cx_when_all(shared, cx_pipe(cx_iteration(), device_at_least(2)))), 5);
  CHECK_EQ(runs, 1);
}

TEST_ON(every_consumer_of_a_split_sees_the_same_values, ON_ALL) {
  int64_t *x = device_array(s, 100);
  cx_sender *shared = cx_split(cx_starts_on(s, cx_pipe(add_to(x, 100, 1), cx_when_all(sum_of(x, 100), just(7)))));
  CHECK_SENDS(s, cx_when_all(cx_ref(shared), cx_ref(shared)), 100, 7, 100, 7);
  CHECK_RUN(s, fill(x, 100, 9));
  CHECK_SENDS(NULL, cx_ref(shared), 100, 7);
  CHECK_SENDS(test_open("threads,count=2"), cx_pipe(cx_ref(shared), device_plus(1)), 101);
  CHECK_SENDS(test_open(test_spec()), cx_pipe(shared, device_plus(1)), 101);
}

TEST_ON(every_consumer_of_a_split_sees_the_same_error_or_stop, ON_ALL) {
  for (int k = 1; k < CHANNEL_COUNT; ++k) {
    const cx_status status = channel_status[k];
    gate g = {0};
    cx_sender *shared = cx_split(cx_starts_on(s, cx_pipe(held_at(&g), ending_with(status))));
    cx_op *first = start_on(NULL, cx_ref(shared)), *second = start_on(NULL, cx_ref(shared));
    open_gate(&g, CX_OK);
    CHECK_ENDS(first, status);
    CHECK_ENDS(second, status);
    CHECK_FAILS(s, shared, status, status == CX_STOPPED ? "" : "boom");
  }
}

TEST_ON(split_that_never_starts_releases_what_it_holds, ON_ALL) {
  atomic_int destroyed = 0;
  cx_unref(cx_split(cx_owning(cx_starts_on(s, forbidden()), &destroyed, increment)));
  CHECK_EQ(destroyed, 1);
  cx_op_destroy(connect_on(s, cx_split(cx_owning(cx_pipe(device_emit(1), forbidden()), &destroyed, increment))));
  CHECK_EQ(destroyed, 2);
}

TEST_ON(split_body_that_names_no_scheduler_takes_its_consumers, ON_ALL) {
  probe body = {0};
  cx_sender *shared = cx_split(probing(&body));
  CHECK_RUN(s, cx_when_all(cx_ref(shared), shared));
  CHECK(body.scheduler == s);
}

TEST_ON(consumers_must_agree_on_a_scheduler_for_a_body_that_names_none, ON_ALL) {
  cx_sender *shared = cx_split(forbidden());
  cx_sender *elsewhere = cx_starts_on(test_open("threads,count=1"), cx_ref(shared));
  CHECK_REFUSED(s, cx_when_all(shared, elsewhere), CX_ERR_INVALID, "split");
}

TEST_ON(split_consumer_that_stops_leaves_the_body_running, ON_ALL) {
  gate body = {0};
  cx_stop_source *source = new_stop_source();
  cx_sender *shared = cx_split(cx_starts_on(s, cx_pipe(held_at(&body), just(5))));
  cx_op *leaving = start_consumer(source, shared), *staying = start_consumer(new_stop_source(), shared);
  await_count(&body.entered, 1);
  cx_request_stop(source);
  CHECK_ENDS(leaving, CX_STOPPED);
  CHECK_STILL_RUNNING(staying);
  CHECK_EQ(body.stops, 0);
  open_gate(&body, CX_OK);
  CHECK_ENDS(staying, CX_OK);
  CHECK_SENDS(s, shared, 5);
}

TEST_ON(last_split_consumer_to_leave_stops_the_body_and_waits_for_it, ON_ALL) {
  gate body = {0};
  cx_stop_source *first_source = new_stop_source(), *last_source = new_stop_source();
  cx_sender *shared = cx_split(cx_starts_on(s, held_at(&body)));
  cx_op *first = start_consumer(first_source, shared), *last = start_consumer(last_source, shared);
  cx_unref(shared);
  await_count(&body.entered, 1);
  cx_request_stop(first_source);
  CHECK_ENDS(first, CX_STOPPED);
  cx_request_stop(last_source);
  await_count(&body.stops, 1);
  CHECK_STILL_RUNNING(last);
  open_gate(&body, CX_STOPPED);
  CHECK_ENDS(last, CX_STOPPED);
}

TEST_ON(last_split_consumer_to_leave_ends_a_loop_on_the_device, ON_THREADS | ON_DEVICE) {
  int64_t *cell = pinned_array(s, 1);
  cx_stop_source *source = new_stop_source();
  cx_op *op = start_on(s, cx_stoppable(source, cx_split(cx_starts_on(s, ticking_for_ever(cell)))));
  await_ticks(s, cell, 2);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
}

TEST_ON(split_consumer_that_arrives_stopped_does_not_start_the_body, ON_ALL) {
  atomic_int runs = 0;
  cx_stop_source *source = new_stop_source();
  cx_sender *shared = cx_split(cx_starts_on(s, cx_pipe(counting(&runs), just(5))));
  cx_request_stop(source);
  CHECK_STOPS(s, cx_stoppable(source, cx_ref(shared)));
  CHECK_EQ(runs, 0);
  CHECK_SENDS(s, shared, 5);
}

TEST_ON(last_split_handle_may_be_dropped_while_consumers_run, ON_ALL) {
  gate body = {0};
  int64_t got[2] = {0};
  cx_sender *shared = cx_split(cx_starts_on(s, cx_pipe(held_at(&body), device_emit(5))));
  cx_op *first = start_on(s, cx_pipe(cx_ref(shared), CX_INTO(&got[0])));
  cx_op *second = start_on(s, cx_pipe(cx_ref(shared), device_plus(1), CX_INTO(&got[1])));
  cx_unref(shared);
  open_gate(&body, CX_OK);
  CHECK_ENDS(first, CX_OK);
  CHECK_ENDS(second, CX_OK);
  CHECK_EQ(got[0], 5);
  CHECK_EQ(got[1], 6);
}

TEST_ON(what_a_split_body_owns_is_released_when_it_has_finished, ON_ALL) {
  gate body = {0};
  atomic_int destroyed = 0;
  cx_sender *shared =
      cx_split(cx_owning(cx_starts_on(s, cx_pipe(held_at(&body), device_emit(5))), &destroyed, increment));
  cx_op *op = start_on(s, cx_ref(shared));
  await_count(&body.entered, 1);
  CHECK_EQ(destroyed, 0);
  open_gate(&body, CX_OK);
  CHECK_EQ(cx_wait(op, NULL), CX_OK);
  await_count(&destroyed, 1);
  cx_op_destroy(op);
  CHECK_SENDS(s, cx_pipe(shared, device_plus(1)), 6);
  CHECK_EQ(destroyed, 1);
}

TEST_ON(splits_may_feed_splits, ON_ALL) {
  int64_t *x = device_array(s, 10);
  cx_sender *top = cx_split(cx_starts_on(s, cx_pipe(add_to(x, 10, 1), sum_of(x, 10))));
  cx_sender *left = cx_split(cx_pipe(cx_ref(top), cx_continues_on(s), device_plus(1)));
  cx_sender *right = cx_split(cx_pipe(cx_ref(top), cx_continues_on(s), host_plus(2)));
  CHECK_SENDS(s, cx_when_all(cx_ref(left), right, left, top), 11, 12, 11, 10);
}
