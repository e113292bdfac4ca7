/* Compiled, but not run, by kernels_vectorise.sh. */
#include <cexec/cexec.h>

#include "../../apps/maxwell/kernels.h"

CX_FOR_KERNEL(triad, (i), ((double *, a), (const double *, b), (const double *, c), (double, s)),
              { a[i] = b[i] + s * c[i]; })
CX_REDUCE_KERNEL(dot, (i), ((const double *, x), (const double *, y)), (double, sum, CX_SUM), { sum += x[i] * y[i]; })
CX_FOR_KERNEL(stencil, (row, col), ((float *, out), (const float *, in), (int64_t, width)), {
  int64_t at = row * width + col;
  out[at] = 0.25f * (in[at - 1] + in[at + 1] + in[at - width] + in[at + width]);
})

CX_FOR_KERNEL(wrapped, (col), ((float *, out), (const float *, in), (int64_t, n)),
              { out[col] = 0.5f * in[col < n - 1 ? col + 1 : 0]; })

CX_FOR_KERNEL(wave, (plane, row, col),
              ((float *, next), (const float *, now), (const float *, before), (const float *, speed), (int64_t, width),
               (int64_t, area)),
              {
                int64_t at = plane * area + row * width + col;
                float around =
                    now[at - 1] + now[at + 1] + now[at - width] + now[at + width] + now[at - area] + now[at + area];
                next[at] = 2 * now[at] - before[at] + speed[at] * (around - 6 * now[at]);
              })

CX_REDUCE_KERNEL(relax, (row, col), ((double *, out), (const double *, in), (const double *, source), (int64_t, width)),
                 (double, change, CX_MAX), {
                   int64_t at = row * width + col;
                   double value = 0.25 * (in[at - 1] + in[at + 1] + in[at - width] + in[at + width] + source[at]);
                   double difference = __builtin_fabs(value - in[at]);
                   out[at] = value;
                   change = difference > change ? difference : change;
                 })

/* Without `restrict` it would need more checks for overlap than a compiler makes. */
CX_FOR_KERNEL(react, (row, col),
              ((float *restrict, new_u), (float *restrict, new_v), (const float *restrict, u),
               (const float *restrict, v), (int64_t, width)),
              {
                int64_t at = row * width + col;
                float rate = u[at] * v[at] * v[at];
                new_u[at] = 0.25f * (u[at - 1] + u[at + 1] + u[at - width] + u[at + width]) - rate;
                new_v[at] = 0.25f * (v[at - 1] + v[at + 1] + v[at - width] + v[at + width]) + rate;
              })

CX_FOR_KERNEL(shaped_stencil, (y, x),
              ((int64_t, ny), (int64_t, nx), (const float, in, [ny][nx]), (float, out, [ny][nx])),
              { out[y][x] = 0.25f * (in[y][x - 1] + in[y][x + 1] + in[y - 1][x] + in[y + 1][x]); })

CX_FOR_KERNEL(shaped_wave, (z, y, x),
              ((int, n), (float, next, [n][n][n]), (const float, now, [n][n][n]), (const float, before, [n][n][n]),
               (const float, speed, [n][n][n])),
              {
                float around = now[z][y][x - 1] + now[z][y][x + 1] + now[z][y - 1][x] + now[z][y + 1][x] +
                               now[z - 1][y][x] + now[z + 1][y][x];
                next[z][y][x] = 2 * now[z][y][x] - before[z][y][x] + speed[z][y][x] * (around - 6 * now[z][y][x]);
              })

/* Only its disjoint version is vectorised. */
CX_FOR_KERNEL(shaped_react, (y, x),
              ((int64_t, n), (float, new_u, [n][n]), (float, new_v, [n][n]), (const float, u, [n][n]),
               (const float, v, [n][n])),
              {
                float rate = u[y][x] * v[y][x] * v[y][x];
                new_u[y][x] = 0.25f * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x]) - rate;
                new_v[y][x] = 0.25f * (v[y][x - 1] + v[y][x + 1] + v[y - 1][x] + v[y + 1][x]) + rate;
              })

CX_REDUCE_KERNEL(shaped_relax, (y, x),
                 ((int64_t, n), (double, out, [n + 2][n + 2]), (const double, in, [n + 2][n + 2]),
                  (const double, source, [n + 2][n + 2])),
                 (double, change, CX_MAX), {
                   double value = 0.25 * (in[y][x - 1] + in[y][x + 1] + in[y - 1][x] + in[y + 1][x] + source[y][x]);
                   double difference = __builtin_fabs(value - in[y][x]);
                   out[y][x] = value;
                   change = difference > change ? difference : change;
                 })

/* Each has its own factor, or the compiler would merge them. */
#define PERIODIC(name, factor, left, right)                                                                        \
  CX_FOR_KERNEL(name, (y, x), ((int64_t, ny), (int64_t, nx), (const float, in, [ny][nx]), (float, out, [ny][nx])), \
                { out[y][x] = (factor) * (in[y][left] + in[y][right]); })
PERIODIC(wraps_below, 3, x > 0 ? x - 1 : nx - 1, x < nx - 1 ? x + 1 : 0)
PERIODIC(wraps_next_below, 4, x - 1 >= 0 ? x - 1 : nx - 1, x + 1 < nx ? x + 1 : 0)
PERIODIC(wraps_at, 5, x == 0 ? nx - 1 : x - 1, x == nx - 1 ? 0 : x + 1)
PERIODIC(wraps_next_at, 6, x ? x - 1 : nx - 1, x + 1 == nx ? 0 : x + 1)

const cx_kernel_ *const periodic[] = {&cx_kernel_of_wraps_below, &cx_kernel_of_wraps_next_below, &cx_kernel_of_wraps_at,
                                      &cx_kernel_of_wraps_next_at};
const cx_kernel_ *const shaped[] = {&cx_kernel_of_shaped_stencil, &cx_kernel_of_shaped_wave, &cx_kernel_of_shaped_react,
                                    &cx_kernel_of_shaped_relax};
const cx_kernel_ *const kept[] = {&cx_kernel_of_wave,     &cx_kernel_of_relax,    &cx_kernel_of_react,
                                  &cx_kernel_of_update_h, &cx_kernel_of_update_e, &cx_kernel_of_wrapped,
                                  &cx_kernel_of_triad,    &cx_kernel_of_dot,      &cx_kernel_of_stencil};

static inline void scale_row(double *row, const double *by, int64_t n) { CX_EACH(k, 0, n) row[k] *= by[k]; }
CX_FOR_KERNEL(each_in_helper, (i), ((int64_t, n), (double, a, [n][n]), (const double *, by)),
              { scale_row(a[i], by, n); })
CX_FOR_KERNEL(nested_each, (b), ((int64_t, n), (double, a, [n][n][n]), (double, by)), {
  CX_EACH(y, 0, n) CX_EACH(x, 0, n) a[b][y][x] *= by;
})
const cx_kernel_ *const kept_with_each[] = {&cx_kernel_of_each_in_helper, &cx_kernel_of_nested_each};
