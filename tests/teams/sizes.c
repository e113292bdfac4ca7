/* The size of the teams that kernels with CX_EACH loops get on a GPU. */
#include "backend/gpu/kernel_text.h"
#include "backend/gpu/lanes.h"
#include "base/heap.h"
#include "harness/harness.h"
#include "sender/sender.h"

#include <math.h>
#include <stdatomic.h>

CX_SHARED(static double sum_of(const double *x, int64_t first, int64_t count) {
  double sum = 0;
  CX_EACH_REDUCE(k, first, first + count, sum, CX_SUM) sum += x[k] * x[k] + x[k + 1] * x[k + 2];
  return sum;
})

#define SIZED_KERNEL(name, ...) \
  CX_FOR_KERNEL(name, (i), ((double *, x), (double *, y), (int, a), (int64_t, b)), {__VA_ARGS__})

SIZED_KERNEL(between, CX_EACH(k, a, b) y[1000 * i + k] = x[k] * x[k + 1] + x[k + 2];)
SIZED_KERNEL(around, CX_EACH(k, -a, a) y[1000 * i + k + b] = x[k] * x[k + 1] + x[k + 2];)
SIZED_KERNEL(window, CX_EACH(k, 4 * i, 4 * i + 4) y[k] = x[k] * x[k + a] + x[k + b];)
SIZED_KERNEL(flat_row, CX_EACH(k, (i * b), ((i + 1) * b)) y[k] = x[k] * x[k + 1] + x[k + a];)
SIZED_KERNEL(square, CX_EACH(k, 0, (a * a)) y[1000 * i + k] = x[k] * x[k + 1] + x[k + b];)
SIZED_KERNEL(triangle, CX_EACH(k, i % 2, a) y[1000 * i + k] = x[k] * x[k + 1] + x[k + b];)
SIZED_KERNEL(in_helper, y[i] = sum_of(x, (b * i), a);)
SIZED_KERNEL(from_data, CX_EACH(k, a, (int)x[i]) y[b * i + k] = x[k];)
SIZED_KERNEL(mostly_outer, double r = sum_of(x, 2 * i, 2);
             for (int k = 0; k < a; ++k) r = sin(r) * exp(r) + (double)b / cos(r); y[i] = r;)

static int lanes_of(cx_sender *step) {
  const team_code *code = choose_team_code(&(kernel_node){.kernel = step->kernel, .args = (void *)sender_data(step)});
  cx_unref(step);
  return code ? code->lanes : 1;
}

#define LANES(kernel, iterations, first, second) \
  lanes_of(CX_FOR(kernel, cx_range1(iterations), .x = NULL, .y = NULL, .a = (first), .b = (second)))

TEST(a_team_suits_the_distance_between_the_bounds) {
  enum { MANY = 1 << 20 };
  CHECK_EQ(LANES(between, 1, 100000, 100003), 4);
  CHECK_EQ(LANES(between, 1, -100000, 3), 1024);
  CHECK_EQ(LANES(around, MANY, 6, 0), 16);
  CHECK_EQ(LANES(window, MANY, 0, 0), 4);
  CHECK_EQ(LANES(flat_row, 64, 0, 100000), 1024);
  CHECK_EQ(LANES(square, MANY, 2, 0), 8);
  CHECK_EQ(LANES(triangle, MANY, 6, 0), 8);
  CHECK_EQ(LANES(in_helper, MANY, 6, 100), 8);
  CHECK_EQ(LANES(in_helper, 8, 1000000, 1000000), 1024);
  CHECK_EQ(LANES(from_data, MANY, 0, 0), 32);
}

TEST(work_that_is_nearly_all_outer_code_is_not_done_twice) { CHECK_EQ(LANES(mostly_outer, 1 << 20, 9, 1), 1); }

static atomic_long allocations_left;
static bool allocation_is_due(void) { return atomic_fetch_sub(&allocations_left, 1) == 1; }
static bool always(void) { return true; }

/* A plan asks many times. If it sized a block for a smaller team than its code has, no iteration would run. */
TEST_WITH(a_lack_of_memory_changes_no_team, OWN_PROCESS) {
  cx_sender *step = CX_FOR(between, cx_lanes(cx_range1(1), 128), .x = NULL, .y = NULL, .a = 0, .b = 9);
  node list = {NODE_KERNEL, .kernel = {.kernel = step->kernel, .args = (void *)sender_data(step)}};
  heap_set_fault_hook(allocation_is_due);
  cx_status status = CX_ERR_NO_MEMORY;
  for (long allocation = 1; status == CX_ERR_NO_MEMORY; ++allocation) {
    allocations_left = allocation;
    status = kernel_text_check_all(&list, NULL);
  }
  heap_set_fault_hook(always);
  const int lanes = lanes_of(step);
  heap_set_fault_hook(NULL);
  CHECK_EQ(status, CX_OK);
  CHECK_EQ(lanes, 128);
}

SIZED_KERNEL(small_tiles, double left[32][32], sum[32][32] = {{0}};
             CX_EACH(r, 0, 32) CX_EACH(c, 0, 32) left[r][c] = x[32 * r + c];
             for (int k = 0; k < a; ++k) CX_EACH(r, 0, 32) CX_EACH(c, 0, 32) sum[r][c] += left[r][k] * left[k][c];
             CX_EACH(r, 0, 32) CX_EACH(c, 0, 32) y[b * i + 32 * r + c] = sum[r][c];)

TEST(a_lane_keeps_a_square_of_sums) { CHECK_EQ(LANES(small_tiles, 1 << 20, 32, 0), 64); }
