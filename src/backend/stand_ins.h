/* False addresses, with which a plan is made that can later be given real ones; see run/reuse/kept_plans.h.
 *
 * Each stands for a byte of a region of memory, and lies where the process has none. So whatever is planned with
 * them depends only on the facts below, and one that is never replaced faults. */
#ifndef CEXEC_BACKEND_STAND_INS_H
#define CEXEC_BACKEND_STAND_INS_H

#include "backend/backend.h"
#include "base/system.h"

/* No proof relies on a stricter alignment. */
enum { MAX_STAND_IN_REGIONS = 120, STAND_IN_ALIGNMENT = 64 };

#define MAX_STAND_IN_BYTES ((size_t)1 << 40)

/* All that the planner can learn of a region. It has no padding, since it is digested. */
typedef struct stand_in_region {
  size_t bytes;
  uint32_t kind;         /* a memory_kind, for the one scheduler of the plan */
  uint16_t misalignment; /* of its first byte */
  uint16_t is_allocated; /* it lies in a known allocation, and passes for the whole of one */
} stand_in_region;

typedef struct stand_ins {
  const backend *backend;
  const stand_in_region *regions;
  size_t count;
  unsigned variant;    /* 0 or 1. The two differ in every address, and in the distance between any two regions */
  bool has_free_sizes; /* the plan is to serve other sizes too */
} stand_ins;

/* Set while this thread plans with them. */
extern THREAD_LOCAL const stand_ins *planning_with;

/* Real addresses lie below 2^48, and proofs give up from MAX_GRID_ADDRESS on. Each region has a window between them. */
enum { REAL_ADDRESS_BITS = 48, STAND_IN_WINDOW_BITS = 42, FIRST_STAND_IN_WINDOW = 256 };

static inline uintptr_t stand_in_begin(const stand_ins *set, size_t k) {
  const uintptr_t window = (FIRST_STAND_IN_WINDOW + k) << set->variant;
  return (2 * window + 1) << (STAND_IN_WINDOW_BITS - 1) | STAND_IN_ALIGNMENT | set->regions[k].misalignment;
}

/* The region that `address` is in or near, or `count`. */
static inline size_t stand_in_near(const stand_ins *set, uintptr_t address) {
  const uintptr_t window = address >> STAND_IN_WINDOW_BITS, k = (window >> set->variant) - FIRST_STAND_IN_WINDOW;
  return k < set->count && (FIRST_STAND_IN_WINDOW + k) << set->variant == window ? k : set->count;
}

/* False for a real address. Between the regions lies ordinary host memory. */
static inline bool stand_in_inspect(const void *p, stand_in_region *facts, uintptr_t *begin) {
  if (!((uintptr_t)p >> REAL_ADDRESS_BITS) || !planning_with) return false;
  const size_t k = stand_in_near(planning_with, (uintptr_t)p);
  if (k == planning_with->count) return false;
  *begin = stand_in_begin(planning_with, k);
  *facts = planning_with->regions[k];
  if ((uintptr_t)p - *begin >= facts->bytes) *facts = (stand_in_region){.kind = MEMORY_HOST};
  return true;
}

#endif
