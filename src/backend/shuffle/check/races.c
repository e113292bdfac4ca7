/* Finds races, and reads of what was never written, from the stamps in a shadow.
 *
 * Accesses of one kind, reads or atomic updates, need no order among themselves. Within a launch, which runs depth
 * first, the earliest of them can stand for all: whatever is unordered with a later one is so with that too. Branches
 * run in any order, so there a crowd keeps them. */
#include "backend/shuffle/check/launch.h"

/* For memory that the host has written, before all time. */
enum { WRITTEN_UNSEEN = CX_STAMP_WRITES + 1 };

typedef enum relation { ORDERED, IN_THIS_LAUNCH, IN_OTHER_BRANCH, LENT } relation;

static relation relation_to_launch(cx_stamp stamp) {
  if (cx_is_in(running.unordered, stamp)) return IN_OTHER_BRANCH;
  cx_period times;
  const launch_record *earlier = find_launch(running.past, stamp, &times);
  if (!earlier) return ORDERED;
  const launch_order order = order_of_launch(earlier, running.past);
  if (order == LAUNCH_LENT) return LENT;
  if (order == LAUNCH_UNORDERED) {
    running.unordered = times;
    return IN_OTHER_BRANCH;
  }
  running.state->also_ordered[cx_track_of(stamp)] = times;
  return ORDERED;
}

/* An object's cells are used again without being cleared, so only rounds within its lifetime count. */
static inline relation relation_to(cx_stamp stamp, const holder *in) {
  const cx_check_state *state = running.state;
  if (cx_is_before_launch(state, stamp) || stamp >= state->now) return ORDERED;
  if (stamp < state->launch) return in->object ? ORDERED : relation_to_launch(stamp);
  return depth_of_parting(stamp) > (in->object ? in->object->depth : -1) ? IN_THIS_LAUNCH : ORDERED;
}

/* False if it is no marker, or if all of its crowd is known to come first. */
static bool find_crowd(cx_stamp stamp, crowd *found) {
  if (!is_marker(stamp) || stamp < running.state->all_ordered) return false;
  const launch_record *maker =
      stamp >= running.record.begin ? &running.record : find_launch(running.past, stamp, &(cx_period){0});
  if (maker) *found = crowd_at(running.past, maker, stamp);
  return maker != NULL;
}

static inline void require_before(const touch *t, const holder *in, cx_stamp earlier) {
  const relation r = relation_to(earlier, in);
  if (r == LENT) note_reliance(t, in, earlier);
  else if (r != ORDERED) report_race(t, in, earlier);
}

/* A crowd that this launch has joined holds another's access, which makes the better report. */
static void require_crowd_before(const touch *t, const holder *in, cx_stamp marker) {
  cx_stamp at = marker;
  for (crowd c; find_crowd(at, &c); at = c.earlier)
    if (c.latest < running.record.begin) require_before(t, in, c.latest);
  if (!is_marker(at)) require_before(t, in, at);
  running.ordered_marker = marker;
}

static inline void require_order(const touch *t, const holder *in, cx_stamp earlier) {
  if (!is_marker(earlier)) require_before(t, in, earlier);
  else if (earlier != running.ordered_marker) require_crowd_before(t, in, earlier);
}

static cx_stamp without_iteration(cx_stamp stamp, cx_stamp launch_begin) {
  return launch_begin + (stamp - launch_begin) % CX_TICK;
}

static cx_stamp make_crowd(const holder *in, cx_stamp earlier, cx_stamp own) {
  crowd c;
  bool is_crowd = false;
  while ((is_crowd = find_crowd(earlier, &c)) && relation_to(c.latest, in) != IN_OTHER_BRANCH) earlier = c.earlier;
  if (!is_crowd && (is_marker(earlier) || relation_to(earlier, in) != IN_OTHER_BRANCH)) return 0;
  const cx_stamp marker = add_crowd(running.past, &running.record, (crowd){own, earlier});
  if (!marker) report_no_memory();
  return marker;
}

static inline cx_stamp join_crowd(const holder *in, cx_stamp earlier, cx_stamp now) {
  const cx_stamp own = without_iteration(now, running.record.begin);
  known_joining *known = &running.joinings[(earlier / CX_TICK + earlier + own) % KNOWN_JOININGS];
  if (known->earlier != earlier || known->own != own)
    *known = (known_joining){earlier, own, make_crowd(in, earlier, own)};
  return known->marker ? known->marker : now;
}

static inline void note_among_like(const holder *in, cx_stamp *stamp, cx_stamp now) {
  if (is_marker(*stamp)) {
    if (*stamp < running.record.begin) *stamp = join_crowd(in, *stamp, now);
    return;
  }
  const relation r = relation_to(*stamp, in);
  if (r == IN_OTHER_BRANCH) *stamp = join_crowd(in, without_iteration(*stamp, running.unordered.begin), now);
  else if (r != IN_THIS_LAUNCH) *stamp = now;
}

static void note_plain(const touch *t, const holder *in, cx_cell *cell, cx_stamp now) {
  require_order(t, in, cell->write);
  if (t->access < CX_STORE) {
    note_among_like(in, &cell->read, now);
    return;
  }
  require_order(t, in, cell->read);
  *cell = (cx_cell){.write = now + CX_STAMP_WRITES};
}

static void note_atomic(const touch *t, const holder *in, cx_cell *cell, cx_stamp now) {
  require_order(t, in, cell->read);
  if (!(cell->write & CX_STAMP_IS_ATOMIC)) {
    require_order(t, in, cell->write);
    /* Later updates must come after this plain write too, as they must after a read. */
    if (cell->read < cell->write) cell->read = cell->write;
  }
  note_among_like(in, &cell->write, now + CX_STAMP_WRITES + CX_STAMP_IS_ATOMIC);
}

void fit_cells(shadow *s, size_t offset, size_t bytes) {
  const size_t end = offset + bytes == s->bytes && bytes > sizeof(uint64_t) ? 0 : offset + bytes;
  const int shift = __builtin_ctzl(offset | end | (size_t)1 << s->shift);
  if (shift == s->shift) return;
  if (!shadow_refine(s, shift)) report_no_memory();
  atomic_fetch_add(&regions_version, 1);
  forget_views();
}

static void require_written(const touch *t, const holder *in, const region *r, cx_cell *first, const cx_cell *end) {
  size_t unwritten = 0;
  for (cx_cell *cell = first; cell < end; ++cell) {
    if (cell->write) continue;
    const int shift = r ? r->shadow.shift : 0;
    if (!r || may_be_written_unseen(r, (size_t)(cell - r->shadow.cells) << shift, (size_t)1 << shift))
      cell->write = WRITTEN_UNSEEN;
    else ++unwritten;
  }
  const bool needs_all = t->access == CX_LOAD || t->access == CX_MODIFY || t->access == CX_UPDATE;
  if (needs_all ? unwritten > 0 : t->access == CX_LOAD_RECORD && unwritten == (size_t)(end - first))
    report_unwritten(t, in);
}

void note_touch(const touch *t, const holder *in, shadow *s, const region *r) {
  const size_t offset = (size_t)(t->at - in->begin);
  fit_cells(s, offset, t->bytes);
  cx_cell *first = s->cells + (offset >> s->shift), *end = s->cells + ((offset + t->bytes - 1) >> s->shift) + 1;
  if (t->access != CX_STORE) require_written(t, in, r, first, end);
  const cx_stamp now = running.state->now + (cx_stamp)t->site;
  const cx_stamp all_ordered = running.state->all_ordered;
  const bool is_atomic = t->access > CX_MODIFY, writes = t->access >= CX_STORE;
  for (cx_cell *cell = first; cell < end; ++cell) {
    if (is_atomic) note_atomic(t, in, cell, now);
    else if (cell->write >= all_ordered || cell->read >= all_ordered) note_plain(t, in, cell, now);
    else if (writes) cell->write = now + CX_STAMP_WRITES;
    else cell->read = now;
  }
}
