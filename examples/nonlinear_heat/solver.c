/* Explicit steps with two buffers. Each sets the walls, finds the best conductor, which limits the step, and conducts.
 */
#include "nonlinear_heat/solver.h"

#include <stdlib.h>

enum { MIN_CELLS = 3, MAX_CELLS = 4096 };

/* clang-format off */
CX_SHARED(
  typedef struct heat_clock { double t, dt; } heat_clock;

  static inline double conductivity(double u) { return 1 + u * u; }
  static inline double flux(double from, double to) { return (1 + 0.5 * (from * from + to * to)) * (from - to); }
)
/* clang-format on */

struct heat_cube {
  int64_t n;
  double *u, *v, *plane;
  heat_clock *clock;
};

/* A wall is as warm as the cell beside it, so no heat crosses it. */
CX_FOR_KERNEL(insulate, (a, b), ((int64_t, n), (double, u, [n][n][n])), {
  u[0][a][b] = u[1][a][b];
  u[n - 1][a][b] = u[n - 2][a][b];
  u[a][0][b] = u[a][1][b];
  u[a][n - 1][b] = u[a][n - 2][b];
  u[a][b][0] = u[a][b][1];
  u[a][b][n - 1] = u[a][b][n - 2];
})

CX_REDUCE_KERNEL(find_best_conductor, (z, y, x), ((int64_t, n), (const double, u, [n][n][n])), (double, best, CX_MAX), {
  const double own = conductivity(u[z][y][x]);
  if (own > best) best = own;
})

CX_THEN_KERNEL(choose_step, ((const double *, best), (heat_clock *, clock)), {
  clock->dt = 0.15 / *best;
  clock->t += clock->dt;
})

CX_FOR_KERNEL(conduct, (z, y, x),
              ((int64_t, n), (const double, u, [n][n][n]), (double, v, [n][n][n]), (const heat_clock *, clock)), {
                const double own = u[z][y][x];
                const double inflow = flux(u[z][y][x - 1], own) + flux(u[z][y][x + 1], own) +
                                      flux(u[z][y - 1][x], own) + flux(u[z][y + 1][x], own) +
                                      flux(u[z - 1][y][x], own) + flux(u[z + 1][y][x], own);
                v[z][y][x] = own + clock->dt * inflow;
              })

CX_FOR_KERNEL(cut, (z, y), ((int64_t, n), (const double, u, [n][n][n]), (double, plane, [n][n])),
              { plane[z][y] = u[z][y][n / 2]; })

static size_t plane_bytes(int64_t n) { return n * n * sizeof(double); }
static size_t cube_bytes(int64_t n) { return n * plane_bytes(n); }

cx_sender *heat_frame(const heat_cube *cube, int64_t steps, double *plane, cx_sender *output) {
  const int64_t n = cube->n;
  const cx_range wall = cx_slice2(1, n - 1, 1, n - 1), inner = cx_slice3(1, n - 1, 1, n - 1, 1, n - 1);
  /* clang-format off */
  cx_sender *step = cx_pipe(CX_FOR(insulate, wall, .n = n, .u = cube->u),
                            CX_REDUCE(find_best_conductor, inner, .n = n, .u = cube->u),
                            CX_THEN(choose_step, .best = CX_IN(0, double), .clock = cube->clock),
                            CX_FOR(conduct, inner, .n = n, .u = cube->u, .v = cube->v, .clock = cube->clock),
                            cx_swap(cube->u, cube->v, cube_bytes(n)));
  return cx_pipe(cx_repeat_n(steps, step),
                 CX_FOR(cut, cx_range2(n, n), .n = n, .u = cube->u, .plane = cube->plane),
                 cx_copy(plane, cube->plane, plane_bytes(n)),
                 output);
  /* clang-format on */
}

cx_sender *heat_load(const heat_cube *cube, const double *u) {
  static const heat_clock zero = {0, 0};
  return cx_pipe(cx_copy(cube->u, u, cube_bytes(cube->n)), cx_copy(cube->v, cube->u, cube_bytes(cube->n)),
                 cx_copy(cube->clock, &zero, sizeof zero));
}

cx_sender *heat_fetch(const heat_cube *cube, double *u, double *t) {
  return cx_pipe(cx_copy(u, cube->u, cube_bytes(cube->n)), cx_copy(t, &cube->clock->t, sizeof *t));
}

heat_cube *heat_create(cx_scheduler *s, int64_t n) {
  if (n < MIN_CELLS || n > MAX_CELLS) return NULL;
  heat_cube *cube = malloc(sizeof *cube);
  if (!cube) return NULL;
  *cube = (heat_cube){.n = n,
                      .u = cx_alloc(s, cube_bytes(n)),
                      .v = cx_alloc(s, cube_bytes(n)),
                      .plane = cx_alloc(s, plane_bytes(n)),
                      .clock = cx_alloc(s, sizeof(heat_clock))};
  if (cube->u && cube->v && cube->plane && cube->clock) return cube;
  heat_destroy(cube);
  return NULL;
}

void heat_destroy(heat_cube *cube) {
  if (!cube) return;
  cx_free(cube->u);
  cx_free(cube->v);
  cx_free(cube->plane);
  cx_free(cube->clock);
  free(cube);
}
