/* Arrays with a shape: heat spreads over a plate from its hot upper edge, until the mean temperature settles.
 *
 * Prints:
 *   the mean inside is 25.0
 *   with too little memory: refused
 */
#include "example.h"

CX_FOR_KERNEL(smooth, (y, x), ((int64_t, ny), (int64_t, nx), (const double, u, [ny][nx]), (double, v, [ny][nx])),
              { v[y][x] = 0.25 * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1]); })

CX_FOR_KERNEL(heat_edge, (y, x), ((int64_t, ny), (int64_t, nx), (double, u, [ny][nx])), { u[y][x] = y == 0 ? 100 : 0; })

CX_REDUCE_KERNEL(average, (y, x), ((int64_t, ny), (int64_t, nx), (const double, u, [ny][nx])), (double, mean, CX_SUM),
                 { mean += u[y][x] / (double)((ny - 2) * (nx - 2)); })

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  const int64_t ny = 16, nx = 16;
  double *u = alloc_or_exit(s, ny * nx * sizeof *u);
  double *v = alloc_or_exit(s, ny * nx * sizeof *v);
  const cx_range all = cx_range2(ny, nx), inner = cx_slice2(1, ny - 1, 1, nx - 1);

  double mean = 0;
  cx_sender *sweeps = cx_repeat_n(
      601, cx_pipe(CX_FOR(smooth, inner, .ny = ny, .nx = nx, .u = u, .v = v), cx_swap(u, v, ny * nx * sizeof *u)));
  run_or_exit(s, cx_pipe(CX_FOR(heat_edge, all, .ny = ny, .nx = nx, .u = u),
                         CX_FOR(heat_edge, all, .ny = ny, .nx = nx, .u = v), sweeps,
                         CX_REDUCE(average, inner, .ny = ny, .nx = nx, .u = u), CX_INTO(&mean)));
  printf("the mean inside is %.1f\n", mean);

  const cx_status status = cx_run(s, CX_FOR(heat_edge, all, .ny = ny + 1, .nx = nx, .u = u), NULL);
  printf("with too little memory: %s\n", status == CX_ERR_INVALID ? "refused" : "accepted");

  cx_free(u);
  cx_free(v);
  cx_scheduler_close(s);
  return 0;
}
