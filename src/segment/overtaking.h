/* Whether a kernel may run before work that was written ahead of it: so if neither touches a byte that the other
 * writes. Their ranges may differ, and their elements interleave, as do the walls of a grid and its inside. */
#ifndef CEXEC_SEGMENT_OVERTAKING_H
#define CEXEC_SEGMENT_OVERTAKING_H

#include "base/arena.h"
#include "lang/lang.h"
#include "segment/segment.h"
#include "segment/tiling/meetings.h"

/* Whether no step may pass the kernel, whatever the arguments. */
bool keeps_its_place(const kernel_effects *effects);

/* All the memory that one launch touches. */
typedef struct overtaker {
  const segment *seg;
  arena *scratch;
  const void *args;
  grid_access *accesses;
  size_t count, argument_count; /* those through its arguments come first */
  bool may_fault;
} overtaker;

/* False if the kernel must keep its place, or if `scratch` has no memory. */
bool read_overtaker(const segment *seg, const kernel_node *launch, arena *scratch, overtaker *out);

/* The same, with only what the kernel stores through its arguments. */
bool read_stores(const segment *seg, const kernel_node *launch, arena *scratch, overtaker *out);

/* Whether it cannot fault or hang, whatever its memory holds. */
bool is_safe_on_any_data(const overtaker *o);

/* One node, with all that it holds. Nothing overtakes a loop, which may halt, or another library's work. */
bool may_overtake(const overtaker *o, const node *earlier);

/* The same for a load or a store that a back end makes itself, as of a loop's condition. */
bool may_overtake_bytes(const overtaker *o, const void *address, size_t bytes, bool are_written);

#endif
