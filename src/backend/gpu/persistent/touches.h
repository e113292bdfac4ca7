/* All the memory that a loop touches, in one list. */
#ifndef CEXEC_GPU_PERSISTENT_TOUCHES_H
#define CEXEC_GPU_PERSISTENT_TOUCHES_H

#include "backend/gpu/group.h"
#include "segment/footprint.h"

typedef enum toucher {
  BY_PASS,    /* a range kernel */
  BY_LEADER,  /* one thread: a run-once kernel, a reduction's result, a small copy or the round's number */
  BY_CONTROL, /* every thread reads a condition or a limit */
  BY_COPY     /* all threads together */
} toucher;

typedef struct touch {
  use use; /* with its bounds sought. A slot counts as any other memory */
  toucher by;
  size_t bytes; /* at a time */

  /* Of a kernel's accesses. */
  const kernel_node *step;
  const node *group; /* its first kernel */
  size_t struct_alignment;
  int site;
  bool is_atomic, always_writes;
  bool may_reach_back; /* into the allocation before; its bounds include that only if the loop might write there */
  bool is_cell;        /* its site can move, and is one aligned element that belongs to the iteration */
  const struct touch *first_of_cell; /* if so, the first in the list with the same elements and range; else NULL */

  /* Where it is sent; see held.h. */
  int array; /* or -1 */
  bool is_scalar;
} touch;

typedef struct touch_list {
  touch *begin, *end;     /* the caller frees `begin` */
  size_t most_sums_bytes; /* of the accumulators of one group; an upper bound, and a multiple of 8 */
} touch_list;

/* False if something is in doubt, there is too much, or there is no memory. */
bool list_touches(const segment *seg, const loop_node *loop, touch_list *list);

/* Settles most pairs, without a call. */
static inline bool lies_outside(const touch *t, uintptr_t begin, uintptr_t end) {
  return (t->use.end <= begin || end <= t->use.begin) && t->use.bounds == BOUNDS_KNOWN;
}

bool may_overlap(const segment *seg, const touch *a, const touch *b);

/* Whether these bytes can all be read, even where a kernel would skip them, and no host shares them with the running
 * loop. `base` points into their allocation. */
bool is_device_memory(const segment *seg, const void *base, uintptr_t begin, uintptr_t end);

/* One thread starts sooner than a team. */
bool leader_copies(const segment *seg, const copy_node *copy);

#endif
