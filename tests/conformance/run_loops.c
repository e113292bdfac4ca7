/* The loop scheduler, and schedulers made of someone else's executor. */
#include "harness/kernels.h"

static cx_status append_value(cx_call *call, void *user) {
  int64_t *digits = user;
  *digits = *digits * 10 + CX_GET(call, 0, int64_t);
  return CX_OK;
}

static cx_op *start_digit(cx_scheduler *s, int64_t digit, int64_t *digits) {
  return start_on(s, cx_pipe(just(digit), cx_then(append_value, digits)));
}

TEST(run_loop_drains_in_order_what_was_queued_and_may_then_be_closed) {
  cx_scheduler *loop = cx_scheduler_open("loop", NULL);
  int64_t digits = 0;
  cx_op *ops[6];
  for (int k = 0; k < 6; ++k) {
    if (k == 3) cx_loop_finish(loop);
    ops[k] = start_digit(loop, k + 1, &digits);
  }
  CHECK_EQ(digits, 0);
  CHECK_EQ(cx_loop_run(loop), CX_OK);
  cx_scheduler_close(loop);
  CHECK_EQ(digits, 123456);
  for (int k = 0; k < 6; ++k) {
    CHECK(cx_is_done(ops[k]));
    CHECK_ENDS(ops[k], CX_OK);
  }
}

static cx_status finish_loop(cx_call *call, void *user) {
  (void)user;
  CHECK_EQ(cx_loop_run(cx_call_scheduler(call)), CX_ERR_INVALID);
  cx_loop_finish(cx_call_scheduler(call));
  return CX_OK;
}

TEST(run_loop_waits_for_finish_and_may_be_run_again) {
  cx_scheduler *loop = cx_scheduler_open("loop", NULL);
  for (int use = 1; use <= 3; ++use) {
    probe seen = {0};
    cx_op *op =
        start_on(loop, cx_pipe(cx_delay(1000000), cx_then(finish_loop, NULL), cx_continues_on(loop), probing(&seen)));
    CHECK_EQ(cx_loop_run(loop), CX_OK);
    CHECK_EQ(seen.calls, 1);
    CHECK(pthread_equal(seen.thread, pthread_self()));
    CHECK_ENDS(op, CX_OK);
  }
  cx_scheduler_close(loop);
}

static void *finish_from_outside(void *loop) {
  cx_loop_finish(loop);
  return NULL;
}

TEST(run_loop_may_be_closed_before_finish_has_returned) {
  for (int round = 0; round < 200; ++round) {
    cx_scheduler *loop = cx_scheduler_open("loop", NULL);
    const pthread_t finisher = start_thread(finish_from_outside, loop);
    CHECK_EQ(cx_loop_run(loop), CX_OK);
    cx_scheduler_close(loop);
    join_thread(finisher);
  }
}

TEST_ON(loop_run_refuses_other_schedulers, ON_ALL & ~ON_LOOP) {
  cx_loop_finish(s);
  CHECK_EQ(cx_loop_run(s), CX_ERR_INVALID);
}

/* ---- Executors ---- */

/* A queue that only the test's own thread uses. */
typedef struct executor {
  struct {
    void (*run)(void *);
    void *task;
  } posted[64];
  size_t head, tail;
  cx_status answer;
  int destroyed;
} executor;

static cx_status post(void (*run)(void *), void *task, void *user) {
  executor *e = user;
  if (e->answer != CX_OK) return e->answer;
  CHECK(e->tail < COUNT_OF(e->posted));
  e->posted[e->tail].run = run;
  e->posted[e->tail++].task = task;
  return CX_OK;
}

static void drain(executor *e) {
  for (; e->head < e->tail; ++e->head) e->posted[e->head].run(e->posted[e->head].task);
}

static void note_destroyed(void *user) { ++((executor *)user)->destroyed; }

static cx_scheduler *scheduler_of(executor *e) {
  char name[] = "mine";
  cx_scheduler *s = cx_scheduler_from_executor(name, post, e, note_destroyed, NULL);
  CHECK(s);
  name[0] = 'x';
  return s;
}

TEST(executor_runs_host_steps_and_kernels_and_outlives_its_handle) {
  executor e = {0};
  cx_scheduler *s = scheduler_of(&e);
  CHECK_STR(cx_scheduler_name(s), "mine");
  int64_t x[100] = {0}, sum = 0, other = 0;
  cx_op *op =
      start_on(s, cx_pipe(cx_when_all(cx_pipe(fill(x, 100, 2), sum_of(x, 100)), host_emit(7)), CX_INTO(&sum, &other)));
  cx_scheduler_close(s);
  CHECK_EQ(x[0], 0);
  drain(&e);
  CHECK(cx_is_done(op));
  CHECK_EQ(e.destroyed, 0);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(sum, 200);
  CHECK_EQ(other, 7);
  CHECK_EQ(e.destroyed, 1);
}

TEST(executor_that_refuses_a_task_fails_the_step) {
  executor e = {.answer = FIRST_ERROR};
  cx_scheduler *s = scheduler_of(&e);
  CHECK_FAILS(s, forbidden(), FIRST_ERROR, "mine");

  e.answer = CX_OK;
  gate g = {0};
  cx_op *op = start_on(s, cx_pipe(held_at(&g), forbidden()));
  drain(&e);
  e.answer = SECOND_ERROR;
  open_gate(&g, CX_OK);
  CHECK_ENDS(op, SECOND_ERROR);
  cx_scheduler_close(s);
}

TEST(executor_needs_a_name_and_a_post_function) {
  executor e = {0};
  cx_error err = {0};
  CHECK(!cx_scheduler_from_executor("mine", NULL, &e, note_destroyed, &err));
  CHECK_EQ(err.code, CX_ERR_INVALID);
  CHECK(!cx_scheduler_from_executor(NULL, post, &e, note_destroyed, NULL));
  CHECK_EQ(e.destroyed, 0);
}
