/* Boxes of indices or of grid positions. */
#ifndef CEXEC_SEGMENT_TILING_BOX_H
#define CEXEC_SEGMENT_TILING_BOX_H

#include "lang/access.h"

enum { BOX_SIDES = 2 * DIMENSIONS };

static inline int64_t box_extent(const index_box *b, int d) { return b->end[d] - b->begin[d]; }

static inline bool box_is_empty(const index_box *b) {
  return box_extent(b, 0) <= 0 || box_extent(b, 1) <= 0 || box_extent(b, 2) <= 0;
}

static inline int64_t box_volume(const index_box *b) {
  return box_is_empty(b) ? 0 : box_extent(b, 0) * box_extent(b, 1) * box_extent(b, 2);
}

/* Narrows one dimension to what also lies from `begin` up to `end`. */
static inline void box_clip(index_box *b, int d, int64_t begin, int64_t end) {
  if (b->begin[d] < begin) b->begin[d] = begin;
  if (b->end[d] > end) b->end[d] = end;
}

static inline void box_move(index_box *b, int d, int64_t by) {
  b->begin[d] += by;
  b->end[d] += by;
}

static inline void box_intersect(index_box *b, const index_box *other) {
  for (int d = 0; d < DIMENSIONS; ++d) box_clip(b, d, other->begin[d], other->end[d]);
}

/* Widens `b` to hold `other`. Either may be empty. */
void box_include(index_box *b, const index_box *other);

/* Cuts one side off `b`, as little as keeps it clear of `obstacle`. */
void box_avoid(index_box *b, const index_box *obstacle);

/* Splits what `outer` has beyond `inner` into boxes, and returns how many. `inner` is empty or lies within `outer`. */
int box_subtract(index_box outer, const index_box *inner, index_box parts[BOX_SIDES]);

#endif
