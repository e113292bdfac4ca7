/* cx_when_all and cx_when_any, as far as the host runs them. */
#include "run/steps.h"

typedef struct branch {
  fiber fiber;
  step *first, *end;
  uint32_t span; /* it starts this many branches, from itself on */
} branch;

typedef struct fork_state {
  atomic_size_t running;     /* branches decrement, acq_rel, so that the last sees every result */
  _Atomic(fiber *) decisive; /* the first to fail; in a race, the first to end */
  atomic_bool stopped;       /* a branch was stopped */
  fiber *parent;
  step *step;
  size_t count;
  stop_node stop;
  branch branches[];
} fork_state;

void *fork_state_create(frame *owner, step *s) {
  const size_t count = s->sender->child_count;
  fork_state *fork = arena_alloc(&owner->plan.memory, sizeof *fork + count * sizeof(branch));
  if (!fork) return NULL;
  fork->step = s;
  fork->count = count;
  bool reserved = true;
  for (branch *b = fork->branches; b < fork->branches + count; ++b, s += s->link) {
    fiber_init(&b->fiber);
    b->first = s + 1;
    b->end = s + s->link;
    if (owner->plan.has_device_work) reserved &= pending_reserve(&b->fiber.pending, 1);
  }
  if (reserved) return fork;
  fork_state_free(fork);
  return NULL;
}

void fork_state_free(void *state) {
  fork_state *fork = state;
  for (size_t i = 0; i < fork->count; ++i) fiber_free(&fork->branches[i].fiber);
}

static fiber *begin_branch(fork_state *fork, branch *b) {
  const fiber *parent = fork->parent;
  fiber *f = &b->fiber;
  f->task.owner = parent->task.owner;
  f->task.run = run_posted_fiber;
  f->at = b->first;
  f->frame = parent->frame;
  f->channel = CHANNEL_VALUE;
  f->sent = f->resumed = f->stranded = false;
  f->in_race = parent->in_race || is_race(fork->step);
  f->values = parent->values;
  f->stop = &fork->stop;
  f->round = parent->round;
  f->fork = fork;
  if (parent->pending.count > 0) fiber_inherit_pending(f, &parent->pending);
  if (!has_values(f)) f->at = b->end;
  return f;
}

static void run_span(task *t);

/* Offers the upper half of the branches to other threads, again and again, and keeps the first for this one. */
static fiber *share_out(fork_state *fork, branch *first, uint32_t span) {
  for (; span > 1; span -= span / 2) {
    branch *other = first + (span - span / 2);
    other->span = span / 2;
    other->fiber.fork = fork;
    other->fiber.task.owner = fork->parent->task.owner;
    other->fiber.task.run = run_span;
    fiber_post(&other->fiber, fork->step->scheduler->pool);
  }
  return begin_branch(fork, first);
}

static void run_span(task *t) {
  branch *b = CONTAINER_OF(t, branch, fiber.task);
  run_posted_fiber(&share_out(b->fiber.fork, b, b->span)->task);
}

/* On a device the branches only submit, which is quick, and in a fixed order it repeats. */
fiber *run_fork(runner *r, fiber *f, step *s) {
  if (!enter(r, &f, s, s + s->jump)) return f;
  const bool in_parallel = s->scheduler->pool && !scheduler_is_device(s->scheduler);
  if (in_parallel && !move_to(r, &f, s->scheduler)) return f;
  fork_state *fork = s->state;
  fork->parent = f;
  atomic_init(&fork->running, fork->count);
  atomic_init(&fork->decisive, NULL);
  atomic_init(&fork->stopped, false);
  stop_enter(&fork->stop, f->stop, NULL);
  if (in_parallel) return share_out(fork, fork->branches, (uint32_t)fork->count);
  for (size_t i = fork->count - 1; i > 0; --i) runner_add_ready(r, begin_branch(fork, &fork->branches[i]));
  return begin_branch(fork, fork->branches);
}

static void gather_values(fiber *parent, const fork_state *fork, const fiber *only) {
  value_buffer *out = fiber_spare(parent);
  cx_status status = CX_OK;
  bool sent = false;
  for (size_t i = 0; i < fork->count && status == CX_OK; ++i) {
    const fiber *f = &fork->branches[i].fiber;
    if (!f->sent || (only && f != only)) continue;
    sent = true;
    if (f->values.count > 0) status = buffer_append(out, f->values);
  }
  if (sent && fiber_check_kept(parent, fork->step, status)) fiber_send(parent, buffer_list(out));
}

static void gather_device_work(fiber *parent, fork_state *fork) {
  for (size_t i = 0; i < fork->count; ++i) {
    fiber *f = &fork->branches[i].fiber;
    if (f->pending.count > 0) fiber_inherit_pending(parent, &f->pending);
    f->pending.count = 0;
    if (f->failure) fiber_recover(f);
  }
  if (parent->pending.count > 0) pending_tidy(&parent->pending);
}

static fiber *join(fork_state *fork) {
  fiber *parent = fork->parent;
  const fiber *decisive = atomic_load_explicit(&fork->decisive, memory_order_relaxed);
  const bool stopped =
      decisive ? decisive->channel == CHANNEL_STOPPED : atomic_load_explicit(&fork->stopped, memory_order_relaxed);
  stop_leave(&fork->stop);
  if (decisive && decisive->failure) fiber_fail(parent, failure_ref(decisive->failure));
  else if (stopped) fiber_stop(parent);
  else gather_values(parent, fork, decisive);
  gather_device_work(parent, fork);
  return go_to(parent, fork->step + fork->step->jump + 1);
}

fiber *run_branch_end(runner *r, fiber *f, step *s) {
  fork_state *fork = f->fork;
  const bool race = is_race(s);
  if (race && !await_device(r, &f, WAIT_FOR_OUTCOME)) return f;
  if (race || !has_values(f)) {
    fiber *nobody = NULL;
    if (race || f->failure) atomic_compare_exchange_strong(&fork->decisive, &nobody, f);
    else atomic_store(&fork->stopped, true);
    if (!atomic_load(&fork->stop.requested)) stop_request(&fork->stop);
  }
  const bool last = atomic_load_explicit(&fork->running, memory_order_acquire) == 1 ||
                    atomic_fetch_sub_explicit(&fork->running, 1, memory_order_acq_rel) == 1;
  return last ? join(fork) : NULL;
}
