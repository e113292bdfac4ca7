/* Both questions have one form: for which x in a box is `scale . x` a member of a set of sums? It is solved like a long
 * division, from the largest scale down. */
#include "segment/tiling/meetings.h"

#include "base/division.h"

#include <stdlib.h>

enum {
  MAX_PARTS = 2 * MAX_SPREADS + DIMENSIONS + 1,
  MAX_CARRIES = 4 /* tried one by one in a dimension; with more, the finer ones are left open */
};

/* `base` plus a number from each part. A step may be negative. */
typedef struct sum_set {
  int64_t base;
  spread parts[MAX_PARTS];
  int count;
} sum_set;

typedef struct equation {
  int64_t scale[DIMENSIONS];
  meeting_fn *found;
  void *context;
} equation;

typedef struct bounds {
  int64_t least, greatest;
} bounds;

static void extend(bounds *b, int64_t first, int64_t second) {
  b->least += first < second ? first : second;
  b->greatest += first < second ? second : first;
}

static bounds bounds_of_set(const sum_set *set) {
  bounds b = {set->base, set->base};
  for (int k = 0; k < set->count; ++k) extend(&b, 0, set->parts[k].step * set->parts[k].last);
  return b;
}

/* Takes the whole multiples of `scale` out of the set's parts, and returns how many of them there can be. */
static bounds take_multiples(sum_set *set, int64_t scale) {
  bounds multiples = {0, 0};
  for (spread *part = set->parts; part < set->parts + set->count; ++part) {
    const int64_t nearest = divide_down(2 * part->step + scale, 2 * scale);
    part->step -= nearest * scale;
    extend(&multiples, 0, nearest * part->last);
  }
  return multiples;
}

/* `open` has a bit for each dimension that is still to be solved. */
static void solve(const equation *e, unsigned open, sum_set set, index_box x) {
  int d = -1;
  for (int k = 0; k < DIMENSIONS; ++k)
    if ((open >> k & 1) && e->scale[k] && (d < 0 || llabs(e->scale[k]) > llabs(e->scale[d]))) d = k;
  if (d < 0) {
    const bounds rest = bounds_of_set(&set);
    if (rest.least <= 0 && rest.greatest >= 0) e->found(e->context, &x);
    return;
  }
  open &= ~(1U << d);
  const int64_t scale = e->scale[d];
  const bounds multiples = take_multiples(&set, scale);
  bounds rest = bounds_of_set(&set);
  for (int k = 0; k < DIMENSIONS; ++k)
    if (open >> k & 1) extend(&rest, -e->scale[k] * x.begin[k], -e->scale[k] * (x.end[k] - 1));
  int64_t first = divide_up(scale > 0 ? rest.least : rest.greatest, scale);
  int64_t last = divide_down(scale > 0 ? rest.greatest : rest.least, scale);
  if (first < x.begin[d] - multiples.greatest) first = x.begin[d] - multiples.greatest;
  if (last > x.end[d] - 1 - multiples.least) last = x.end[d] - 1 - multiples.least;
  if (last - first >= MAX_CARRIES) {
    box_clip(&x, d, first + multiples.least, last + multiples.greatest + 1);
    e->found(e->context, &x);
    return;
  }
  for (int64_t carry = first; carry <= last; ++carry) {
    index_box narrowed = x;
    box_clip(&narrowed, d, carry + multiples.least, carry + multiples.greatest + 1);
    sum_set remainder = set;
    remainder.base -= carry * scale;
    solve(e, open, remainder, narrowed);
  }
}

enum { ALL_DIMENSIONS = (1 << DIMENSIONS) - 1 };

/* What `a`'s address less `b`'s can be where they share a byte, leaving out both positions. */
static sum_set differences(const grid_access *a, const grid_access *b) {
  sum_set set = {a->address.base - b->address.base - (b->source->size - 1), .count = 1};
  set.parts[0] = (spread){1, a->source->size + b->source->size - 2};
  for (int k = 0; k < MAX_SPREADS; ++k) {
    set.parts[set.count++] = a->address.spreads[k];
    set.parts[set.count++] = (spread){-b->address.spreads[k].step, b->address.spreads[k].last};
  }
  return set;
}

void find_meetings(const grid_access *a, const grid_access *b, meeting_fn *found, void *context) {
  if (!may_conflict(a, b)) return;
  equation e = {.found = found, .context = context};
  sum_set set = differences(a, b);
  for (int d = 0; d < DIMENSIONS; ++d) {
    e.scale[d] = b->address.scale[d];
    set.base += a->address.scale[d] * a->box.begin[d];
    set.parts[set.count++] = (spread){a->address.scale[d], box_extent(&a->box, d) - 1};
  }
  solve(&e, ALL_DIMENSIONS, set, b->box);
}

static void note_meeting(void *has_met, const index_box *positions) { *(bool *)has_met |= !box_is_empty(positions); }

bool accesses_meet(const grid_access *a, const grid_access *b) {
  bool has_met = false;
  find_meetings(a, b, note_meeting, &has_met);
  return has_met;
}

void avoid_meeting(void *box, const index_box *positions) { box_avoid(box, positions); }

static void include(void *whole, const index_box *part) { box_include(whole, part); }

index_box meeting_distances(const grid_access *a, const grid_access *b) {
  index_box possible, distances = {{0}, {0}};
  if (!may_conflict(a, b)) return distances;
  equation e = {.found = include, .context = &distances};
  sum_set set = differences(a, b);
  for (int d = 0; d < DIMENSIONS; ++d) {
    possible.begin[d] = b->box.begin[d] - (a->box.end[d] - 1);
    possible.end[d] = b->box.end[d] - a->box.begin[d];
    /* With b at a's position plus the distance, what is left of the two scales moves with a. */
    const bool b_is_flat = box_extent(&b->box, d) == 1;
    e.scale[d] = b_is_flat ? a->address.scale[d] : b->address.scale[d];
    const int64_t excess = a->address.scale[d] - b->address.scale[d];
    set.base += excess * (b_is_flat ? b->box.begin[d] : a->box.begin[d]);
    if (!b_is_flat) set.parts[set.count++] = (spread){excess, box_extent(&a->box, d) - 1};
  }
  solve(&e, ALL_DIMENSIONS, set, possible);
  return distances;
}
