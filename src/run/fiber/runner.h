/* A runner is one thread's turn at running fibers. It moves them between threads, and never recurses for them. */
#ifndef CEXEC_RUN_FIBER_RUNNER_H
#define CEXEC_RUN_FIBER_RUNNER_H

#include "run/fiber/fiber.h"

struct runner {
  fiber *ready, *last_ready; /* branches that wait for this thread */
  cx_scheduler *home;        /* the loop or executor whose task this is */
  bool owns_thread;          /* a pool's task or a waiting thread: it may block, and may stay in the pool */
  const visit *guest;        /* a thread in cx_sync_wait, which may take a seat */
  const void *owner;         /* the root of its fibers */
  int64_t turn_began;
  runner *outer;
};

/* Runs `f` on this thread as far as it can go without waiting for a pool or a device. */
void fiber_start(fiber *f);

/* The same, once the current runner has ended or this thread waits. */
void fiber_start_later(fiber *f);

/* Outside a runner: starts the fibers that were to start later. */
void start_due_fibers(void);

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

void runner_add_ready(runner *r, fiber *f);

/* Whether this thread is inside a step or the receiver of `owner`. */
bool is_running(const root *owner);

/* A stretch in which this thread waits for a root. */
typedef struct waiting {
  visit visit;
  int depth;
} waiting;

waiting waiting_begin(void);
void waiting_run(waiting *w, fiber *f);
void waiting_until_changed(waiting *w, pool *p, const void *owner, futex_word *word, uint32_t seen);
void waiting_end(const waiting *w);

/* The functions below return true if the step may go on here and now. Otherwise the step returns `*f`: NULL if the
 * fiber was handed to another thread, which will run the step again; else the fiber, whose channel has changed. */

typedef enum wait_kind {
  WAIT_BEFORE_STEP, /* notices a stop request */
  WAIT_FOR_OUTCOME,
  WAIT_TO_PACE /* the host needs no result, so it is not counted */
} wait_kind;

static inline bool may_block(const runner *r) { return r->owns_thread && !r->ready; }

bool await_device_slowly(runner *r, fiber **f, wait_kind kind);

static inline bool await_device(runner *r, fiber **f, wait_kind kind) {
  return (*f)->pending.count == 0 || await_device_slowly(r, f, kind);
}

static inline bool runner_is_on(const runner *r, const cx_scheduler *s) {
  if (s->pool) return r->owns_thread && !r->ready && pool_current() == s->pool;
  return !s->backend->post || s == r->home;
}

bool move_slowly(runner *r, fiber **f, cx_scheduler *s);

static inline bool move_to(runner *r, fiber **f, cx_scheduler *s) { return runner_is_on(r, s) || move_slowly(r, f, s); }

/* Both: what host code needs. */
static inline bool reach_host(runner *r, fiber **f, const step *s) {
  return await_device(r, f, WAIT_BEFORE_STEP) && move_to(r, f, s->scheduler);
}

/* Between the rounds of something on `s`: whether other work has waited long enough for this thread. */
bool turn_is_over(runner *r, const cx_scheduler *s);

/* Queues `f` behind that work. Returns `f` if it has to go on here, else NULL. */
fiber *give_way(runner *r, fiber *f, cx_scheduler *s);

#endif
