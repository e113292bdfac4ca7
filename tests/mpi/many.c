/* Many steps at once. The work of polling is counted in calls of MPI_Test, for messages of a rank to itself, which wait
 * for nobody. To test every step in every poll would take N / 2 calls a message, or more. */
#include "world.h"

enum { N = 2000, MAX_TESTS_PER_MESSAGE = N / 10 };

static int64_t got[N];
static cx_sender *branches[N + 1];
static const int64_t seven = 7;

static MPI_Comm new_self(void) {
  new_world();
  MPI_Comm self;
  MPI_Comm_dup(MPI_COMM_SELF, &self);
  return free_with_the_test(self);
}

static cx_sender *receive(MPI_Comm self, int tag, int64_t *value) {
  *value = -1;
  return cx_mpi_recv(value, 1, MPI_INT64_T, 0, tag, self, MPI_STATUS_IGNORE);
}

static cx_sender *send_seven(MPI_Comm self, int tag) { return cx_mpi_send(&seven, 1, MPI_INT64_T, 0, tag, self); }

/* Ends with `work`, or with the first of N receives. */
static cx_sender *beside_idle_receives(MPI_Comm self, cx_sender *work) {
  for (int k = 0; k < N; ++k) branches[k] = receive(self, k, &got[k]);
  branches[N] = work;
  return cx_when_any_n(branches, N + 1);
}

/* A send may never end if its receive is cancelled, so a stop takes effect between rounds. */
static cx_sender *exchanges(int64_t rounds, int64_t *value) {
  MPI_Comm self = new_self();
  return cx_repeat_n(rounds, cx_unstoppable(cx_when_all(receive(self, 0, value), send_seven(self, 0))));
}

TEST(idle_receives_are_not_all_tested_for_each_message) {
  int64_t value;
  const long before = requests_tested();
  CHECK_RUN(test_open("serial"), beside_idle_receives(new_self(), exchanges(N, &value)));
  CHECK_LE(requests_tested() - before, N * MAX_TESTS_PER_MESSAGE);
  CHECK_EQ(value, seven);
}

TEST(receives_that_end_one_after_another_are_not_searched_for) {
  MPI_Comm self = new_self();
  for (int k = 0; k < N; ++k)
    branches[k] = cx_pipe(receive(self, k, &got[k]), k + 1 < N ? send_seven(self, k + 1) : cx_pass());
  branches[N] = send_seven(self, 0);
  const long before = requests_tested();
  CHECK_RUN(test_open("serial"), cx_when_all_n(branches, N + 1));
  CHECK_LE(requests_tested() - before, N * MAX_TESTS_PER_MESSAGE);
  for (int k = 0; k < N; ++k) CHECK_EQ(got[k], seven);
}

TEST_ON(any_idle_receive_ends_an_endless_loop_of_messages, ON_SERIAL | ON_THREADS) {
  MPI_Comm self = new_self();
  const int tags[] = {0, N / 2, N - 1};
  for (size_t k = 0; k < COUNT_OF(tags); ++k) {
    int64_t value;
    cx_sender *work = cx_pipe(exchanges(100, &value), send_seven(self, tags[k]), exchanges(INT64_MAX, &value));
    CHECK_RUN(s, beside_idle_receives(self, work));
    for (int tag = 0; tag < N; ++tag) CHECK_EQ(got[tag], tag == tags[k] ? seven : -1);
  }
}

/* Each rank reaches the collectives in an order of its own. Two that were matched wrongly give a wrong sum. */
TEST_ON(many_collectives_start_in_order_however_they_are_reached, ON_SERIAL | ON_THREADS) {
  enum { FORKS = 20, WIDTH = 15, SUMS = FORKS * WIDTH };
  const world worlds[] = {new_world(), new_world()};
  cx_sender *forks[FORKS];
  for (int64_t k = 0; k < SUMS; ++k) {
    got[k] = k;
    cx_sender *sum = cx_mpi_allreduce(MPI_IN_PLACE, &got[k], 1, MPI_INT64_T, MPI_SUM, worlds[k % 2].comm);
    if (k % 7 == 0) sum = let_return(cx_let_value, sum);
    branches[k] = cx_pipe(cx_delay(k * 618033 * (worlds[0].rank + 1) % 2000000), sum);
  }
  for (size_t k = 0; k < FORKS; ++k) forks[k] = cx_when_all_n(&branches[k * WIDTH], WIDTH);
  CHECK_RUN(s, cx_when_all_n(forks, FORKS));
  for (int64_t k = 0; k < SUMS; ++k) CHECK_EQ(got[k], k * worlds[0].size);
}
