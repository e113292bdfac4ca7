/* cx_dag, as far as the host runs it: a fork in which the last predecessor of a branch to end releases it.
 * Every branch is released in every run, and one that is to be skipped goes straight to its end. So the counts, the
 * lanes of collectives and the join need no second way out. */
#include "base/predecessors.h"
#include "run/steps/fork.h"

typedef struct dag_state {
  const dag *edges;
  step gate; /* where a released branch begins, so that it looks for a stop only when its turn has come */
  uint32_t *roots, root_count;
  _Atomic uint32_t unmet[]; /* predecessors yet to end. They decrement, acq_rel, and the last one restores it */
} dag_state;

dag_state *dag_state_create(frame *owner, const step *s) {
  const dag *edges = sender_dag(s->sender);
  dag_state *state = arena_alloc(&owner->plan.memory, sizeof *state + edges->count * sizeof *state->unmet);
  uint32_t *roots = arena_alloc(&owner->plan.memory, edges->count * sizeof *roots);
  if (!state || !roots) return NULL;
  *state = (dag_state){.edges = edges, .gate.kind = STEP_DAG_GATE, .roots = roots};
  for (uint32_t k = 0; k < edges->count; ++k) {
    const uint32_t count = dag_steps_count(dag_before(edges, k));
    atomic_init(&state->unmet[k], count);
    if (count == 0) roots[state->root_count++] = k;
  }
  return state;
}

static void hand_over(runner *r, const fork_state *fork, branch *b) {
  if (fork->in_parallel) fiber_post(&b->fiber, fork->step->scheduler->pool);
  else runner_add_ready(r, &b->fiber);
}

/* Returns branch `k`, and hands over the one that was kept before it, if any. Callers count down, and a thread takes
 * its newest task first, so the earliest goes first. */
static branch *release(runner *r, fork_state *fork, uint32_t k, branch *kept) {
  if (kept) hand_over(r, fork, kept);
  branch *b = &fork->branches[k];
  b->ends_to_count = 1;
  b->fiber.task.owner = fork->parent->task.owner;
  b->fiber.fork = fork;
  b->fiber.at = &fork->dag->gate;
  return b;
}

static fiber *go_on_with(runner *r, const fork_state *fork, branch *b) {
  if (!fork->in_parallel || runner_is_on(r, fork->step->scheduler)) return &b->fiber;
  hand_over(r, fork, b);
  return NULL;
}

fiber *dag_begin(runner *r, fork_state *fork) {
  const dag_state *state = fork->dag;
  atomic_init(&fork->running, fork->count);
  branch *kept = NULL;
  for (uint32_t k = state->root_count - 1; k > 0; --k) kept = release(r, fork, state->roots[k], kept);
  return go_on_with(r, fork, release(r, fork, state->roots[0], kept));
}

/* Takes over the device work and the past of the branches before `f`, which nobody changes until the join. */
static void follow(fiber *f, const fork_state *fork, dag_steps before) {
  if (before.begin == before.end) fiber_inherit_pending(f, &fork->parent->pending);
  if (!f->past && !atomic_load_explicit(&fork->has_device_work, memory_order_relaxed)) return;
  for (const uint32_t *k = before.begin; k < before.end; ++k) {
    const fiber *earlier = &fork->branches[*k].fiber;
    fiber_inherit_pending(f, &earlier->pending);
    if (f->past) past_join(&f->past, earlier->past);
  }
  pending_tidy(&f->pending);
}

fiber *run_dag_gate(runner *r, fiber *f, step *s) {
  (void)r, (void)s;
  fork_state *fork = f->fork;
  branch *b = CONTAINER_OF(f, branch, fiber);
  copy_parent(fork, b);
  /* A failed predecessor may have found the flag set by a request that stop_requested does not show yet. */
  if (atomic_load(&fork->stop.requested) || stop_requested(&fork->stop)) fiber_stop(f);
  else follow(f, fork, dag_before(fork->dag->edges, (size_t)(b - fork->branches)));
  return go_to(f, has_values(f) ? b->first : b->end);
}

fiber *dag_end_branch(runner *r, fiber *f) {
  fork_state *fork = f->fork;
  const branch *ended = CONTAINER_OF(f, branch, fiber);
  const dag_steps after = dag_after(fork->dag->edges, (size_t)(ended - fork->branches));
  if (f->pending.count > 0 && should_wait_first(fork, f, dag_steps_count(after)) &&
      !await_device(r, &f, WAIT_FOR_OUTCOME))
    return f;
  note_branch_outcome(fork, f, false);
  branch *kept = NULL;
  for (const uint32_t *k = after.end; k-- > after.begin;)
    if (is_last_predecessor(&fork->dag->unmet[*k], dag_steps_count(dag_before(fork->dag->edges, *k))))
      kept = release(r, fork, *k, kept);
  if (!kept) return is_last_to_end(fork, ended->ends_to_count) ? fork_join(fork) : NULL;
  kept->ends_to_count += ended->ends_to_count;
  return go_on_with(r, fork, kept);
}
