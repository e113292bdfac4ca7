/* The memory that one launch of a range kernel touches, and whether two launches get in each other's way. */
#ifndef CEXEC_SEGMENT_FOOTPRINT_H
#define CEXEC_SEGMENT_FOOTPRINT_H

#include "lang/lang.h"
#include "segment/segment.h"

typedef enum use_role { ROLE_ARGUMENT, ROLE_RESULT, ROLE_LIMIT } use_role;
typedef enum use_bounds { BOUNDS_NOT_SOUGHT, BOUNDS_KNOWN, BOUNDS_UNKNOWN } use_bounds;

/* All that a kernel does through one pointer. */
typedef struct use {
  const kernel_info *kernel;
  const field_info *field; /* NULL for a limit */
  const char *base;
  uintptr_t begin, end;
  use_role role;
  use_bounds bounds;
  bool writes;
  int64_t element_size; /* iteration i touches only that many bytes, from `element_size * i`; otherwise 0 */
  bool in_slot;
} use;

/* Parameters, accumulators and the limit. */
static inline size_t max_uses(const kernel_info *kernel) {
  return field_count(kernel->params) + field_count(kernel->results) + 1;
}

static inline const cx_range *node_range(const kernel_node *launch) { return launch->args; }

/* Writes at most max_uses, and returns how many. `seen` has no doubt. */
size_t list_uses(const segment *seg, const kernel_node *launch, const kernel_effects *seen, use *uses);

/* Whether different iterations of two kernels over one range might touch the same byte, and one of them write it.
 * Finds the bounds of both uses if it needs them. */
bool uses_conflict(const segment *seg, use *a, use *b);

#endif
