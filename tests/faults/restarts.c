/* Running again, by a restart or a tail call, takes no more memory. */
#include "base/heap.h"
#include "harness/kernels.h"
#include "ledger.h"

/* With a hook the block cache is off, so a cached block cannot hide an allocation. */
static bool never_fails(void) { return false; }

static void check_starts_allocate_nothing(cx_scheduler *s, cx_sender *work, int starts) {
  heap_set_fault_hook(never_fails);
  const size_t before_connect = allocations_so_far();
  cx_op *op = connect_on(s, work);
  const size_t before = allocations_so_far();
  CHECK_LT(before_connect, before);
  for (int start = 0; start < starts; ++start) start_and_wait(op);
  CHECK_EQ(allocations_so_far() - before, 0);
  cx_op_destroy(op);
  heap_set_fault_hook(NULL);
}

TEST_ON(kernels_started_1000_times_allocate_nothing, ON_ALL | ON_JIT) {
  int64_t *x = device_array(s, 100), host[100] = {0}, sum = 0;
  cx_sender *work = cx_pipe(cx_copy(x, host, sizeof host), cx_when_all(add_to(x, 50, 1), add_to(x + 50, 50, 2)),
                            cx_copy(host, x, sizeof host), sum_of(x, 100), device_plus(1), CX_INTO(&sum));
  check_starts_allocate_nothing(s, work, 1000);
  CHECK_EQ(sum, 1000 * 150 + 1);
}

TEST_ON(host_steps_joins_and_loops_started_again_allocate_nothing, ON_ALL) {
  int64_t *x = device_array(s, 1), result = 0;
  gate loser = {0};
  atomic_int cleanups = 0;
  cx_sender *loop = cx_repeat_while(cx_pipe(cx_iteration(), device_below(2)), add_incoming(x, 1));
  cx_sender *work = cx_pipe(host_emit(1), loop, cx_when_all(host_plus(1), device_plus(2)),
                            cx_when_any(until_stopped(&loser, CX_STOPPED), cx_forward()), cx_delay(1000),
                            cx_stoppable(new_stop_source(), cx_on(test_open(test_spec()), device_plus(1))),
                            cx_finally(counting(&cleanups)), CX_INTO(&result));
  check_starts_allocate_nothing(s, work, 100);
  CHECK_EQ(result, 3);
  CHECK_EQ(cleanups, 100);
  CHECK_EQ(fetch(s, x), 200);
}

TEST_ON(dag_started_again_allocates_nothing, ON_ALL) {
  int64_t *x = device_array(s, 2);
  cx_sender *steps[] = {add_to(x, 2, 1), add_to(x, 1, 1), add_to(x + 1, 1, 1), host_emit(1)};
  heap_set_fault_hook(never_fails);
  cx_op *op = connect_on(s, cx_dag(steps, 4, (const cx_edge[]){{0, 1}, {0, 2}, {1, 3}, {2, 3}}, 4));
  start_and_wait(op); /* a join of many segments makes room for them the first time */
  const size_t before = allocations_so_far();
  for (int start = 1; start < 100; ++start) start_and_wait(op);
  CHECK_EQ(allocations_so_far() - before, 0);
  cx_op_destroy(op);
  heap_set_fault_hook(NULL);
  CHECK_EQ(fetch(s, x), 200);
}

typedef struct recursion {
  int left;
  bool with_kernel;
  size_t early_blocks, late_blocks;
} recursion;

static cx_sender *recurse(cx_call *call, void *user) {
  (void)call;
  recursion *r = user;
  if (--r->left == 1900) r->early_blocks = live_blocks();
  if (r->left > 0) return cx_pipe(r->with_kernel ? device_emit(1) : host_emit(1), cx_let_value(recurse, r));
  r->late_blocks = live_blocks();
  return cx_pass();
}

TEST_ON(tail_recursive_lets_need_no_more_memory_as_they_go, ON_CPU | ON_SHUFFLE) {
  heap_set_fault_hook(never_fails);
  for (int with_kernel = 0; with_kernel < 2; ++with_kernel) {
    recursion r = {.left = 2000, .with_kernel = with_kernel};
    CHECK_RUN(s, cx_let_value(recurse, &r));
    CHECK_LE(r.late_blocks, r.early_blocks + 10);
  }
  heap_set_fault_hook(NULL);
}
