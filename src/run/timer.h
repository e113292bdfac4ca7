/* One timer thread for the process, alive while any timer is reserved. It runs no user code. */
#ifndef CEXEC_RUN_TIMER_H
#define CEXEC_RUN_TIMER_H

#include "pool/pool.h"

typedef struct timer {
  struct timer_service *service;
  int64_t deadline;
  size_t position;                    /* in the heap, from 1; 0 while it is not armed. Under the service's lock */
  void (*expire)(struct timer *self); /* on the timer thread; it only posts a task */
} timer;

/* Starts the timer thread if need be. False without memory or a thread; after true, timer_arm cannot fail. */
bool timer_reserve(timer *t);
void timer_release(timer *t);

void timer_arm(timer *t, int64_t nanoseconds);

/* True if the timer was armed, and will now not expire. */
bool timer_cancel(timer *t);

/* A pool for the steps after a timer, where their scheduler has no threads of its own. */
pool *timer_pool(const timer *t);

#endif
