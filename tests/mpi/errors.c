/* MPI's errors, with its aborting handler in place, and bad arguments. */
#include "world.h"

static void check_handler_is_fatal(MPI_Comm comm) {
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(comm, &handler);
  CHECK(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);
}

TEST_ON(call_that_mpi_refuses_fails_its_step, ON_ALL) {
  const world w = new_world();
  int64_t *x = new_ramp(s, 1, 0);
  CHECK_FAILS(s, send_to(w, w.size, x), CX_ERR_MPI, "nvalid rank");
  CHECK_FAILS(s, cx_label("halo", receive_from(w, w.size, x)), CX_ERR_MPI, "halo: ");
  CHECK_FAILS(s, cx_mpi_bcast(x, 1, MPI_INT64_T, w.size, w.comm), CX_ERR_MPI, "cx_mpi_bcast");
  CHECK_FAILS(s, cx_pipe(CX_JUST(double, 1), cx_mpi_allreduce_values(MPI_BAND, w.comm)), CX_ERR_MPI, "");
  CHECK_RUN(s, cx_mpi_barrier(w.comm));
  check_handler_is_fatal(w.comm);
  check_handler_is_fatal(MPI_COMM_WORLD);
  check_handler_is_fatal(MPI_COMM_SELF);
}

/* MPI 4 gives an error that belongs to no communicator to this handler. */
static int start_if_self_returns_errors(cx_call *call, MPI_Comm comm, MPI_Request *request, void *unused) {
  (void)unused;
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(MPI_COMM_SELF, &handler);
  const bool returns = handler == MPI_ERRORS_RETURN;
  MPI_Errhandler_free(&handler);
  return returns ? MPI_Ibarrier(comm, request) : cx_fail(call, FIRST_ERROR, "MPI_COMM_SELF would abort");
}

TEST_ON(error_of_a_datatype_does_not_abort, ON_ALL) {
  const world w = new_world();
  int64_t x = 0;
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
  CHECK_RUN(s, cx_mpi_async(start_if_self_returns_errors, NULL, CX_MPI_COLLECTIVE, w.comm, NULL));
  CHECK_FAILS(s, cx_mpi_send(&x, INT64_C(1) << 32, MPI_DATATYPE_NULL, 0, 0, w.comm), CX_ERR_MPI, "atatype");
  cx_sender *staged = cx_mpi_send(new_ramp(s, 1, 0), 1, MPI_DATATYPE_NULL, 0, 0, w.comm);
  CHECK_STATUS(cx_run(s, staged, NULL), CX_ERR_MPI, NULL);
  check_handler_is_fatal(MPI_COMM_SELF);
}

typedef struct connector {
  cx_scheduler *s;
  cx_sender *work;
  atomic_int connects;
  atomic_bool done;
} connector;

static void *connect_until_done(void *user) {
  connector *c = user;
  for (; !c->done; ++c->connects) cx_op_destroy(connect_on(c->s, cx_ref(c->work)));
  return NULL;
}

/* Connecting a staged broadcast asks MPI for the rank. */
TEST(connecting_on_another_thread_lets_no_error_abort) {
  if (!any_thread_may_call()) test_skip("it is for MPI_THREAD_MULTIPLE");
  const world w = new_world();
  const int64_t x = 0;
  connector c = {.s = test_open("shuffle")};
  c.work = cx_mpi_bcast(new_ramp(c.s, 1, 0), 1, MPI_INT64_T, 0, w.comm);
  const pthread_t other = start_thread(connect_until_done, &c);
  await_count(&c.connects, 1);
  for (int k = 0; k < (TEST_SANITIZED ? 2000 : 40000); ++k)
    CHECK_STATUS(cx_sync_wait(send_to(w, w.size, &x), NULL), CX_ERR_MPI, NULL);
  c.done = true;
  join_thread(other);
  cx_unref(c.work);
  check_handler_is_fatal(w.comm);
}

static int connect_and_start(cx_call *call, MPI_Comm comm, MPI_Request *request, void *work) {
  cx_op_destroy(connect_on(cx_call_scheduler(call), work));
  return MPI_Ibarrier(comm, request);
}

TEST_ON(adapted_function_may_connect_a_staged_message, ON_DEVICE) {
  const world w = new_world();
  cx_sender *staged = cx_mpi_bcast(new_ramp(s, 1, 0), 1, MPI_INT64_T, 0, w.comm);
  CHECK_RUN(s, cx_mpi_async(connect_and_start, staged, CX_MPI_COLLECTIVE, w.comm, NULL));
  check_handler_is_fatal(w.comm);
}

TEST_ON(message_that_is_too_long_reaches_a_handler, ON_ALL) {
  const world w = new_world();
  const int64_t own[2] = {1, 2};
  probe seen = {0};
  CHECK_RUN(s, cx_when_all(cx_pipe(receive_from(w, w.previous, new_ramp(s, 2, 0)), cx_upon_error(probe_call, &seen)),
                           cx_mpi_send(own, 2, MPI_INT64_T, w.next, 0, w.comm)));
  CHECK_EQ(seen.error.code, CX_ERR_MPI);
  CHECK_CONTAINS(seen.error.message, "truncated");
}

static int start_with_bad_tag(cx_call *call, MPI_Comm comm, MPI_Request *request, void *value) {
  (void)call;
  return MPI_Issend(value, 1, MPI_INT64_T, 0, -7, comm, request);
}

TEST(adapted_call_that_fails_fails_its_step) {
  const world w = new_world();
  int64_t value = 0;
  CHECK_FAILS(test_open("threads"), cx_mpi_async(start_with_bad_tag, &value, CX_MPI_PLAIN, w.comm, NULL), CX_ERR_MPI,
              "nvalid tag");
}

static int decline(cx_call *call, MPI_Comm comm, MPI_Request *request, void *unused) {
  (void)comm, (void)request, (void)unused;
  return CX_GET(call, 0, int64_t) == 0 ? CX_STOPPED : cx_fail(call, FIRST_ERROR, "no such neighbour");
}

TEST(adapted_function_may_fail_or_stop_by_itself) {
  cx_scheduler *s = test_open("threads");
  cx_sender *step = cx_mpi_async(decline, NULL, CX_MPI_COLLECTIVE, new_world().comm, NULL);
  CHECK_STOPS(s, cx_pipe(just(0), cx_ref(step)));
  CHECK_FAILS(s, cx_pipe(just(1), cx_ref(step)), FIRST_ERROR, "cx_mpi_async: no such neighbour");
  CHECK_FAILS(s, step, CX_ERR_TYPE, "");
}

TEST(values_that_cannot_be_combined_are_an_error) {
  const world w = new_world();
  cx_scheduler *s = test_open("serial");
  cx_sender *sum = cx_mpi_allreduce_values(MPI_SUM, w.comm);
  cx_sender *many[65];
  for (size_t k = 0; k < COUNT_OF(many); ++k) many[k] = k % 2 ? just(1) : CX_JUST(long double, 1);
  cx_sender *most = cx_when_all_n(many, COUNT_OF(many) - 1);
  CHECK_FAILS(s, cx_ref(sum), CX_ERR_TYPE, "no value arrives");
  CHECK_FAILS(s, cx_pipe(CX_JUST(world, w), cx_ref(sum)), CX_ERR_TYPE, "value 0 is not a number");
  CHECK_RUN(s, cx_pipe(cx_ref(most), cx_ref(sum)));
  CHECK_FAILS(s, cx_pipe(cx_when_all(most, many[COUNT_OF(many) - 1]), sum), CX_ERR_LIMIT, "65 values");
}

TEST(bad_arguments_are_refused_at_connect) {
  const world w = new_world();
  cx_scheduler *s = test_open("serial");
  int64_t x = 0;
  CHECK_REFUSED(s, cx_mpi_barrier(MPI_COMM_NULL), CX_ERR_INVALID, "cx_mpi_barrier: the communicator is MPI_COMM_NULL");
  CHECK_REFUSED(s, cx_mpi_send(&x, -1, MPI_INT, 0, 0, w.comm), CX_ERR_INVALID, "cx_mpi_send: the count is -1");
  CHECK_REFUSED(s, receive_from(w, 0, NULL), CX_ERR_INVALID, "cx_mpi_recv: a buffer is NULL");
  CHECK_REFUSED(s, cx_mpi_allreduce(NULL, &x, 1, MPI_INT, MPI_SUM, w.comm), CX_ERR_INVALID, "a buffer is NULL");
  CHECK_REFUSED(s, send_to(w, 0, CX_IN(0, int64_t)), CX_ERR_INVALID, "cx_mpi_send: only kernels take CX_IN");
  CHECK_REFUSED(s, receive_from(w, 0, CX_OUT(int64_t)), CX_ERR_INVALID, "cx_mpi_recv: only kernels take CX_IN");
  CHECK_REFUSED(s, cx_mpi_allreduce(&x, &x, INT64_MAX, MPI_INT, MPI_SUM, w.comm), CX_ERR_LIMIT, "at most");
  CHECK_REFUSED(s, cx_mpi_async(NULL, NULL, CX_MPI_PLAIN, w.comm, NULL), CX_ERR_INVALID, "the function is NULL");
  CHECK_REFUSED(s, cx_mpi_async(start_with_bad_tag, NULL, (cx_mpi_kind)9, w.comm, NULL), CX_ERR_INVALID, "9 is not");
  CHECK_FAILS(s, cx_mpi_send(&x, INT64_MAX, MPI_INT, 0, 0, w.comm), CX_ERR_MPI, "count");
}
