/* A step that waits for something outside: a callback, a timer, a split or a scope. */
#ifndef CEXEC_RUN_STEPS_SUSPENSION_H
#define CEXEC_RUN_STEPS_SUSPENSION_H

#include "base/list.h"
#include "run/steps/steps.h"

/* The event may come while the step is still being set up. So the step and the event each call suspension_pass once,
 * and whichever is second goes on with the fiber. */
typedef struct suspension {
  fiber *fiber;
  atomic_int parties_left; /* both decrement, acq_rel, so that the second sees what the first wrote */
  stop_listener listener;
} suspension;

static inline void suspension_begin(suspension *s, fiber *f) {
  s->fiber = f;
  atomic_init(&s->parties_left, 2);
  stop_listener_init(&s->listener);
  f->resumed = true;
}

/* Returns the fiber to the second caller, and NULL to the first, who may not touch the step again. */
static inline fiber *suspension_pass(suspension *s) {
  fiber *f = s->fiber;
  return atomic_fetch_sub_explicit(&s->parties_left, 1, memory_order_acq_rel) == 1 ? f : NULL;
}

/* Ends a step that has been resumed. */
static inline fiber *suspension_end(suspension *s, step *at) {
  stop_listener_close(&s->listener);
  s->fiber->resumed = false;
  return go_to(s->fiber, at + 1);
}

/* A consumer of an awaitable, which is a split, a future or a scope's join. Its outcome is written straight into its
 * fiber. */
typedef struct waiter {
  suspension suspension;
  awaitable *awaited;
  const step *step;
  list_link link; /* under the awaitable's lock */
  bool leaving;   /* it was stopped, and stays only until the work has ended */
  bool has_loan;  /* its fiber may refer to the awaitable's segments, whose frame must stay until the loan is back */
} waiter;

static inline waiter *waiter_of(list_link *link) { return link ? CONTAINER_OF(link, waiter, link) : NULL; }
static inline waiter *waiter_after(const waiter *w) { return waiter_of(w->link.next); }

/* Empties the list, and returns its members, oldest first, chained for waiter_after. */
waiter *waiters_take(list_link **list);

/* Resumes a waiter that is in no list. */
void waiter_complete(waiter *w);

/* Resumes a chain from waiters_take, once the current runner has ended. */
void waiters_complete_later(waiter *first);

#endif
