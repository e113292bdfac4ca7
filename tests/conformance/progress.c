/* Work that must go on although something else never ends or blocks. */
#include "harness/steps.h"

static cx_sender *endless(void) { return cx_repeat_n(INT64_MAX, returning(CX_OK)); }
static cx_sender *shortly(void) { return cx_delay(1000000); }

TEST(loops_after_delays_leave_room_for_their_own_timeout) {
  cx_sender *loops[32];
  for (size_t k = 0; k < COUNT_OF(loops); ++k) loops[k] = cx_pipe(shortly(), endless());
  CHECK_SENDS(NULL, cx_when_any(cx_when_all_n(loops, COUNT_OF(loops)), cx_pipe(cx_delay(30000000), just(1))), 1);
}

TEST(loop_in_one_consumer_of_a_split_lets_the_next_consumer_in) {
  cx_sender *shared = cx_split(shortly());
  CHECK_SENDS(NULL, cx_when_any(cx_pipe(cx_ref(shared), endless()), cx_pipe(shared, just(1))), 1);
}

static cx_status poll_for_stop(cx_call *call, void *unused) {
  (void)unused;
  for (int polls = 0; !cx_stop_requested(call); ++polls) back_off(polls);
  return CX_STOPPED;
}

TEST(loop_on_a_pool_lets_in_work_that_another_thread_has_queued) {
  cx_scheduler *s = test_open("threads,count=2");
  atomic_int rounds = 0;
  cx_op *loop = start_on(s, cx_repeat_n(INT64_MAX, counting(&rounds)));
  await_count(&rounds, 1);
  CHECK_SENDS(s, cx_when_any(cx_then(poll_for_stop, NULL), just(1)), 1);
  cx_op_destroy(loop);
}

static cx_status destroy_scope(cx_call *call, void *scope) {
  (void)call;
  cx_scope_destroy(scope);
  return CX_OK;
}

TEST(wait_inside_a_stop_request_does_not_hold_up_its_other_callbacks) {
  for (int join_first = 0; join_first < 2; ++join_first) {
    cx_stop_source *source = new_stop_source();
    cx_scope *scope = cx_scope_create();
    gate held = {0}; /* keeps the join waiting until the delay is spawned */
    CHECK_EQ(cx_spawn(scope, held_at(&held), NULL), CX_OK);
    cx_sender *join = cx_stoppable(source, cx_pipe(cx_scope_join(scope), cx_finally(cx_then(destroy_scope, scope))));
    cx_op *op = join_first ? start_on(NULL, join) : NULL;
    CHECK_EQ(cx_spawn(scope, cx_stoppable(source, cx_delay(AN_HOUR)), NULL), CX_OK);
    if (!op) op = start_on(NULL, join);
    open_gate(&held, CX_OK);
    cx_request_stop(source);
    /* If the delay hears of the stop first, it may empty the scope on another thread before the join does. */
    const cx_status status = cx_wait(op, NULL);
    CHECK(status == CX_STOPPED || (join_first && status == CX_OK));
    cx_op_destroy(op);
  }
}

TEST(stop_runs_down_a_long_chain_of_futures_with_no_deep_stack) {
  cx_scope *scope = new_scope();
  cx_sender *last = cx_spawn_future(scope, cx_delay(AN_HOUR));
  for (int k = 0; k < (TEST_SANITIZED ? 5000 : 100000); ++k) last = cx_spawn_future(scope, cx_pipe(last, forbidden()));
  CHECK_SENDS(NULL, cx_when_any(last, just(1)), 1);
}

static cx_status refuse(void (*run)(void *), void *task, void *user) {
  (void)run;
  (void)task;
  (void)user;
  return FIRST_ERROR;
}

TEST(cleanup_runs_although_its_executor_refuses_work) {
  cx_scheduler *s = cx_scheduler_from_executor("closed", refuse, NULL, NULL, NULL);
  atomic_int cleanups = 0;
  CHECK_FAILS(NULL, cx_pipe(cx_schedule(s), forbidden(), cx_finally(counting(&cleanups))), FIRST_ERROR, "refused");
  CHECK_EQ(cleanups, 1);
  cx_scheduler_close(s);
}
