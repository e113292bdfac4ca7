#include "run/reuse/reaches.h"

#include "backend/gpu/device/abi.h"
#include "backend/memory.h"

#include <string.h>

/* Of an allocation that a kernel may touch anywhere, the planner needs the exact size only if it could be held whole.
 */
enum { MAX_EXACT_ALLOCATION_BYTES = HELD_SCALAR_BYTES };

reach *reach_of(reaches *all, const void *pointer) {
  const uintptr_t address = (uintptr_t)pointer;
  for (reach *r = all->list; r < all->list + all->count; ++r)
    if (r->pointer == address) return r;
  if (all->count == MAX_STAND_IN_REGIONS || address == UINTPTR_MAX) return NULL;
  reach *r = &all->list[all->count++];
  *r = (reach){address, address, address + 1, .kind = memory_locate(all->scheduler, pointer)};
  if (!memory_find_allocation(all->scheduler, pointer, &r->allocation_begin, &r->allocation_end))
    r->allocation_begin = r->allocation_end = 0;
  return r->kind == MEMORY_ELSEWHERE ? NULL : r;
}

static bool extend(reach *r, uintptr_t begin, uintptr_t end) {
  if (begin < r->begin) r->begin = begin;
  if (end > r->end) r->end = end;
  return begin <= end;
}

bool reach_add_bytes(reach *r, size_t bytes) {
  return extend(r, r->pointer, r->pointer + bytes) && (!r->allocation_end || r->end <= r->allocation_end);
}

/* By the rule of segment/footprint.c. A pointer that lies outside its array, as for subscripts from 1, may fail it. */
bool reach_add_bounds(reach *r, uintptr_t begin, uintptr_t end) {
  if (!r->allocation_end) return extend(r, begin, end);
  const uintptr_t middle = begin + (end - begin) / 2;
  return middle >= r->allocation_begin && middle < r->allocation_end &&
         extend(r, begin > r->allocation_begin ? begin : r->allocation_begin,
                end < r->allocation_end ? end : r->allocation_end);
}

/* If that is not known, no proof takes the pointer to be apart from another. */
bool reach_add_allocation(reach *r) {
  r->is_unbounded = true;
  return !r->allocation_end || extend(r, r->allocation_begin, r->allocation_end);
}

/* A pointer to the start of one allocation may be meant as the end of another. */
static bool may_reach_back(const reaches *all, const reach *r) {
  if (!r->is_unbounded || r->pointer != r->allocation_begin) return false;
  for (const reach *other = all->list; other < all->list + all->count; ++other)
    if (other->allocation_end == r->pointer) return true;
  return false;
}

static bool lie_alike(const reach *a, const reach *b) {
  return a->kind == b->kind && a->allocation_begin == b->allocation_begin && a->allocation_end == b->allocation_end;
}

/* Gives each of the reaches that overlap, directly or through others, the bounds of them all. */
static bool merge_overlapping(reaches *all) {
  reach *sorted[MAX_STAND_IN_REGIONS];
  for (size_t k = 0; k < all->count; ++k) {
    size_t at = k;
    for (; at > 0 && sorted[at - 1]->begin > all->list[k].begin; --at) sorted[at] = sorted[at - 1];
    sorted[at] = &all->list[k];
  }
  for (size_t first = 0, next = 0; first < all->count; first = next) {
    reach *whole = sorted[first];
    for (next = first + 1; next < all->count && sorted[next]->begin < whole->end; ++next)
      if (!lie_alike(whole, sorted[next]) || !extend(whole, sorted[next]->begin, sorted[next]->end)) return false;
    for (size_t k = first + 1; k < next; ++k) {
      extend(sorted[k], whole->begin, whole->end);
      whole->is_shared = sorted[k]->is_shared = true;
    }
  }
  return true;
}

bool reaches_gather(reaches *all) {
  all->region_count = 0;
  if (!merge_overlapping(all)) return false;
  for (reach *r = all->list; r < all->list + all->count; ++r) {
    if (r->end - r->begin > MAX_STAND_IN_BYTES || may_reach_back(all, r)) return false;
    r->region = 0;
    while (r->region < all->region_count && all->begins[r->region] != r->begin) ++r->region;
    if (r->region < all->region_count) continue;
    all->begins[all->region_count] = r->begin;
    all->regions[all->region_count++] = (stand_in_region){
        r->end - r->begin, r->kind, (uint16_t)(r->begin % STAND_IN_ALIGNMENT), r->allocation_end != 0};
  }
  return true;
}

bool reaches_overlap(const reaches *all, const void *begin, size_t bytes) {
  for (size_t k = 0; k < all->region_count; ++k)
    if (all->begins[k] < (uintptr_t)begin + bytes && (uintptr_t)begin < all->begins[k] + all->regions[k].bytes)
      return true;
  return false;
}

/* ---- Free sizes ---- */

static bool is_beyond_allocation(const reach *r, uintptr_t end) { return r->allocation_end && end > r->allocation_end; }

void reach_add_growth(reach *r, uintptr_t end, bool moves, size_t growth) {
  if (!moves && !is_beyond_allocation(r, end)) return;
  r->grows_unevenly |= r->growing_end && r->grown_end - r->growing_end != growth;
  if (end > r->growing_end) r->growing_end = end;
  if (end + growth > r->grown_end) r->grown_end = end + growth;
}

/* An access that overhangs its allocation, as a stencil's bounds do, must overhang the grown region by as much. */
static bool grow_region(const reach *r, stand_in_region *region) {
  if (r->is_shared) return !r->growing_end;
  const bool overhangs = is_beyond_allocation(r, r->growing_end);
  if (overhangs && r->grows_unevenly) return false;
  const uintptr_t end = r->grown_end - (overhangs ? r->growing_end - r->allocation_end : 0);
  if (r->is_unbounded && region->bytes <= MAX_EXACT_ALLOCATION_BYTES) return end <= r->end;
  if (end > r->end) region->bytes = end - r->begin;
  if (region->bytes > MAX_STAND_IN_BYTES) return false;
  /* So that allocations of many sizes share the plan. */
  if (r->is_unbounded && !overhangs) region->bytes = (size_t)2 << (63 - __builtin_clzll(region->bytes - 1));
  return true;
}

bool reaches_grow(const reaches *all, stand_in_region grown[MAX_STAND_IN_REGIONS]) {
  memcpy(grown, all->regions, all->region_count * sizeof *grown);
  for (const reach *r = all->list; r < all->list + all->count; ++r)
    if (!grow_region(r, &grown[r->region])) return false;
  return true;
}
