#include "run/polled/order.h"

#include "run/polled/polled.h"
#include "run/steps/steps.h"

enum { LANES = 16 };
_Static_assert(ALL_LANES == (1 << LANES) - 1, "a lane_set has a bit for each lane");

/* Its atomics and the branches' lanes are sequentially consistent. Everyone writes before reading the others, so of two
 * branches that let go of a lane, or of one that does and a step that begins to wait, one sees the other. */
struct fork_order {
  uint32_t count;
  _Atomic uint32_t first_holder[LANES]; /* `count` if there is none; a branch that lets go of the lane raises it */
  atomic_bool has_waiters;              /* the poller sets it */
  list_link *waiters[];                 /* for each branch, the steps in it that wait for earlier branches */
};

static int lowest_lane(lane_set lanes) { return __builtin_ctz(lanes); }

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

bool order_create(plan *p, const step *fork, fork_order **order) {
  *order = NULL;
  if (!(fork->flags & STEP_HAS_LANES) || lanes_of_branches(fork) == 0) return true;
  const uint32_t count = (uint32_t)fork->sender->child_count;
  *order = arena_alloc(&p->memory, sizeof **order + count * sizeof(list_link *));
  if (!*order) return false;
  (*order)->count = count;
  for (uint32_t i = 0; i < count; ++i) (*order)->waiters[i] = NULL;
  return true;
}

/* Moves past the branches that have let go of `lane`. Returns whether any still holds it. */
static bool pass_on(struct fork_state *fork, int lane) {
  fork_order *order = fork_order_of(fork);
  uint32_t first = atomic_load(&order->first_holder[lane]);
  while (first < order->count && !(atomic_load(&fork_branch(fork, first)->lanes) >> lane & 1)) {
    if (!atomic_compare_exchange_strong(&order->first_holder[lane], &first, first + 1)) continue;
    if (++first < order->count && atomic_load(&order->has_waiters)) polled_wake(&order->waiters[first]);
  }
  return first < order->count;
}

/* A parent holds what its branches do. */
void order_keep_only(fiber *f, lane_set lanes) {
  while (f->fork && (atomic_load_explicit(&f->lanes, memory_order_relaxed) & ~lanes)) {
    lane_set unheld = 0;
    for (lane_set dropped = atomic_fetch_and(&f->lanes, lanes) & ~lanes; dropped != 0; dropped &= dropped - 1)
      if (!pass_on(f->fork, lowest_lane(dropped))) unheld |= 1U << lowest_lane(dropped);
    f = (fiber *)fiber_parent(f);
    lanes = ~unheld | f->at[f->at->jump].lanes;
  }
}

void order_note_step(fiber *f, const step *s) {
  order_keep_only(f, s->lanes);
  fork_order *order = s->kind == STEP_FORK && s->state ? fork_order_of(s->state) : NULL;
  if (!order) return;
  atomic_init(&order->has_waiters, false);
  for (int lane = 0; lane < LANES; ++lane) atomic_init(&order->first_holder[lane], order->count);
  lane_set held = 0;
  const step *before = s;
  for (uint32_t i = 0; i < order->count; ++i, before += before->link) {
    atomic_init(&fork_branch(s->state, i)->lanes, before[1].lanes);
    for (lane_set fresh = before[1].lanes & ~held; fresh != 0; fresh &= fresh - 1)
      atomic_init(&order->first_holder[lowest_lane(fresh)], i);
    held |= before[1].lanes;
  }
}

static bool is_behind_sibling(const fiber *branch, lane_set lanes) {
  fork_order *order = fork_order_of(branch->fork);
  for (; order && lanes != 0; lanes &= lanes - 1)
    if (atomic_load(&order->first_holder[lowest_lane(lanes)]) < branch_number(branch)) return true;
  return false;
}

list_link **order_place_to_wait(const fiber *f, lane_set lanes) {
  for (; f->fork; f = fiber_parent(f)) {
    if (!is_behind_sibling(f, lanes)) continue;
    fork_order *order = fork_order_of(f->fork);
    atomic_store(&order->has_waiters, true);
    if (is_behind_sibling(f, lanes)) return &order->waiters[branch_number(f)];
  }
  return NULL;
}

static bool consumer_has_turn(const fiber *consumer, const void *lanes) {
  return order_has_turn(consumer, *(const lane_set *)lanes);
}

/* The body of a split stands where its first consumer does. */
bool order_has_turn(const fiber *f, lane_set lanes) {
  for (; f->fork; f = fiber_parent(f))
    if (is_behind_sibling(f, lanes)) return false;
  root *top = CONTAINER_OF(f, root, fiber);
  return !is_split(top) || any_consumer(top, consumer_has_turn, &lanes);
}
