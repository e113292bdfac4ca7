/* Slow work on a pool is spread over its threads. Kernels wait for each other here, so a bad spread is a hang. */
#include "harness/kernels.h"

enum { THREADS = 8, STARTS = 3, SLOW_MICROSECONDS = 1000 };

/* Returns when `size` callers are inside. It is slow, so that timing never puts it on one thread. */
static void meet(void *arrivals, int size) {
  const int earlier = atomic_fetch_add((atomic_int *)arrivals, 1);
  await_count(arrivals, (earlier / size + 1) * size);
  sleep_microseconds(SLOW_MICROSECONDS);
}

static void check_meetings(cx_sender *work, const atomic_int *arrivals, int size) {
  cx_op *op = connect_on(test_open("threads,count=8"), work);
  for (int start = 0; start < STARTS; ++start) start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(*arrivals, STARTS * size);
}

/* ---- Branches ---- */

CX_THEN_KERNEL(meet_once, ((void *, arrivals), (int, size)), { meet(arrivals, size); })
CX_THEN_KERNEL(do_nothing, ((int, unused)), { (void)unused; })
CX_REDUCE_KERNEL(count_indices, (i), ((int, weight)), (int, total, CX_SUM), { total += weight; })

static cx_sender *meeting(atomic_int *arrivals, int size) {
  return CX_THEN(meet_once, .arrivals = arrivals, .size = size);
}

TEST(branches_of_run_once_kernels_run_side_by_side) {
  atomic_int arrivals = 0;
  cx_sender *one = meeting(&arrivals, 4);
  check_meetings(cx_when_all(cx_ref(one), cx_ref(one), cx_ref(one), one), &arrivals, 4);
}

TEST(run_once_kernels_after_fused_reductions_run_side_by_side) {
  atomic_int arrivals = 0;
  cx_sender *one = cx_pipe(CX_REDUCE(count_indices, cx_range1(1000), .weight = 1), meeting(&arrivals, 2));
  check_meetings(cx_when_all(cx_ref(one), one), &arrivals, 2);
}

TEST(branch_goes_on_while_another_is_still_in_its_first_kernel) {
  atomic_int arrivals = 0;
  cx_sender *quick = CX_THEN(do_nothing, .unused = 0);
  cx_sender *late = cx_pipe(cx_ref(quick), cx_when_all(cx_ref(quick), cx_ref(quick)), meeting(&arrivals, 2));
  check_meetings(cx_when_all(cx_pipe(meeting(&arrivals, 2), quick), late), &arrivals, 2);
}

CX_THEN_KERNEL(append_digit, ((int64_t *, number), (int, digit), (const int *, delay)), {
  if (*delay) sleep_microseconds(*delay);
  *number = *number % 1000000 * 10 + digit;
})

/* Slow rounds run as tasks and quick ones in step, and the fork is timed again only now and then. */
TEST(branches_keep_their_order_while_their_cost_changes) {
  int64_t numbers[2] = {0};
  int delay = 0;
  cx_sender *branches[2];
  for (int k = 0; k < 2; ++k)
    branches[k] = cx_pipe(CX_THEN(append_digit, .number = &numbers[k], .digit = 1, .delay = &delay),
                          CX_THEN(append_digit, .number = &numbers[k], .digit = 2 + k, .delay = &delay));
  cx_op *op = connect_on(test_open("threads,count=3"), cx_when_all(branches[0], branches[1]));
  for (int start = 0; start < 160; ++start) {
    delay = start / 40 % 2 ? 20 : 0;
    numbers[0] = numbers[1] = start;
    start_and_wait(op);
    CHECK_EQ(numbers[0], start * 100 + 12);
    CHECK_EQ(numbers[1], start * 100 + 13);
  }
  cx_op_destroy(op);
}

/* ---- Iterations ---- */

CX_FOR_KERNEL(slow_at_first, (i), ((void *, arrivals), (int, size)), {
  if (i < size) meet(arrivals, size);
})

static cx_status slow_chunks(cx_call *call, int64_t begin, int64_t end, void *arrivals) {
  (void)call;
  for (int64_t i = begin; i < end && i < THREADS; ++i) meet(arrivals, THREADS);
  return CX_OK;
}

TEST(slow_iterations_at_the_start_of_a_range_get_a_thread_each) {
  for (int64_t n = THREADS; n < 100000; n *= 7) {
    atomic_int arrivals = 0, in_bulk = 0;
    check_meetings(CX_FOR(slow_at_first, cx_range1(n), .arrivals = &arrivals, .size = THREADS), &arrivals, THREADS);
    check_meetings(cx_bulk(n, slow_chunks, &in_bulk), &in_bulk, THREADS);
  }
}

typedef struct moody {
  bool is_slow;
  atomic_int arrivals, visits;
} moody;

enum { MOODY_COUNT = 64 };

static cx_status slow_at_times(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)call;
  moody *m = user;
  if (m->is_slow && begin == 0) sleep_microseconds(SLOW_MICROSECONDS);
  if (m->is_slow && (end == MOODY_COUNT || (begin <= 1 && end > 1))) meet(&m->arrivals, 2);
  m->visits += (int)(end - begin);
  return CX_OK;
}

TEST(bulk_that_has_been_quick_is_shared_out_in_the_first_run_that_is_slow) {
  moody m = {0};
  cx_op *op = connect_on(test_open("threads,count=2"), cx_bulk(MOODY_COUNT, slow_at_times, &m));
  for (int start = 1; start <= 60; ++start) {
    m.is_slow = start % 20 == 0;
    start_and_wait(op);
    CHECK_EQ(m.visits, start * MOODY_COUNT);
  }
  cx_op_destroy(op);
  CHECK_EQ(m.arrivals, 6);
}
