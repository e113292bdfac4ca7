/* Arrays with a shape. */
#include "harness/kernels.h"

CX_SHARED(typedef struct { int64_t at[3]; } triple;)

CX_FOR_KERNEL(number_cells, (z, y, x), ((int, nz), (int, ny), (int, nx), (int64_t, u, [nz][ny][nx])),
              { u[z][y][x] = 10000 * z + 100 * y + x; })
CX_FOR_KERNEL(transpose, (y, x), ((int64_t, ny), (int64_t, nx), (const int64_t, a, [ny][nx]), (int64_t, b, [nx][ny])),
              { b[x][y] = a[y][x]; })
CX_REDUCE_KERNEL(trace, (i), ((int64_t, n), (const int64_t, a, [n][n])), (int64_t, sum, CX_SUM), { sum += a[i][i]; })
CX_THEN_KERNEL(pick, ((int64_t, ny), (int64_t, nx), (const int64_t, a, [ny][nx]), (int64_t *, last)),
               { *last = ny > 0 && nx > 0 && a ? a[ny - 1][nx - 1] : -1; })
CX_THEN_KERNEL(count_up, ((int64_t, n), (int64_t, out, [n])), {
  for (int64_t k = 0; k < n; ++k) out[k] = k + 1;
})

/* Each iteration touches only a[i], but in the first kernel that is a whole row. */
CX_FOR_KERNEL(fill_rows, (i), ((int64_t, n), (int64_t, a, [n][2])), { *a[i] = a[i][1] = 1; })
CX_REDUCE_KERNEL(add_elements, (i), ((const int64_t *, a)), (int64_t, sum, CX_SUM), { sum += a[i]; })

static int64_t *cells(cx_scheduler *s, size_t count) {
  int64_t *p = cx_alloc_host(s, count * sizeof *p);
  CHECK(p);
  test_defer(cx_free, p);
  for (size_t k = 0; k < count; ++k) p[k] = 0;
  return p;
}

static cx_sender *last_of(const int64_t *a, int64_t ny, int64_t nx) {
  return CX_THEN(pick, .ny = ny, .nx = nx, .a = a, .last = CX_OUT(int64_t));
}

TEST_ON(each_kind_of_kernel_indexes_an_array_by_its_shape, ON_ALL | ON_JIT) {
  enum { NZ = 3, NY = 37, NX = 53 };
  int64_t *u = cells(s, NZ * NY * NX), *v = cells(s, NX * NY);
  CHECK_RUN(s, cx_pipe(CX_FOR(number_cells, cx_range3(NZ, NY, NX), .nz = NZ, .ny = NY, .nx = NX, .u = u),
                       CX_FOR(transpose, cx_range2(NY, NX), .ny = NY, .nx = NX, .a = u + 2 * NY * NX, .b = v)));
  for (int y = 0; y < NY; ++y)
    for (int x = 0; x < NX; ++x) CHECK_EQ(v[x * NY + y], 20000 + 100 * y + x);
  CHECK_SENDS(s, CX_REDUCE(trace, cx_range1(NY), .n = NY, .a = v), NY * 20000 + 101 * 666);
  CHECK_SENDS(s, last_of(v, NX, NY), 23652);
}

TEST_ON(ordinary_array_is_given_by_its_first_element, ON_CPU) {
  const int64_t a[2][3] = {{1, 2, 3}, {4, 5, 6}};
  CHECK_SENDS(s, last_of(&a[0][0], 2, 3), 6);
}

TEST_ON(array_may_be_empty_or_null, ON_ALL | ON_JIT) {
  int64_t *a = cells(s, 4);
  CHECK_SENDS(s, last_of(a, 0, 100), -1);
  CHECK_SENDS(s, last_of(a, 100, 0), -1);
  CHECK_SENDS(s, last_of(a + 4, 0, 0), -1);
  CHECK_SENDS(s, last_of(NULL, 100, 100), -1);
}

TEST_ON(shape_larger_than_its_allocation_is_refused_with_both_sizes, ON_ALL) {
  int64_t *a = cells(s, 12);
  CHECK_SENDS(s, last_of(a, 3, 4), 0);
  CHECK_SENDS(s, last_of(a + 4, 2, 4), 0);
  CHECK_REFUSED(s, last_of(a, 4, 4), CX_ERR_INVALID, "pick (shapes.c:");
  CHECK_REFUSED(s, last_of(a, 4, 4), CX_ERR_INVALID,
                "parameter a has the shape [ny][nx] = [4][4], which takes 128 bytes, but its allocation has 96");
  CHECK_REFUSED(s, last_of(a + 1, 3, 4), CX_ERR_INVALID, "takes 96 bytes, but its allocation has 88 from there on");
  CHECK_REFUSED(s, last_of(a + 12, 1, 1), CX_ERR_INVALID, "takes 8 bytes, but its allocation has 0");
  CHECK_REFUSED(s, CX_FOR(transpose, cx_range2(0, 0), .ny = 3, .nx = 4, .a = a, .b = cells(s, 11)), CX_ERR_INVALID,
                "parameter b has the shape [nx][ny] = [4][3]");
}

TEST_ON(negative_or_overflowing_shape_is_refused_in_any_memory, ON_SERIAL) {
  const int64_t a[1] = {0}, half = INT64_C(1) << 32;
  CHECK_REFUSED(s, last_of(a, -1, 1), CX_ERR_INVALID, "[-1][1], which has a negative extent");
  CHECK_REFUSED(s, last_of(a, -1, -1), CX_ERR_INVALID, "negative");
  CHECK_REFUSED(s, last_of(NULL, 0, -1), CX_ERR_INVALID, "negative");
  CHECK_REFUSED(s, last_of(a, half, half), CX_ERR_INVALID, "[4294967296][4294967296], which overflows");
  CHECK_REFUSED(s, last_of(a, 1, INT64_C(1) << 60), CX_ERR_INVALID, "overflows with elements of 8 bytes");
  CHECK_REFUSED(s, last_of(a, 0, INT64_MAX), CX_ERR_INVALID, "overflows");
}

TEST_ON(value_may_be_seen_through_a_shape_that_fits_it, ON_ALL | ON_JIT) {
  const int64_t *in = CX_IN(0, triple)->at;
  int64_t *out = CX_OUT(triple)->at;
  CHECK_SENDS(s, cx_pipe(CX_THEN(count_up, .n = 3, .out = out), last_of(in, 1, 3)), 3);
  CHECK_REFUSED(s, CX_THEN(count_up, .n = 4, .out = out), CX_ERR_INVALID, "takes 32 bytes, but its value has 24");
  CHECK_REFUSED(s, cx_pipe(CX_THEN(count_up, .n = 3, .out = out), last_of(in, 2, 2)), CX_ERR_INVALID, "its value has");
}

TEST_ON(row_of_an_array_is_not_taken_for_an_element_by_fusion, ON_ALL | ON_JIT) {
  enum { N = 100000 };
  int64_t *a = cells(s, 2 * N);
  CHECK_SENDS(
      s, cx_pipe(CX_FOR(fill_rows, cx_range1(N), .n = N, .a = a), CX_REDUCE(add_elements, cx_range1(N), .a = a)), N);
}

/* A body with a test has the ends of its rows run apart. The first array only suggests a width, which may be wrong. */
CX_FOR_KERNEL(add_neighbours, (z, y, x),
              ((int64_t, guess), (const int64_t, hint, [1][1][guess]), (int64_t, nx), (int64_t, shift),
               (int64_t, u, [3][5][nx])),
              {
                const int64_t col = x - shift, left = col == 0 ? nx - 1 : col - 1, right = x + 1 < guess ? x + 1 : 0;
                u[z][y][col] += 1 + 10 * left + 1000 * right;
              })

static void check_slice(cx_scheduler *s, int64_t *u, int64_t nx, int64_t guess, int64_t shift, int64_t margin) {
  const int64_t begin = shift + margin, end = shift + nx - margin;
  CHECK_RUN(s, CX_FOR(add_neighbours, cx_slice3(0, 3, margin, 5, begin, end), .guess = guess, .hint = NULL, .nx = nx,
                      .shift = shift, .u = u));
  for (int64_t k = 0; k < 15 * nx; ++k) {
    const int64_t x = k % nx + shift, right = x + 1 < guess ? x + 1 : 0;
    const bool is_inside = x >= begin && x < end && k / nx % 5 >= margin;
    CHECK_EQ(u[k], is_inside ? 1 + 10 * ((k + nx - 1) % nx) + 1000 * right : 0);
    u[k] = 0;
  }
}

TEST_ON(ends_and_interior_of_a_row_each_run_once, ON_CPU | ON_SHUFFLE) {
  const int64_t widths[] = {1, 2, 3, 4, 5, 37, 300};
  int64_t *u = cells(s, 15 * 300);
  for (size_t k = 0; k < sizeof widths / sizeof *widths; ++k)
    for (int64_t guess = widths[k] - 1; guess <= widths[k] + 3; ++guess)
      for (int64_t shift = -1; shift <= 1; ++shift)
        for (int64_t margin = 0; margin < 3; ++margin) check_slice(s, u, widths[k], guess, shift, margin);
}

/* It must compile with no warning about the ends of a row, where it does not run. */
CX_FOR_KERNEL(larger_neighbour, (y, x), ((const int64_t, u, [2][4]), (int64_t, v, [2][4])),
              { v[y][x] = u[y][x - 1] > u[y][x + 1] ? u[y][x - 1] : u[y][x + 1]; })

TEST_ON(ends_of_a_row_of_fixed_width_may_be_left_out, ON_SERIAL) {
  int64_t u[8] = {1, 9, 2, 3, 7, 5, 4, 6}, v[8] = {0};
  CHECK_RUN(s, CX_FOR(larger_neighbour, cx_slice2(0, 2, 1, 3), .u = u, .v = v));
  for (int k = 0; k < 8; ++k) CHECK_EQ(v[k], ((const int64_t[]){0, 2, 9, 0, 0, 7, 6, 0})[k]);
}

/* Nor about a row that is shorter than a reduction's lanes. */
CX_REDUCE_KERNEL(add_small_cube, (z, y, x), ((const int64_t, u, [14][14][14])), (int64_t, sum, CX_SUM),
                 { sum += u[z][y][x]; })

TEST_ON(reduction_takes_short_rows_of_fixed_width, ON_SERIAL) {
  enum { CELLS = 14 * 14 * 14 };
  int64_t *u = cells(s, CELLS), sum = 0;
  for (int k = 0; k < CELLS; ++k) u[k] = k;
  CHECK_RUN(s, cx_pipe(CX_REDUCE(add_small_cube, cx_range3(14, 14, 14), .u = u), CX_INTO(&sum)));
  CHECK_EQ(2 * sum, CELLS * (CELLS - 1));
}

TEST(kernels_with_shapes_compile_for_a_gpu) {
  cx_error err;
  const cx_status status =
      cx_check_kernels(cx_pipe(CX_FOR(number_cells, cx_range3(1, 1, 1), .nz = 1, .ny = 1, .nx = 1, .u = NULL),
                               CX_FOR(fill_rows, cx_range1(1), .n = 1, .a = NULL),
                               CX_REDUCE(trace, cx_range1(1), .n = 1, .a = NULL), last_of(NULL, 1, 1)),
                       &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}
