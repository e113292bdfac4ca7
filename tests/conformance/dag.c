/* cx_dag. */
#include "harness/grain.h"
#include "harness/kernels.h"

#include <stdlib.h>

#define STEPS(...) (cx_sender *const[]){__VA_ARGS__}, COUNT_OF(((cx_sender *const[]){__VA_ARGS__}))
#define EDGES(...) (const cx_edge[]){__VA_ARGS__}, COUNT_OF(((const cx_edge[]){__VA_ARGS__}))

enum { N = 100 };

/* Adds 3 to x, and leaves the new x in y and z. Its steps are listed backwards, and one edge twice. */
static cx_sender *diamond(int64_t *x, int64_t *y, int64_t *z, cx_sender *between) {
  return cx_dag(STEPS(mirror(x, z, N), mirror(z, x, N), mirror(y, x, N), between, add_to(x, N, 3)),
                EDGES({4, 3}, {3, 2}, {3, 1}, {2, 0}, {1, 0}, {3, 1}));
}

TEST_ON(dag_runs_again_at_each_start_and_in_each_round, ON_ALL) {
  for (int has_host_step = 0; has_host_step < 2; ++has_host_step) {
    int64_t *x = device_array(s, N), *y = device_array(s, N), *z = device_array(s, N);
    atomic_int calls = 0;
    cx_op *op = connect_on(s, cx_repeat_n(5, diamond(x, y, z, has_host_step ? counting(&calls) : cx_pass())));
    for (int start = 0; start < 3; ++start) start_and_wait(op);
    cx_op_destroy(op);
    CHECK_SENDS(s, cx_when_all(sum_of(x, N), sum_of(y, N), sum_of(z, N)), 4500, 4500, 4500);
    CHECK_EQ(calls, 15 * has_host_step);
  }
}

TEST_ON(dag_of_kernels_in_a_loop_needs_no_host_wait, ON_DEVICE & ~ON_SHUFFLE_STREAM & ~ON_CUDA_STREAM & ~ON_OPENCL) {
  int64_t *x = device_array(s, N), *y = device_array(s, N), *z = device_array(s, N);
  cx_sender *round = diamond(x, y, z, cx_copy(y, x, N * sizeof *x));
  cx_op *op = connect_on(s, cx_repeat_while(cx_pipe(device_load(y), device_below(30)), round));
  const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
  start_and_wait(op);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - waits, 1);
  cx_op_destroy(op);
  CHECK_EQ(fetch(s, z), 30);
}

TEST_ON(dag_gives_each_step_the_incoming_values_and_passes, ON_ALL) {
  for (int on_host = 0; on_host < 2; ++on_host) {
    int64_t *x = device_array(s, 1);
    cx_sender *graph =
        cx_dag(STEPS(on_host ? host_plus(1) : device_plus(1), add_incoming(x, 1), just(9)), EDGES({0, 1}, {1, 2}));
    CHECK_SENDS(s, cx_pipe(device_emit(5), cx_ref(graph)), 5);
    CHECK_SENDS(s, cx_pipe(host_emit(7), cx_when_all(graph, just(1))), 1);
    CHECK_EQ(fetch(s, x), 12);
  }
  CHECK_SENDS(s, cx_pipe(just(4), cx_dag(NULL, 0, NULL, 0)), 4);
}

TEST_ON(dag_step_waits_only_for_those_before_it, ON_ALL) {
  gate slow = {0};
  atomic_int others = 0, last = 0;
  cx_op *op = start_on(s, cx_dag(STEPS(held_at(&slow), counting(&others), counting(&others), counting(&last)),
                                 EDGES({1, 2}, {2, 3}, {0, 3})));
  await_count(&others, 2);
  CHECK_STILL_RUNNING(op);
  CHECK_EQ(last, 0);
  open_gate(&slow, CX_OK);
  CHECK_ENDS(op, CX_OK);
  CHECK_EQ(last, 1);
}

TEST_ON(error_or_stop_in_a_dag_stops_what_runs_and_skips_the_rest, ON_ALL) {
  for (int k = 1; k < CHANNEL_COUNT; ++k) {
    gate failing = {0}, running = {0};
    cx_op *op = start_on(s, cx_dag(STEPS(held_at(&failing), until_stopped(&running, CX_OK), forbidden(),
                                         cx_finally(forbidden()), cx_upon_error(forbidden_call, NULL)),
                                   EDGES({0, 2}, {1, 3}, {0, 4})));
    await_count(&running.entered, 1);
    open_gate(&failing, channel_status[k]);
    CHECK_ENDS(op, channel_status[k]);
    CHECK_EQ(running.stops, 1);
  }
}

TEST_ON(stop_from_outside_skips_the_rest_of_a_dag, ON_ALL) {
  cx_stop_source *source = new_stop_source();
  CHECK_STOPS(s, cx_stoppable(source, cx_dag(STEPS(requesting_stop(source), forbidden()), EDGES({0, 1}))));
}

CX_THEN_KERNEL(refuse_odd, ((const int64_t *, x)), {
  if (*x % 2) cx_kernel_fail(77, "odd value", *x);
})

TEST_ON(failing_kernel_skips_the_steps_after_it_and_the_dag_runs_again, ON_ALL) {
  int64_t *x = device_array(s, 1), *y = device_array(s, 1);
  cx_op *op = connect_on(
      s, cx_dag(STEPS(add_to(y, 1, 1), CX_THEN(refuse_odd, .x = x), add_to(x, 1, 1)), EDGES({2, 1}, {1, 0})));
  for (int start = 0, successes = 0; start < 4; ++start) {
    cx_error err;
    CHECK_STATUS(cx_start(op), CX_OK, NULL);
    CHECK_STATUS(cx_wait(op, &err), start % 2 ? CX_OK : 77, &err);
    successes += start % 2;
    CHECK_EQ(fetch(s, y), successes);
  }
  cx_op_destroy(op);
}

TEST_ON(dag_steps_may_hold_loops_branches_swaps_and_other_dags, ON_ALL) {
  int64_t *x = device_array(s, N), *y = device_array(s, N), *z = device_array(s, N);
  cx_sender *choice = cx_pipe(device_load(y), device_below(100), cx_if(add_to(x, N, 1), cx_pass()));
  cx_sender *inner = cx_dag(STEPS(diamond(x, y, z, cx_pass()), choice), EDGES({0, 1}));
  CHECK_RUN(s, cx_repeat_n(2, cx_ref(inner)));
  CHECK_SENDS(s, cx_pipe(cx_dag(STEPS(cx_repeat_n(3, add_to(x, N, 2)), inner), EDGES({0, 1})), device_load(x)), 18);
  cx_sender *swapping = cx_dag(STEPS(add_to(x, N, 10), cx_swap(x, y, N * sizeof *x), add_to(x, N, 1), mirror(z, y, N)),
                               EDGES({0, 1}, {1, 2}, {1, 3}));
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(5, swapping), cx_when_all(device_load(x), device_load(y), device_load(z))), 40, 50,
              50);
}

TEST(dag_with_bad_edges_is_refused_by_the_name_of_a_step) {
  CHECK_REFUSED(NULL, cx_dag(STEPS(just(1), cx_label("factor", just(2)), just(3)), EDGES({1, 0}, {1, 2}, {2, 1})),
                CX_ERR_INVALID, "step 1 (factor) is on a cycle");
  CHECK_REFUSED(NULL, cx_dag(STEPS(just(1), forbidden()), EDGES({1, 1})), CX_ERR_INVALID, "step 1 (cx_then) is on a");
  CHECK_REFUSED(NULL, cx_dag(STEPS(just(1), forbidden()), EDGES({0, 1}, {1, 2})), CX_ERR_INVALID,
                "edge 1 leads from step 1 to step 2 (step 1 is cx_then), but the number of steps is 2");
  CHECK_REFUSED(NULL, cx_dag(NULL, 0, EDGES({0, SIZE_MAX})), CX_ERR_INVALID, "the number of steps is 0");
  CHECK_REFUSED(NULL, cx_dag(NULL, 1, NULL, 0), CX_ERR_INVALID, "the array of steps is NULL");
  CHECK_REFUSED(NULL, cx_dag(STEPS(just(1)), NULL, 1), CX_ERR_INVALID, "the array of edges is NULL");
  CHECK_REFUSED(NULL, cx_dag(STEPS(just(1), NULL), EDGES({1, 0})), CX_ERR_INVALID, "a sender is NULL");
}

/* ---- Large graphs, in which each step sets its cell from two others, so that any wrong order shows ---- */

CX_SHARED(static int64_t blend(int64_t a, int64_t b) { return (3 * a + b + 1) % 1000003; })
CX_THEN_KERNEL(blend_cells, ((int64_t *, to), (const int64_t *, a), (const int64_t *, b)), { *to = blend(*a, *b); })

typedef struct recipe {
  int64_t *to;
  const int64_t *a, *b;
} recipe;

static cx_status blend_on_host(cx_call *call, void *user) {
  const recipe *r = user;
  (void)call;
  *r->to = blend(*r->a, *r->b);
  return CX_OK;
}

/* Step k needs two of the `reach` steps after it, and one in `host_share` runs on the host. */
static void check_large_graph(cx_scheduler *s, size_t n, size_t reach, size_t host_share) {
  int64_t *cells = pinned_array(s, (int64_t)n + 1), *wanted = host_bytes((n + 1) * sizeof *wanted);
  cx_sender **steps = host_bytes(n * sizeof(cx_sender *));
  cx_edge *edges = host_bytes(2 * n * sizeof *edges);
  recipe *recipes = host_bytes(n * sizeof *recipes);
  size_t m = 0;
  for (size_t k = n; k-- > 0;) {
    size_t from[2] = {k + 1 + k * 7919 % reach, k + 1 + k * k % 1009 % reach};
    for (int e = 0; e < 2; ++e) {
      if (from[e] < n) edges[m++] = (cx_edge){from[e], k};
      else from[e] = n;
    }
    const recipe *r = &recipes[k];
    recipes[k] = (recipe){cells + k, cells + from[0], cells + from[1]};
    steps[k] = (k + 1) % host_share ? CX_THEN(blend_cells, .to = r->to, .a = r->a, .b = r->b)
                                    : cx_then(blend_on_host, &recipes[k]);
    wanted[k] = blend(wanted[from[0]], wanted[from[1]]);
  }
  cx_op *op = connect_on(s, cx_dag(steps, n, edges, m));
  for (int start = 0; start < 2; ++start) {
    for (size_t k = 0; k < n; ++k) cells[k] = 0;
    start_and_wait(op);
    for (size_t k = 0; k < n; ++k) CHECK_EQ(cells[k], wanted[k]);
  }
  cx_op_destroy(op);
}

TEST_ON(every_edge_of_a_large_dag_holds, ON_ALL) {
  check_large_graph(s, 500, 40, SIZE_MAX);
  if (!has_coarse_memory(s)) check_large_graph(s, 500, 40, 3); /* in which host and device share one allocation */
  check_large_graph(s, 500, 1, 1);
}

/* DAG_STEPS=N asks for another size. */
TEST_ON(very_long_and_very_wide_dags_need_no_stack, ON_THREADS | ON_SHUFFLE_GRAPH) {
  const char *asked = getenv("DAG_STEPS");
  const size_t n = asked ? strtoul(asked, NULL, 10) : TEST_SANITIZED ? 5000 : 100000;
  const size_t host_share = test_is_on(ON_THREADS) ? 1 : SIZE_MAX;
  check_large_graph(s, n, 1, host_share);
  check_large_graph(s, n, n, host_share);
}
