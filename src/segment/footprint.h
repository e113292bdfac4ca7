/* The memory that one launch of a range kernel touches, and whether two launches get in each other's way. */
#ifndef CEXEC_SEGMENT_FOOTPRINT_H
#define CEXEC_SEGMENT_FOOTPRINT_H

#include "lang/lang.h"
#include "segment/segment.h"

typedef enum use_role { ROLE_ARGUMENT, ROLE_RESULT, ROLE_LIMIT } use_role;
typedef enum use_bounds { BOUNDS_NOT_SOUGHT, BOUNDS_KNOWN, BOUNDS_UNKNOWN } use_bounds;

/* What a kernel does through one pointer, at one place in each iteration. */
typedef struct use {
  const kernel_info *kernel;
  const char *name; /* of the pointer or the result; NULL for a limit */
  const char *base;
  uintptr_t begin, end;
  use_role role;
  use_bounds bounds;
  bool writes, in_slot;

  /* If `is_own`, an iteration touches only the bytes from `low` up to `high`, moved by each index times its scale, and
   * those of two iterations never meet. */
  bool is_own;
  int64_t scale[DIMENSIONS];
  intptr_t low, high;
} use;

static inline const cx_range *node_range(const kernel_node *n) { return n->args; }

/* The indices of a range; for cx_range_at, the most. */
index_box box_of_range(const cx_range *range);

/* The same for a launch of `kernel`. One that runs once has a single index, and `range` is then not read. */
static inline index_box box_of_kernel(const kernel_info *kernel, const cx_range *range) {
  return kernel->rank ? box_of_range(range) : (index_box){.end = {1, 1, 1}};
}

static inline const char *accessed_pointer(const kernel_access *access, const void *args) {
  return pointer_in(args, access->pointer_at);
}

/* Of one access, whose offset has this value in the box. */
use argument_use(const kernel_node *launch, const kernel_access *access, const affine *offset, const index_box *box);

/* Adds to `uses`, and returns the new end of that list; or NULL if there is no room before `limit`, or no memory. */
use *list_uses(const segment *seg, const kernel_node *launch, const kernel_accesses *seen, use *uses, const use *limit);

/* Bounds a use by the allocation of its `base`, unless that has been tried or it has better bounds. */
void seek_bounds(const segment *seg, use *u);

/* Whether two uses might have a byte in common, in any iterations. Finds their bounds if it needs them. */
bool uses_may_overlap(const segment *seg, use *a, use *b);

/* Whether different iterations of two kernels over one range might touch the same byte, and one of them write it.
 * `a` is of the earlier kernel. Finds the bounds of both uses if it needs them. */
bool uses_conflict(const segment *seg, const index_box *box, use *a, use *b);

#endif
