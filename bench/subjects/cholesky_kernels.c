/* gpu/cholesky.cu has the twins of the kernels for a device. */
#include "subjects/cholesky.h"

#include <math.h>

CX_SHARED(
    static inline double dot(int64_t n, const double *a, const double *b) {
      double sum = 0;
      for (int64_t k = 0; k < n; ++k) sum += a[k] * b[k];
      return sum;
    }

    static inline void solve_row(int64_t side, int64_t stride, const double *l, double *row) {
      for (int64_t j = 0; j < side; ++j) row[j] = (row[j] - dot(j, row, l + j * stride)) / l[j * stride + j];
    }

    __attribute__((noinline)) void factor_tile(int64_t side, int64_t stride, double *a) {
      for (int64_t i = 0; i < side; ++i)
        for (int64_t j = 0; j <= i; ++j) {
          const double rest = a[i * stride + j] - dot(j, a + i * stride, a + j * stride);
          a[i * stride + j] = i == j ? sqrt(rest) : rest / a[j * stride + j];
        }
    }

    __attribute__((noinline)) void solve_tile(int64_t side, int64_t stride, const double *l, double *a) {
      for (int64_t i = 0; i < side; ++i) solve_row(side, stride, l, a + i * stride);
    }

    __attribute__((noinline)) void update_tile(int64_t side, int64_t stride, const double *a, const double *b,
                                               double *c) {
      for (int64_t i = 0; i < side; ++i)
        for (int64_t j = 0; j < side; ++j) c[i * stride + j] -= dot(side, a + i * stride, b + j * stride);
    })

CX_THEN_KERNEL(factor, ((int64_t, side), (int64_t, stride), (double *, a)), { factor_tile(side, stride, a); })

CX_THEN_KERNEL(solve, ((int64_t, side), (int64_t, stride), (const double *, l), (double *, a)),
               { solve_tile(side, stride, l, a); })

CX_THEN_KERNEL(update, ((int64_t, side), (int64_t, stride), (const double *, a), (const double *, b), (double *, c)),
               { update_tile(side, stride, a, b, c); })

CX_FOR_KERNEL(solve_rows, (i), ((int64_t, side), (int64_t, stride), (const double *, l), (double *, a)),
              { solve_row(side, stride, l, a + i * stride); })

CX_FOR_KERNEL(update_elements, (i, j),
              ((int64_t, side), (int64_t, stride), (const double *, a), (const double *, b), (double *, c)),
              { c[i * stride + j] -= dot(side, a + i * stride, b + j * stride); })

cx_sender *tile_step_for_host(tiled_matrix a, const tile_task *task) {
  const int64_t side = a.side, stride = stride_of(a);
  if (task->job == FACTOR_TILE) return CX_THEN(factor, .side = side, .stride = stride, .a = task->c);
  if (task->job == SOLVE_TILE) return CX_THEN(solve, .side = side, .stride = stride, .l = task->a, .a = task->c);
  return CX_THEN(update, .side = side, .stride = stride, .a = task->a, .b = task->b, .c = task->c);
}

cx_sender *tile_step_for_device(tiled_matrix a, const tile_task *task) {
  const int64_t side = a.side, stride = stride_of(a);
  if (task->job == FACTOR_TILE) return tile_step_for_host(a, task);
  if (task->job == SOLVE_TILE)
    return CX_FOR(solve_rows, cx_range1(side), .side = side, .stride = stride, .l = task->a, .a = task->c);
  return CX_FOR(update_elements, cx_range2(side, side), .side = side, .stride = stride, .a = task->a, .b = task->b,
                .c = task->c);
}
