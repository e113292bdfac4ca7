/* What fork.c shares with dag.c. */
#ifndef CEXEC_RUN_STEPS_FORK_H
#define CEXEC_RUN_STEPS_FORK_H

#include "run/polled/order.h"
#include "run/steps/steps.h"

/* Each branch copies its parent's unfinished segments; where that is too many in all, the fork waits for them. */
enum { MAX_INHERITED_ENTRIES = 1 << 18 };

/* A branch that waits for a device holds a thread. Where more would begin with such a wait, the fork waits for them. */
enum { MAX_WAITING_BRANCHES = 64 };

typedef struct branch {
  cx_then_fn *function; /* set if the branch is one cx_then and nothing else */
  void *user;
  fiber fiber;
  step *first, *end;
  size_t ends_to_count; /* itself, and those that ended before it on its thread: one decrement serves them all */
} branch;

/* On a pool, threads claim the branches in order. While some are unclaimed `help_task` lies in a queue, so that other
 * threads can join in, and so that a branch which blocks or waits holds up no other. */
typedef struct fork_state {
  atomic_size_t claimed;
  atomic_size_t running;       /* branches and `help_task` decrement, acq_rel, so that the last sees every result */
  _Atomic(fiber *) decisive;   /* the first to fail; in a race, the first to end */
  atomic_bool has_device_work; /* a branch has ended with segments still pending */
  atomic_bool stopped;         /* a branch was stopped */
  task help_task;
  bool in_parallel;
  bool owns_past; /* it is an outermost fork, and has given its parent one */
  fiber *parent;
  step *step;
  size_t count;
  size_t host_first;     /* how many branches begin with a host function */
  struct dag_state *dag; /* NULL unless it is a cx_dag, which has no use for `claimed` and `help_task` */
  fork_order *order;     /* NULL unless collectives in the branches must keep their order */
  stop_node stop;
  branch branches[];
} fork_state;

/* Whether the pending segments of `f` should be awaited before so many branches take them over. */
static inline bool should_wait_first(const fork_state *fork, const fiber *f, size_t heirs) {
  return f->pending.count * heirs > MAX_INHERITED_ENTRIES ||
         (heirs > MAX_WAITING_BRANCHES && fork->host_first > MAX_WAITING_BRANCHES);
}

/* Readies a branch, apart from its pending segments. */
static inline void copy_parent(fork_state *fork, branch *b) {
  const fiber *parent = fork->parent;
  fiber *f = &b->fiber;
  f->task.owner = parent->task.owner;
  f->at = b->first;
  f->frame = parent->frame;
  f->channel = CHANNEL_VALUE;
  f->sent = f->resumed = f->was_refused = false;
  f->in_race = parent->in_race || is_race(fork->step);
  f->in_cleanup = parent->in_cleanup;
  f->values = parent->values;
  f->stop = &fork->stop;
  f->round = parent->round;
  f->fork = fork;
  if (parent->past) f->past = past_ref(parent->past);
}

static inline void note_branch_outcome(fork_state *fork, fiber *f, bool race) {
  if (f->pending.count > 0) atomic_store_explicit(&fork->has_device_work, true, memory_order_relaxed);
  if (race || !has_values(f)) {
    fiber *nobody = NULL;
    if (race || f->failure) atomic_compare_exchange_strong(&fork->decisive, &nobody, f);
    else atomic_store(&fork->stopped, true);
    if (!atomic_load(&fork->stop.requested)) stop_request(&fork->stop);
  }
}

static inline bool is_last_to_end(fork_state *fork, size_t ended) {
  return atomic_load_explicit(&fork->running, memory_order_acquire) == ended ||
         atomic_fetch_sub_explicit(&fork->running, ended, memory_order_acq_rel) == ended;
}

/* All branches have ended. Returns the parent. */
fiber *fork_join(fork_state *fork);

/* NULL without memory. */
struct dag_state *dag_state_create(frame *owner, const step *s);

/* Like a step, these return the fiber to go on with. */
fiber *dag_begin(runner *r, fork_state *fork);
fiber *dag_end_branch(runner *r, fiber *f);

#endif
