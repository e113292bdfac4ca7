#include "subjects/grids.h"

CX_FOR_KERNEL(conduct2, (y, x), ((int64_t, n), (const double, u, [n][n]), (double, v, [n][n])),
              { v[y][x] = 0.2 * (u[y][x] + u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x]); })

CX_FOR_KERNEL(conduct3, (z, y, x), ((int64_t, n), (const double, u, [n][n][n]), (double, v, [n][n][n])), {
  v[z][y][x] = 0.4 * u[z][y][x] + 0.1 * (u[z][y][x - 1] + u[z][y][x + 1] + u[z][y - 1][x] + u[z][y + 1][x] +
                                         u[z - 1][y][x] + u[z + 1][y][x]);
})

CX_FOR_KERNEL(advance_h, (y, x),
              ((int64_t, n), (float, hx, [n][n]), (float, hy, [n][n]), (const float, ez, [n][n]),
               (const float, gain, [n][n])),
              {
                hx[y][x] -= gain[y][x] * (ez[y + 1][x] - ez[y][x]);
                hy[y][x] += gain[y][x] * (ez[y][x + 1] - ez[y][x]);
              })

CX_FOR_KERNEL(advance_e, (y, x),
              ((int64_t, n), (float, ez, [n][n]), (const float, hx, [n][n]), (const float, hy, [n][n]),
               (const float, decay, [n][n]), (const float, gain, [n][n])),
              {
                ez[y][x] = decay[y][x] * ez[y][x] + gain[y][x] * (hy[y][x] - hy[y][x - 1] - (hx[y][x] - hx[y - 1][x]));
              })

cx_sender *heat_on_plate(int64_t n, int64_t steps, double *u, double *v) {
  const cx_range inner = cx_slice2(1, n - 1, 1, n - 1);
  return cx_repeat_n(steps, cx_pipe(CX_FOR(conduct2, inner, .n = n, .u = u, .v = v), cx_swap(u, v, n * n * sizeof *u)));
}

cx_sender *heat_in_cube(int64_t n, int64_t steps, double *u, double *v) {
  const cx_range inner = cx_slice3(1, n - 1, 1, n - 1, 1, n - 1);
  return cx_repeat_n(steps,
                     cx_pipe(CX_FOR(conduct3, inner, .n = n, .u = u, .v = v), cx_swap(u, v, n * n * n * sizeof *u)));
}

cx_sender *waves_in_box(int64_t n, int64_t steps, wave_fields f) {
  return cx_repeat_n(steps, cx_pipe(CX_FOR(advance_h, cx_range2(n - 1, n - 1), .n = n, .hx = f.hx, .hy = f.hy,
                                           .ez = f.ez, .gain = f.h_gain),
                                    CX_FOR(advance_e, cx_slice2(1, n - 1, 1, n - 1), .n = n, .ez = f.ez, .hx = f.hx,
                                           .hy = f.hy, .decay = f.ez_decay, .gain = f.ez_gain)));
}
