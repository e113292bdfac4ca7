/* The lifetime of operations and schedulers while they complete. */
#include "race.h"

typedef struct subject {
  cx_scheduler *s;
  cx_op *op;
  cx_sender *work;
  atomic_int calls;
  atomic_int accepted;
} subject;

static cx_sender *mixed_work(void) {
  return cx_pipe(device_emit(1), cx_when_all(host_plus(1), device_plus(2), cx_when_any(host_emit(1), cx_delay(1000))));
}

static void complete_own_branch(void *gates, int racer) { open_gate((gate *)gates + racer, channel_status[racer]); }

TEST_ON(receiver_destroys_the_operation_while_branches_complete_and_others_wait, STRESSED) {
  for (int round = 0; round < race_rounds() / 2; ++round) {
    doomed d = {0};
    gate gates[RACERS] = {{0}};
    start_doomed(&d, s, cx_when_all(held_at(&gates[0]), held_at(&gates[1]), held_at(&gates[2]), mixed_work()));
    waiter waiters[2] = {{.op = d.op}, {.op = d.op}};
    for (int k = 0; k < 2; ++k) start_waiter(&waiters[k]);
    race(complete_own_branch, gates);
    for (int k = 0; k < 2; ++k) CHECK_EQ(join_waiter(&waiters[k]), FIRST_ERROR);
    CHECK_EQ(d.calls, 1);
  }
}

TEST_ON(receiver_restarts_and_then_destroys_with_nobody_waiting, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    doomed d = {.restarts = 2};
    start_doomed(&d, s, mixed_work());
    await_count(&d.calls, 3);
    CHECK_EQ(d.receiver.status, CX_OK);
  }
}

static void restart_a_while(void *user) {
  subject *x = user;
  if (++x->calls % 4 != 0) CHECK_EQ(cx_start(x->op), CX_OK);
}

static void wait_for_all_starts(void *user, int racer) {
  subject *x = user;
  if (racer == 2) await_done(x->op);
  CHECK_EQ(cx_wait(x->op, NULL), CX_OK);
  CHECK_EQ(x->calls % 4, 0);
}

TEST_ON(several_threads_wait_while_the_receiver_restarts, STRESSED) {
  subject x = {0};
  any_receiver receiver = {restart_a_while, &x, 0};
  x.op = connect_to(s, mixed_work(), &receiver);
  for (int round = 0; round < race_rounds(); ++round) {
    CHECK_EQ(cx_start(x.op), CX_OK);
    race(wait_for_all_starts, &x);
  }
  cx_op_destroy(x.op);
  CHECK_EQ(x.calls, 4 * race_rounds());
}

static void try_to_start(void *user, int racer) {
  (void)racer;
  subject *x = user;
  const cx_status status = cx_start(x->op);
  if (status == CX_OK) ++x->accepted;
  else CHECK_EQ(status, CX_ERR_INVALID);
}

TEST_ON(each_accepted_start_completes_exactly_once, STRESSED) {
  subject x = {0};
  any_receiver receiver = {increment, &x.calls, 0};
  x.op = connect_to(s, mixed_work(), &receiver);
  for (int round = 1; round <= race_rounds(); ++round) {
    race(try_to_start, &x);
    CHECK_EQ(cx_wait(x.op, NULL), CX_OK);
    CHECK_EQ(x.calls, x.accepted);
    CHECK_LE(round, x.accepted);
  }
  cx_op_destroy(x.op);
}

TEST_ON(operation_is_destroyed_at_any_moment_of_its_run, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    atomic_int calls = 0, cleanups = 0;
    any_receiver receiver = {increment, &calls, 0};
    cx_op *op = connect_to(s, cx_pipe(cx_repeat_n(3, mixed_work()), cx_finally(counting(&cleanups))), &receiver);
    CHECK_EQ(cx_start(op), CX_OK);
    if (round % 3 == 1) sleep_microseconds(round % 100);
    if (round % 3 == 2) await_count(&cleanups, 1);
    cx_op_destroy(op);
    CHECK_EQ(calls, 1);
    CHECK_LE(cleanups, 1);
  }
}

static void run_shared_sender(void *user, int racer) {
  subject *x = user;
  CHECK_SENDS(x->s, cx_pipe(x->work, host_plus(racer)), 2 + racer);
}

TEST_ON(threads_connect_run_and_drop_one_sender, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    subject x = {.s = s};
    x.work = cx_owning(mixed_work(), &x.calls, increment);
    for (int k = 1; k < RACERS; ++k) cx_ref(x.work);
    race(run_shared_sender, &x);
    CHECK_EQ(x.calls, 1);
  }
}

TEST_ON(last_reference_to_a_scheduler_goes_on_any_thread, ON_THREADS | ON_SHUFFLE | ON_CUDA_AUTO | ON_OPENCL) {
  for (int round = 0; round < race_rounds() / 2; ++round) {
    cx_scheduler *closed = cx_scheduler_open(test_spec(), NULL);
    doomed d = {0};
    cx_sender *work = cx_owning(mixed_work(), cx_alloc(closed, 8), cx_free);
    start_doomed(&d, closed, cx_owning(round % 2 ? work : cx_pipe(work, cx_continues_on(s)), &d.calls, increment));
    cx_scheduler_close(closed);
    await_count(&d.calls, 2);
    CHECK_EQ(d.receiver.status, CX_OK);
  }
}

static void run_wide_kernels(void *user, int racer) {
  enum { N = 30000 };
  subject *x = user;
  int64_t *a = cx_alloc(x->s, N * sizeof *a * 2), *b = a + N;
  CHECK(a);
  cx_sender *round = cx_pipe(add_to(a, N, 1), mirror(b, a, N), mirror(a, b, N));
  CHECK_SENDS(x->s, cx_pipe(fill(a, N, racer), cx_repeat_n(2, round), sum_of(a, N)), N * (racer + 2));
  cx_free(a);
}

TEST_ON(wide_kernels_from_several_threads_share_a_scheduler, STRESSED) {
  subject x = {.s = s};
  for (int round = 0; round <= race_rounds() / 20; ++round) race(run_wide_kernels, &x);
}
