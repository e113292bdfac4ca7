/* Grid codes as people write them: each is tiled, or says what stands in the way, and gives the untiled bits. */
#include "support.h"

#include <math.h>
#include <string.h>

CX_SHARED(enum {NY = 150, NX = 170};)

enum { CELLS = NY * NX, ROUNDS = 21, CACHE_BYTES = 16 << 10 };

CX_FOR_KERNEL(smooth, (y, x), ((int, ny), (int, nx), (const double, u, [ny][nx]), (double, v, [ny][nx])),
              { v[y][x] = 0.25 * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1]); })

CX_FOR_KERNEL(smooth_round, (y, x), ((int, ny), (int, nx), (const double *, u), (double *, v)), {
  const int row = (int)y, col = (int)x, up = (row + ny - 1) % ny, right = col == nx - 1 ? 0 : col + 1;
  v[row * nx + col] = 0.5 * (u[up * nx + col] + u[row * nx + right]);
})

CX_FOR_KERNEL(insulate, (k), ((int, ny), (int, nx), (double, u, [ny][nx])), {
  u[0][k] = u[1][k];
  u[ny - 1][k] = u[ny - 2][k];
  u[k][0] = u[k][1];
  u[k][nx - 1] = u[k][nx - 2];
})

CX_THEN_KERNEL(heat, ((double *, at), (const int64_t *, round)), { *at += sin(0.1 * (double)*round); })

CX_FOR_KERNEL(transpose, (y, x), ((int, nx), (const double *, u), (double *, v)), { v[y * nx + x] = u[x * nx + y]; })

CX_FOR_KERNEL(scatter, (y, x), ((int, nx), (const double *, u), (double *, v)),
              { cx_atomic_add(&v[y * nx + x / 2], u[y * nx + x]); })

typedef cx_sender *step_fn(double *u, double *v);

static cx_sender *fixed_walls(double *u, double *v) {
  return CX_FOR(smooth, cx_slice2(1, NY - 1, 1, NX - 1), .ny = NY, .nx = NX, .u = u, .v = v);
}

static cx_sender *periodic(double *u, double *v) {
  return CX_FOR(smooth_round, cx_range2(NY, NX), .ny = NY, .nx = NX, .u = u, .v = v);
}

static cx_sender *insulated_with_a_source(double *u, double *v) {
  return cx_pipe(CX_FOR(insulate, cx_slice(1, NY - 1), .ny = NY, .nx = NX, .u = u), fixed_walls(u, v), cx_iteration(),
                 CX_THEN(heat, .at = &v[NY / 2 * NX + NX / 3], .round = CX_IN(0, int64_t)));
}

static cx_sender *transposing(double *u, double *v) {
  return CX_FOR(transpose, cx_range2(NY, NY), .nx = NX, .u = u, .v = v);
}

static cx_sender *scattering(double *u, double *v) {
  return CX_FOR(scatter, cx_range2(2, NX), .nx = NX, .u = u, .v = v);
}

static const char *solve(cx_scheduler *s, step_fn *step, double *result) {
  double *u = cx_alloc(s, CELLS * sizeof *u), *v = cx_alloc(s, CELLS * sizeof *v);
  CHECK(u && v);
  for (int k = 0; k < CELLS; ++k) u[k] = v[k] = k % 97;
  const char *plan = run_and_explain(s, cx_repeat_n(ROUNDS, cx_pipe(step(u, v), step(v, u))));
  memcpy(result, u, CELLS * sizeof *u);
  cx_free(u);
  cx_free(v);
  return plan;
}

static const char *plan_of(cx_scheduler *s, step_fn *step) {
  static double right[CELLS], got[CELLS];
  solve(test_open("threads,count=1,fuse=off"), step, right);
  const char *plan = solve(s, step, got);
  for (int k = 0; k < CELLS; ++k) CHECK_EQ(got[k], right[k]);
  return plan;
}

static void check_every_edge(const char *options) {
  cx_scheduler *s = with_cache(test_open(options), CACHE_BYTES);
  CHECK_CONTAINS(plan_of(s, fixed_walls), "rounds deep");
  CHECK_CONTAINS(plan_of(s, periodic), "rounds deep");
  CHECK_CONTAINS(plan_of(s, insulated_with_a_source), "rounds deep");
}

TEST(stencils_are_tiled_with_any_kind_of_edge) {
  check_every_edge("serial");
  check_every_edge("threads,count=3");
}

TEST(generated_code_is_tiled_too) { check_every_edge("threads,count=3,jit=on"); }

TEST(a_loop_that_is_not_tiled_says_why) {
  cx_scheduler *s = with_cache(test_open("threads,count=1"), CACHE_BYTES);
  CHECK_CONTAINS(plan_of(s, transposing), "not tiled: `u[x * nx + y]` of transpose");
  CHECK_CONTAINS(plan_of(s, scattering), "not tiled: scatter has atomic");
}

TEST(a_small_grid_or_an_option_leaves_a_loop_untiled) {
  CHECK(!strstr(plan_of(test_open("threads"), fixed_walls), "tiled"));
  CHECK(!strstr(plan_of(with_cache(test_open("threads,tile=off"), CACHE_BYTES), fixed_walls), "tiled"));
  CHECK(!strstr(plan_of(with_cache(test_open("threads,fuse=off"), CACHE_BYTES), fixed_walls), "tiled"));
}

CX_FOR_KERNEL(count_up, (y, x), ((const int64_t *, from), (int64_t *, to)),
              { to[y * NX + x] = (from[y * NX + x] + from[(y ? y - 1 : 0) * NX + x]) / 2 + 1; })

TEST(a_stopped_loop_ends_after_whole_rounds) {
  cx_scheduler *s = test_open("threads,count=3");
  static int64_t a[CELLS], b[CELLS];
  const cx_range all = cx_range2(NY, NX);
  cx_sender *endless = cx_repeat_n(
      INT64_MAX, cx_pipe(CX_FOR(count_up, all, .from = a, .to = b), CX_FOR(count_up, all, .from = b, .to = a)));
  CHECK_CONTAINS(run_and_explain(with_cache(s, CACHE_BYTES), cx_when_any(endless, cx_delay(20000000))), "rounds deep");
  for (int k = 0; k < CELLS; ++k) CHECK(a[k] == a[0] && b[k] == (a[0] ? a[0] - 1 : 0));
}
