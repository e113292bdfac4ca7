/* Yee's scheme for the transverse magnetic mode, on a periodic grid of `rows` x n cells:
 *
 *   mu dHx/dt = -dEz/dy      mu dHy/dt = dEz/dx      eps dEz/dt = dHy/dx - dHx/dy - sigma Ez
 *
 * At the end of a row the kernels load both candidates for the neighbour, and choose between the values. Choosing
 * between two indices would keep Clang from vectorising the row. The spare load may fall in the array's margin.
 * The choice is an inequality, at which GCC splits the loop. `restrict` saves the checks for overlap before each row.
 */
#ifndef APPS_MAXWELL_KERNELS_H
#define APPS_MAXWELL_KERNELS_H

#include "maxwell/grid.h"

CX_SHARED(
    static inline float step_up(const float *field, int64_t row, int64_t col, int64_t rows, int64_t n) {
      return field[(row == rows - 1 ? 0 : row + 1) * n + col] - field[row * n + col];
    }

    static inline float step_right(const float *field, int64_t row, int64_t col, int64_t n) {
      float next = field[row * n + col + 1], first = field[row * n];
      return (col < n - 1 ? next : first) - field[row * n + col];
    }

    static inline float step_from_below(const float *field, int64_t row, int64_t col, int64_t rows, int64_t n) {
      return field[row * n + col] - field[(row == 0 ? rows - 1 : row - 1) * n + col];
    }

    static inline float step_from_left(const float *field, int64_t row, int64_t col, int64_t n) {
      float previous = field[row * n + col - 1], last = field[row * n + n - 1];
      return field[row * n + col] - (col > 0 ? previous : last);
    })

CX_FOR_KERNEL(update_h, (row, col),
              ((float *restrict, hx), (float *restrict, hy), (const float *restrict, ez),
               (const float *restrict, h_gain), (int64_t, rows), (int64_t, n)),
              {
                int64_t i = row * n + col;
                float gain = h_gain[i];
                float new_hx = hx[i] - gain * step_up(ez, row, col, rows, n);
                float new_hy = hy[i] + gain * step_right(ez, row, col, n);
                hx[i] = new_hx;
                hy[i] = new_hy;
              })

CX_FOR_KERNEL(update_e, (row, col),
              ((float *restrict, ez), (const float *restrict, hx), (const float *restrict, hy),
               (const float *restrict, ez_decay), (const float *restrict, ez_gain), (int64_t, rows), (int64_t, n)),
              {
                int64_t i = row * n + col;
                float curl = step_from_left(hy, row, col, n) - step_from_below(hx, row, col, rows, n);
                ez[i] = ez_decay[i] * ez[i] + ez_gain[i] * curl;
              })

/* H is known half a step before Ez. Its product with H half a step after gives the energy that the scheme conserves. */
CX_REDUCE_KERNEL(sum_energy, (row, col),
                 ((const float *, ez), (const float *, hx), (const float *, hy), (const float *, ez_decay),
                  (const float *, ez_gain), (const float *, h_gain), (int64_t, rows), (int64_t, n)),
                 (double, energy, CX_SUM), {
                   int64_t i = row * n + col;
                   double gain = h_gain[i];
                   double next_hx = hx[i] - gain * step_up(ez, row, col, rows, n);
                   double next_hy = hy[i] + gain * step_right(ez, row, col, n);
                   double permittivity = MAXWELL_COURANT * (1.0 + ez_decay[i]) / (2.0 * ez_gain[i]);
                   double permeability = MAXWELL_COURANT / gain;
                   double twice = permittivity * ez[i] * ez[i] + permeability * (hx[i] * next_hx + hy[i] * next_hy);
                   energy += twice / (double)(2 * n * n);
                 })

#endif
