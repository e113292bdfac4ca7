/* Finds the core of each stage: the box within which all its dependences are short.
 *
 * The stages that sweep the grid lose a margin, just wide enough to leave out their wrapped or clamped edges. A smaller
 * stage, such as one wall or a source, is put where it meets them, and has no core if it reaches far even there. */
#include "segment/reason.h"
#include "segment/tiling/stencil.h"

#include <string.h>

enum {
  MAX_REACH = 32,
  MAX_RIM_PIECES = 1200, /* of one stage; each costs an evaluation of its addresses */
  MAX_PLACES_TRIED = 8,
  MAX_SPARSENESS = 64 /* the box around all cores, as a multiple of the largest range */
};

static const index_box nowhere = {{0}, {0}};

static void set_core(stencil_search *search, stage *s, index_box core) {
  s->core = core;
  s->access_count = place_accesses(search, s, &core, s->in_core);
}

/* ---- Reach ---- */

static bool is_short(const stencil_loop *loop, const index_box *distances) {
  for (int d = 0; d < DIMENSIONS && !box_is_empty(distances); ++d) {
    const int64_t third = box_extent(&loop->largest->range, d) / 3 + 1, most = third < MAX_REACH ? third : MAX_REACH;
    if (distances->begin[d] < -most || distances->end[d] - 1 > most) return false;
  }
  return true;
}

static index_box distances_between(const stage *s, const stage *other) {
  index_box all = nowhere;
  EACH_ACCESS(a, s)
  EACH_ACCESS(b, other) {
    const index_box distances = meeting_distances(a, b);
    box_include(&all, &distances);
  }
  return all;
}

static bool reaches_far(stencil_loop *loop, const stage *s) {
  EACH_STAGE(other, loop) {
    const index_box distances = distances_between(s, other);
    if (!is_short(loop, &distances)) return true;
  }
  return false;
}

/* ---- Stages that sweep the grid ---- */

bool covers_grid(const stencil_loop *loop, const stage *s) {
  return s->launch->kernel->rank == loop->largest->launch->kernel->rank &&
         box_volume(&s->range) >= box_volume(&loop->largest->range) / 2;
}

static bool overhangs(const segment *seg, const grid_access *a) {
  const int64_t middle = a->begin + (a->end - a->begin) / 2;
  return !can_be_read(seg, a->begin, a->end) && can_be_read(seg, middle, middle + 1);
}

/* Such as a neighbour that is clamped or skipped at an edge, unless that has been left out. */
static const kernel_access *varying_access(const stencil_search *search, const stage *s) {
  EACH_ACCESS(a, s) {
    if (!search->needs.fixed_offsets || !(a->address.spreads[0].last || overhangs(search->seg, a))) continue;
    EACH_STAGE(other, search->loop)
    EACH_ACCESS(b, other)
    if (may_conflict(a, b)) return a->source;
  }
  return NULL;
}

static bool try_margins(stencil_search *search, const int64_t margins[BOX_SIDES]) {
  stencil_loop *loop = search->loop;
  EACH_STAGE(s, loop) {
    index_box core = s->range;
    for (int d = 0; d < DIMENSIONS; ++d)
      if (box_extent(&core, d) > 1)
        box_clip(&core, d, core.begin[d] + margins[d], core.end[d] - margins[DIMENSIONS + d]);
    set_core(search, s, covers_grid(loop, s) ? core : nowhere);
  }
  EACH_STAGE(s, loop)
  if (reaches_far(loop, s) || varying_access(search, s)) return false;
  return true;
}

const char *not_a_fixed_neighbour(const stencil_search *search, const stage *s, const kernel_access *access) {
  return phrase(search->memory, "`%s` of %s is not always %s", access->text, s->launch->kernel->name,
                access->writes ? "the iteration's own cell" : "the same neighbour");
}

/* Prefers a read, since the write that it meets is usually the plain one. */
static void blame_far_access(stencil_search *search) {
  const stage *blamed = NULL;
  const kernel_access *worst = NULL;
  EACH_STAGE(s, search->loop)
  EACH_STAGE(other, search->loop)
  EACH_ACCESS(a, s)
  EACH_ACCESS(b, other) {
    const index_box distances = meeting_distances(a, b);
    if (is_short(search->loop, &distances) || (worst && (!worst->writes || a->source->writes))) continue;
    worst = a->source;
    blamed = s;
  }
  if (worst)
    search->obstacle = phrase(search->memory, "`%s` of %s may meet an iteration far from its own", worst->text,
                              blamed->launch->kernel->name);
  EACH_STAGE(s, search->loop) {
    const kernel_access *varying = worst ? NULL : varying_access(search, s);
    if (varying) search->obstacle = not_a_fixed_neighbour(search, s, varying);
  }
}

static bool find_margins(stencil_search *search) {
  const stage *largest = search->loop->largest;
  int64_t margins[BOX_SIDES] = {0};
  if (try_margins(search, margins)) return true;
  blame_far_access(search);
  for (int64_t width = 1;; ++width) {
    int64_t pieces = 1;
    for (int d = 0; d < DIMENSIONS; ++d) {
      margins[d] = margins[DIMENSIONS + d] = width;
      if (box_extent(&largest->range, d) == 1) continue;
      pieces *= 2 * width + 1;
      if (pieces > MAX_RIM_PIECES || 4 * width >= box_extent(&largest->range, d)) return false;
    }
    if (try_margins(search, margins)) break;
    blame_far_access(search);
  }
  for (int side = 0; side < BOX_SIDES; ++side) {
    const int64_t width = margins[side];
    margins[side] = 0;
    if (!try_margins(search, margins)) margins[side] = width;
  }
  search->obstacle = NULL;
  return try_margins(search, margins);
}

/* ---- Smaller stages ---- */

/* Gives each index the axis along which `like` has the same scale. */
static bool match_axes(const grid_access *own, const grid_access *like, int axis[DIMENSIONS]) {
  unsigned taken = 0;
  for (int pass = 0; pass < 2; ++pass) {
    for (int d = 0; d < DIMENSIONS; ++d) {
      const bool varies = box_extent(&own->box, d) > 1;
      if (varies == pass) continue;
      int k = 0;
      while (k < DIMENSIONS && ((taken >> k & 1) || (varies && like->address.scale[k] != own->address.scale[d]))) ++k;
      if (k == DIMENSIONS) return false;
      axis[d] = k;
      taken |= 1U << k;
    }
  }
  return true;
}

static void keep_meeting(void *kept, const index_box *positions) { *(index_box *)kept = *positions; }

/* Puts the middle iteration of `own`, which is still in its kernel's indices, where it meets `like`. */
static bool move_to_meeting(stage *s, const grid_access *own, const grid_access *like) {
  grid_access middle = *own;
  for (int d = 0; d < DIMENSIONS; ++d) {
    middle.box.begin[d] += box_extent(&own->box, d) / 2;
    middle.box.end[d] = middle.box.begin[d] + 1;
  }
  index_box meeting = nowhere;
  find_meetings(&middle, like, keep_meeting, &meeting);
  int axis[DIMENSIONS];
  if (box_is_empty(&meeting) || !match_axes(own, like, axis)) return false;
  for (int d = 0; d < DIMENSIONS; ++d) {
    const int k = s->axis[d] = axis[d];
    s->origin[k] = meeting.begin[k] - middle.box.begin[d];
    s->range.begin[k] = own->box.begin[d] + s->origin[k];
    s->range.end[k] = own->box.end[d] + s->origin[k];
  }
  return true;
}

static void place_small_stage(stencil_search *search, stage *s, grid_access *unplaced) {
  const size_t count = place_accesses(search, s, &s->range, unplaced);
  int tries = 0;
  EACH_STAGE(other, search->loop) {
    if (!covers_grid(search->loop, other)) continue;
    EACH_ACCESS(like, other)
    for (const grid_access *own = unplaced; own < unplaced + count && tries < MAX_PLACES_TRIED; ++own) {
      if (!move_to_meeting(s, own, like)) continue;
      ++tries;
      set_core(search, s, s->range);
      if (!reaches_far(search->loop, s)) return;
    }
  }
  set_core(search, s, nowhere);
}

/* ---- What lies outside the cores ---- */

typedef struct outer_visit {
  stencil_search *search;
  const stage *stage;
  grid_access *accesses;
  outer_access_fn *visit;
  void *context;
} outer_visit;

static void visit_piece(const outer_visit *v, const index_box *piece) {
  const size_t count = place_accesses(v->search, v->stage, piece, v->accesses);
  for (const grid_access *a = v->accesses; a < v->accesses + count; ++a) v->visit(v->context, v->stage, a);
}

/* Takes the margin one layer at a time, in which each test for an edge has just one outcome. */
static void visit_margin(const outer_visit *v, int d, index_box piece) {
  const stage *s = v->stage;
  if (d == DIMENSIONS) {
    if (memcmp(&piece, &s->core, sizeof piece) != 0) visit_piece(v, &piece);
    return;
  }
  for (piece.begin[d] = s->range.begin[d]; piece.begin[d] < s->range.end[d]; piece.begin[d] = piece.end[d]) {
    piece.end[d] = piece.begin[d] == s->core.begin[d] ? s->core.end[d] : piece.begin[d] + 1;
    visit_margin(v, d + 1, piece);
  }
}

bool visit_outside_core(stencil_search *search, const stage *s, outer_access_fn *visit, void *context) {
  const outer_visit v = {search, s, arena_alloc(search->memory, (s->accesses->count + 1) * sizeof *v.accesses), visit,
                         context};
  if (!v.accesses) return false;
  if (box_volume(&s->core)) visit_margin(&v, 0, nowhere);
  else visit_piece(&v, &s->range);
  return true;
}

static void keep_clear_of(void *context, const stage *s, const grid_access *a) {
  stencil_search *search = context;
  EACH_STAGE(other, search->loop) {
    const int64_t before = box_volume(&other->clear);
    EACH_ACCESS(b, other) find_meetings(a, b, avoid_meeting, &other->clear);
    if (other == search->loop->largest && !search->obstacle && box_volume(&other->clear) < before - before / 4)
      search->obstacle = phrase(search->memory, "`%s` of %s may touch the inside of the grid from far away",
                                a->source->text, s->launch->kernel->name);
  }
}

/* Tiles cover the whole box around the cores, whose volume may not even fit in an integer. */
static bool cores_lie_far_apart(stencil_loop *loop) {
  index_box all = nowhere;
  EACH_STAGE(s, loop) box_include(&all, &s->core);
  double volume = 1;
  for (int d = 0; d < DIMENSIONS; ++d) volume *= (double)box_extent(&all, d);
  return volume > MAX_SPARSENESS * (double)box_volume(&loop->largest->range);
}

bool find_cores(stencil_search *search) {
  stencil_loop *loop = search->loop;
  size_t most_accesses = 1;
  EACH_STAGE(s, loop) {
    if (s->runs_ahead) s->range = nowhere;
    if (s->accesses->count > most_accesses) most_accesses = s->accesses->count;
  }
  grid_access *scratch = arena_alloc(search->memory, most_accesses * sizeof *scratch);
  loop->distances = arena_alloc(search->memory, (size_t)loop->count * (size_t)loop->count * sizeof *loop->distances);
  if (!scratch || !loop->distances || !find_margins(search)) return false;
  EACH_STAGE(s, loop) {
    if (!covers_grid(loop, s)) place_small_stage(search, s, scratch);
    s->clear = s->core;
  }
  if (cores_lie_far_apart(loop)) {
    search->obstacle = "its kernels' indices lie far apart";
    return false;
  }
  index_box *distances = loop->distances;
  EACH_STAGE(s, loop) {
    EACH_STAGE(other, loop) *distances++ = distances_between(s, other);
    if (!visit_outside_core(search, s, keep_clear_of, search)) return false;
  }
  return !search->obstacle;
}
