/* Yee's scheme for the transverse magnetic mode, on a periodic grid of ny x nx cells:
 *
 *   mu dHx/dt = -dEz/dy      mu dHy/dt = dEz/dx      eps dEz/dt = dHy/dx - dHx/dy - sigma Ez
 */
#ifndef APPS_MAXWELL_KERNELS_H
#define APPS_MAXWELL_KERNELS_H

#include "maxwell/grid.h"

CX_FOR_KERNEL(update_h, (y, x),
              ((int64_t, ny), (int64_t, nx), (float, hx, [ny][nx]), (float, hy, [ny][nx]), (const float, ez, [ny][nx]),
               (const float, h_gain, [ny][nx])),
              {
                int64_t up = y < ny - 1 ? y + 1 : 0, right = x < nx - 1 ? x + 1 : 0;
                float gain = h_gain[y][x], dez_dy = ez[up][x] - ez[y][x], dez_dx = ez[y][right] - ez[y][x];
                hx[y][x] -= gain * dez_dy;
                hy[y][x] += gain * dez_dx;
              })

CX_FOR_KERNEL(update_e, (y, x),
              ((int64_t, ny), (int64_t, nx), (float, ez, [ny][nx]), (const float, hx, [ny][nx]),
               (const float, hy, [ny][nx]), (const float, ez_decay, [ny][nx]), (const float, ez_gain, [ny][nx])),
              {
                int64_t down = y > 0 ? y - 1 : ny - 1, left = x > 0 ? x - 1 : nx - 1;
                float curl = (hy[y][x] - hy[y][left]) - (hx[y][x] - hx[down][x]);
                ez[y][x] = ez_decay[y][x] * ez[y][x] + ez_gain[y][x] * curl;
              })

/* H is known half a step before Ez. Its product with H half a step after gives the energy that the scheme conserves. */
CX_REDUCE_KERNEL(sum_energy, (y, x),
                 ((int64_t, ny), (int64_t, nx), (const float, ez, [ny][nx]), (const float, hx, [ny][nx]),
                  (const float, hy, [ny][nx]), (const float, ez_decay, [ny][nx]), (const float, ez_gain, [ny][nx]),
                  (const float, h_gain, [ny][nx])),
                 (double, energy, CX_SUM), {
                   int64_t up = y < ny - 1 ? y + 1 : 0, right = x < nx - 1 ? x + 1 : 0;
                   double gain = h_gain[y][x];
                   double next_hx = hx[y][x] - gain * (ez[up][x] - ez[y][x]);
                   double next_hy = hy[y][x] + gain * (ez[y][right] - ez[y][x]);
                   double permittivity = MAXWELL_COURANT * (1.0 + ez_decay[y][x]) / (2.0 * ez_gain[y][x]);
                   double permeability = MAXWELL_COURANT / gain;
                   double twice =
                       permittivity * ez[y][x] * ez[y][x] + permeability * (hx[y][x] * next_hx + hy[y][x] * next_hy);
                   energy += twice / (double)(2 * nx * nx);
                 })

#endif
