#include "run/polled/order.h"

#include "run/steps/steps.h"

/* What a cx_let returns is not known until it has run. */
static lane_set own_lanes(const step *s) {
  if (s->kind == STEP_LET) return ALL_LANES;
  if (s->kind == STEP_AWAIT) return split_lanes(s->sender->awaited);
  return s->kind == STEP_POLLED ? sender_polled(s->sender)->lanes : 0;
}

static lane_set lanes_of_loop(const step *end) {
  lane_set lanes = 0;
  for (const step *s = end + end->jump; s < end; ++s) lanes |= own_lanes(s);
  return lanes;
}

static lane_set lanes_of_branches(const step *fork) {
  lane_set lanes = 0;
  for (const step *s = fork; s[s->link].kind == STEP_BRANCH_END; s += s->link) lanes |= s[1].lanes;
  return lanes;
}

/* The steps after `s` have theirs. */
static lane_set lanes_from(const step *s) {
  switch (s->kind) {
  case STEP_BRANCH_END: return 0;
  case STEP_SEGMENT: return s[s->jump].lanes;
  case STEP_FORK: return lanes_of_branches(s) | s[s->jump].lanes;
  case STEP_LOOP_END: return lanes_of_loop(s) | s[1].lanes;
  case STEP_IF: return s[1].lanes | s[s->link + 1].lanes;
  case STEP_ELSE: return s[s->jump + s[s->jump].jump].lanes;
  default: return own_lanes(s) | s[1].lanes;
  }
}

void order_plan(plan *p, lane_set after) {
  for (uint32_t i = p->count; i > 0; --i) {
    step *s = &p->steps[i - 1];
    s->lanes = s->kind == STEP_END ? after : lanes_from(s);
    s->flags |= STEP_HAS_LANES;
  }
}

/* From the last branch, which tends to hold its lanes longest. */
static lane_set held_by_first(struct fork_state *fork, size_t count, lane_set wanted) {
  lane_set held = 0;
  while (count > 0 && held != wanted) held |= atomic_load(&fork_branch(fork, --count)->lanes) & wanted;
  return held;
}

/* A parent holds what its branches do. Each writes its own lanes before it reads the others', so the last sees all. */
void order_keep_only(fiber *f, lane_set lanes) {
  while (f->fork && (atomic_load_explicit(&f->lanes, memory_order_relaxed) & ~lanes)) {
    const lane_set dropped = atomic_fetch_and(&f->lanes, lanes) & ~lanes;
    struct fork_state *siblings = f->fork;
    f = (fiber *)fiber_parent(f);
    const step *fork = f->at;
    const lane_set at_stake = f->fork ? dropped & ~fork[fork->jump].lanes : 0;
    lanes = ~at_stake | held_by_first(siblings, fork->sender->child_count, at_stake);
  }
}

void order_note_step(fiber *f, const step *s) {
  order_keep_only(f, s->lanes);
  if (s->kind != STEP_FORK || !s->state) return;
  const step *before = s;
  for (size_t i = 0; i < s->sender->child_count; ++i, before += before->link)
    atomic_init(&fork_branch(s->state, i)->lanes, before[1].lanes);
}

static bool consumer_has_turn(const fiber *consumer, const void *lanes) {
  return order_has_turn(consumer, *(const lane_set *)lanes);
}

/* The body of a split stands where its first consumer does. */
bool order_has_turn(const fiber *f, lane_set lanes) {
  for (; f->fork; f = fiber_parent(f))
    if (held_by_first(f->fork, branch_number(f), lanes) != 0) return false;
  root *top = CONTAINER_OF(f, root, fiber);
  return !is_split(top) || any_consumer(top, consumer_has_turn, &lanes);
}
