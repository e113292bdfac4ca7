#include "run/steps/turn.h"

#include "run/steps/steps.h"

enum {
  RETRY_NS = 100000,
  /* A region may be waiting for the very branch that waits for it. After this long the branch goes on inside it. */
  PATIENCE_NS = 2000000000
};

static atomic_bool taken;
static turn *open_regions; /* belongs to whoever has the turn */

static void forget_parent(void) {
  atomic_store(&taken, false);
  open_regions = NULL;
}

__attribute__((constructor(101))) static void guard_fork(void) { pthread_atfork(NULL, NULL, forget_parent); }

static void retry(timer *expired) {
  const turn *t = CONTAINER_OF(expired, turn, timer);
  fiber_post(t->fiber, t->follow_up);
}

bool turn_init(turn *t, const cx_scheduler *s) {
  *t = (turn){0};
  if (!timer_reserve(&t->timer)) return false;
  t->timer.expire = retry;
  t->follow_up = s->pool ? s->pool : timer_pool(&t->timer);
  return true;
}

void turn_destroy(turn *t) { timer_release(&t->timer); }

static bool lies_in(const fiber *f, const fiber *ancestor) {
  while (f && f != ancestor) f = fiber_parent(f);
  return f != NULL;
}

/* The branches of a race do not wait for each other, since that would decide it. */
static bool waits_for_region(turn *t, const fiber *f) {
  if (f->in_race || stop_requested(f->stop)) return false;
  bool waits = false;
  for (turn *region = open_regions; region; region = region->next) {
    if (region->overtaken || region->fiber->task.owner != f->task.owner || lies_in(f, region->fiber)) continue;
    if (t->waiting_since < region->opened_at) t->waiting_since = now_ns();
    region->overtaken = now_ns() - t->waiting_since > PATIENCE_NS;
    waits |= !region->overtaken;
  }
  return waits;
}

bool turn_take(turn *t, fiber *f, bool begins) {
  if (begins) t->fiber = f;
  if (!atomic_exchange(&taken, true)) {
    if (!begins || !waits_for_region(t, f)) {
      t->waiting_since = 0;
      return true;
    }
    turn_give_up();
  }
  timer_arm(&t->timer, RETRY_NS);
  return false;
}

void turn_give_up(void) { atomic_store(&taken, false); }

void turn_list_region(turn *t) {
  t->overtaken = false;
  t->opened_at = now_ns();
  t->next = open_regions;
  open_regions = t;
}

void turn_unlist_region(turn *t) {
  turn **link = &open_regions;
  while (*link && *link != t) link = &(*link)->next;
  if (*link) *link = t->next;
}
