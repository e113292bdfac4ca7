/* Turns steps into a segment's nodes, and values into slots. */
#ifndef CEXEC_PLAN_LOWER_H
#define CEXEC_PLAN_LOWER_H

#include "plan/renaming.h"
#include "segment/planned_segment.h"

/* A growing array in an arena. Its count is kept in lowering_state. */
typedef struct vector {
  void *items;
  size_t capacity;
} vector;

/* The values at one place in a segment. */
typedef struct item_list {
  const item *items; /* NULL: they are the first `count` incoming values */
  size_t count;      /* SIZE_MAX: all incoming values, however many they are */
  bool sent;
} item_list;

/* A pointer that will hold the address of a slot. */
typedef struct slot_use {
  void *pointer;
  size_t offset;
} slot_use;

/* Values that a loop sends on from its last round. */
typedef struct loop_results {
  const struct loop_results *next;
  item_list values;
} loop_results;

/* What is undone when a step turns out not to fit. */
typedef struct lowering_state {
  node **end;
  item_list values;
  size_t slot_bytes;
  size_t uses, imports, staged, loops; /* counts */
  bool has_loop, has_foreign, reads_variables;
  size_t failing_kernels; /* that can fail, on a device */
  bool needs_guards;
  const cx_sender *first_work, *last_work;
} lowering_state;

typedef struct lowering {
  arena *memory;
  cx_scheduler *scheduler;
  const shape *incoming;
  unsigned tracing; /* TRACE_ bits */
  bool runs_once;
  bool out_of_memory;
  const char *label; /* of the step being lowered */
  node *first;
  lowering_state now;
  vector uses, imports, staged;
  vector *import_of_value; /* for each k, the index of the import that may hold it */
  const loop_results *sent_by_loops;
  size_t round_slot; /* of the innermost loop */
  loop_node *loop;
  loop_node *renamed_loop; /* NULL, or the one around this step whose swaps are left out */
  renaming *renaming;
  unsigned depth, forks, conditions; /* around the step being lowered */
} lowering;

/* `import_of_value` starts empty, and serves all segments of a plan: it is as long as the list of values, which one for
 * each segment would make quadratic. What an earlier segment left in it is checked before use. */
void lowering_begin(lowering *l, arena *memory, vector *import_of_value, const step *first);

/* Adds the step at `s`, with all that it opens, and returns the step after that.
 * Returns NULL and adds nothing if the back end cannot take it. */
const step *lower_next(lowering *l, const step *s);

void lowering_undo(lowering *l, const lowering_state *to);

/* Fills in `s`, apart from its memory. `drops_values`: nobody reads what it sends. */
void lowering_finish(lowering *l, planned_segment *s, bool drops_values);

/* Appends a copy from the slots at `offset` to `dst`, and returns it. */
copy_node *lower_copy_out(lowering *l, void *dst, size_t offset, size_t bytes);

/* Allocates the slots and the pinned memory of `s`, places its staging, and fuses it. */
cx_status planned_segment_place(lowering *l, planned_segment *s, cx_error *err);
void planned_segment_release(planned_segment *s);

/* The `call` of every foreign_node. */
cx_status call_foreign(const foreign_node *self, segment *seg, void *stream, cx_error *err);

#endif
