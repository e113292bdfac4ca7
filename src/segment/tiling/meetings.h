/* Which iterations of two accesses touch the same byte.
 *
 * A flat address says nothing of rows, so this solves for the indices exactly as the hardware would meet them: a row's
 * end that reads on into the next row is found as a meeting at the far side of the grid. */
#ifndef CEXEC_SEGMENT_TILING_MEETINGS_H
#define CEXEC_SEGMENT_TILING_MEETINGS_H

#include "segment/tiling/box.h"

/* So that nothing here overflows, addresses, scales and positions stay below these. */
#define MAX_GRID_ADDRESS (INT64_C(1) << 52)
enum { MAX_GRID_SCALE = 1 << 30, MAX_GRID_POSITION = 1 << 27 };

/* One access by the iterations in a box of the grid. */
typedef struct grid_access {
  const kernel_access *source;
  affine address;
  index_box box;
  int64_t begin, end; /* all its bytes lie between these */
} grid_access;

static inline bool may_conflict(const grid_access *a, const grid_access *b) {
  return (a->source->writes || b->source->writes) && a->begin < b->end && b->begin < a->end;
}

typedef void meeting_fn(void *context, const index_box *positions);

/* A meeting_fn that cuts its context, an index_box, clear of the positions. */
void avoid_meeting(void *box, const index_box *positions);

/* Calls `found` with boxes that hold every position at which `b` meets any iteration of `a`. */
void find_meetings(const grid_access *a, const grid_access *b, meeting_fn *found, void *context);

/* Whether it would find any. */
bool accesses_meet(const grid_access *a, const grid_access *b);

/* A box that holds `b`'s position less `a`'s, wherever they meet. It is empty if they never do. */
index_box meeting_distances(const grid_access *a, const grid_access *b);

#endif
