/* In emitted code, a failed assertion, abort and exit end the iteration and fail the step. */
#undef NDEBUG
#include "support.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

CX_SHARED(static inline int64_t checked_half(int64_t v) {
  assert(v % 2 == 0);
  return v / 2;
})

CX_FOR_KERNEL(halve, (i), ((int64_t *, x)), { x[i] = checked_half(x[i]); })
CX_FOR_KERNEL(give_up, (i), ((const int64_t *, x)), {
  if (x[i] == 1) abort();
  if (x[i] == 2) exit(3);
})
CX_REDUCE_KERNEL(sum_halves, (i), ((const int64_t *, x)), (int64_t, sum, CX_SUM), { sum += checked_half(x[i]); })
CX_COMPARATOR(by_half, (int64_t, a, b), (), { return checked_half(a) < checked_half(b); })

enum { N = 3000 };

static void check_failure(cx_scheduler *s, cx_sender *work, const char *kernel, const char *cause) {
  cx_error err = {0};
  CHECK_STATUS(cx_run(s, work, &err), CX_ERR_DEVICE, &err);
  CHECK_CONTAINS(err.message, kernel);
  CHECK_CONTAINS(err.message, cause);
}

TEST_ON(failed_assertion_ends_its_iteration_and_no_later_step_runs, ON_CUDA | ON_JIT) {
  int64_t *x = pinned_array(s, N);
  for (int k = 0; k < N; ++k) x[k] = k == 7 ? 5 : 8;
  check_failure(s, cx_pipe(CX_FOR(halve, cx_range1(N), .x = x), add_to(x, N, 100)),
                "halve (failures.c:", ": the assertion `v % 2 == 0` failed");
  CHECK(x[0] == 4 && x[7] == 5 && x[N - 1] == 4);
}

TEST_ON(operation_runs_again_after_a_failure, ON_CUDA | ON_JIT) {
  int64_t *x = pinned_array(s, N), total = -1;
  cx_error err;
  cx_op *op = connect_on(s, cx_pipe(CX_REDUCE(sum_halves, cx_range1(N), .x = x), CX_INTO(&total)));
  for (int round = 0; round < 4; ++round) {
    x[N - 1] = 10 + round;
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_STATUS(cx_wait(op, &err), round % 2 ? CX_ERR_DEVICE : CX_OK, &err);
    CHECK_EQ(total, (int64_t)(5 + round / 2));
  }
  cx_op_destroy(op);
}

TEST_ON(failure_ends_a_loop_in_its_round, ON_CUDA | ON_JIT) {
  int64_t *x = pinned_array(s, 1), *rounds = pinned_array(s, 1);
  *x = 3 << 5;
  check_failure(s, cx_repeat_n(100, cx_pipe(CX_FOR(halve, cx_range1(1), .x = x), add_to(rounds, 1, 1))), "halve",
                "assertion");
  CHECK(*x == 3 && *rounds == 5);
}

TEST_ON(of_several_failures_the_same_one_is_always_reported, ON_CUDA | ON_JIT) {
  int64_t *x = pinned_array(s, N);
  x[0] = 2;
  check_failure(s, CX_FOR(give_up, cx_range1(N), .x = x), "give_up", "exit was called");
  x[N - 1] = 1;
  check_failure(s, CX_FOR(give_up, cx_range1(N), .x = x), "give_up", "abort was called");
}

TEST_ON(failure_in_a_branch_or_a_comparator_fails_the_whole, ON_CUDA | ON_JIT) {
  int64_t *x = pinned_array(s, N), *y = pinned_array(s, N);
  x[5] = 1;
  check_failure(s, cx_when_all(fill(y, N, 1), CX_FOR(halve, cx_range1(N), .x = x)), "halve", "assertion");
  check_failure(s, CX_SORT(x, N, by_half), "failures.c:", "assertion");
}

CX_FOR_KERNEL(complain_then_halve, (i), ((int64_t *, x)), {
  cx_kernel_fail(1, "row", INT64_MIN);
  x[i] = checked_half(x[i]);
})

TEST_ON(assertion_is_reported_before_any_other_failure, ON_CUDA | ON_JIT) {
  int64_t *x = pinned_array(s, N);
  x[N - 1] = 1;
  check_failure(s, CX_FOR(complain_then_halve, cx_range1(N), .x = x), "complain_then_halve", "assertion");
}

static cx_sender *halve_and_add(int64_t *x) { return cx_pipe(CX_FOR(halve, cx_range1(N), .x = x), add_to(x, N, 2)); }

TEST_WITH(assertion_in_a_counted_loop_costs_no_host_wait_in_any_mode, OWN_PROCESS) {
  use_fake_driver();
  static const char *const specs[] = {"cuda,mode=stream", "cuda,mode=graph", "cuda,mode=persistent"};
  for (size_t k = 0; k < COUNT_OF(specs); ++k) {
    cx_scheduler *s = test_open(specs[k]);
    int64_t *x = device_array(s, N), *y = device_array(s, N);
    const uint64_t before = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
    CHECK_RUN(s, cx_repeat_n(50, cx_when_all(halve_and_add(x), add_to(y, N, 1))));
    CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - before, 1);
  }
}

TEST_WITH(gpu_skips_the_steps_after_a_failure_unless_it_has_only_streams, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  int64_t *x = device_array(s, N);
  CHECK_CONTAINS(explanation(s, halve_and_add(x)), "one graph of 2 kernels with conditional nodes");
  CHECK(!strstr(explanation(s, cx_pipe(add_to(x, N, 2), CX_FOR(halve, cx_range1(N), .x = x))), "conditional"));
  CHECK_CONTAINS(explanation(test_open("cuda,mode=stream"), halve_and_add(x)), "2 places where the host waits");
}

TEST_WITH(steps_after_a_kernel_that_can_fail_are_queued_with_it_on_the_callers_stream, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open_stream(NULL, "cuda");
  int64_t *x = device_array(s, N);
  const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
  CHECK_RUN(s, cx_pipe(halve_and_add(x), halve_and_add(x)));
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - waits, 1);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPH_SUBMITS), 1);
}
