/* A Kokkos Tools connector expects one kernel or copy at a time, and regions that nest. So while one is loaded, such
 * work takes turns across the process. A fiber that cannot have the turn leaves its thread, and a timer retries it. */
#ifndef CEXEC_RUN_STEPS_TURN_H
#define CEXEC_RUN_STEPS_TURN_H

#include "run/fiber/runner.h"
#include "run/timer.h"

/* What one step needs to wait for the turn, and to be listed as an open region. */
typedef struct turn {
  timer timer;
  pool *follow_up; /* where the fiber tries again */
  fiber *fiber;
  int64_t waiting_since, opened_at;
  struct turn *next; /* among the open regions */
  bool overtaken;    /* a region that has kept others waiting too long */
} turn;

bool turn_init(turn *t, const cx_scheduler *s);
void turn_destroy(turn *t);

/* True if `f` alone may now talk to the tool. Otherwise it has been put aside, and will run its step again.
 * To begin something, it also waits for the regions of its operation's other branches. */
bool turn_take(turn *t, fiber *f, bool begins);
void turn_give_up(void);

/* Only the holder of the turn may call these. */
void turn_list_region(turn *t);
void turn_unlist_region(turn *t);

#endif
