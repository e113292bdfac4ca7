/* Restarted GMRES, which takes all the dot products of a step in one pass, by a reduction into an array. It solves for
 * convection and diffusion on a square. Its loops and tests are kernels, so a GPU runs all of it without the host.
 *
 * Prints:
 *   GMRES(20) converged in 16 cycles
 *   GMRES(200) converged in 1 cycle
 */
#include "example.h"

#include <math.h>

/* clang-format off */
CX_SHARED(
  /* Row i of the matrix, times v. */
  static inline double apply(int64_t side, const double *v, int64_t i) {
    const int64_t row = i / side, col = i % side;
    return 4 * v[i] - (row > 0 ? 1.02 * v[i - side] : 0) - (row + 1 < side ? 0.98 * v[i + side] : 0) -
           (col > 0 ? 1.03 * v[i - 1] : 0) - (col + 1 < side ? 0.97 * v[i + 1] : 0);
  }

  typedef struct rotation { double cosine, sine; } rotation;

  typedef struct progress {
    int64_t vectors; /* that this cycle has finished with */
    int64_t cycles;
    double norm;     /* of w */
  } progress;
)
/* clang-format on */

/* ---- Passes over the unknowns. The right-hand side is all ones. ---- */

CX_REDUCE_KERNEL(residual, (i), ((int64_t, side), (const double *, x), (double *, w)), (double, squares, CX_SUM), {
  w[i] = 1 - apply(side, x, i);
  squares += w[i] * w[i];
})

CX_FOR_KERNEL(extend, (i),
              ((int64_t, m), (int64_t, n), (double, basis, [m][n]), (const double *, w), (const progress *, now)),
              { basis[now->vectors][i] = w[i] / now->norm; })

CX_FOR_KERNEL(multiply, (i),
              ((int64_t, side), (int64_t, m), (const double, basis, [m][side * side]), (double *, w),
               (const progress *, now)),
              { w[i] = apply(side, basis[now->vectors], i); })

CX_REDUCE_KERNEL(project, (i),
                 ((int64_t, m), (int64_t, n), (const double, basis, [m][n]), (const double *, w),
                  (const progress *, now)),
                 (double, h, CX_SUM, [m]), {
                   const int64_t last = now->vectors;
                   for (int64_t j = 0; j <= last; ++j) h[j] += basis[j][i] * w[i];
                 })

CX_REDUCE_KERNEL(orthogonalise, (i),
                 ((int64_t, m), (int64_t, n), (const double, basis, [m][n]), (const double, h, [m]), (double *, w),
                  (const progress *, now)),
                 (double, squares, CX_SUM), {
                   double rest = w[i];
                   for (int64_t j = 0; j <= now->vectors; ++j) rest -= h[j] * basis[j][i];
                   w[i] = rest;
                   squares += rest * rest;
                 })

CX_FOR_KERNEL(correct, (i),
              ((int64_t, m), (int64_t, n), (const double, basis, [m][n]), (const double, g, [m]), (double *, x),
               (const progress *, now)),
              {
                double change = 0;
                for (int64_t j = 0; j < now->vectors; ++j) change += g[j] * basis[j][i];
                x[i] += change;
              })

/* ---- The small least-squares problem, which rotations keep triangular. Its right-hand side is g. ---- */

CX_THEN_KERNEL(restart,
               ((const double *, squares), (double, goal), (double *, g), (progress *, now), (bool *, goes_on)), {
                 g[0] = now->norm = sqrt(*squares);
                 now->vectors = 0;
                 *goes_on = now->norm > goal && now->cycles < 1000;
                 now->cycles += *goes_on;
               })

CX_THEN_KERNEL(add_column,
               ((const double *, squares), (double, goal), (int64_t, m), (const double, h, [m]),
                (double, columns, [m][m]), (rotation, rotations, [m]), (double, g, [m + 1]), (progress *, now),
                (bool *, done)),
               {
                 const int64_t k = now->vectors++;
                 double lowest = h[0];
                 for (int64_t j = 0; j < k; ++j) {
                   columns[k][j] = rotations[j].cosine * lowest + rotations[j].sine * h[j + 1];
                   lowest = rotations[j].cosine * h[j + 1] - rotations[j].sine * lowest;
                 }
                 now->norm = sqrt(*squares);
                 columns[k][k] = hypot(lowest, now->norm);
                 rotations[k] = (rotation){lowest / columns[k][k], now->norm / columns[k][k]};
                 g[k + 1] = -rotations[k].sine * g[k];
                 g[k] *= rotations[k].cosine;
                 *done = now->vectors == m || fabs(g[k + 1]) <= goal;
               })

CX_THEN_KERNEL(substitute, ((int64_t, m), (const double, columns, [m][m]), (double, g, [m]), (const progress *, now)), {
  for (int64_t k = now->vectors - 1; k >= 0; --k) {
    g[k] /= columns[k][k];
    for (int64_t j = 0; j < k; ++j) g[j] -= columns[k][j] * g[k];
  }
})

/* ---- The solver ---- */

typedef struct workspace {
  int64_t side, m;
  double *x, *w, *basis, *h, *columns, *g;
  rotation *rotations;
  progress *now;
} workspace;

static cx_sender *gmres(workspace a, double goal) {
  const int64_t m = a.m, n = a.side * a.side;
  const cx_range all = cx_range1(n);
  cx_sender *test = cx_pipe(
      CX_REDUCE(residual, all, .side = a.side, .x = a.x, .w = a.w),
      CX_THEN(restart, .squares = CX_IN(0, double), .goal = goal, .g = a.g, .now = a.now, .goes_on = CX_OUT(bool)));
  cx_sender *step =
      cx_pipe(CX_FOR(extend, all, .m = m, .n = n, .basis = a.basis, .w = a.w, .now = a.now),
              CX_FOR(multiply, all, .side = a.side, .m = m, .basis = a.basis, .w = a.w, .now = a.now),
              CX_REDUCE(project, all, .m = m, .n = n, .basis = a.basis, .w = a.w, .now = a.now, .h = a.h),
              CX_REDUCE(orthogonalise, all, .m = m, .n = n, .basis = a.basis, .h = a.h, .w = a.w, .now = a.now),
              CX_THEN(add_column, .squares = CX_IN(0, double), .goal = goal, .m = m, .h = a.h, .columns = a.columns,
                      .rotations = a.rotations, .g = a.g, .now = a.now, .done = CX_OUT(bool)));
  cx_sender *cycle =
      cx_pipe(cx_repeat_until(step), CX_THEN(substitute, .m = m, .columns = a.columns, .g = a.g, .now = a.now),
              CX_FOR(correct, all, .m = m, .n = n, .basis = a.basis, .g = a.g, .x = a.x, .now = a.now));
  return cx_pipe(CX_FILL(a.x, n, 0.0), CX_FILL(a.now, 1, (progress){0}), cx_repeat_while(test, cycle));
}

static double *doubles(cx_scheduler *s, int64_t count) { return alloc_or_exit(s, count * sizeof(double)); }

static void solve(cx_scheduler *s, int64_t side, int64_t m) {
  const int64_t n = side * side;
  const workspace a = {.side = side,
                       .m = m,
                       .x = doubles(s, n),
                       .w = doubles(s, n),
                       .basis = doubles(s, m * n),
                       .h = doubles(s, m),
                       .columns = doubles(s, m * m),
                       .g = doubles(s, m + 1),
                       .rotations = alloc_or_exit(s, m * sizeof(rotation)),
                       .now = alloc_or_exit(s, sizeof(progress))};
  const double goal = 1e-6 * (double)side; /* a millionth of the first residual */
  progress end;

  run_or_exit(s, cx_pipe(gmres(a, goal), cx_copy(&end, a.now, sizeof end)));
  require(end.norm <= goal, "it did not converge");
  printf("GMRES(%d) converged in %d cycle%s\n", (int)m, (int)end.cycles, end.cycles == 1 ? "" : "s");

  void *const arrays[] = {a.x, a.w, a.basis, a.h, a.columns, a.g, a.rotations, a.now};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; ++k) cx_free(arrays[k]);
}

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  solve(s, 48, 20);
  solve(s, 48, 200);
  cx_scheduler_close(s);
  return 0;
}
