/* A runner is the state of one thread while it runs fibers: it lives on that thread's stack, from the start of a task,
 * a cx_start or a wait until no fiber is left. It decides whether a step may block there, and hands the fiber to
 * another thread if not. Branches queue in it and are not called, so nested forks need no deep stack. */
#ifndef CEXEC_RUN_FIBER_RUNNER_H
#define CEXEC_RUN_FIBER_RUNNER_H

#include "run/fiber/fiber.h"

struct runner {
  fiber *ready, *last_ready; /* branches that wait for this thread */
  cx_scheduler *executor;    /* the `loop` scheduler or executor whose task this is, or NULL */
  bool owns_thread;          /* a pool's task or a waiting thread: it may block, and may stay in the pool */
  const visit *sync_wait;    /* set for a thread in cx_sync_wait, which may join a pool and help it */
  const void *owner;         /* the root of its fibers */
  int64_t slice_began;       /* when other work was first seen to wait for this thread, or 0 */
  runner *outer;             /* the runner whose user code has started this one */
};

/* Runs `f` on this thread as far as it can go without waiting for a pool or a device. */
void fiber_start(fiber *f);

/* The same, once the current runner has ended or this thread waits. */
void fiber_start_later(fiber *f);

/* Outside a runner: starts the fibers that were to start later. */
void start_due_fibers(void);

/* The function of every fiber's task. */
void run_posted_fiber(task *t);

/* From within a pool's task: runs `f` as if that task were its own. */
static inline void fiber_run_as_task(fiber *f) {
  f->posted_to = NULL;
  run_posted_fiber(&f->task);
}

/* Queues `f` on a pool. */
static inline void fiber_post(fiber *f, pool *p) {
  f->posted_to = NULL;
  pool_post(p, &f->task);
}

/* Queues a branch to run on this thread, when the current fiber has ended or is suspended. */
void runner_add_ready(runner *r, fiber *f);

/* Whether this thread is inside a step or the receiver of `owner`. */
bool is_running(const root *owner);

/* Lasts while this thread waits for a root, and puts aside how deep its runners were nested. */
typedef struct waiting {
  visit visit;
  int depth;
} waiting;

waiting waiting_begin(void);

/* Runs `f` on this thread, which may block for it. */
void waiting_run(waiting *w, fiber *f);

/* Returns when `word` no longer holds `seen`. Meanwhile it runs the tasks of `owner` in `p`, which may be NULL. */
void waiting_until_changed(waiting *w, pool *p, const void *owner, futex_word *word, uint32_t seen);
void waiting_end(const waiting *w);

/* The functions below return true if the step may go on here and now. Otherwise the step returns `*f`: NULL if the
 * fiber was handed to another thread, which will run the step again; else the fiber, whose channel has changed. */

typedef enum wait_kind {
  WAIT_BEFORE_STEP, /* a stop request that is found after the wait stops the fiber */
  WAIT_FOR_OUTCOME, /* only a fault of the device changes the channel */
  WAIT_TO_THROTTLE  /* keeps a host loop from running far ahead; it is not counted as a host wait */
} wait_kind;

/* Blocking must hold up neither the caller of cx_start nor a branch that is queued here. */
static inline bool may_block(const runner *r) { return r->owns_thread && !r->ready; }

bool await_pending_segments(runner *r, fiber **f, wait_kind kind);

/* Waits until the fiber's pending segments have finished. */
static inline bool await_device(runner *r, fiber **f, wait_kind kind) {
  return (*f)->pending.count == 0 || await_pending_segments(r, f, kind);
}

static inline bool runner_is_on(const runner *r, const cx_scheduler *s) {
  if (s->pool) return r->owns_thread && !r->ready && pool_current() == s->pool;
  return !s->backend->post || s == r->executor;
}

bool change_thread(runner *r, fiber **f, cx_scheduler *s);

/* Takes the fiber to a thread of `s`, unless it is on one. */
static inline bool move_to(runner *r, fiber **f, cx_scheduler *s) {
  return runner_is_on(r, s) || change_thread(r, f, s);
}

/* What a host function needs: the device has finished, and the fiber is on the step's scheduler. */
static inline bool reach_host(runner *r, fiber **f, const step *s) {
  return await_device(r, f, WAIT_BEFORE_STEP) && move_to(r, f, s->scheduler);
}

/* For a loop on `s`, between its rounds: whether other work has waited long enough for this thread. */
bool time_slice_is_over(runner *r, const cx_scheduler *s);

/* Queues `f` behind that work. Returns `f` if it has to go on here, else NULL. */
fiber *yield_thread(runner *r, fiber *f, cx_scheduler *s);

#endif
