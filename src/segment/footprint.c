#include "segment/footprint.h"

#include "base/heap.h"

#include <stdlib.h>
#include <string.h>

enum {
  MAX_SEPARATE_USES = 24, /* of one kernel; beyond that, each pointer has just one more */
  TERMS_ON_STACK = 48
};

index_box box_of_range(const cx_range *range) {
  index_box box;
  for (int d = 0; d < DIMENSIONS; ++d) {
    box.begin[d] = range->begin_[d];
    box.end[d] = range->begin_[d] + range->extent_[d];
  }
  return box;
}

/* Whether each index steps over all that the finer ones cover, so that iterations touch different bytes. */
static bool keeps_iterations_apart(const int64_t scale[DIMENSIONS], intptr_t low, intptr_t high, const index_box *box) {
#pragma GCC unroll 3
  for (int d = 0; d < DIMENSIONS; ++d) {
    if (box->end[d] - box->begin[d] == 1) continue;
    uint64_t covered = (uint64_t)high - (uint64_t)low;
#pragma GCC unroll 3
    for (int finer = 0; finer < DIMENSIONS; ++finer)
      if (finer != d && llabs(scale[finer]) <= llabs(scale[d]))
        covered += (uint64_t)llabs(scale[finer]) * (uint64_t)(box->end[finer] - box->begin[finer] - 1);
    if (covered > (uint64_t)llabs(scale[d])) return false;
  }
  return true;
}

static bool together_keep_iterations_apart(const use *a, const use *b, const index_box *box) {
  return a->is_own && b->is_own && memcmp(a->scale, b->scale, sizeof a->scale) == 0 &&
         keeps_iterations_apart(a->scale, a->low < b->low ? a->low : b->low, a->high > b->high ? a->high : b->high,
                                box);
}

static void bound_to_bytes(use *u, size_t bytes) {
  u->begin = (uintptr_t)u->base;
  u->end = u->begin + bytes;
  u->bounds = BOUNDS_KNOWN;
}

/* Far beyond any array, and small enough that a few such numbers can be added. */
static bool is_modest(int64_t least, int64_t greatest) { return least > INT64_MIN / 16 && greatest < INT64_MAX / 16; }

use argument_use(const kernel_node *launch, const kernel_access *access, const affine *offset, const index_box *box) {
  use u = {.kernel = launch->kernel,
           .name = access->pointer_name,
           .base = accessed_pointer(access, launch->args),
           .role = ROLE_ARGUMENT,
           .writes = access->writes,
           .in_slot = (launch->inputs | launch->outputs) >> access->param & 1};
  int64_t least = 0, greatest = 0, low = 0, high = 0;
  /* Slots do not overlap each other, so the first byte stands for the whole. */
  if (u.in_slot) bound_to_bytes(&u, 1);
  if (u.in_slot || !affine_bounds(offset, box, &least, &greatest) || !is_modest(least, greatest) ||
      !affine_offsets(offset, &low, &high) || !is_modest(low, high) ||
      __builtin_add_overflow((uintptr_t)u.base, least, &u.begin) ||
      __builtin_add_overflow((uintptr_t)u.base, greatest + access->size, &u.end))
    return u;
  u.bounds = BOUNDS_KNOWN;
  memcpy(u.scale, offset->scale, sizeof u.scale);
  u.low = (intptr_t)((uintptr_t)u.base + (uintptr_t)low);
  u.high = (intptr_t)((uintptr_t)u.base + (uintptr_t)(high + access->size));
  u.is_own = keeps_iterations_apart(u.scale, u.low, u.high, box);
  return u;
}

static use scalar_use(const segment *seg, const kernel_info *kernel, const field_info *result, const void *address) {
  use u = {.kernel = kernel,
           .name = result ? result->name : NULL,
           .base = address,
           .role = result ? ROLE_RESULT : ROLE_LIMIT,
           .writes = result != NULL,
           .in_slot = result || is_slot(seg, address)};
  bound_to_bytes(&u, result ? type_size(result->type) : sizeof(int64_t));
  return u;
}

static void absorb(use *u, const use *other, const index_box *box) {
  u->is_own = together_keep_iterations_apart(u, other, box);
  u->writes |= other->writes;
  if (other->bounds != BOUNDS_KNOWN) u->bounds = other->bounds;
  if (other->begin < u->begin) u->begin = other->begin;
  if (other->end > u->end) u->end = other->end;
  if (other->low < u->low) u->low = other->low;
  if (other->high > u->high) u->high = other->high;
}

/* The members of an element make one use. Returns the new end of the list. */
static use *add_use(use *first, use *end, const use *added, const index_box *box) {
  for (use *u = first; u < end; ++u) {
    if (u->base != added->base || u->in_slot != added->in_slot) continue;
    if (end - first < MAX_SEPARATE_USES && !together_keep_iterations_apart(u, added, box)) continue;
    absorb(u, added, box);
    return end;
  }
  *end = *added;
  return end + 1;
}

static use *list_argument_uses(const kernel_node *launch, const kernel_accesses *seen, use *uses, const use *limit) {
  const index_box box = box_of_range(node_range(launch));
  affine few[TERMS_ON_STACK];
  affine *values = seen->term_count <= TERMS_ON_STACK ? few : heap_alloc(seen->term_count * sizeof *values);
  if (!values) return NULL;
  evaluate_terms(seen, launch->args, &box, values);
  use *end = uses;
  for (const kernel_access *access = seen->list; end && access < seen->list + seen->count; ++access) {
    const use added = argument_use(launch, access, &values[access->offset], &box);
    const bool is_left_out = !added.base || values[access->offset].kind == AFFINE_NONE; /* NULL is an optional array */
    if (!is_left_out) end = end < limit ? add_use(uses, end, &added, &box) : NULL;
  }
  if (values != few) heap_free(values);
  return end;
}

use *list_uses(const segment *seg, const kernel_node *launch, const kernel_accesses *seen, use *uses,
               const use *limit) {
  const kernel_info *kernel = launch->kernel;
  const cx_range *range = node_range(launch);
  use *end = range_most(range) ? list_argument_uses(launch, seen, uses, limit) : uses;
  if (!end || (size_t)(limit - end) <= field_count(kernel->results)) return NULL;
  for (size_t k = 0; kernel->results[k].name; ++k)
    *end++ = scalar_use(seg, kernel, &kernel->results[k], launch->results[k]);
  if (range->limit_) *end++ = scalar_use(seg, kernel, NULL, range->limit_);
  return end;
}

/* The start of one allocation may be the end of another, which a negative subscript reaches. */
static void include_allocation_before(const segment *seg, use *u) {
  uintptr_t begin = 0;
  uintptr_t end = 0;
  if (!seg->find_allocation(seg->scheduler, u->base - 1, &begin, &end) || end != u->begin) return;
  /* That byte may be a back end's padding. From its start, an allocation has the size that the user asked for. */
  if (seg->find_allocation(seg->scheduler, (const void *)begin, &begin, &end) && end == u->begin) u->begin = begin;
}

void seek_bounds(const segment *seg, use *u) {
  if (u->bounds != BOUNDS_NOT_SOUGHT) return;
  u->bounds = seg->find_allocation(seg->scheduler, u->base, &u->begin, &u->end) ? BOUNDS_KNOWN : BOUNDS_UNKNOWN;
  if (u->bounds == BOUNDS_KNOWN && u->begin == (uintptr_t)u->base) include_allocation_before(seg, u);
}

static bool overlap(const use *a, const use *b) { return a->begin < b->end && b->begin < a->end; }

/* A stencil's bounds include the neighbours that it skips at the ends of its array, and those may be another array. */
static use within_allocation(const segment *seg, const use *u) {
  use whole = *u;
  whole.bounds = BOUNDS_NOT_SOUGHT;
  if (u->role == ROLE_ARGUMENT && !u->in_slot) seek_bounds(seg, &whole);
  const uintptr_t middle = u->begin + (u->end - u->begin) / 2;
  if (whole.bounds != BOUNDS_KNOWN || middle < whole.begin || middle >= whole.end) return *u;
  if (whole.begin < u->begin) whole.begin = u->begin;
  if (whole.end > u->end) whole.end = u->end;
  return whole;
}

bool uses_may_overlap(const segment *seg, use *a, use *b) {
  seek_bounds(seg, a);
  seek_bounds(seg, b);
  if (a->bounds == BOUNDS_UNKNOWN || b->bounds == BOUNDS_UNKNOWN) return true;
  if (!overlap(a, b)) return false;
  const use of_a = within_allocation(seg, a), of_b = within_allocation(seg, b);
  return overlap(&of_a, &of_b);
}

bool uses_conflict(const segment *seg, const index_box *box, use *a, use *b) {
  if ((!a->writes && !b->writes) || a->in_slot != b->in_slot) return false;
  if (together_keep_iterations_apart(a, b, box)) return false;
  /* A result is stored only when all iterations have run. */
  if (a->role == ROLE_ARGUMENT && b->role == ROLE_RESULT) return false;
  return uses_may_overlap(seg, a, b);
}
