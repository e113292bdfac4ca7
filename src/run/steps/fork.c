/* cx_when_all and cx_when_any, as far as the host runs them. */
#include "run/steps/fork.h"

static bool calls_host_function(const step *s) {
  return s->kind == STEP_BULK || s->kind == STEP_ASYNC ||
         ((s->kind == STEP_THEN || s->kind == STEP_LET) && s->sender->channel == CHANNEL_VALUE);
}

void *fork_state_create(frame *owner, step *s) {
  const size_t count = s->sender->child_count;
  fork_state *fork = arena_alloc(&owner->plan.memory, sizeof *fork + count * sizeof(branch));
  if (!fork || !order_create(&owner->plan, s, &fork->order)) return NULL;
  fork->dag = NULL;
  if (is_dag(s) && !(fork->dag = dag_state_create(owner, s))) return NULL;
  fork->step = s;
  fork->count = count;
  fork->host_first = 0;
  bool reserved = true;
  for (branch *b = fork->branches; b < fork->branches + count; ++b, s += s->link) {
    fiber_init(&b->fiber);
    b->first = s + 1;
    b->end = s + s->link;
    const bool is_function = s->link == 2 && s[1].kind == STEP_THEN && s[1].sender->channel == CHANNEL_VALUE;
    b->function = is_function && !is_race(s) ? s[1].sender->then : NULL;
    b->user = is_function ? s[1].sender->user : NULL;
    if (!owner->plan.has_device_work) continue;
    reserved &= pending_reserve(&b->fiber.pending, 1);
    const step *first = b->first;
    while (first->kind == STEP_BODY || first->kind == STEP_MOVE) ++first;
    fork->host_first += calls_host_function(first);
  }
  if (reserved) return fork;
  fork_state_free(fork);
  return NULL;
}

const fiber *fiber_parent(const fiber *f) { return f->fork ? f->fork->parent : NULL; }

fiber *fork_branch(fork_state *fork, size_t number) { return &fork->branches[number].fiber; }

fork_order *fork_order_of(const fork_state *fork) { return fork->order; }

size_t branch_number(const fiber *f) { return (size_t)(CONTAINER_OF(f, branch, fiber) - f->fork->branches); }

void fork_state_free(void *state) {
  fork_state *fork = state;
  for (size_t i = 0; i < fork->count; ++i) fiber_free(&fork->branches[i].fiber);
}

static inline fiber *begin_branch(fork_state *fork, branch *b) {
  fiber *f = &b->fiber;
  b->ends_to_count = 1;
  copy_parent(fork, b);
  if (fork->parent->pending.count > 0) fiber_inherit_pending(f, &fork->parent->pending);
  if (!has_values(f)) f->at = b->end;
  return f;
}

static size_t claim(fork_state *fork) {
  const size_t seen = atomic_load_explicit(&fork->claimed, memory_order_relaxed);
  return seen >= fork->count ? seen : atomic_fetch_add_explicit(&fork->claimed, 1, memory_order_relaxed);
}

/* Returns the claimed branch, if there was one, or the parent, if all have ended. */
static inline fiber *next_fiber(fork_state *fork, size_t index, size_t ended) {
  if (index >= fork->count) return is_last_to_end(fork, ended) ? fork_join(fork) : NULL;
  fiber *next = begin_branch(fork, &fork->branches[index]);
  fork->branches[index].ends_to_count += ended;
  return next;
}

static void help_with_branches(task *help_task) {
  fork_state *fork = CONTAINER_OF(help_task, fork_state, help_task);
  const size_t index = claim(fork);
  const bool more = index + 1 < fork->count;
  if (more) pool_post(fork->step->scheduler->pool, help_task);
  fiber *f = next_fiber(fork, index, !more);
  if (f) fiber_run_as_task(f);
}

/* On a device one thread runs all branches. They only submit, which is quick, and their order then never varies. */
fiber *run_fork(runner *r, fiber *f, step *s) {
  if (!enter(r, &f, s, s + s->jump)) return f;
  fork_state *fork = s->state;
  if (should_wait_first(fork, f, fork->count) && !await_device(r, &f, WAIT_BEFORE_STEP)) return f;
  const bool in_parallel = s->scheduler->pool && !scheduler_is_device(s->scheduler) && s->sender->child_count > 1;
  if (in_parallel && !move_to(r, &f, s->scheduler)) return f;
  fork->parent = f;
  fork->in_parallel = in_parallel;
  fork->owns_past = atomic_load_explicit(&checks_are_in_use, memory_order_relaxed) && !f->past;
  if (fork->owns_past) f->past = past_create();
  atomic_init(&fork->running, fork->count + in_parallel);
  atomic_init(&fork->decisive, NULL);
  atomic_init(&fork->stopped, false);
  atomic_init(&fork->has_device_work, false);
  stop_enter(&fork->stop, f->stop, NULL);
  if (fork->dag) return dag_begin(r, fork);
  if (in_parallel) {
    atomic_init(&fork->claimed, 1);
    fork->help_task = (task){.run = help_with_branches, .owner = f->task.owner};
    pool_post(s->scheduler->pool, &fork->help_task);
  } else {
    for (size_t i = fork->count - 1; i > 0; --i) runner_add_ready(r, begin_branch(fork, &fork->branches[i]));
  }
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

/* The parent takes over the pending segments of its branches. */
static void clear_branches(fiber *parent, fork_state *fork) {
  for (size_t i = 0; i < fork->count; ++i) {
    fiber *f = &fork->branches[i].fiber;
    if (f->pending.count > 0) fiber_inherit_pending(parent, &f->pending);
    f->pending.count = 0;
    if (f->failure) fiber_recover(f);
  }
  if (parent->pending.count > 0) pending_tidy(&parent->pending);
}

static void join_pasts(fiber *parent, fork_state *fork) {
  if (fork->owns_past) past_drop(&parent->past);
  for (branch *b = fork->branches; b < fork->branches + fork->count; ++b) {
    past_join(&parent->past, b->fiber.past);
    past_drop(&b->fiber.past);
  }
}

__attribute__((noinline)) fiber *fork_join(fork_state *fork) {
  fiber *parent = fork->parent;
  const fiber *decisive = atomic_load_explicit(&fork->decisive, memory_order_relaxed);
  const bool stopped =
      decisive ? decisive->channel == CHANNEL_STOPPED : atomic_load_explicit(&fork->stopped, memory_order_relaxed);
  stop_leave(&fork->stop);
  if (parent->past) join_pasts(parent, fork);
  if (decisive && decisive->failure) fiber_fail(parent, failure_ref(decisive->failure));
  else if (stopped) fiber_stop(parent);
  else if (!fork->dag) gather_values(parent, fork, decisive);
  if (decisive || atomic_load_explicit(&fork->has_device_work, memory_order_relaxed) || parent->pending.count > 0)
    clear_branches(parent, fork);
  return go_to(parent, fork->step + fork->step->jump + 1);
}

/* Goes on with the next branches on the fork's pool. One that is a lone cx_then needs no fiber unless it fails. */
static fiber *claim_next(runner *r, fork_state *fork, size_t ended) {
  for (const step *const opener = fork->step; runner_is_on(r, opener->scheduler); ++ended) {
    const size_t index = claim(fork);
    ended += index + 1 >= fork->count && pool_take_back(&fork->help_task);
    branch *b = index < fork->count ? &fork->branches[index] : NULL;
    if (!b || !b->function || fork->parent->pending.count > 0) return next_fiber(fork, index, ended);
    value_buffer *out = b->fiber.buffers;
    buffer_clear(out);
    cx_call call = {.in = fork->parent->values,
                    .out = out,
                    .scheduler = opener->policy,
                    .environment = opener->environment,
                    .stop = &fork->stop};
    const cx_status status = b->function(&call, b->user);
    if (status != CX_OK || call.failure) {
      fiber_conclude(next_fiber(fork, index, ended), b->first, &call, status);
      return go_to(&b->fiber, b->end);
    }
    fiber_send(&b->fiber, buffer_list(out));
  }
  return next_fiber(fork, fork->count, ended);
}

fiber *run_branch_end(runner *r, fiber *f, step *s) {
  fork_state *fork = f->fork;
  if (fork->dag) return dag_end_branch(r, f);
  const bool race = is_race(s);
  if (race && !await_device(r, &f, WAIT_FOR_OUTCOME)) return f;
  note_branch_outcome(fork, f, race);
  const size_t ended = CONTAINER_OF(f, branch, fiber)->ends_to_count;
  return fork->in_parallel ? claim_next(r, fork, ended) : next_fiber(fork, fork->count, ended);
}
