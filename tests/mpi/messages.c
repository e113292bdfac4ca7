/* What each sender does. */
#include "world.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

CX_FOR_KERNEL(add_arrays, (i), ((int64_t *, to), (const int64_t *, from)), { to[i] += from[i]; })
CX_FOR_KERNEL(set_to_value, (i), ((int64_t *, x), (const int64_t *, value)), { x[i] = *value; })

static int64_t sum_of_ranks(world w) { return w.size * (w.size - 1) / 2; }

/* The long message is past the size that MPI sends eagerly. */
TEST_ON(ring_carries_what_kernels_wrote_to_kernels_that_read_it, ON_ALL | ON_JIT) {
  const world w = new_world();
  for (int64_t n = 1; n <= 40000; n *= 40000) {
    int64_t *own = new_ramp(s, n, 100 * w.rank), *got = new_ramp(s, n, -7);
    cx_sender *exchange = cx_when_all(cx_mpi_recv(got, n, MPI_INT64_T, w.previous, 3, w.comm, MPI_STATUS_IGNORE),
                                      cx_mpi_send(own, n, MPI_INT64_T, w.next, 3, w.comm));
    cx_op *op = connect_on(s, cx_pipe(exchange, CX_FOR(add_arrays, cx_range1(n), .to = own, .from = got)));
    start_and_wait(op);
    start_and_wait(op);
    cx_op_destroy(op);
    const int64_t first = 100 * (w.rank + 2 * w.previous + (w.previous + w.size - 1) % w.size);
    CHECK_EQ(fetch(s, own), first);
    CHECK_EQ(fetch(s, own + n - 1), first + 4 * (n - 1));
  }
}

TEST_ON(messages_pass_their_incoming_values, ON_ALL) {
  const world w = new_world();
  int64_t own = w.rank, got = -1, shared = w.rank;
  CHECK_SENDS(s,
              cx_pipe(just(5), cx_when_all(send_to(w, w.next, &own), receive_from(w, w.previous, &got)),
                      cx_mpi_barrier(w.comm), cx_mpi_bcast(&shared, 1, MPI_INT64_T, 1, w.comm),
                      cx_mpi_allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, w.comm)),
              5);
  CHECK_EQ(got, w.previous);
  CHECK_EQ(shared, 1);
  CHECK_EQ(own, sum_of_ranks(w));
}

TEST_ON(receive_reports_its_source_tag_and_count, ON_ALL) {
  const world w = new_world();
  int64_t *own = new_ramp(s, 3, 10), *got = new_ramp(s, 5, 50);
  MPI_Status status;
  CHECK_RUN(s, cx_when_all(cx_mpi_recv(got, 5, MPI_INT64_T, MPI_ANY_SOURCE, MPI_ANY_TAG, w.comm, &status),
                           cx_mpi_send(own, 3, MPI_INT64_T, w.next, 9, w.comm)));
  int count = 0;
  MPI_Get_count(&status, MPI_INT64_T, &count);
  CHECK(status.MPI_SOURCE == w.previous && status.MPI_TAG == 9 && count == 3);
  CHECK_EQ(fetch(s, got + 2), 12);
  CHECK_EQ(fetch(s, got + 3), 53);
  CHECK_EQ(fetch(s, got + 4), 54);
}

TEST_ON(empty_messages_and_null_ranks_touch_nothing, ON_ALL) {
  const world w = new_world();
  int64_t *x = new_ramp(s, 2, 8);
  CHECK_RUN(s, cx_when_all(cx_mpi_recv(x, 2, MPI_INT64_T, MPI_PROC_NULL, 0, w.comm, NULL),
                           cx_mpi_send(x, 2, MPI_INT64_T, MPI_PROC_NULL, 0, w.comm),
                           cx_mpi_recv(NULL, 0, MPI_INT64_T, w.previous, 0, w.comm, NULL),
                           cx_mpi_send(x, 0, MPI_INT64_T, w.next, 0, w.comm)));
  CHECK_EQ(fetch(s, x + 1), 9);
}

TEST_ON(allreduce_and_broadcast_work_on_the_schedulers_memory, ON_ALL) {
  const world w = new_world();
  enum { N = 100 };
  int64_t *x = new_ramp(s, N, w.rank), *sums = new_ramp(s, N, 0), *news = new_ramp(s, N, 1000 * w.rank);
  int64_t least[N];
  CHECK_RUN(s, cx_pipe(cx_mpi_allreduce(x, sums, N, MPI_INT64_T, MPI_SUM, w.comm),
                       cx_mpi_allreduce(x, least, N, MPI_INT64_T, MPI_MIN, w.comm),
                       cx_mpi_allreduce(MPI_IN_PLACE, x, N, MPI_INT64_T, MPI_MAX, w.comm),
                       cx_mpi_bcast(news, N, MPI_INT64_T, 1, w.comm)));
  CHECK_EQ(fetch(s, sums + N - 1), sum_of_ranks(w) + w.size * (N - 1));
  CHECK_EQ(least[N - 1], N - 1);
  CHECK_EQ(fetch(s, x + N - 1), w.size - 1 + N - 1);
  CHECK_EQ(fetch(s, news + N - 1), 1000 + N - 1);
}

TEST(barrier_waits_for_the_last_rank) {
  const world w = new_world(), other = new_world();
  cx_op *op = connect_on(NULL, cx_mpi_barrier(w.comm));
  if (w.rank > 0) cx_start(op);
  MPI_Barrier(other.comm);
  CHECK_STILL_RUNNING(op);
  MPI_Barrier(other.comm);
  if (w.rank == 0) cx_start(op);
  CHECK_ENDS(op, CX_OK);
}

TEST_ON(reduced_values_are_combined_for_the_next_kernel_and_steer_a_loop, ON_ALL) {
  const world w = new_world();
  enum { N = 10 };
  int64_t *x = new_ramp(s, N, w.rank);
  int64_t wanted = N * sum_of_ranks(w) + w.size * N * (N - 1) / 2;
  while (wanted < 1000000) wanted *= N * w.size;
  CHECK_RUN(s, cx_repeat_until(cx_pipe(sum_of(x, N), cx_mpi_allreduce_values(MPI_SUM, w.comm),
                                       CX_FOR(set_to_value, cx_range1(N), .x = x, .value = CX_IN(0, int64_t)),
                                       device_at_least(1000000))));
  CHECK_EQ(fetch(s, x + N - 1), wanted);
}

TEST_ON(values_of_mixed_types_keep_their_types_and_order, ON_ALL) {
  const world w = new_world();
  int8_t tiny = 0;
  double a = 0, b = 0;
  float single = 0;
  uint64_t large = 0;
  CHECK_RUN(s, cx_pipe(cx_when_all(CX_JUST(int8_t, -1), CX_JUST(double, 0.5), CX_JUST(double, w.rank),
                                   CX_JUST(float, 0.25F), CX_JUST(uint64_t, UINT64_C(1) << 60)),
                       cx_mpi_allreduce_values(MPI_SUM, w.comm), CX_INTO(&tiny, &a, &b, &single, &large)));
  CHECK(tiny == -w.size && a == 0.5 * w.size && b == (double)sum_of_ranks(w) && single == 0.25F * (float)w.size);
  CHECK_EQ(large, (uint64_t)w.size << 60);
  bool any = false;
  CHECK_RUN(s, cx_pipe(just_bool(w.rank == 1), cx_mpi_allreduce_values(MPI_LOR, w.comm), CX_INTO(&any)));
  CHECK(any);
}

static int start_gathering(cx_call *call, MPI_Comm comm, MPI_Request *request, void *user) {
  int64_t *all = user;
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  all[rank] = CX_GET(call, 0, int64_t);
  return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT64_T, comm, request);
}

TEST_ON(adapted_call_reads_values_and_passes_them, ON_ALL) {
  const world w = new_world();
  int64_t all[64] = {0};
  CHECK_SENDS(s, cx_pipe(just(7 * w.rank), cx_mpi_async(start_gathering, all, CX_MPI_COLLECTIVE, w.comm, NULL)),
              7 * w.rank);
  for (int rank = 0; rank < w.size; ++rank) CHECK_EQ(all[rank], 7 * rank);
}

/* ---- Counts beyond an int ---- */

#define HUGE_COUNT (INT64_C(1) + INT_MAX + 4096)

static void unmap_huge(void *p) { munmap(p, HUGE_COUNT); }

/* Zeros that take no memory until they are written. */
static uint8_t *new_huge_buffer(void) {
  void *p = mmap(NULL, HUGE_COUNT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(p != MAP_FAILED);
  test_defer(unmap_huge, p);
  return p;
}

TEST(receive_with_room_beyond_int_max_takes_a_short_message) {
  const world w = new_world();
  uint8_t *got = new_huge_buffer();
  const uint8_t own[3] = {1, 2, 3};
  CHECK_RUN(test_open("serial"), cx_when_all(cx_mpi_recv(got, HUGE_COUNT, MPI_UINT8_T, w.previous, 0, w.comm, NULL),
                                             cx_mpi_send(own, 3, MPI_UINT8_T, w.next, 0, w.comm)));
  CHECK(got[0] == 1 && got[2] == 3 && got[3] == 0);
}

static void mark(uint8_t *x, uint8_t value) { x[0] = x[INT_MAX - 1] = x[INT_MAX] = x[HUGE_COUNT - 1] = value; }

static bool has_mark(const uint8_t *x, int value) {
  return x[0] == value && x[INT_MAX - 1] == value && x[INT_MAX] == value && x[HUGE_COUNT - 1] == value && x[1] == 0;
}

TEST(huge_arrays_are_sent_broadcast_and_reduced_whole) {
  if (!getenv("CEXEC_TEST_HUGE")) test_skip("it takes 4 GiB a rank; set CEXEC_TEST_HUGE=1");
  const world w = new_world();
  cx_scheduler *s = test_open("serial");
  uint8_t *x = new_huge_buffer();
  mark(x, (uint8_t)(w.rank + 1));
  if (w.rank == 0) CHECK_RUN(s, cx_mpi_send(x, HUGE_COUNT, MPI_UINT8_T, 1, 0, w.comm));
  if (w.rank == 1) CHECK_RUN(s, cx_mpi_recv(x, HUGE_COUNT, MPI_UINT8_T, 0, 0, w.comm, NULL));
  CHECK(w.rank > 1 || has_mark(x, 1));
  mark(x, (uint8_t)(w.rank + 4));
  CHECK_RUN(s, cx_mpi_bcast(x, HUGE_COUNT, MPI_UINT8_T, 1, w.comm));
  CHECK(has_mark(x, 5));
  CHECK_RUN(s, cx_mpi_allreduce(MPI_IN_PLACE, x, HUGE_COUNT, MPI_UINT8_T, MPI_SUM, w.comm));
  CHECK(has_mark(x, 5 * w.size));
}
