/* Scopes, spawned work and futures. */
#include "harness/kernels.h"

static void spawn_on(cx_scope *scope, cx_scheduler *s, cx_sender *work) {
  cx_error err = {0};
  CHECK_STATUS(cx_spawn(scope, cx_starts_on(s, work), &err), CX_OK, &err);
}

TEST_ON(join_of_an_empty_scope_passes, ON_ALL) { CHECK_SENDS(s, cx_pipe(just(1), cx_scope_join(new_scope())), 1); }

TEST_ON(join_waits_for_spawned_work_and_the_scope_can_be_used_again, ON_ALL) {
  cx_scope *scope = new_scope();
  int64_t *cell = pinned_array(s, 1);
  for (int use = 1; use <= 2; ++use) {
    gate g = {0};
    spawn_on(scope, s, cx_pipe(held_at(&g), tick(cell), just(1)));
    cx_op *first = start_on(s, cx_scope_join(scope)), *second = start_on(NULL, cx_scope_join(scope));
    CHECK_STILL_RUNNING(first);
    open_gate(&g, CX_OK);
    CHECK_ENDS(first, CX_OK);
    CHECK_EQ(*cell, use);
    CHECK_ENDS(second, CX_OK);
  }
}

typedef struct family {
  cx_scope *scope;
  atomic_int leaves;
} family;

static cx_status spawn_children(cx_call *call, void *user) {
  family *f = user;
  const int64_t depth = CX_GET(call, 0, int64_t);
  if (depth == 0) ++f->leaves;
  for (int child = 0; depth > 0 && child < 2; ++child)
    spawn_on(f->scope, cx_call_scheduler(call),
             cx_pipe(just(depth - 1), cx_delay(child * 1000), cx_then(spawn_children, f)));
  return CX_OK;
}

static cx_status destroy_scope(cx_call *call, void *user) {
  family *f = user;
  cx_scope_destroy(f->scope);
  CX_PUT(call, int64_t, f->leaves);
  return CX_OK;
}

TEST_ON(join_waits_for_what_spawned_work_spawns_and_the_joiner_may_destroy_the_scope, ON_ALL) {
  family f = {.scope = cx_scope_create()};
  spawn_on(f.scope, s, cx_pipe(just(6), cx_then(spawn_children, &f)));
  CHECK_SENDS(NULL, cx_pipe(cx_scope_join(f.scope), cx_then(destroy_scope, &f)), 64);
}

TEST_ON(join_gives_the_first_error_since_the_last_join, ON_ALL) {
  cx_scope *scope = new_scope();
  gate later = {0};
  spawn_on(scope, s, held_at(&later));
  spawn_on(scope, s, cx_just_stopped());
  CHECK_EQ(cx_spawn(scope, ending_with(FIRST_ERROR), NULL), CX_OK);
  open_gate(&later, SECOND_ERROR);
  CHECK_FAILS(s, cx_scope_join(scope), FIRST_ERROR, "boom");
  CHECK_EQ(later.stops, 0);
  CHECK_RUN(s, cx_scope_join(scope));
}

TEST_ON(spawn_returns_the_error_of_connecting, ON_ALL) {
  cx_scope *scope = new_scope();
  cx_error err = {0};
  CHECK_EQ(cx_spawn(scope, cx_starts_on(s, cx_pipe(forbidden(), cx_just(), device_plus(1))), &err), CX_ERR_TYPE);
  CHECK_CONTAINS(err.message, "plus_kernel");
  int64_t result = 0;
  CHECK_EQ(cx_spawn(scope, cx_starts_on(s, cx_pipe(CX_JUST(float, 1), CX_INTO(&result))), NULL), CX_ERR_TYPE);
  CHECK_EQ(cx_spawn(scope, cx_pipe(cx_schedule(s), cx_if(forbidden(), forbidden())), NULL), CX_ERR_TYPE);
  CHECK_EQ(cx_spawn(scope, cx_pipe(cx_schedule(s), forbidden(), cx_iteration()), NULL), CX_ERR_INVALID);
  CHECK_EQ(cx_spawn(scope, cx_starts_on(s, cx_pipe(forbidden(), cx_then(NULL, NULL))), NULL), CX_ERR_INVALID);
  CHECK_FAILS(s, cx_spawn_future(scope, cx_then(NULL, NULL)), CX_ERR_INVALID, "");
  CHECK_RUN(s, cx_scope_join(scope));
}

TEST_ON(closed_scope_starts_nothing_and_gives_stopped, ON_ALL) {
  cx_scope *scope = new_scope();
  gate earlier = {0};
  atomic_int released = 0;
  spawn_on(scope, s, held_at(&earlier));
  cx_scope_close(scope);
  CHECK_EQ(cx_spawn(scope, cx_owning(cx_starts_on(s, forbidden()), &released, increment), NULL), CX_STOPPED);
  CHECK_EQ(released, 1);
  CHECK_STOPS(s, cx_spawn_future(scope, forbidden()));
  open_gate(&earlier, CX_OK);
  CHECK_RUN(s, cx_scope_join(scope));
  CHECK_EQ(earlier.stops, 0);
}

TEST_ON(scope_stop_reaches_present_and_future_work, ON_ALL) {
  cx_scope *scope = new_scope();
  gate present = {0}, future = {0}, late = {0};
  spawn_on(scope, s, until_stopped(&present, CX_STOPPED));
  cx_sender *result = cx_spawn_future(scope, cx_starts_on(s, until_stopped(&future, CX_STOPPED)));
  await_count(&present.entered, 1);
  await_count(&future.entered, 1);
  cx_scope_request_stop(scope);
  CHECK_EQ(cx_spawn(scope, until_stopped(&late, CX_STOPPED), NULL), CX_OK);
  CHECK_STOPS(s, result);
  CHECK_RUN(s, cx_scope_join(scope));
  CHECK_EQ(present.stops + future.stops + late.stops, 3);
}

TEST_ON(destroying_a_scope_stops_and_waits_for_what_is_left, ON_ALL) {
  cx_scope *scope = cx_scope_create();
  gate g = {0};
  atomic_int cleaned = 0, released = 0;
  cx_sender *work = cx_pipe(until_stopped(&g, FIRST_ERROR), cx_finally(cx_pipe(cx_delay(1000000), counting(&cleaned))));
  spawn_on(scope, s, cx_owning(work, &released, increment));
  await_count(&g.entered, 1);
  cx_scope_destroy(scope);
  CHECK_EQ(cleaned, 1);
  CHECK_EQ(released, 1);
}

TEST_ON(future_starts_at_once_and_keeps_its_outcome, ON_ALL) {
  cx_scope *scope = cx_scope_create();
  atomic_int started = 0;
  cx_sender *value = cx_spawn_future(scope, cx_starts_on(s, cx_pipe(counting(&started), device_emit(5))));
  cx_sender *error = cx_spawn_future(scope, cx_starts_on(s, ending_with(FIRST_ERROR)));
  await_count(&started, 1);
  CHECK_SENDS(s, cx_pipe(just(1), cx_ref(value), device_plus(1)), 6);
  CHECK_RUN(s, cx_scope_join(scope));
  cx_scope_destroy(scope);
  CHECK_SENDS(NULL, value, 5);
  CHECK_FAILS(s, error, FIRST_ERROR, "boom");
}

TEST_ON(dropping_a_future_stops_only_its_work, ON_ALL) {
  cx_scope *scope = new_scope();
  gate dropped = {0}, other = {0};
  cx_sender *future = cx_spawn_future(scope, cx_starts_on(s, held_at(&dropped)));
  cx_sender *kept = cx_spawn_future(scope, cx_starts_on(s, cx_pipe(held_at(&other), just(5))));
  await_count(&dropped.entered, 1);
  cx_unref(future);
  await_count(&dropped.stops, 1);
  open_gate(&other, CX_OK);
  CHECK_SENDS(s, kept, 5);
  CHECK_EQ(other.stops, 0);
  cx_op *join = start_on(s, cx_scope_join(scope));
  CHECK_STILL_RUNNING(join);
  open_gate(&dropped, CX_STOPPED);
  CHECK_ENDS(join, CX_OK);
}

TEST_ON(stopping_the_last_consumer_of_a_future_stops_its_work, ON_ALL) {
  gate work = {0};
  cx_stop_source *source = new_stop_source();
  cx_sender *future = cx_spawn_future(new_scope(), cx_starts_on(s, until_stopped(&work, CX_STOPPED)));
  cx_op *consumer = start_on(NULL, cx_stoppable(source, future));
  await_count(&work.entered, 1);
  cx_request_stop(source);
  CHECK_EQ(cx_wait(consumer, NULL), CX_STOPPED);
  CHECK_EQ(work.stops, 1);
  cx_op_destroy(consumer);
}

TEST_ON(joiner_that_is_stopped_leaves_and_the_work_goes_on, ON_ALL) {
  cx_scope *scope = new_scope();
  cx_stop_source *source = new_stop_source();
  gate work = {0};
  spawn_on(scope, s, held_at(&work));
  cx_op *leaving = start_on(NULL, cx_stoppable(source, cx_scope_join(scope)));
  cx_op *staying = start_on(s, cx_scope_join(scope));
  cx_request_stop(source);
  CHECK_ENDS(leaving, CX_STOPPED);
  open_gate(&work, CX_OK);
  CHECK_ENDS(staying, CX_OK);
  CHECK_EQ(work.stops, 0);
}

TEST_ON(work_spawned_into_a_stopped_scope_stops_at_its_first_move, ON_ALL) {
  cx_scope *scope = new_scope();
  probe handler = {0};
  cx_scope_request_stop(scope);
  spawn_on(scope, s, cx_pipe(forbidden(), cx_upon_stopped(forbidden_call, NULL)));
  CHECK_EQ(cx_spawn(scope, cx_pipe(cx_schedule(s), forbidden(), cx_upon_stopped(probe_call, &handler)), NULL), CX_OK);
  CHECK_RUN(s, cx_scope_join(scope));
  CHECK_EQ(handler.calls, 1);
  CHECK(handler.scheduler == s);
}

TEST_ON(scope_takes_thousands_of_tasks_for_several_schedulers, ON_ALL) {
  enum { COUNT = 3000 };
  cx_scope *scope = new_scope();
  cx_scheduler *pools[] = {s, cx_scheduler_open("threads,count=1", NULL), cx_scheduler_open("threads,count=2", NULL)};
  atomic_int ran = 0;
  for (int k = 0; k < COUNT; ++k)
    spawn_on(scope, pools[k % 3], k == COUNT / 2 ? returning(FIRST_ERROR) : counting(&ran));
  cx_scheduler_close(pools[1]);
  cx_scheduler_close(pools[2]);
  CHECK_FAILS(s, cx_scope_join(scope), FIRST_ERROR, "");
  CHECK_EQ(ran, COUNT - 1);
}

static cx_status spawn_for_ever(cx_call *call, void *user) {
  family *f = user;
  ++f->leaves;
  return cx_spawn(f->scope, cx_starts_on(cx_call_scheduler(call), cx_then(spawn_for_ever, f)), NULL);
}

TEST_ON(endless_spawning_lets_other_work_in, ON_THREADS | ON_LOOP) {
  family f = {.scope = cx_scope_create()};
  spawn_on(f.scope, s, cx_then(spawn_for_ever, &f));
  await_count(&f.leaves, 10);
  cx_op *other = start_on(s, host_emit(1));
  await_done(other);
  CHECK_ENDS(other, CX_OK);
  cx_scope_destroy(f.scope);
}
