/* A fork on the CPU, with the forks inside it, as one graph of passes. It runs in one of two ways:
 * - in step, a phase for each level. That is cheapest, and each thread keeps its part of every range;
 * - as tasks, each pass as soon as those before it have ended. That is for slow passes that cannot fill the pool. */
#ifndef CEXEC_BACKEND_CPU_FORK_H
#define CEXEC_BACKEND_CPU_FORK_H

#include "backend/cpu/phase.h"

typedef struct cpu_fork cpu_fork;

/* A pass, or with none a place where branches part or meet. */
typedef struct vertex {
  task task;
  cpu_fork *fork;
  struct vertex *next;          /* every edge leads forward in this list */
  struct successor *successors; /* the latest first */
  phase alone;
  uint32_t level, predecessors;
  _Atomic uint32_t unmet; /* predecessors yet to end. They decrement, acq_rel, and the last one restores it */
  atomic_bool halted;     /* it has failed, or is to be skipped. It clears this when it has told its successors */
  bool is_narrow;         /* it has fewer blocks than the pool has seats */
  int64_t ns;             /* if it is narrow: as last measured */
} vertex;

typedef struct successor {
  vertex *vertex;
  struct successor *next;
} successor;

struct cpu_fork {
  const segment *seg;
  vertex *first; /* all others come after it, and only the last has no successor */
  phase *levels;
  uint32_t level_count, launches;
  double cost_of_tasks_ns; /* infinite if they cannot help */
  bool as_tasks, is_timed;
  unsigned runs_until_timing;
  futex_word ends; /* advances at the end of each run as tasks */
};

/* NULL if there is no memory. */
cpu_fork *fork_prepare(const segment *seg, const fork_node *fork, bool repeats, arena *memory);

/* A failure skips just what comes after it. Returns how many launches the fork has. */
uint32_t fork_run(cpu_fork *fork, leader *l);

#endif
