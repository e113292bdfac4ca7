/* Bricks, in which a GPU runs the large stencils that it does not tile. */
#include "harness/harness.h"

CX_FOR_KERNEL(spread_flat, (y, x), ((int64_t, nx), (const uint32_t *, u), (uint32_t *, v)), {
  const int64_t at = y * nx + x;
  v[at] += u[at - nx] + 3 * u[at + nx] + 5 * u[at - 1] + 7 * u[at + 1];
})

CX_REDUCE_KERNEL(spread_solid, (z, y, x), ((int64_t, ny), (int64_t, nx), (const uint32_t *, u), (uint32_t *, v)),
                 (uint32_t, sum, CX_SUM), {
                   const int64_t at = (z * ny + y) * nx + x;
                   sum += v[at] += u[at - nx * ny] + 3 * u[at + nx] + 5 * u[at - 1] + 7 * u[at + 1];
                 })

CX_FOR_KERNEL(number, (i), ((uint32_t *, u)), { u[i] = (uint32_t)i * 2654435761U >> 3; })
CX_REDUCE_KERNEL(weigh, (i), ((const uint32_t *, u)), (uint32_t, sum, CX_SUM), { sum += u[i] * (uint32_t)(2 * i + 1); })

/* The second step reads what the first wrote. */
static uint64_t spread_twice(cx_scheduler *s, const int64_t extent[3]) {
  const int64_t nz = extent[0], ny = extent[1], nx = extent[2], count = nz * ny * nx;
  uint32_t *u = cx_alloc(s, 2 * count * sizeof *u), *v = u + count, total = 0, sum = 0;
  CHECK(u);
  const cx_range plate = cx_slice2(1, ny - 1, 1, nx - 1), solid = cx_slice3(1, nz, 1, ny - 1, 1, nx - 1);
  cx_sender *steps = nz == 1
                         ? cx_pipe(CX_FOR(spread_flat, plate, .nx = nx, .u = u, .v = v),
                                   CX_FOR(spread_flat, plate, .nx = nx, .u = v, .v = u))
                         : cx_pipe(CX_REDUCE(spread_solid, solid, .ny = ny, .nx = nx, .u = u, .v = v),
                                   CX_REDUCE(spread_solid, solid, .ny = ny, .nx = nx, .u = v, .v = u), CX_INTO(&total));
  CHECK_RUN(s, cx_pipe(CX_FOR(number, cx_range1(2 * count), .u = u), steps,
                       CX_REDUCE(weigh, cx_range1(2 * count), .u = u), CX_INTO(&sum)));
  cx_free(u);
  return (uint64_t)total << 32 | sum;
}

TEST_ON(bricks_cover_a_range_of_any_shape, ON_CUDA_STREAM | ON_CUDA_GRAPH) {
  static const int64_t extents[][3] = {{1, 1501, 1499}, {1, 5, 800003}, {1, 800003, 5}, {131, 77, 45},
                                       {2, 700, 333},   {9001, 5, 9},   {70, 3, 4001}};
  for (size_t k = 0; k < sizeof extents / sizeof *extents; ++k)
    CHECK_EQ(spread_twice(s, extents[k]), spread_twice(test_open("threads"), extents[k]));
}

CX_SHARED(typedef struct __attribute__((packed)) {
  uint8_t weights[5];
  const uint32_t *u;
} packed_source;)

/* The subscript of `weights` keeps the arguments out of registers. */
CX_FOR_KERNEL(spread_packed, (y, x), ((int64_t, nx), (packed_source, from), (uint32_t *, v)), {
  const int64_t at = y * nx + x;
  v[at] = from.weights[x % 5] * from.u[at - nx] + from.u[at + nx] + from.u[at - 1] + from.u[at + 1];
})

static uint32_t spread_from_packed_source(cx_scheduler *s) {
  const int64_t n = 1501, count = n * n;
  uint32_t *u = cx_alloc(s, 2 * count * sizeof *u), sum = 0;
  CHECK(u);
  const packed_source from = {{1, 2, 3, 4, 5}, u};
  CHECK_RUN(s, cx_pipe(CX_FOR(number, cx_range1(2 * count), .u = u),
                       CX_FOR(spread_packed, cx_slice2(1, n - 1, 1, n - 1), .nx = n, .from = from, .v = u + count),
                       CX_REDUCE(weigh, cx_range1(2 * count), .u = u), CX_INTO(&sum)));
  cx_free(u);
  return sum;
}

TEST_ON(bricks_read_through_a_pointer_in_a_packed_struct, ON_CUDA_GRAPH) {
  CHECK_EQ(spread_from_packed_source(s), spread_from_packed_source(test_open("threads")));
}
