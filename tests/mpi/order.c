/* Collectives in parallel branches. Each sums its own number, and the ranks reach them in different orders, so two that
 * were matched with each other give a wrong sum. */
#include "world.h"

#include <stdlib.h>

enum { LATE_NS = 1000000, PIPELINES = 30 };

typedef struct tally {
  world w;
  atomic_int sums;
} tally;

static cx_status check_sum(cx_call *call, void *user) {
  tally *t = user;
  CHECK_EQ(CX_GET(call, 0, int64_t), t->w.size * CX_GET(call, 1, int64_t));
  ++t->sums;
  return CX_OK;
}

static cx_sender *sum(tally *t, int64_t number) {
  return cx_pipe(just(number), cx_mpi_allreduce_values(MPI_SUM, t->w.comm), cx_when_all(cx_forward(), just(number)),
                 cx_then(check_sum, t));
}

/* `work` is late on one rank. */
static cx_sender *late(const tally *t, int rank, cx_sender *work) {
  return cx_pipe(cx_delay(t->w.rank == rank ? LATE_NS : 0), work);
}

/* `first` is late on rank 0, and a sum beside it on rank 1. */
static void check_beside_a_sum(cx_scheduler *s, tally *t, cx_sender *first, int sums) {
  t->sums = 0;
  CHECK_RUN(s, cx_when_all(late(t, 0, first), late(t, 1, sum(t, 1000))));
  CHECK_EQ(t->sums, sums + 1);
}

TEST_ON(collectives_start_in_the_order_of_the_branches, ON_ALL) {
  tally t = {new_world(), 0};
  cx_op *op = connect_on(s, cx_when_all(late(&t, 0, sum(&t, 1)), late(&t, 1, sum(&t, 10)), sum(&t, 100)));
  start_and_wait(op);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(t.sums, 6);
}

TEST_ON(collectives_of_a_dag_start_in_one_order_on_all_ranks, ON_ALL) {
  tally t = {new_world(), 0};
  cx_sender *const steps[] = {sum(&t, 1), late(&t, 1, sum(&t, 10)), late(&t, 0, sum(&t, 100)), sum(&t, 1000),
                              sum(&t, 10000)};
  const cx_edge edges[2][3] = {{{2, 0}, {3, 0}, {1, 4}}, {{1, 4}, {3, 0}, {2, 0}}};
  CHECK_RUN(s, cx_when_all(cx_repeat_n(3, cx_dag(steps, COUNT_OF(steps), edges[t.w.rank % 2], 3)), sum(&t, 7)));
  CHECK_EQ(t.sums, 16);
}

TEST_ON(collectives_keep_their_order_in_pipes_and_nested_forks, ON_ALL) {
  tally t = {new_world(), 0};
  check_beside_a_sum(s, &t, cx_pipe(sum(&t, 1), late(&t, 0, sum(&t, 2))), 2);
  check_beside_a_sum(s, &t, cx_when_all(cx_when_all(cx_pass(), late(&t, 0, sum(&t, 1))), sum(&t, 2)), 2);
  check_beside_a_sum(s, &t, cx_pipe(cx_when_all(sum(&t, 1), cx_pass()), late(&t, 0, sum(&t, 2))), 2);
}

TEST_ON(collectives_keep_their_order_in_loops, ON_ALL) {
  tally t = {new_world(), 0};
  check_beside_a_sum(s, &t, cx_repeat_n(3, late(&t, 0, sum(&t, 1))), 3);
  check_beside_a_sum(s, &t, cx_repeat_while(cx_pipe(sum(&t, 1), cx_iteration(), host_below(2)), late(&t, 0, cx_pass())),
                     3);
  t.sums = 0;
  CHECK_RUN(s, cx_repeat_n(3, cx_when_all(late(&t, 0, sum(&t, 1)), late(&t, 1, sum(&t, 10)))));
  CHECK_EQ(t.sums, 6);
}

TEST_ON(collectives_keep_their_order_under_if_let_and_finally, ON_ALL) {
  tally t = {new_world(), 0};
  check_beside_a_sum(s, &t, cx_pipe(just_bool(true), cx_if(late(&t, 0, sum(&t, 1)), sum(&t, 2))), 1);
  check_beside_a_sum(s, &t, cx_pipe(just_bool(false), cx_if(cx_pass(), late(&t, 0, sum(&t, 2)))), 1);
  check_beside_a_sum(s, &t, let_return(cx_let_value, late(&t, 0, let_return(cx_let_value, sum(&t, 1)))), 1);
  check_beside_a_sum(s, &t, cx_pipe(let_return(cx_let_value, late(&t, 0, cx_pass())), sum(&t, 1)), 1);
  check_beside_a_sum(s, &t, cx_pipe(returning(FIRST_ERROR), let_return(cx_let_error, late(&t, 0, sum(&t, 1)))), 1);
  check_beside_a_sum(s, &t, cx_finally(late(&t, 0, sum(&t, 1))), 1);
}

TEST_ON(collective_in_a_split_stands_where_its_first_consumer_does, ON_ALL) {
  tally t = {new_world(), 0};
  check_beside_a_sum(s, &t, cx_split(late(&t, 0, sum(&t, 1))), 1);
  cx_sender *shared = cx_split(sum(&t, 10));
  t.sums = 0;
  CHECK_RUN(s, cx_when_all(late(&t, 0, sum(&t, 1)), late(&t, 1, cx_ref(shared)), sum(&t, 100), shared));
  CHECK_EQ(t.sums, 3);
}

TEST_ON(collective_that_is_skipped_holds_up_no_other, ON_ALL) {
  tally t = {new_world(), 0};
  probe seen = {0};
  check_beside_a_sum(s, &t, cx_pipe(returning(FIRST_ERROR), sum(&t, 1), probing_any(&seen)), 0);
  check_beside_a_sum(s, &t, cx_pipe(cx_just_stopped(), cx_repeat_n(2, sum(&t, 1)), probing_any(&seen)), 0);
}

/* The stop request from the failing branch reaches the ranks before, and after, they reach the barrier. */
TEST_ON(error_in_another_branch_skips_a_collective_on_no_rank, ON_ALL) {
  tally t = {new_world(), 0};
  int64_t *x = new_ramp(s, 1, 1);
  CHECK_FAILS(s,
              cx_when_all(late(&t, 0, cx_pipe(returning(FIRST_ERROR), cx_mpi_barrier(t.w.comm))),
                          cx_mpi_allreduce(MPI_IN_PLACE, x, 1, MPI_INT64_T, MPI_SUM, t.w.comm)),
              FIRST_ERROR, "");
  CHECK_EQ(fetch(s, x), t.w.size);
}

/* The first branch goes on to wait for what the second does after its own collective. */
static void check_gives_way(cx_scheduler *s, tally *t, cx_sender *(*wrap)(tally *, cx_sender *wait)) {
  int64_t own = t->w.rank, got = -1;
  CHECK_RUN(s, cx_when_all(wrap(t, receive_from(t->w, t->w.previous, &got)),
                           cx_pipe(sum(t, 1000), send_to(t->w, t->w.next, &own))));
  CHECK_EQ(got, t->w.previous);
}

static cx_sender *after_a_loop(tally *t, cx_sender *wait) { return cx_pipe(cx_repeat_n(2, sum(t, 1)), wait); }

static cx_sender *in_the_other_arm(tally *t, cx_sender *wait) {
  return cx_pipe(just_bool(true), cx_if(wait, sum(t, 1)));
}

static cx_sender *in_a_let(tally *t, cx_sender *wait) { return let_return(cx_let_value, cx_pipe(sum(t, 1), wait)); }

static cx_sender *in_an_inner_fork(tally *t, cx_sender *wait) {
  return cx_when_all(cx_pipe(sum(t, 1), wait), sum(t, 2));
}

static cx_sender *before_another_communicators(tally *t, cx_sender *wait) {
  (void)t;
  return cx_pipe(wait, cx_mpi_barrier(new_world().comm));
}

TEST_ON(branch_gives_way_once_it_can_start_no_more_collectives, ON_ALL) {
  tally t = {new_world(), 0};
  check_gives_way(s, &t, after_a_loop);
  check_gives_way(s, &t, in_the_other_arm);
  check_gives_way(s, &t, in_a_let);
  check_gives_way(s, &t, in_an_inner_fork);
  check_gives_way(s, &t, before_another_communicators);
}

TEST(collectives_keep_their_order_on_more_communicators_than_have_lanes) {
  enum { COMMS = 20 };
  static tally tallies[COMMS];
  cx_sender *branches[2 * COMMS];
  for (int k = 0; k < COMMS; ++k) {
    tallies[k].w = new_world();
    branches[k] = late(&tallies[k], k % 2, sum(&tallies[k], 1));
    branches[COMMS + k] = sum(&tallies[k], 10);
  }
  CHECK_RUN(test_open("threads,count=4"), cx_when_all_n(branches, COUNT_OF(branches)));
  for (int k = 0; k < COMMS; ++k) CHECK_EQ(tallies[k].sums, 2);
}

/* ---- Random pipelines, which all ranks build alike but for their delays ---- */

typedef struct dice {
  tally on[2];
  unsigned shape, timing; /* seeds */
  int sums;
} dice;

static int roll(unsigned *seed, int sides) { return rand_r(seed) % sides; }

/* Counts the sums of a part that runs `runs` times. A split in a loop would run just once. */
static cx_sender *random_work(dice *d, int depth, int runs) {
  if (depth == 0) {
    cx_sender *delay = cx_delay(roll(&d->timing, 4) == 0 ? roll(&d->timing, 100000) : 0);
    if (roll(&d->shape, 4) == 0) return delay;
    d->sums += runs;
    tally *t = &d->on[roll(&d->shape, 2)];
    return cx_pipe(delay, sum(t, roll(&d->shape, 1000000)));
  }
  const int kind = roll(&d->shape, 10);
  static const int first_runs[] = {0, 0, 2, 1, 1, 1, 1, 1, 1, 1};
  cx_sender *first = random_work(d, depth - 1, runs * first_runs[kind]);
  cx_sender *second = random_work(d, depth - 1, runs);
  switch (kind) {
  case 0: return cx_pipe(just_bool(false), cx_if(first, second));
  case 1: return cx_group(cx_pipe(returning(FIRST_ERROR), cx_group(first), let_return(cx_let_error, second)));
  case 2: return cx_when_all(cx_repeat_n(2, first), second);
  case 3: return cx_when_all(let_return(cx_let_value, first), second);
  case 4: return cx_when_all(runs == 1 ? cx_split(first) : first, second);
  case 5: return cx_group(cx_pipe(first, cx_finally(second)));
  case 6: return cx_pipe(first, second);
  default: return cx_when_all(first, second);
  }
}

TEST_ON(collectives_keep_their_order_in_random_pipelines, ON_SERIAL | ON_THREADS | ON_SHUFFLE_GRAPH) {
  dice d = {.on = {{new_world(), 0}, {new_world(), 0}}, .shape = 1};
  d.timing = (unsigned)d.on[0].w.rank;
  for (int k = 0; k < PIPELINES; ++k) {
    CHECK_RUN(s, random_work(&d, 4, 1));
    CHECK_EQ(d.on[0].sums + d.on[1].sums, d.sums);
  }
}
