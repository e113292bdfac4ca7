/* The segments that a fiber has submitted, or comes after, and has not seen finish.
 *
 * A fiber goes on as soon as a segment is queued on its device, and carries this set. The next segment on that device
 * is ordered after the set, and host code waits for it. Branches start with a copy of their parent's, and a join merges
 * theirs. */
#ifndef CEXEC_RUN_FIBER_PENDING_H
#define CEXEC_RUN_FIBER_PENDING_H

#include "plan/plan.h"
#include "pool/pool.h"
#include "segment/planned_segment.h"

typedef struct pending_entry {
  planned_segment *segment;
  uint64_t serial; /* the order of submission, across the process */
  bool covered;    /* a later entry is ordered after it, so the next segment need not be */
  bool inherited;  /* it was copied from another fiber, so other branches may have it too */
  bool borrowed;   /* it belongs to a cx_let's frame or a split, which is freed when that step runs again */
  bool is_idle;    /* it is only a move to a caller's stream, and covers no work of the pipeline */
} pending_entry;

/* In order of submission. All zero is empty. */
typedef struct pending_set {
  pending_entry *entries;
  uint32_t count, capacity;
} pending_set;

/* Makes room for `count` entries in all. False without memory. */
bool pending_reserve(pending_set *set, size_t count);

static inline void pending_free(pending_set *set) {
  if (set->entries) heap_free(set->entries);
}

/* Adds the entries of `from`, marked as inherited. False without memory. */
bool pending_inherit(pending_set *set, const pending_set *from);

void pending_mark_borrowed(pending_set *set);

/* False if it only stands for what a caller has queued on its stream. */
bool pending_holds_work(const pending_set *set);

/* Whether a loop must wait before its next round, in which one branch would free what the others still refer to. */
bool pending_shares_borrowed(const pending_set *set);

/* After adding the sets of several branches: one entry for each segment, and none for those that have finished. */
void pending_tidy(pending_set *set);

/* Whether the host must see the set finish before it submits `next`. */
bool pending_blocks(const pending_set *set, const planned_segment *next);

/* Fills in `order.after` from the set, submits `next`, and adds it to the set.
 * After a failure it is added only if some of its work is still running. */
cx_status pending_submit(pending_set *set, planned_segment *next, submission order, cx_error *err);

/* Blocks until the set has finished, and stages its results out. A long wait gives up the thread's seat through `v`.
 * Returns the first fault, or NULL. */
failure *pending_await(const pending_set *set, const visit *v);

/* After pending_await: reports the times of traced segments. */
void pending_collect(const pending_set *set);

#endif
