/* Runs a segment without a graph. The host queues the steps, and waits wherever a loop or a branch must be decided. */
#ifndef CEXEC_GPU_HOST_DRIVEN_H
#define CEXEC_GPU_HOST_DRIVEN_H

#include "backend/gpu/actions.h"

typedef struct host_run host_run;

/* Each queues one piece of work on the segment's queue. It returns the driver's own code, which is 0 for success. */
typedef struct queue_ops {
  int (*launch)(host_run *run, const launch *l);
  int (*copy)(host_run *run, const copy_node *copy);
  int (*foreign)(host_run *run, const foreign_work *work);
  int (*fill_slot)(host_run *run, const slot_input *input);
} queue_ops;

/* Where a run of such a segment stands. The actions hold the rest of that. */
struct host_run {
  const queue_ops *queue;
  const segment *seg;
  bool *conditions;      /* pinned: one for each DO_HOST_LOOP and DO_HOST_BRANCH */
  const unsigned *gates; /* the back end copies them here before each call of host_run_advance but the first */
  uint64_t waits;        /* for decisions, and not for a probe's marks */
  bool awaits_decision;  /* the next wait is one of those */
  action *cursor;        /* NULL when all is queued, or the run has halted or failed */
  int result;
};

void host_run_begin(host_run *run, action *first);

/* Queues work up to the next decision. Unless `cursor` is then NULL, call it again when the queue has done that work.
 */
int host_run_advance(host_run *run);

/* ---- For gates.c ---- */

enum { NOT_BEGUN, IN_HEAD, AT_TEST, IN_BODY, BETWEEN_ROUNDS }; /* an action's phase */

static inline void move_to(action **cursor, action *a) {
  *cursor = a;
  if (a) a->phase = NOT_BEGUN;
}

bool advance_list(host_run *run, action **cursor);

/* Between two rounds. Also true if the run had ended already. */
bool host_run_halts_for_stop(const host_run *run);

#endif
