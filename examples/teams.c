/* Loops inside an iteration, which a GPU shares among a team of threads: a sparse product, and many small LU
 * factorisations. On a CPU they are plain loops. Built with cexec-cc, so that kernels see the helper function.
 *
 * Prints:
 *   row 100 has 100 entries, and sums to 5050
 *   block 7 has the determinant 33
 *   factor: zero pivot in block 5
 */
#include "example.h"

#include <string.h>

static double row_times(const double *values, const int *columns, int begin, int end, const double *x) {
  double sum = 0;
  CX_EACH_REDUCE(k, begin, end, sum, CX_SUM) sum += values[k] * x[columns[k]];
  return sum;
}

CX_FOR_KERNEL(multiply, (i),
              ((const int *, start), (const int *, columns), (const double *, values), (const double *, x),
               (double *, y)),
              { y[i] = row_times(values, columns, start[i], start[i + 1], x); })

CX_FOR_KERNEL(factor, (b), ((int64_t, count), (double, blocks, [count][32][32])), {
  double a[32][33];
  CX_EACH(i, 0, 32) CX_EACH(j, 0, 32) a[i][j] = blocks[b][i][j];
  for (int k = 0; k < 32; ++k) {
    if (a[k][k] == 0) {
      cx_kernel_fail(CX_ERR_INVALID, "zero pivot in block", b);
      return;
    }
    CX_EACH(i, k + 1, 32) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < 32; ++j) a[i][j] -= a[i][k] * a[k][j];
    }
  }
  CX_EACH(i, 0, 32) CX_EACH(j, 0, 32) blocks[b][i][j] = a[i][j];
})

/* Row i has i entries of 1, in the first columns. */
CX_FOR_KERNEL(make_triangle, (i), ((int *, start), (int *, columns), (double *, values), (double *, x)), {
  const int64_t first = i * (i - 1) / 2;
  start[i] = (int)first;
  x[i] = (double)i + 1;
  CX_EACH(k, 0, i) {
    columns[first + k] = (int)k;
    values[first + k] = 1;
  }
})

/* Second differences, but the block `singular` is all zero. */
CX_FOR_KERNEL(make_blocks, (b, i, j), ((int64_t, count), (double, blocks, [count][32][32]), (int64_t, singular)), {
  blocks[b][i][j] = b == singular ? 0 : i == j ? 2 : i == j + 1 || j == i + 1 ? -1 : 0;
})

static void multiply_triangle(cx_scheduler *s, int64_t n) {
  int *start = alloc_or_exit(s, (n + 1) * sizeof *start), *columns = alloc_or_exit(s, n * n * sizeof *columns);
  double *values = alloc_or_exit(s, n * n * sizeof *values);
  double *x = alloc_or_exit(s, (n + 1) * sizeof *x), *y = alloc_or_exit(s, n * sizeof *y), sum = 0;
  cx_range rows = cx_lanes(cx_range1(n), 16);
  run_or_exit(
      s, cx_pipe(CX_FOR(make_triangle, cx_range1(n + 1), .start = start, .columns = columns, .values = values, .x = x),
                 CX_FOR(multiply, rows, .start = start, .columns = columns, .values = values, .x = x, .y = y),
                 cx_copy(&sum, y + 100, sizeof sum)));
  printf("row 100 has 100 entries, and sums to %g\n", sum);
  void *const buffers[] = {start, columns, values, x, y};
  for (size_t k = 0; k < sizeof buffers / sizeof *buffers; ++k) cx_free(buffers[k]);
}

static cx_sender *make_and_factor(int64_t count, double *blocks, int64_t singular) {
  return cx_pipe(CX_FOR(make_blocks, cx_range3(count, 32, 32), .count = count, .blocks = blocks, .singular = singular),
                 CX_FOR(factor, cx_range1(count), .count = count, .blocks = blocks));
}

static void factor_blocks(cx_scheduler *s, int64_t count) {
  double block[32][32], *blocks = alloc_or_exit(s, count * sizeof block), determinant = 1;
  run_or_exit(s, cx_pipe(make_and_factor(count, blocks, -1), cx_copy(block, blocks + 7L * 32 * 32, sizeof block)));
  for (int k = 0; k < 32; ++k) determinant *= block[k][k];
  printf("block 7 has the determinant %g\n", determinant);

  cx_error err;
  if (cx_run(s, make_and_factor(count, blocks, 5), &err) != CX_OK) printf("factor: %s\n", strstr(err.message, "zero"));
  cx_free(blocks);
}

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  multiply_triangle(s, 200);
  factor_blocks(s, 100);
  cx_scheduler_close(s);
  return 0;
}
