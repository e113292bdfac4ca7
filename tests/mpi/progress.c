/* Who polls, and stopping. */
#include "world.h"

CX_FOR_KERNEL(count_up, (i), ((int64_t *, x)), { x[i] += 1; })

typedef struct ring {
  world w;
  int64_t own, got;
} ring;

static ring new_ring(void) {
  const world w = new_world();
  return (ring){w, w.rank, -1};
}

/* The delay hands the steps to another thread, and lets the waiter get comfortable. */
static cx_sender *pass_round(ring *r, int64_t delay) {
  r->got = -1;
  return cx_pipe(cx_delay(delay),
                 cx_when_all(receive_from(r->w, r->w.previous, &r->got), send_to(r->w, r->w.next, &r->own)));
}

#define CHECK_PASSED_ROUND(r) CHECK_EQ((r).got, (r).w.previous)

TEST_ON(waiter_is_woken_for_a_step_that_another_thread_reaches, ON_ALL) {
  ring r = new_ring();
  CHECK_ENDS(start_on(s, pass_round(&r, 1000000)), CX_OK);
  CHECK_PASSED_ROUND(r);
}

TEST_ON(asking_whether_it_is_done_is_enough, ON_ALL) {
  ring r = new_ring();
  cx_op *op = start_on(s, pass_round(&r, 1));
  await_done(op);
  CHECK_ENDS(op, CX_OK);
  CHECK_PASSED_ROUND(r);
}

TEST_ON(destroying_an_operation_or_a_scope_finishes_its_collective, ON_ALL) {
  ring r = new_ring();
  cx_op_destroy(start_on(NULL, cx_unstoppable(cx_starts_on(s, pass_round(&r, 1)))));
  CHECK_PASSED_ROUND(r);
  cx_scope *scope = cx_scope_create();
  cx_sender *sum = cx_mpi_allreduce(MPI_IN_PLACE, &r.own, 1, MPI_INT64_T, MPI_MAX, r.w.comm);
  CHECK_STATUS(cx_spawn(scope, cx_unstoppable(cx_starts_on(s, sum)), NULL), CX_OK, NULL);
  cx_scope_destroy(scope);
  CHECK_EQ(r.own, r.w.size - 1);
}

static cx_status wait_inside(cx_call *call, void *r) { return cx_run(cx_call_scheduler(call), pass_round(r, 1), NULL); }

TEST_ON(spawned_work_futures_splits_and_inner_waits_advance, ON_ALL & ~ON_LOOP) {
  ring r = new_ring();
  cx_scope *scope = new_scope();
  CHECK_STATUS(cx_spawn(scope, cx_starts_on(s, pass_round(&r, 1)), NULL), CX_OK, NULL);
  CHECK_RUN(s, cx_scope_join(scope));
  CHECK_PASSED_ROUND(r);
  CHECK_RUN(s, cx_spawn_future(scope, cx_starts_on(s, pass_round(&r, 1))));
  CHECK_PASSED_ROUND(r);
  CHECK_RUN(s, cx_split(pass_round(&r, 1)));
  CHECK_PASSED_ROUND(r);
  r.got = -1;
  CHECK_RUN(s, cx_pipe(cx_delay(1), cx_then(wait_inside, &r)));
  CHECK_PASSED_ROUND(r);
}

static void finish_loop(void *loop) { cx_loop_finish(loop); }

TEST(main_thread_polls_while_it_serves_a_loop) {
  ring r = new_ring();
  cx_scheduler *loop = cx_scheduler_open("loop", NULL);
  any_receiver receiver = {.fn = finish_loop, .user = loop};
  cx_op *op = connect_to(loop, pass_round(&r, 1), &receiver);
  cx_start(op);
  CHECK_STATUS(cx_loop_run(loop), CX_OK, NULL);
  CHECK_ENDS(op, CX_OK);
  cx_scheduler_close(loop);
  CHECK_PASSED_ROUND(r);
}

typedef struct busy_loop {
  cx_scheduler *loop;
  cx_scope *scope;
  ring ring;
  atomic_int ended;
} busy_loop;

static cx_status queue_again_until_ended(cx_call *call, void *user) {
  (void)call;
  busy_loop *b = user;
  if (b->ended == 0) return cx_spawn(b->scope, cx_starts_on(b->loop, cx_then(queue_again_until_ended, b)), NULL);
  cx_loop_finish(b->loop);
  return CX_OK;
}

TEST(main_thread_polls_between_the_tasks_of_a_loop_that_is_never_idle) {
  busy_loop b = {.loop = cx_scheduler_open("loop", NULL), .scope = new_scope(), .ring = new_ring()};
  CHECK_STATUS(cx_spawn(b.scope, cx_pipe(pass_round(&b.ring, 0), counting(&b.ended)), NULL), CX_OK, NULL);
  CHECK_STATUS(queue_again_until_ended(NULL, &b), CX_OK, NULL);
  CHECK_STATUS(cx_loop_run(b.loop), CX_OK, NULL);
  CHECK_STATUS(cx_sync_wait(cx_scope_join(b.scope), NULL), CX_OK, NULL);
  cx_scheduler_close(b.loop);
  CHECK_PASSED_ROUND(b.ring);
}

static cx_status outlast_patience(cx_call *call, void *unused) {
  (void)call;
  (void)unused;
  nanosleep(&(struct timespec){.tv_sec = 3, .tv_nsec = 400000000}, NULL);
  return CX_OK;
}

static void *wait_behind_a_long_step(void *user) {
  busy_loop *b = user;
  CHECK_ENDS(start_on(b->loop, cx_when_all(pass_round(&b->ring, 0), cx_then(outlast_patience, NULL))), CX_OK);
  cx_loop_finish(b->loop);
  return NULL;
}

TEST(another_thread_waits_on_while_the_main_one_runs_a_long_step_of_a_loop) {
  if (any_thread_may_call()) test_skip("it is for MPI_THREAD_FUNNELED");
  busy_loop b = {.loop = cx_scheduler_open("loop", NULL), .ring = new_ring()};
  const pthread_t other = start_thread(wait_behind_a_long_step, &b);
  CHECK_STATUS(cx_loop_run(b.loop), CX_OK, NULL);
  join_thread(other);
  cx_scheduler_close(b.loop);
  CHECK_PASSED_ROUND(b.ring);
}

/* The main thread leads the loop, or helps with it, or would wait for the device; only the message can end it. */
TEST_ON(message_ends_an_endless_loop_of_kernels, ON_ALL) {
  ring r = new_ring();
  enum { N = 1 << 15 };
  const int64_t n = test_is_on(ON_SHUFFLE) ? 8 : N;
  cx_sender *endless = cx_repeat_n(INT64_MAX, CX_FOR(count_up, cx_range1(n), .x = new_ramp(s, n, 0)));
  CHECK_RUN(s, cx_when_any(cx_ref(endless), pass_round(&r, 200000)));
  CHECK_PASSED_ROUND(r);
  CHECK_RUN(s, cx_when_any(pass_round(&r, 0), cx_pipe(cx_delay(1), endless)));
  CHECK_PASSED_ROUND(r);
}

TEST(many_waiting_receives_hold_no_worker) {
  const world w = new_world();
  enum { N = 200 };
  int64_t own[N], got[N];
  cx_sender *branches[2 * N];
  for (int k = 0; k < N; ++k) {
    own[k] = k;
    branches[k] = cx_pipe(host_emit(0), cx_mpi_recv(&got[k], 1, MPI_INT64_T, w.previous, k, w.comm, NULL));
    branches[2 * N - 1 - k] = cx_pipe(host_emit(0), cx_mpi_send(&own[k], 1, MPI_INT64_T, w.next, k, w.comm));
  }
  CHECK_RUN(test_open("threads,count=1"), cx_when_all_n(branches, COUNT_OF(branches)));
  for (int k = 0; k < N; ++k) CHECK_EQ(got[k], k);
}

TEST_ON(nobody_needs_to_wait_under_thread_multiple, ON_ALL) {
  if (!any_thread_may_call()) test_skip("it is for MPI_THREAD_MULTIPLE");
  ring r = new_ring();
  atomic_int ended = 0;
  cx_op *op = start_on(s, cx_pipe(pass_round(&r, 0), counting(&ended)));
  await_count(&ended, 1);
  CHECK_ENDS(op, CX_OK);
  CHECK_PASSED_ROUND(r);
}

static void *pass_round_often(void *r) {
  for (int k = 0; k < 50; ++k) {
    CHECK_STATUS(cx_sync_wait(pass_round(r, 0), NULL), CX_OK, NULL);
    CHECK_PASSED_ROUND(*(ring *)r);
  }
  return NULL;
}

TEST(threads_wait_for_their_own_messages_under_thread_multiple) {
  if (!any_thread_may_call()) test_skip("it is for MPI_THREAD_MULTIPLE");
  ring rings[] = {new_ring(), new_ring(), new_ring()};
  pthread_t threads[COUNT_OF(rings)];
  for (size_t k = 0; k < COUNT_OF(rings); ++k) threads[k] = start_thread(pass_round_often, &rings[k]);
  for (size_t k = 0; k < COUNT_OF(rings); ++k) join_thread(threads[k]);
}

static void *wait_in_vain(void *op) {
  cx_error err;
  CHECK_STATUS(cx_wait(op, &err), CX_ERR_UNAVAILABLE, &err);
  CHECK_CONTAINS(err.message, "cx_wait: the operation is still running: only the main thread may call MPI");
  return NULL;
}

static void *run_in_vain(void *work) {
  cx_error err;
  CHECK_STATUS(cx_sync_wait(work, &err), CX_ERR_UNAVAILABLE, &err);
  CHECK_CONTAINS(err.message, "cx_mpi_barrier: only the main thread may call MPI");
  return NULL;
}

static void *wait_for_refusal(void *op) {
  CHECK_STATUS(cx_wait(op, NULL), CX_ERR_UNAVAILABLE, NULL);
  return NULL;
}

TEST(another_thread_that_waits_without_the_main_one_gets_an_error) {
  if (any_thread_may_call()) test_skip("it is for MPI_THREAD_FUNNELED");
  ring r = new_ring();
  cx_op *op = start_on(NULL, pass_round(&r, 0));
  cx_op *in_line =
      start_on(NULL, cx_when_all(cx_pipe(cx_delay(500000000), cx_mpi_barrier(r.w.comm)), cx_mpi_barrier(r.w.comm)));
  const pthread_t threads[] = {start_thread(wait_in_vain, op), start_thread(wait_for_refusal, in_line),
                               start_thread(run_in_vain, cx_mpi_barrier(r.w.comm)),
                               start_thread(run_in_vain, cx_split(cx_mpi_barrier(r.w.comm)))};
  for (size_t k = 0; k < COUNT_OF(threads); ++k) join_thread(threads[k]);
  CHECK_ENDS(in_line, CX_ERR_UNAVAILABLE);
  CHECK_ENDS(op, CX_OK);
  CHECK_PASSED_ROUND(r);
}

/* ---- Stopping ---- */

static int start_receiving(cx_call *call, MPI_Comm comm, MPI_Request *request, void *value) {
  (void)call;
  return MPI_Irecv(value, 1, MPI_INT64_T, MPI_ANY_SOURCE, 0, comm, request);
}

TEST_ON(stopped_receive_leaves_its_buffer_and_the_next_message, ON_ALL) {
  ring r = new_ring();
  int64_t *untouched = new_ramp(s, 1, 77);
  MPI_Status status = {.MPI_TAG = -5};
  CHECK_STOPS(s, cx_when_all(cx_mpi_recv(untouched, 1, MPI_INT64_T, r.w.previous, 0, r.w.comm, &status),
                             cx_mpi_async(start_receiving, &r.got, CX_MPI_STOPPABLE, r.w.comm, &status),
                             cx_pipe(cx_delay(500000), cx_just_stopped())));
  cx_op_destroy(start_on(s, receive_from(r.w, r.w.previous, untouched)));
  MPI_Barrier(r.w.comm);
  CHECK_RUN(s, pass_round(&r, 0));
  CHECK_PASSED_ROUND(r);
  CHECK_EQ(fetch(s, untouched), 77);
  CHECK_EQ(status.MPI_TAG, -5);
}

TEST_ON(message_that_has_arrived_wins_over_a_stop, ON_ALL & ~ON_LOOP) {
  ring r = new_ring();
  cx_stop_source *source = new_stop_source();
  int64_t *got = new_ramp(s, 1, -1);
  const long posted = messages_posted();
  cx_op *op = start_on(s, cx_stoppable(source, receive_from(r.w, r.w.previous, got)));
  for (int polls = 0; messages_posted() == posted; back_off(polls++)) CHECK(!cx_is_done(op));
  MPI_Barrier(r.w.comm);
  MPI_Ssend(&r.own, 1, MPI_INT64_T, r.w.next, 0, r.w.comm);
  MPI_Barrier(r.w.comm);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(fetch(s, got), r.w.previous);
}

TEST_ON(no_message_is_lost_in_a_race_with_a_stop, ON_ALL) {
  ring r = new_ring();
  int64_t *got = new_ramp(s, 1, -1);
  for (int64_t round = 0; round < 20; ++round) {
    MPI_Status status = {.MPI_TAG = -5};
    cx_sender *receive = cx_mpi_recv(got, 1, MPI_INT64_T, r.w.previous, 0, r.w.comm, &status);
    CHECK_RUN(s, cx_when_all(cx_when_any(cx_ref(receive), cx_delay(round * 5000)), send_to(r.w, r.w.next, &round)));
    if (status.MPI_TAG == -5) CHECK_RUN(s, receive);
    else cx_unref(receive);
    CHECK_EQ(fetch(s, got), round);
  }
}
