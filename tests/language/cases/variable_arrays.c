/* Variable-length array parameters and pointers, and arrays with a shape. */
#include "language/case.h"

CX_SHARED(
    static double trace(int, double[*][*]);

    static double trace(int n, double a[n][n]) {
      double sum = sizeof *a;
      for (n--; n >= 0; --n) sum += a[n][n];
      return sum;
    }

    static inline void number(int planes, long rows, size_t cols, double (*a)[rows][cols + 1]) {
      for (int p = 0; p < planes; ++p)
        for (int r = 0; r < rows; ++r)
          for (int c = 0; c <= cols; ++c) a[p][r][c] = 100 * p + 10 * r + c;
    })

CASE(parameters_have_variable_lengths, {
  double a[24];
  number(2, 3 * one, 3 * one, (void *)a);
  SHOW(a[5], a[23], trace(4 * one, (double(*)[4])a), trace(2 * one, (void *)a));
})

CASE(pointers_move_by_variable_lengths, {
  int all[48], n = 3 * one;
  for (int k = 0; k < 48; ++k) all[k] = k;
  int(*rows)[n] = (int(*)[n])all, (*boxes)[2][n][2] = (void *)all;
  n = 5;
  SHOW(rows[2][1], sizeof *rows, (rows + 4) - rows, **++rows, **(rows += 2), **--rows, rows[-1][0], (*rows--)[1]);
  SHOW(boxes[1][1][2][1], sizeof *boxes, sizeof **boxes, sizeof ***boxes, ((int(*)[n])all)[2][2], &boxes[2] - boxes);
})

CASE(a_length_is_evaluated_where_its_type_is_declared, {
  int all[32] = {[7] = 7}, n = 2 * one;
  typedef int row[n++];
  row *a = (row *)all, *b = a + 3;
  __typeof__(a) c = b;
  __auto_type d = c;
  SHOW(n, sizeof(row), sizeof(row[n]), sizeof(char[n++]), n, (*c)[1], sizeof *d, _Alignof(row));
  for (int k = 1; k < 4; ++k) {
    short(*p)[k] = (void *)all;
    SHOW(sizeof *p, sizeof(*(n++, p)), n);
  }
})

CASE(a_local_array_may_have_a_bounded_length, {
  const int fixed = 4;
  int n = 5 * one;
  double a[fixed], b[n < 16 ? n : 16][2], c[(n & 7) + 1];
  for (int k = 0; k < n; ++k) b[k][1] = c[k] = a[k % fixed] = k;
  SHOW(sizeof a, sizeof b, sizeof c, a[0], b[4][1], c[3]);
})

CX_FOR_KERNEL(fill_box, (z, y, x), ((int, ny), (int64_t, nx), (float, box, [2][ny][nx + 1])),
              { box[z][y][x] = 100 * z + 10 * y + x; })
CX_REDUCE_KERNEL(add_column, (y), ((int, n), (const float, grid, [n][n - 1])), (double, sum, CX_SUM),
                 { sum += grid[y][2]; })
CX_THEN_KERNEL(show_box,
               ((shown_values *, shown), (int, n), (const float, flat, [n]), (const float, rows, [n / 5][5]),
                (const double *, sum)),
               { SHOW(flat[7], flat[29], rows[4][1], sizeof *rows, *sum); })

static cx_sender *use_shapes(shown_values *shown) {
  float *a = shown ? (float *)&shown->values[MAX_SHOWN / 2] : NULL;
  return cx_pipe(CX_FOR(fill_box, cx_range3(2, 3, 5), .ny = 3, .nx = 4, .box = a),
                 CX_REDUCE(add_column, cx_range1(6), .n = 6, .grid = a),
                 CX_THEN(show_box, .shown = shown, .n = 30, .flat = a, .rows = a, .sum = CX_IN(0, double)));
}

COMPARE(parameters_have_shapes, use_shapes, 0)
