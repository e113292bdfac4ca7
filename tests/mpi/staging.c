/* Device memory, with an MPI that can take it and with one that cannot. */
#include "world.h"

#include <string.h>

enum { N = 8 };

static const char *explained(cx_scheduler *s, cx_sender *work) {
  static char text[4096];
  cx_op *op = connect_on(s, work);
  FILE *out = fmemopen(text, sizeof text, "w");
  CHECK_STATUS(cx_op_explain(op, "text", out), CX_OK, NULL);
  fclose(out);
  cx_op_destroy(op);
  return text;
}

static cx_sender *shift(world w, int64_t *own, int64_t *got, int64_t count, MPI_Datatype type) {
  return cx_when_all(cx_mpi_recv(got, count, type, w.previous, 0, w.comm, NULL),
                     cx_mpi_send(own, count, type, w.next, 0, w.comm));
}

TEST_ON(device_memory_is_staged_and_explain_shows_it, ON_DEVICE) {
  const world w = new_world();
  int64_t *own = new_ramp(s, N, 100 * w.rank), *got = new_ramp(s, N, 0);
  const char *plan = explained(s, shift(w, own, got, N, MPI_INT64_T));
  CHECK_CONTAINS(plan, "cx_mpi_recv (staged through host memory)");
  CHECK_CONTAINS(plan, "host wait: cx_mpi_send (staged through host memory)");
  CHECK_CONTAINS(plan, "copy 64 bytes");
  CHECK_RUN(s, shift(w, own, got, N, MPI_INT64_T));
  CHECK(last_message_buffer() != own && last_message_buffer() != got);
  CHECK_EQ(fetch(s, got + N - 1), 100 * w.previous + N - 1);
}

TEST_ON(host_memory_is_never_staged, ON_ALL) {
  const world w = new_world();
  int64_t own[N] = {w.rank};
  int64_t *got = pinned_array(s, N);
  CHECK(!strstr(explained(s, shift(w, own, got, N, MPI_INT64_T)), "staged"));
  CHECK_RUN(s, shift(w, own, got, N, MPI_INT64_T));
  CHECK(last_message_buffer() == own || last_message_buffer() == got);
  CHECK_EQ(got[0], w.previous);
}

TEST_ON(device_memory_is_staged_on_a_cpu_scheduler_too, ON_DEVICE) {
  const world w = new_world();
  int64_t *own = new_ramp(s, N, 100 * w.rank), *got = new_ramp(s, N, 0);
  CHECK_STATUS(cx_sync_wait(shift(w, own, got, N, MPI_INT64_T), NULL), CX_OK, NULL);
  CHECK(last_message_buffer() != own && last_message_buffer() != got);
  CHECK_EQ(fetch(s, got + N - 1), 100 * w.previous + N - 1);
}

/* Any MPI can in fact reach the memory of shuffle. */
TEST_ON(cuda_aware_mpi_gets_device_memory_directly, ON_DEVICE & ~ON_OPENCL) {
  const world w = new_world();
  int64_t *own = new_ramp(s, N, 100 * w.rank), *got = new_ramp(s, N, 0);
  pretend_cuda_awareness(true);
  const char *plan = explained(s, shift(w, own, got, N, MPI_INT64_T));
  CHECK(!strstr(plan, "staged") && !strstr(plan, "copy"));
#ifdef OPEN_MPI
  CHECK_CONTAINS(explained(s, cx_mpi_bcast(own, N, MPI_INT64_T, 0, w.comm)), "cx_mpi_bcast (staged");
#endif
  if (!test_is_on(ON_SHUFFLE)) return;
  CHECK_RUN(s, shift(w, own, got, N, MPI_INT64_T));
  CHECK(last_message_buffer() == own || last_message_buffer() == got);
  CHECK_EQ(fetch(s, got + N - 1), 100 * w.previous + N - 1);
}

TEST_ON(mpi_whose_cuda_support_is_switched_off_gets_staged_memory, ON_DEVICE) {
  const world w = new_world();
  int64_t *own = new_ramp(s, N, 100 * w.rank), *got = new_ramp(s, N, 0);
  const bool has_switch = pretend_cuda_awareness(false);
  CHECK_EQ(strstr(explained(s, shift(w, own, got, N, MPI_INT64_T)), "staged") != NULL, has_switch);
}

TEST_ON(staged_broadcast_copies_one_way_only, ON_DEVICE) {
  const world w = new_world();
  const char *plan = explained(s, cx_mpi_bcast(new_ramp(s, N, 0), N, MPI_INT64_T, 1, w.comm));
  const char *copy = strstr(plan, "copy 64 bytes");
  CHECK(copy && !strstr(copy + 1, "copy 64 bytes"));
  CHECK_EQ(copy < strstr(plan, "cx_mpi_bcast"), w.rank == 1);
}

TEST_ON(staging_takes_derived_types_without_gaps, ON_DEVICE) {
  const world w = new_world();
  int64_t *own = new_ramp(s, N, 100 * w.rank), *got = new_ramp(s, N, 0);
  MPI_Datatype pair, column;
  MPI_Type_contiguous(2, MPI_INT64_T, &pair);
  MPI_Type_vector(2, 1, 4, MPI_INT64_T, &column);
  MPI_Type_commit(&pair);
  MPI_Type_commit(&column);
  CHECK_RUN(s, shift(w, own, got, N / 2, pair));
  CHECK_EQ(fetch(s, got + N - 1), 100 * w.previous + N - 1);
  CHECK_REFUSED(s, shift(w, own, got, 1, column), CX_ERR_MEMORY_SPACE, "cx_mpi_recv: device memory must be staged");
  MPI_Type_free(&pair);
  MPI_Type_free(&column);
}

TEST_ON(staging_works_in_a_sender_that_a_worker_connects, ON_DEVICE) {
  const world w = new_world();
  int64_t *x = new_ramp(s, N, 100 * w.rank);
  CHECK_RUN(s, cx_pipe(cx_delay(1), let_return(cx_let_value, cx_mpi_bcast(x, N, MPI_INT64_T, 1, w.comm))));
  CHECK_EQ(fetch(s, x + N - 1), 100 + N - 1);
}
