#include "subjects/teams.h"

#include <math.h>

CX_SHARED(typedef struct pivot {
  double size;
  int32_t row;
} pivot;)

CX_REDUCER(better, (pivot, a, b), (-1, 0), { return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a; })

CX_FOR_KERNEL(factor, (m), ((int64_t, count), (double, blocks, [count][32][32]), (int32_t, pivots, [count][32])), {
  double a[32][33];
  CX_EACH(i, 0, 32) CX_EACH(j, 0, 32) a[i][j] = blocks[m][i][j];
  for (int k = 0; k < 32; ++k) {
    pivot best = {-1, k};
    CX_EACH_REDUCE(i, k, 32, best, better) if (fabs(a[i][k]) > best.size) best = (pivot){fabs(a[i][k]), (int32_t)i};
    pivots[m][k] = best.row;
    CX_EACH(j, 0, 32) {
      const double moved = a[k][j];
      a[k][j] = a[best.row][j];
      a[best.row][j] = moved;
    }
    CX_EACH(i, k + 1, 32) {
      const double multiple = a[i][k] /= a[k][k];
      for (int j = k + 1; j < 32; ++j) a[i][j] -= multiple * a[k][j];
    }
  }
  CX_EACH(i, 0, 32) CX_EACH(j, 0, 32) blocks[m][i][j] = a[i][j];
})

cx_sender *factor_blocks(int64_t count, double *blocks, int32_t *pivots) {
  return CX_FOR(factor, cx_range1(count), .count = count, .blocks = blocks, .pivots = pivots);
}

CX_FOR_KERNEL(multiply_row, (i),
              ((const int32_t *, start), (const int32_t *, columns), (const double *, values), (const double *, x),
               (double *, y)),
              {
                double sum = 0;
                CX_EACH_REDUCE(k, start[i], start[i + 1], sum, CX_SUM) sum += values[k] * x[columns[k]];
                y[i] = sum;
              })

cx_sender *sparse_product(int64_t n, const int32_t *start, const int32_t *columns, const double *values,
                          const double *x, double *y) {
  return CX_FOR(multiply_row, cx_range1(n), .start = start, .columns = columns, .values = values, .x = x, .y = y);
}

CX_FOR_KERNEL(transpose, (r, c), ((int64_t, n), (const double, a, [n][n]), (double, b, [n][n])), {
  double tile[32][33];
  CX_EACH(y, 0, 32) CX_EACH(x, 0, 32) tile[y][x] = a[32 * r + y][32 * c + x];
  CX_EACH(y, 0, 32) CX_EACH(x, 0, 32) b[32 * c + y][32 * r + x] = tile[x][y];
})

cx_sender *transpose_in_tiles(int64_t n, const double *a, double *b) {
  return CX_FOR(transpose, cx_range2(n / 32, n / 32), .n = n, .a = a, .b = b);
}

CX_FOR_KERNEL(multiply_tile, (r, c),
              ((int64_t, n), (const double, a, [n][n]), (const double, b, [n][n]), (double, product, [n][n])), {
                double left[64][17], right[16][64], sum[64][64] = {{0}};
                for (int64_t first = 0; first < n; first += 16) {
                  CX_EACH(y, 0, 64) CX_EACH(k, 0, 16) left[y][k] = a[64 * r + y][first + k];
                  CX_EACH(k, 0, 16) CX_EACH(x, 0, 64) right[k][x] = b[first + k][64 * c + x];
                  for (int k = 0; k < 16; ++k)
                    CX_EACH(y, 0, 64) CX_EACH(x, 0, 64) sum[y][x] += left[y][k] * right[k][x];
                }
                CX_EACH(y, 0, 64) CX_EACH(x, 0, 64) product[64 * r + y][64 * c + x] = sum[y][x];
              })

cx_sender *multiply_in_tiles(int64_t n, const double *a, const double *b, double *c) {
  return CX_FOR(multiply_tile, cx_range2(n / 64, n / 64), .n = n, .a = a, .b = b, .product = c);
}
