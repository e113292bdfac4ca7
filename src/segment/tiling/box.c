#include "segment/tiling/box.h"

void box_include(index_box *b, const index_box *other) {
  if (box_is_empty(other)) return;
  if (box_is_empty(b)) *b = *other;
  for (int d = 0; d < DIMENSIONS; ++d) {
    if (b->begin[d] > other->begin[d]) b->begin[d] = other->begin[d];
    if (b->end[d] < other->end[d]) b->end[d] = other->end[d];
  }
}

void box_avoid(index_box *b, const index_box *obstacle) {
  index_box shared = *b, best = {{0}, {0}};
  box_intersect(&shared, obstacle);
  if (box_is_empty(&shared)) return;
  for (int d = 0; d < DIMENSIONS; ++d) {
    index_box before = *b, after = *b;
    before.end[d] = shared.begin[d];
    after.begin[d] = shared.end[d];
    if (box_volume(&before) > box_volume(&best)) best = before;
    if (box_volume(&after) > box_volume(&best)) best = after;
  }
  *b = best;
}

int box_subtract(index_box outer, const index_box *inner, index_box parts[BOX_SIDES]) {
  if (box_is_empty(inner)) {
    parts[0] = outer;
    return box_volume(&outer) > 0;
  }
  int count = 0;
  for (int d = 0; d < DIMENSIONS; ++d) {
    index_box before = outer, after = outer;
    before.end[d] = outer.begin[d] = inner->begin[d];
    after.begin[d] = outer.end[d] = inner->end[d];
    if (box_volume(&before)) parts[count++] = before;
    if (box_volume(&after)) parts[count++] = after;
  }
  return count;
}
