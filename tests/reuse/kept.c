/* When cx_run takes a kept plan, and that nothing else shows it. */
#include "backend/stand_ins.h"
#include "harness/kernels.h"
#include "run/reuse/kept_plans.h"
#include "stencils/support.h"

#include <pthread.h>

enum { N = 64, ROUNDS = 6 };

CX_FOR_KERNEL(count_up, (i), ((int64_t *, x), (double, from)), { x[i] = (int64_t)from + i; })
CX_FOR_KERNEL(take_each, (i), ((int64_t *, to), (const int64_t *, from)), { to[i] = from[i]; })

static cx_sender *series(int64_t *x, int64_t n, double from, int64_t *total) {
  return cx_pipe(CX_FOR(count_up, cx_range1(n), .x = x, .from = from), sum_of(x, n), CX_INTO(total));
}

static void check_series(cx_scheduler *s, int64_t *x, int64_t n, int64_t from) {
  _Alignas(STAND_IN_ALIGNMENT) int64_t total = -1;
  CHECK_RUN(s, series(x, n, (double)from, &total));
  CHECK_EQ(2 * total, n * (2 * from + n - 1));
}

/* It has plans of its own, whatever the harness and other tests have run. */
static cx_scheduler *with_no_plans(cx_scheduler *s) {
  if (s->spec.check) test_skip("check=on keeps no plans");
  cx_scheduler *own = cx_scheduler_derive(s, NULL, NULL, NULL);
  CHECK(own);
  return own;
}

static void check_hits_and_close(cx_scheduler *own, uint64_t hits) {
  CHECK_EQ(kept_plan_hits(own), hits);
  cx_scheduler_close(own);
}

TEST_ON(new_pointers_and_scalars_are_not_planned_again_after_the_second_run, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  uint64_t graphs = 0;
  int64_t *arrays[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) arrays[round] = device_array(s, N + round);
  for (int round = 0; round < ROUNDS; ++round) {
    if (round == 2) graphs = cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT);
    check_series(own, arrays[round], N, round);
  }
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT), graphs);
  check_hits_and_close(own, ROUNDS - 2);
}

TEST_ON(simple_algorithms_and_integers_that_no_subscript_uses_keep_the_plan, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  for (int64_t round = 0; round < ROUNDS; ++round) {
    int64_t *x = device_array(s, N), *y = device_array(s, N), total = 0;
    CHECK_RUN(own, cx_pipe(CX_FILL(x, N, round), CX_SEQUENCE(y, N, round, 2), add_to(x, N, round << 33),
                           CX_INNER_PRODUCT(int64_t, x, y, N), CX_INTO(&total)));
    CHECK_EQ(total, (round + (round << 33)) * N * (round + N - 1));
  }
  check_hits_and_close(own, ROUNDS - 2);
}

TEST_ON(simple_algorithms_keep_the_plan_for_new_sizes, ON_SHUFFLE | ON_CUDA) {
  cx_scheduler *own = with_no_plans(s);
  for (int64_t n = N; n > N - ROUNDS; --n) {
    int64_t *x = device_array(s, n), *y = device_array(s, n), total = 0;
    CHECK_RUN(own,
              cx_pipe(CX_FILL(x, n, n), CX_SEQUENCE(y, n, 1, 2), CX_INNER_PRODUCT(int64_t, x, y, n), CX_INTO(&total)));
    CHECK_EQ(total, n * n * n);
  }
  check_hits_and_close(own, ROUNDS - 2);
}

static cx_sender *count_offer(void *offers, cx_call *call, const cx_algorithm *algorithm) {
  (void)call, (void)algorithm;
  increment(offers);
  return NULL;
}

TEST_ON(a_hook_is_offered_each_algorithm_once_in_each_run, ON_DEVICE) {
  atomic_int offers = 0;
  cx_scheduler *own =
      cx_scheduler_derive(s, &(cx_hooks){.size = sizeof(cx_hooks), .algorithm = count_offer}, &offers, NULL);
  int64_t *x = device_array(s, N);
  for (int round = 0; round < ROUNDS; ++round) CHECK_RUN(own, CX_FILL(x, N, round));
  CHECK_EQ(offers, ROUNDS);
  check_hits_and_close(own, 0);
}

TEST_ON(patterns_beyond_the_bound_are_planned_as_usual_until_others_fall_out_of_use, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  int64_t *x = device_array(s, N);
  for (int round = 0; round < 3; ++round)
    for (int k = 0; k < MAX_KEPT_PLANS + 4; ++k) check_series(own, x + k % 4, 1 + k / 4, round);
  CHECK_EQ(kept_plan_hits(own), MAX_KEPT_PLANS);
  for (int round = 0; round < 300; ++round) check_series(own, x, N, round);
  CHECK_LT(MAX_KEPT_PLANS, kept_plan_hits(own));
  cx_scheduler_close(own);
}

/* Fused, the second kernel would read elements that the first has yet to write. */
static void check_shifted_read(cx_scheduler *s, int64_t *written, const int64_t *read, int64_t *to, int64_t wanted) {
  int64_t total = 0;
  CHECK_STATUS(cx_sync_wait(cx_copy(written, (int64_t[N + 1]){0}, sizeof(int64_t[N + 1])), NULL), CX_OK, NULL);
  CHECK_RUN(s, cx_pipe(CX_FOR(count_up, cx_range1(N), .x = written, .from = 1),
                       CX_FOR(take_each, cx_range1(N), .to = to, .from = read), sum_of(to, N), CX_INTO(&total)));
  CHECK_EQ(total, wanted);
}

TEST_ON(arrays_that_now_overlap_do_not_get_the_plan_of_those_that_did_not, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  int64_t *x = device_array(s, N + 1), *zeros = device_array(s, N + 1), *to = device_array(s, N);
  for (int round = 0; round < 3; ++round) check_shifted_read(own, x, zeros + 1, to, 0);
  for (int round = 0; round < 3; ++round) check_shifted_read(own, x, x + 1, to, N * (N + 1) / 2 - 1);
  check_hits_and_close(own, 2);
}

TEST_ON(a_pointer_that_lies_in_one_array_and_reaches_another_is_planned_as_usual, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  const int64_t distance = ((intptr_t)y - (intptr_t)x) / (intptr_t)sizeof *x;
  for (int round = 0; round < 3; ++round) {
    int64_t total = 0;
    CHECK_RUN(own, cx_pipe(CX_FOR(count_up, cx_slice(distance, distance + N), .x = x, .from = -distance), sum_of(y, N),
                           CX_INTO(&total)));
    CHECK_EQ(2 * total, N * (N - 1));
  }
  check_hits_and_close(own, 0);
}

CX_FOR_KERNEL(clear_shaped, (i), ((int64_t, n), (int64_t, x, [n])), { x[i] = 0; })

TEST_ON(what_connecting_refuses_is_still_refused, ON_SHUFFLE) {
  cx_scheduler *own = with_no_plans(s);
  cx_error err;
  for (int round = 0; round < 3; ++round)
    CHECK_RUN(own, CX_FOR(clear_shaped, cx_range1(2), .n = N, .x = device_array(s, N)));
  for (int round = 0; round < 3; ++round) {
    cx_sender *too_short = CX_FOR(clear_shaped, cx_range1(2), .n = N, .x = device_array(s, N - 1));
    CHECK_STATUS(cx_run(own, too_short, &err), CX_ERR_INVALID, &err);
    CHECK_CONTAINS(err.message, "its allocation has");
    cx_sender *on_host = CX_FOR(clear_shaped, cx_range1(2), .n = N, .x = host_bytes(sizeof(int64_t[N])));
    CHECK_STATUS(cx_run(own, on_host, &err), CX_ERR_MEMORY_SPACE, &err);
    CHECK_STATUS(cx_run(own, cx_pipe(just_bool(true), add_incoming(device_array(s, N), N)), &err), CX_ERR_TYPE, &err);
    CHECK_STATUS(cx_run(own, CX_FOR(clear_shaped, cx_range1(2), .n = N), &err), CX_ERR_INVALID, &err);
    CHECK_CONTAINS(err.message, "argument x is missing");
  }
  check_hits_and_close(own, 1);
}

CX_FOR_KERNEL(demand, (i), ((double, pivot)), {
  if (pivot == 0) cx_kernel_fail(CX_ERR_INVALID, "zero pivot in row", i);
})

TEST_ON(a_failure_is_reported_and_does_not_reach_the_next_run, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  for (int round = 0; round < 2 * ROUNDS; ++round) {
    cx_error err;
    const bool fails = round % 4 == 3;
    cx_sender *work = cx_label("factor", cx_repeat_n(2, CX_FOR(demand, cx_range1(N), .pivot = !fails)));
    CHECK_STATUS(cx_run(own, work, &err), fails ? CX_ERR_INVALID : CX_OK, &err);
    if (fails) CHECK_CONTAINS(err.message, "factor: demand");
  }
  CHECK_LT(ROUNDS, kept_plan_hits(own));
  cx_scheduler_close(own);
}

static void count_release(void *counter) { atomic_fetch_add((atomic_int *)counter, 100); }

TEST_ON(host_functions_and_destructors_get_the_user_of_their_own_run_before_it_returns, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  atomic_int calls[ROUNDS] = {0};
  for (int round = 0; round < ROUNDS; ++round) {
    int64_t *x = device_array(s, N), *y = device_array(s, N);
    atomic_int *counter = &calls[round];
    cx_sender *both = cx_when_all(cx_pipe(fill(x, N, 1), counting(counter)),
                                  cx_pipe(fill(y, N, 2), counting(counter), add_to(y, N, 1)));
    CHECK_RUN(own, cx_owning(both, counter, count_release));
    for (int k = 0; k <= round; ++k) CHECK_EQ(calls[k], 102);
    CHECK_EQ(fetch(s, x) + fetch(s, y + N - 1), 4);
  }
  check_hits_and_close(own, ROUNDS - 2);
}

TEST_ON(branches_that_are_one_host_function_get_the_user_of_their_own_run, ON_THREADS | ON_DEVICE) {
  enum { BRANCHES = 16 };
  cx_scheduler *own = with_no_plans(s);
  atomic_int calls[ROUNDS][BRANCHES] = {0};
  int64_t *x = device_array(s, N);
  for (int round = 0; round < ROUNDS; ++round) {
    cx_sender *branches[BRANCHES];
    for (int k = 0; k < BRANCHES; ++k) branches[k] = counting(&calls[round][k]);
    CHECK_RUN(own, cx_pipe(cx_repeat_n(1, add_to(x, N, 1)), cx_when_all_n(branches, BRANCHES)));
  }
  for (int round = 0; round < ROUNDS; ++round)
    for (int k = 0; k < BRANCHES; ++k) CHECK_EQ(calls[round][k], 1);
  check_hits_and_close(own, ROUNDS - 2);
}

TEST_ON(kept_plans_do_not_keep_their_scheduler_open, ON_DEVICE) {
  atomic_int releases = 0;
  cx_scheduler *own =
      cx_scheduler_derive(s, &(cx_hooks){.size = sizeof(cx_hooks), .destroy = count_release}, &releases, NULL);
  int64_t *x = device_array(s, N);
  for (int round = 0; round < ROUNDS; ++round) check_series(own, x, N, round);
  cx_scheduler_close(own);
  CHECK_EQ(releases, 100);
}

TEST_ON(a_plan_that_stages_much_is_not_kept, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  enum { BYTES = 2 << 20 };
  char *host = host_bytes(BYTES), *there = device_bytes(s, BYTES);
  for (int round = 0; round < 4; ++round) CHECK_RUN(own, cx_copy(there, host, BYTES));
  check_hits_and_close(own, 0);
}

CX_FOR_KERNEL(take_row_above, (y, x), ((int64_t *, to), (const int64_t *, from), (int64_t, cols)),
              { to[cols * y + x] = from[cols * (y - 1) + x] + 1; })

TEST_ON(a_tiled_loop_stays_tiled_and_is_not_kept, ON_THREADS | ON_SHUFFLE_GRAPH) {
  if (!s->spec.fuse) return;
  cx_scheduler *own = with_no_plans(s);
  with_cache(s, test_is_on(ON_DEVICE) ? 1 : 1024);
  int64_t *x = device_array(s, 100), *y = device_array(s, 100);
  const cx_range inner = cx_slice2(1, 10, 0, 10);
  cx_sender *loop = cx_repeat_n(8, cx_pipe(CX_FOR(take_row_above, inner, .to = y, .from = x, .cols = 10),
                                           CX_FOR(take_row_above, inner, .to = x, .from = y, .cols = 10)));
  for (int round = 0; round < 4; ++round) CHECK_RUN(own, cx_ref(loop));
  const char *plan = run_and_explain(own, loop);
  CHECK(strstr(plan, "tile") && !strstr(plan, "not tiled"));
  CHECK_EQ(fetch(s, x + 99), 9);
  check_hits_and_close(own, 0);
}

CX_FOR_KERNEL(look_up, (i), ((int64_t *, to), (const int64_t *, from), (const int64_t *, at)), { to[i] = from[at[i]]; })

/* Nothing says how far `from` reaches, so the kernels must stay apart whether or not it lies in `x`. */
TEST_ON(a_pool_keeps_the_plan_of_a_loop_over_ordinary_memory, ON_THREADS) {
  enum { LONG = 1 << 15 };
  cx_scheduler *own = with_no_plans(s);
  int64_t *block = host_bytes(sizeof(int64_t[4][LONG])), *x = block + LONG, *to = x + LONG, *at = to + LONG;
  for (int round = 0; round < ROUNDS; ++round) {
    const bool reads_x = round >= 3;
    for (int i = 0; i < LONG; ++i) at[i] = reads_x ? 2 * LONG - 1 - i : i;
    CHECK_RUN(own, cx_repeat_n(1, cx_pipe(CX_FOR(count_up, cx_range1(LONG), .x = x, .from = round),
                                          CX_FOR(look_up, cx_range1(LONG), .to = to, .from = block, .at = at))));
    for (int i = 0; i < LONG; ++i) CHECK_EQ(to[i], reads_x ? round + LONG - 1 - i : 0);
  }
  check_hits_and_close(own, ROUNDS - 2);
}

typedef struct caller {
  pthread_t thread;
  cx_scheduler *scheduler;
  int64_t *x, first;
} caller;

static void *call_again_and_again(void *user) {
  const caller *self = user;
  for (int round = 0; round < 100; ++round) check_series(self->scheduler, self->x, N - round % 3, self->first + round);
  return NULL;
}

TEST_ON(threads_run_one_pattern_at_once_each_with_its_own_arguments, ON_DEVICE) {
  cx_scheduler *own = with_no_plans(s);
  caller callers[4];
  for (int k = 0; k < 4; ++k) callers[k] = (caller){.scheduler = own, .x = device_array(s, N), .first = 1000L * k};
  for (int k = 0; k < 4; ++k) CHECK_EQ(pthread_create(&callers[k].thread, NULL, call_again_and_again, &callers[k]), 0);
  for (int k = 0; k < 4; ++k) pthread_join(callers[k].thread, NULL);
  CHECK_LT(300, kept_plan_hits(own));
  cx_scheduler_close(own);
}
