/* A work-stealing pool.
 *
 * A thread computes only while it holds one of the pool's seats. A thread that waits for its own operation may take a
 * free seat and help, and one that blocks gives its seat to another thread, so waits inside tasks cannot starve it. */
#ifndef CEXEC_POOL_POOL_H
#define CEXEC_POOL_POOL_H

#include "base/system.h"

#include <cexec/status.h>

typedef struct pool pool;

typedef struct task {
  struct task *next; /* the queue's */
  void (*run)(struct task *self);
  const void *owner; /* its operation */
} task;

/* Starts `threads` threads now, at least one, and more as they are needed. */
cx_status pool_create(int seats, int threads, pool **out, cx_error *err);

/* No task may be queued. Callable from one of the pool's own threads. */
void pool_destroy(pool *p);

int pool_seats(const pool *p);

/* How many threads can really run at once. */
int pool_cpu_count(const pool *p);

/* From a seat of `p`, the task runs before older ones unless it is stolen; from elsewhere, after them. */
void pool_post(pool *p, task *t);

/* From a seat of `p`: queues `t` behind all other work. */
void pool_yield(pool *p, task *t);

/* The pool that started the calling thread, if it has a seat there. */
pool *pool_of_worker(void);

/* For a task that has finished: the newest task of its seat, if that has the given owner. */
task *pool_take_own(const void *owner);

/* Removes `t` if it is the newest task of the caller's seat. */
bool pool_take_back(const task *t);

extern THREAD_LOCAL pool *seated_in;

/* The pool in which the calling thread has a seat, or NULL. */
static inline pool *pool_current(void) { return seated_in; }

/* Whether other work is waiting for the seat that the calling thread has. */
bool pool_has_backlog(void);

/* A stretch of code in which the calling thread may change seats. It ends in the pool where it began, if any. */
typedef struct visit {
  pool *origin;
} visit;

static inline visit visit_begin(void) { return (visit){pool_current()}; }
void visit_end(const visit *v);

/* Takes a seat in `p` if one is free. */
bool visit_join(const visit *v, pool *p);

/* Gives up the seat before blocking. False if the thread must stay, since no other could be started. */
bool visit_step_aside(const visit *v);

/* The lowest bit of a watched word says that a thread sleeps on it. */
enum { WORD_SLEEPERS = 1, WORD_STEP = 2 };

/* Something that waiting threads attend to besides a pool. */
typedef struct chore {
  bool (*run)(const visit *v, const void *owner); /* returns whether it got anything done */
  bool (*is_due)(void);                           /* whether the calling thread should put its work aside for it */
  void (*count_wait)(int change);                 /* the calling thread begins (1) or ends (-1) a wait */

  /* Stands in for futex_wait. Returns false if the wait is hopeless. */
  bool (*rest)(const visit *v, const void *owner, futex_word *word, uint32_t expected);
} chore;

extern const chore *waiters_chore; /* NULL, or set by a constructor */

static inline bool chore_is_due(void) { return waiters_chore && waiters_chore->is_due(); }

static inline void chore_count_wait(int change) {
  if (waiters_chore) waiters_chore->count_wait(change);
}

/* Returns once the word no longer holds `seen`, or the chore finds that hopeless. Meanwhile it runs the work of `owner`
 * in `p`, which may be NULL. */
void visit_wait(const visit *v, pool *p, const void *owner, futex_word *word, uint32_t seen);

/* The same in the middle of a step, for a thread with a seat, which it has again afterwards. It does no chore. */
void pool_wait(const void *owner, futex_word *word, uint32_t seen);

static inline uint32_t word_read(futex_word *word) { return atomic_load(word) & ~(uint32_t)WORD_SLEEPERS; }

/* One thread at a time. A waiter may free the word as soon as it has changed. */
static inline void word_advance(futex_word *word) {
  if (atomic_exchange(word, word_read(word) + WORD_STEP) & WORD_SLEEPERS) futex_wake_all(word);
}

#endif
