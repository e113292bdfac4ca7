/* Intercommunicators: the even ranks are one group, and the odd ones the other. */
#include "world.h"

enum { N = 4 };

typedef struct groups {
  world w;
  MPI_Comm between;
  bool is_odd;
  int remote_size;
  int64_t remote_sum; /* of the other group's ranks in `w` */
} groups;

static groups new_groups(void) {
  groups g = {.w = new_world()};
  g.is_odd = g.w.rank % 2;
  MPI_Comm own;
  MPI_Comm_split(g.w.comm, g.is_odd, 0, &own);
  g.between = new_intercommunicator(g.w, free_with_the_test(own), !g.is_odd);
  for (int rank = !g.is_odd; rank < g.w.size; rank += 2, ++g.remote_size) g.remote_sum += rank;
  return g;
}

TEST_ON(values_are_combined_over_the_other_group, ON_ALL) {
  const groups g = new_groups();
  int64_t ranks = -1, tens = -1;
  double halves = -1;
  CHECK_RUN(s, cx_pipe(cx_when_all(just(g.w.rank), just(10), CX_JUST(double, 0.5)),
                       cx_mpi_allreduce_values(MPI_SUM, g.between), CX_INTO(&ranks, &tens, &halves)));
  CHECK(ranks == g.remote_sum && tens == 10 * g.remote_size && halves == 0.5 * g.remote_size);
}

TEST_ON(arrays_are_combined_over_the_other_group_but_not_in_place, ON_ALL) {
  const groups g = new_groups();
  int64_t *x = new_ramp(s, N, g.w.rank), *sums = new_ramp(s, N, -50);
  CHECK_FAILS(s, cx_mpi_allreduce(MPI_IN_PLACE, x, N, MPI_INT64_T, MPI_SUM, g.between), CX_ERR_MPI, "reduce in place");
  CHECK_FAILS(s, cx_mpi_allreduce(x, x, N, MPI_INT64_T, MPI_SUM, g.between), CX_ERR_MPI, "reduce in place");
  CHECK_RUN(s, cx_when_all(cx_mpi_barrier(g.between), cx_mpi_allreduce(x, sums, N, MPI_INT64_T, MPI_SUM, g.between)));
  CHECK_EQ(fetch(s, sums + N - 1), g.remote_sum + g.remote_size * (N - 1));
  CHECK_EQ(fetch(s, x + N - 1), g.w.rank + N - 1);
}

/* The receiver that has the root's number in its own group must not be taken for the root. */
TEST_ON(broadcast_reaches_only_the_other_group, ON_ALL) {
  const groups g = new_groups();
  const int root = g.is_odd ? 0 : g.w.rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
  int64_t *x = new_ramp(s, N, 100 * (g.w.rank + 1));
  CHECK_RUN(s, cx_mpi_bcast(x, N, MPI_INT64_T, root, g.between));
  CHECK_EQ(fetch(s, x + N - 1), 100 * (g.is_odd ? 1 : g.w.rank + 1) + N - 1);
}

TEST_ON(messages_go_to_the_other_group, ON_ALL) {
  const groups g = new_groups();
  if (g.w.rank > 1) return;
  int64_t *got = new_ramp(s, 1, -1);
  CHECK_RUN(s, cx_when_all(cx_mpi_recv(got, 1, MPI_INT64_T, 0, 0, g.between, MPI_STATUS_IGNORE),
                           cx_mpi_send(new_ramp(s, 1, g.w.rank), 1, MPI_INT64_T, 0, 0, g.between)));
  CHECK_EQ(fetch(s, got), 1 - g.w.rank);
}
