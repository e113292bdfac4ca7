#include "cg/solver.h"
#include "harness/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 20, N = SIDE * SIDE };

typedef struct problem {
  csr_matrix a;
  double b[N], x[N];
  cg_solver *solver;
} problem;

static void free_problem(void *p) {
  cg_destroy(((problem *)p)->solver);
  csr_destroy(&((problem *)p)->a);
  free(p);
}

/* Poisson's, whose solution is all ones. */
static problem *new_problem(void) {
  problem *p = calloc(1, sizeof *p);
  CHECK(p);
  test_defer(free_problem, p);
  CHECK_STATUS(csr_poisson(&p->a, SIDE, NULL), CX_OK, NULL);
  csr_row_sums(&p->a, p->b);
  return p;
}

static cg_result solve_again(problem *p) {
  cx_error err;
  cg_result result;
  CHECK_STATUS(cg_solve(p->solver, &err), CX_OK, &err);
  CHECK_STATUS(cg_fetch(p->solver, &result, p->x, &err), CX_OK, &err);
  return result;
}

static cg_result solve(cx_scheduler *s, problem *p, cg_options options) {
  cx_error err;
  cg_destroy(p->solver);
  p->solver = cg_create(s, &p->a, p->b, &options, &err);
  if (!p->solver) FAIL("%s", err.message);
  return solve_again(p);
}

static cg_options usual(bool jacobi) { return (cg_options){.jacobi = jacobi, .tolerance = 1e-8, .max_iterations = N}; }

static void check_solution(const problem *p, cg_result result, double wanted) {
  CHECK_EQ(result.outcome, CG_CONVERGED);
  CHECK_LE(csr_relative_residual(&p->a, p->x, p->b), 1.01e-8);
  for (int i = 0; i < N; ++i) CHECK_NEAR(p->x[i] / wanted, 1, 1e-6);
}

/* Leaves only a diagonal, on which 1 to `distinct` recur. */
static void make_diagonal(problem *p, int distinct) {
  for (int32_t i = 0; i < N; ++i) {
    p->a.row_start[i + 1] = i;
    csr_append(&p->a, i, i, 1 + i % distinct);
  }
  csr_row_sums(&p->a, p->b);
}

TEST(poisson_matrix_has_five_points) {
  const csr_matrix *a = &new_problem()->a;
  CHECK_EQ(a->row_start[N], 5 * N - 4 * SIDE);
  for (int32_t i = 0; i < N; ++i)
    for (int32_t j = 0; j < N; ++j) {
      int distance = abs(i / SIDE - j / SIDE) + abs(i % SIDE - j % SIDE);
      CHECK_EQ(csr_at(a, i, j), distance == 0 ? 4 : distance == 1 ? -1 : 0);
    }
}

TEST(matrix_past_32_bit_indices_is_refused) {
  csr_matrix a;
  CHECK_STATUS(csr_create(&a, 10, (int64_t)1 << 31, NULL), CX_ERR_LIMIT, NULL);
  CHECK_STATUS(csr_poisson(&a, 20725, NULL), CX_ERR_LIMIT, NULL);
}

/* 38 iterations, by SciPy's cg. */
TEST_ON(cg_solves_poisson_and_repeats_itself_exactly, ON_ALL) {
  problem *p = new_problem();
  for (int jacobi = 0; jacobi < 2; ++jacobi) {
    cg_result first = solve(s, p, usual(jacobi));
    check_solution(p, first, 1);
    CHECK_NEAR((double)first.iterations, 38, 1);
    CHECK_NEAR(first.residual, csr_relative_residual(&p->a, p->x, p->b), 1e-13);
    cg_result second = solve_again(p);
    CHECK(second.iterations == first.iterations && second.residual == first.residual);
  }
}

TEST_ON(cg_takes_one_iteration_for_each_distinct_eigenvalue, ON_ALL) {
  problem *p = new_problem();
  make_diagonal(p, 5);
  CHECK_EQ(solve(s, p, usual(false)).iterations, 5);
  cg_result preconditioned = solve(s, p, usual(true));
  CHECK_EQ(preconditioned.iterations, 1);
  check_solution(p, preconditioned, 1);
}

TEST_ON(cg_with_no_tolerance_runs_exactly_as_told, ON_ALL) {
  problem *p = new_problem();
  const int64_t counts[] = {0, 1, 7, 1000}; /* the last goes on long after the residual has vanished */
  for (int k = 0; k < 4; ++k) {
    cg_result result = solve(s, p, (cg_options){.max_iterations = counts[k]});
    CHECK_EQ(result.outcome, CG_OUT_OF_ITERATIONS);
    CHECK_EQ(result.iterations, counts[k]);
  }
  CHECK_LE(csr_relative_residual(&p->a, p->x, p->b), 1e-13);
}

TEST_ON(cg_gives_zero_for_a_zero_right_hand_side, ON_ALL) {
  problem *p = new_problem();
  for (int i = 0; i < N; ++i) p->b[i] = 0, p->x[i] = 9;
  cg_result result = solve(s, p, usual(true));
  CHECK(result.outcome == CG_CONVERGED && result.iterations == 0 && result.residual == 0);
  for (int i = 0; i < N; ++i) CHECK_EQ(p->x[i], 0);
}

TEST_ON(cg_is_indifferent_to_the_scale_of_a_and_b, ON_ALL) {
  const double scales[][2] = {{1e200, 1e200}, {1e-200, 1e-200}, {1, 1e-290}, {1e-100, 1e200}, {1e307, 1e10}};
  for (int k = 0; k < 5; ++k) {
    problem *p = new_problem();
    for (int32_t at = 0; at < p->a.row_start[N]; ++at) p->a.values[at] *= scales[k][0];
    for (int i = 0; i < N; ++i) p->b[i] *= scales[k][1];
    for (int jacobi = 0; jacobi < 2; ++jacobi)
      check_solution(p, solve(s, p, usual(jacobi)), scales[k][1] / scales[k][0]);
  }
}

TEST_ON(cg_with_jacobi_copes_with_both_extremes_in_one_matrix, ON_ALL) {
  problem *p = new_problem();
  make_diagonal(p, 1);
  for (int i = 0; i < N; ++i) p->a.values[i] = i % 2 ? 1e200 : 1e-200;
  CHECK_EQ(solve(s, p, usual(true)).outcome, CG_CONVERGED);
  for (int i = 0; i < N; ++i) CHECK_NEAR(p->x[i] * p->a.values[i], 1, 1e-12);
}

TEST_ON(cg_finds_an_indefinite_matrix_behind_a_positive_diagonal, ON_ALL) {
  problem *p = new_problem();
  for (int32_t at = 0; at < p->a.row_start[N]; ++at)
    if (p->a.values[at] > 0) p->a.values[at] = 3.5;
  for (int jacobi = 0; jacobi < 2; ++jacobi) CHECK_EQ(solve(s, p, usual(jacobi)).outcome, CG_NOT_POSITIVE_DEFINITE);
}

TEST_ON(cg_notices_overflow, ON_ALL) {
  problem *p = new_problem();
  for (int32_t at = 0; at < p->a.row_start[N]; ++at)
    if (p->a.values[at] < 0) p->a.values[at] = 1e308;
  CHECK_EQ(solve(s, p, usual(false)).outcome, CG_NOT_FINITE);
}

TEST_ON(cg_publishes_progress_when_asked, ON_ALL) {
  problem *p = new_problem();
  solve(s, p, (cg_options){.max_iterations = 1100, .track_progress = true});
  cg_result seen = cg_peek(p->solver);
  CHECK(seen.iterations > 0 && seen.iterations <= 1100);
  CHECK_LT(seen.residual, 1e-8);
}

static uint64_t count_in_solve(cx_scheduler *s, problem *p, cg_options options, cx_counter counter) {
  solve(s, p, options);
  uint64_t before = cx_scheduler_count(s, counter);
  CHECK_STATUS(cg_solve(p->solver, NULL), CX_OK, NULL);
  return cx_scheduler_count(s, counter) - before;
}

TEST_ON(cg_loop_never_leaves_the_device, ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_CUDA_GRAPH | ON_CUDA_PERSISTENT) {
  problem *p = new_problem();
  for (int jacobi = 0; jacobi < 2; ++jacobi) CHECK_EQ(count_in_solve(s, p, usual(jacobi), CX_COUNT_HOST_WAITS), 1);
}

TEST_ON(cg_iteration_fuses_eight_steps_into_three_passes, ON_SHUFFLE_STREAM | ON_CUDA_STREAM) {
  problem *p = new_problem();
  bool fused = !strstr(test_spec(), "fuse=off");
  for (int jacobi = 0; jacobi < 2; ++jacobi) {
    uint64_t in_five = count_in_solve(s, p, (cg_options){.jacobi = jacobi, .max_iterations = 5}, CX_COUNT_LAUNCHES);
    uint64_t in_six = count_in_solve(s, p, (cg_options){.jacobi = jacobi, .max_iterations = 6}, CX_COUNT_LAUNCHES);
    CHECK_EQ(in_six - in_five, fused ? 3 : 8 + jacobi);
  }
}

TEST(cg_kernels_compile_for_a_gpu) {
  double diagonal = 1;
  cg_system system = {.n = 1, .diagonal = &diagonal}; /* nothing runs, so it needs no other array */
  cx_error err;
  cx_status status = cx_check_kernels(cg_pipeline(&system, 1e-8, 10), &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}

/* Each unknown is coupled to the `reach` before and after it. The first is coupled to all if it is a hub. */
static void make_band(problem *p, int reach, bool has_hub) {
  csr_destroy(&p->a);
  CHECK_STATUS(csr_create(&p->a, N, (int64_t)N * N, NULL), CX_OK, NULL);
  for (int32_t i = 0; i < N; ++i) {
    p->a.row_start[i + 1] = p->a.row_start[i];
    for (int32_t j = 0; j < N; ++j)
      if (abs(i - j) <= reach || (has_hub && i * j == 0)) csr_append(&p->a, i, j, i == j ? N + i : -1);
  }
  csr_row_sums(&p->a, p->b);
}

TEST_ON(long_rows_are_shared_among_lanes, ON_ALL) {
  problem *p = new_problem();
  CHECK_EQ(csr_lanes_for_a_row(&p->a), 1);
  make_band(p, 20, false);
  CHECK_EQ(csr_lanes_for_a_row(&p->a), 4);
  check_solution(p, solve(s, p, usual(false)), 1);
  make_band(p, 1, true);
  CHECK_EQ(csr_lanes_for_a_row(&p->a), 8);
  check_solution(p, solve(s, p, usual(true)), 1);
}
