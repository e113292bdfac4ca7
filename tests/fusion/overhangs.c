/* A guarded stencil's bounds overhang its allocation. Whatever lies there must not change the plan, since one that is
 * kept is made without knowing. The segments are built by hand and never run. */
#include "backend/gpu/bricks.h"
#include "harness/internal.h"
#include "segment/overtaking.h"

CX_REDUCE_KERNEL(relax, (y, x), ((int64_t, n), (double *, to), (const double *, from)), (double, sum, CX_SUM), {
  const int64_t at = y * n + x;
  to[at] = from[at] + (y > 0 ? from[at - n] : 0) + (y < n - 1 ? from[at + n] : 0) + (x > 0 ? from[at - 1] : 0) +
           (x < n - 1 ? from[at + 1] : 0);
  sum += to[at];
})
CX_FOR_KERNEL(wipe, (i), ((double *, to)), { to[i] = 0; })

/* Allocations in a row, with gaps as from cx_alloc. */
enum { SIDE = 512, CELLS = SIDE * SIDE, ALLOCATIONS = 4 };
static double arrays[ALLOCATIONS][CELLS + 1];

static bool find_array(const cx_scheduler *s, const void *p, uintptr_t *begin, uintptr_t *end) {
  const uintptr_t offset = (uintptr_t)p - (uintptr_t)arrays;
  (void)s;
  *begin = (uintptr_t)p - offset % sizeof *arrays;
  *end = *begin + CELLS * sizeof(double);
  return offset < sizeof arrays && (uintptr_t)p < *end;
}

static const segment in_a_row = {.find_allocation = find_array};

static node step_of(const kernel_info *kernel, void *args) {
  static double total;
  static void *results[] = {&total};
  return (node){.kind = NODE_KERNEL, .kernel = {.kernel = kernel, .args = args, .results = results}};
}

#define STEP(name, ...) step_of(KERNEL(name), &(struct cx_args_##name){__VA_ARGS__})

/* The answer must be the same whichever of the two asks. */
static bool may_change_places(double *wiped, int64_t count) {
  const node steps[] = {STEP(relax, cx_range2(SIDE, SIDE), SIDE, arrays[3], arrays[1]),
                        STEP(wipe, cx_range1(count), wiped)};
  arena scratch = {0};
  overtaker first, second;
  CHECK(read_overtaker(&in_a_row, &steps[0].kernel, &scratch, &first));
  CHECK(read_overtaker(&in_a_row, &steps[1].kernel, &scratch, &second));
  const bool forth = may_overtake(&first, &steps[1]), back = may_overtake(&second, &steps[0]);
  const bool as_bytes = may_overtake_bytes(&first, wiped, (size_t)count * sizeof *wiped, true);
  CHECK(!is_safe_on_any_data(&first));
  arena_free(&scratch);
  CHECK(forth == back && forth == as_bytes);
  return forth;
}

TEST(a_stencil_may_change_places_with_a_store_to_the_allocation_beside_its_own) {
  CHECK(may_change_places(arrays[0], CELLS));
  CHECK(may_change_places(arrays[2], CELLS));
  CHECK(!may_change_places(arrays[1], 1));
  CHECK(!may_change_places(arrays[1] + CELLS - 1, 1));
}

static int unchanged_count(double *to) {
  const node step = STEP(relax, cx_range2(SIDE, SIDE), SIDE, to, arrays[1]);
  const group g = group_at(&step, false);
  unchanged_arrays found;
  find_arrays_for_bricks(&in_a_row, &g, &found);
  return found.count;
}

TEST(a_stencil_that_stores_to_the_allocation_beside_its_input_leaves_that_unchanged) {
  CHECK_EQ(unchanged_count(arrays[3]), 1);
  CHECK_EQ(unchanged_count(arrays[0]), 1);
  CHECK_EQ(unchanged_count(arrays[2]), 1);
  CHECK_EQ(unchanged_count(arrays[1] + 1), 0);
}
