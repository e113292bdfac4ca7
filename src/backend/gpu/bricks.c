#include "backend/gpu/bricks.h"

#include "backend/gpu/generate.h"
#include "backend/gpu/tuning.h"
#include "base/division.h"
#include "segment/footprint.h"

enum { MAX_USES = 96 };

/* ---- Which groups ---- */

int find_unchanged(const unchanged_arrays *arrays, const char *pointer) {
  int k = arrays->count - 1;
  while (k >= 0 && arrays->pointers[k] != pointer) --k;
  return k;
}

static bool is_unchanged(const segment *seg, const char *pointer, use *uses, const use *end) {
  for (use *own = uses; own < end; ++own) {
    for (use *other = uses; other < end && own->base == pointer; ++other)
      if (other->writes && (other->base == pointer || uses_may_overlap(seg, own, other))) return false;
  }
  return true;
}

/* The reads of such arrays, beyond one for each. */
static int count_neighbours(const group *g, const unchanged_arrays *arrays) {
  int count = -arrays->count;
  for (const node *n = g->first; n != g->after && n->kernel.kernel->rank; n = n->next) {
    const kernel_accesses *seen = &effects_of_kernel(n->kernel.kernel)->accesses;
    for (const kernel_access *a = seen->list; a < seen->list + seen->count; ++a)
      count += find_unchanged(arrays, accessed_pointer(a, n->kernel.args)) >= 0;
  }
  return count;
}

/* The device numbers the bricks, and the cells of each dimension, in 32 bits. */
static bool has_small_numbers(const cx_range *range) {
  for (int d = 0; d < DIMENSIONS; ++d)
    if (range->extent_[d] > INT32_MAX) return false;
  return range_most(range) <= INT32_MAX / 2 || cut_into_bricks(range, &(gpu_bricks){0}) < INT32_MAX;
}

void find_arrays_for_bricks(const segment *seg, const group *g, unchanged_arrays *arrays) {
  arrays->count = 0;
  if (!seg->find_allocation || !g->ranged || g->team || g->first->kernel.kernel->rank < 2 || g->first->kernel.parts ||
      group_iterations(g) < (g->reductions ? MIN_REDUCED_BRICK_ITERATIONS : MIN_BRICK_ITERATIONS) ||
      g->cost > MAX_BRICK_COST || !has_small_numbers(group_range(g)))
    return;
  use uses[MAX_USES], *end = uses;
  for (const node *n = g->first; n != g->after && n->kernel.kernel->rank; n = n->next) {
    const kernel_effects *seen = effects_of_kernel(n->kernel.kernel);
    if (seen->doubt || seen->uses_volatile ||
        !(end = list_uses(seg, &n->kernel, &seen->accesses, end, uses + MAX_USES)))
      return;
  }
  for (const use *u = uses; u < end && arrays->count < MAX_UNCHANGED_ARRAYS; ++u)
    if (u->role == ROLE_ARGUMENT && find_unchanged(arrays, u->base) < 0 && is_unchanged(seg, u->base, uses, end))
      arrays->pointers[arrays->count++] = u->base;
  if (count_neighbours(g, arrays) < MIN_BRICK_NEIGHBOURS) arrays->count = 0;
}

/* ---- Their shape ---- */

/* The largest shift up to `most` at which few threads lie beyond the extent. */
static int shift_within(int64_t extent, int most) {
  int shift = most;
  while (shift > 0 && (-extent & ((1 << shift) - 1)) > extent / 4) --shift;
  return shift;
}

int column_length(const cx_range *range) {
  return range_most(range) < MIN_LONG_COLUMN_ITERATIONS ? SHORT_COLUMN_LENGTH : COLUMN_LENGTH;
}

/* Where it adds no brick, a row of threads starts at a multiple of its width, as the rows of an array often do. */
static unsigned skew_of(const cx_range *range, int shift) {
  const int64_t mask = (1 << shift) - 1, skew = range->begin_[2] & mask;
  return skew <= (-range->extent_[2] & mask) ? (unsigned)skew : 0;
}

int64_t cut_into_bricks(const cx_range *range, gpu_bricks *bricks) {
  const int outer = DIMENSIONS - range->rank_, all = __builtin_ctz(LAUNCH_THREADS);
  int shift[DIMENSIONS] = {0, 0, shift_within(range->extent_[2], BRICK_WIDTH_SHIFT)};
  for (int d = 1; d >= outer; --d) shift[d] = shift_within(range->extent_[d], all - shift[1] - shift[2]);
  shift[2] = all - shift[0] - shift[1];
  *bricks = (gpu_bricks){.skew = skew_of(range, shift[2])};
  cx_range whole = {.rank_ = range->rank_};
  for (int d = 0; d < DIMENSIONS; ++d) {
    whole.extent_[d] = divide_up(range->extent_[d], 1 << shift[d]);
    bricks->extent[d] = (unsigned)range->extent_[d];
    bricks->shift[d] = (unsigned char)shift[d];
  }
  whole.extent_[outer] = divide_up(whole.extent_[outer], column_length(range));
  bricks->space = space_of(&whole, false);
  return range_most(&whole);
}
