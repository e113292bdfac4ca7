#include "world.h"

#include <stdlib.h>
#include <string.h>

#if TEST_SANITIZED && !TEST_THREAD_SANITIZED
#include <sanitizer/lsan_interface.h>
#define ABOUT_LEAKS(call) __lsan_##call()
const char *__lsan_default_suppressions(void) { return "leak:libpmix"; }
#else
#define ABOUT_LEAKS(call) (void)0
#endif

static int level = MPI_THREAD_FUNNELED;
static pthread_t main_thread;
static atomic_bool aware;
static _Atomic(const void *) last_buffer;
static atomic_long posted, tested;

static void finalise(void) {
  int finalised = 0;
  MPI_Finalized(&finalised);
  if (finalised) return;
  ABOUT_LEAKS(do_leak_check);
  MPI_Finalize();
}

static void initialise(void) {
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (initialised) return;
  const char *name = getenv("CEXEC_TEST_MPI_LEVEL");
  if (name && strcmp(name, "multiple") == 0) level = MPI_THREAD_MULTIPLE;
  if (name && strcmp(name, "single") == 0) level = MPI_THREAD_SINGLE;
  main_thread = pthread_self();
  int provided = 0;
  ABOUT_LEAKS(disable);
  MPI_Init_thread(NULL, NULL, level, &provided);
  ABOUT_LEAKS(enable);
  CHECK_EQ(provided == MPI_THREAD_MULTIPLE, level == MPI_THREAD_MULTIPLE);
  atexit(finalise);
}

bool any_thread_may_call(void) {
  initialise();
  return level == MPI_THREAD_MULTIPLE;
}

static void free_comm(void *comm) {
  int finalised = 0;
  MPI_Finalized(&finalised);
  if (!finalised) MPI_Comm_free(comm);
  free(comm);
}

MPI_Comm free_with_the_test(MPI_Comm comm) {
  MPI_Comm *kept = malloc(sizeof *kept);
  CHECK(kept);
  *kept = comm;
  test_defer(free_comm, kept);
  return comm;
}

world new_world(void) {
  initialise();
  world w;
  MPI_Comm_dup(MPI_COMM_WORLD, &w.comm);
  free_with_the_test(w.comm);
  MPI_Comm_rank(w.comm, &w.rank);
  MPI_Comm_size(w.comm, &w.size);
  CHECK_LE(2, w.size);
  w.next = (w.rank + 1) % w.size;
  w.previous = (w.rank + w.size - 1) % w.size;
  return w;
}

/* Open MPI 4.1 leaks a string in MPI_Intercomm_create. */
MPI_Comm new_intercommunicator(world w, MPI_Comm own, int remote_leader) {
  MPI_Comm between;
  ABOUT_LEAKS(disable);
  MPI_Intercomm_create(own, 0, w.comm, remote_leader, 0, &between);
  ABOUT_LEAKS(enable);
  return free_with_the_test(between);
}

/* ---- In MPI's place ---- */

static void check_thread(void) { CHECK(level == MPI_THREAD_MULTIPLE || pthread_equal(pthread_self(), main_thread)); }

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  check_thread();
  last_buffer = buf;
  ++posted;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request) {
  check_thread();
  last_buffer = buf;
  ++posted;
  return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  check_thread();
  ++tested;
  return PMPI_Test(request, flag, status);
}

/* Every other call of the library's comes after this one. */
int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *erhandler) {
  check_thread();
  return PMPI_Comm_get_errhandler(comm, erhandler);
}

int MPIX_Query_cuda_support(void); /* NOLINT(readability-redundant-declaration) */
int MPIX_Query_cuda_support(void) {
  check_thread();
  return aware;
}

extern bool opal_cuda_support __attribute__((weak));
static bool real_switch;

static void end_pretence(void *unused) {
  (void)unused;
  aware = false;
  if (&opal_cuda_support) opal_cuda_support = real_switch;
}

bool pretend_cuda_awareness(bool switched_on) {
  aware = true;
  if (&opal_cuda_support) {
    real_switch = opal_cuda_support;
    opal_cuda_support = switched_on;
  }
  test_defer(end_pretence, NULL);
  return &opal_cuda_support != NULL;
}

const void *last_message_buffer(void) { return last_buffer; }

long messages_posted(void) { return posted; }

long requests_tested(void) { return tested; }

/* ---- Data ---- */

cx_sender *send_to(world w, int rank, const int64_t *value) {
  return cx_mpi_send(value, 1, MPI_INT64_T, rank, 0, w.comm);
}

cx_sender *receive_from(world w, int rank, int64_t *value) {
  return cx_mpi_recv(value, 1, MPI_INT64_T, rank, 0, w.comm, MPI_STATUS_IGNORE);
}

CX_FOR_KERNEL(fill_ramp, (i), ((int64_t *, x), (int64_t, first)), { x[i] = first + i; })

int64_t *new_ramp(cx_scheduler *s, int64_t count, int64_t first) {
  int64_t *x = device_array(s, count);
  CHECK_RUN(s, CX_FOR(fill_ramp, cx_range1(count), .x = x, .first = first));
  return x;
}
