/* The steps that run several things at once. */
#include "generator.h"

enum { MOST_BRANCHES = 4, FOLD_ABOVE_VALUES = MOST_VALUES / MOST_BRANCHES };

/* Gives each writable array to one branch, or to all for reading. */
static void share_out(generator *g, const site *at, site *branches, int count) {
  unsigned taken = 0;
  for (int b = 0; b < count; ++b) {
    branches[b] = inside(at);
    branches[b].writable = 0;
    branches[b].sent = NEVER;
    branches[b].has_siblings = true;
    branches[b].may_fail = g->program->flavour == FLAVOUR_RACY;
  }
  for (int array = 0; array < ARRAYS && count > 0; ++array) {
    if (!(at->writable >> array & 1) || one_in(g, 4)) continue;
    branches[draw(g, count)].writable |= 1U << array;
    taken |= 1U << array;
  }
  for (int b = 0; b < count; ++b) branches[b].readable = (at->readable & ~taken) | branches[b].writable;
}

step *generate_when_all(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  site branches[MOST_BRANCHES];
  const int count = one_in(g, 4) ? draw(g, MOST_BRANCHES + 1) : 2;
  const bool are_single = one_in(g, 3); /* such branches can fuse */
  const bool are_spread = !at->one_segment && one_in(g, 4);
  share_out(g, at, branches, count);
  site joined = {.sent = NEVER};
  for (site *b = branches; b < branches + count; ++b) {
    step *move = are_spread ? generate_move(g, STEP_CONTINUES_ON, b) : NULL;
    step *work = are_single ? generate_kernel(g, b) : generate_pipe(g, b);
    add_child(s, move ? pair_of(g, STEP_PIPE, b, move, work) : work);
    if (b->sent == ALWAYS) joined.least += b->least;
    if (b->sent != NEVER) joined.most += b->most;
    if (b->sent > joined.sent) joined.sent = b->sent;
  }
  if (joined.sent == ALWAYS) take_values(at, &joined);
  else if (joined.sent == PERHAPS) note_either(at, &joined);
  return at->most > FOLD_ABOVE_VALUES ? pair_of(g, STEP_PIPE, at, s, generate_combine(g, at)) : s;
}

/* Lets step `b` use only what no step that may run beside it writes, and write only what none uses. */
static void share_along_edges(generator *g, const step *dag, site *steps, int b) {
  site *own = &steps[b];
  own->writable &= (unsigned)draw(g, 1 << ARRAYS);
  own->readable &= own->writable | (unsigned)draw(g, 1 << ARRAYS);
  for (int earlier = 0; earlier < b; ++earlier) {
    if (leads_to(dag, earlier, b)) continue;
    own->readable &= ~steps[earlier].writable;
    own->writable &= ~steps[earlier].readable;
  }
}

step *generate_dag(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  site steps[MOST_CHILDREN];
  const int count = 1 + draw(g, g->program->flavour == FLAVOUR_RACY ? MOST_BRANCHES : MOST_CHILDREN - 2);
  const bool are_single = one_in(g, 2);
  s->flag = one_in(g, 2);
  for (int b = 0; b < count; ++b) {
    for (int from = 0; from < b; ++from)
      if (one_in(g, 2)) s->mask |= edge_bit(from, b);
    share_out(g, at, &steps[b], 1);
    share_along_edges(g, s, steps, b);
    site inner = steps[b];
    add_child(s, are_single ? generate_kernel(g, &inner) : generate_pipe(g, &inner));
  }
  return s;
}

static void add_forever(generator *g, step *race, const site *at, int variant) {
  step *forever = new_step(g, STEP_FOREVER, at);
  forever->number = variant;
  add_child(race, forever);
}

/* An endless loop races only against a timer, which needs nothing of the scheduler that the loop keeps busy. */
static step *timeout(generator *g, site *at) {
  step *race = new_step(g, STEP_WHEN_ANY, at);
  add_child(race, generate_plain(g, STEP_DELAY, at));
  add_forever(g, race, at, FOREVER_LOOP);
  return race;
}

step *generate_when_any(generator *g, step_kind kind, site *at) {
  if (!(g->machine->serials >> at->scheduler & 1) && one_in(g, 8)) return timeout(g, at);
  step *s = new_step(g, kind, at);
  site branches[MOST_BRANCHES];
  const int count = 1 + draw(g, 3);
  share_out(g, at, branches, count);
  if (one_in(g, 3)) add_forever(g, s, at, draw(g, FOREVER_LOOP));
  for (int b = 0; b < count; ++b) {
    add_child(s, generate_pipe(g, &branches[b]));
    note_either(&branches[0], &branches[b]);
  }
  if (at->sent > branches[0].sent) branches[0].sent = at->sent;
  take_values(at, &branches[0]);
  return s;
}

/* The start of work that is spawned. */
static site apart(const site *at) {
  site inner = inside(at);
  inner.in_loop = false;
  return inner;
}

step *on_own_scheduler(generator *g, site *at) {
  at->scheduler = -1;
  step *first = generate_move(g, STEP_SCHEDULE, at);
  return pair_of(g, STEP_PIPE, at, first, generate_pipe(g, at));
}

step *generate_scope(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  const site spawner = apart(at);
  site works[MOST_BRANCHES];
  const int count = draw(g, MOST_BRANCHES);
  share_out(g, &spawner, works, count);
  for (int b = 0; b < count; ++b) add_child(s, on_own_scheduler(g, &works[b]));
  s->flag = g->program->flavour == FLAVOUR_RACY && one_in(g, 3);
  return s;
}

step *generate_future(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  site work = apart(at);
  add_child(s, on_own_scheduler(g, &work));
  take_values(at, &work);
  return s;
}
