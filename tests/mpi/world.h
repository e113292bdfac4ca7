/* MPI for the tests. The first use initialises it, at the level in $CEXEC_TEST_MPI_LEVEL: funneled, multiple or single.
 * Through MPI's profiling interface, a test fails if a thread that may not starts or polls a request. */
#ifndef CEXEC_TESTS_MPI_WORLD_H
#define CEXEC_TESTS_MPI_WORLD_H

#include "harness/kernels.h"

#include <cexec/mpi.h>

typedef struct world {
  MPI_Comm comm; /* the test's own */
  int rank, size;
  int next, previous; /* in a ring */
} world;

/* Lasts until the test ends. */
world new_world(void);

/* Returns `comm`. */
MPI_Comm free_with_the_test(MPI_Comm comm);

/* Joins `own` to the group that `remote_leader`, a rank of `w`, leads. Lasts until the test ends. */
MPI_Comm new_intercommunicator(world w, MPI_Comm own, int remote_leader);

bool any_thread_may_call(void);

/* Makes MPI say that it is CUDA-aware, until the test ends. Sets Open MPI's own switch for that too, and returns
 * whether there is one. */
bool pretend_cuda_awareness(bool switched_on);

/* The buffer of the latest MPI_Isend or MPI_Irecv. */
const void *last_message_buffer(void);

/* How often MPI_Isend or MPI_Irecv has been called. */
long messages_posted(void);

/* How often MPI_Test has been called. */
long requests_tested(void);

/* One int64_t, with tag 0. */
cx_sender *send_to(world w, int rank, const int64_t *value);
cx_sender *receive_from(world w, int rank, int64_t *value);

/* In the scheduler's memory, until the test ends: first, first + 1 and so on. */
int64_t *new_ramp(cx_scheduler *s, int64_t count, int64_t first);

#endif
