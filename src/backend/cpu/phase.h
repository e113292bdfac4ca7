/* Passes that run side by side, with a barrier after them, on as many threads as they have been timed to repay. */
#ifndef CEXEC_BACKEND_CPU_PHASE_H
#define CEXEC_BACKEND_CPU_PHASE_H

#include "backend/cpu/pass.h"
#include "pool/team.h"

/* Reading the clock costs as much as a small kernel, so work is timed in its first runs and then now and then. */
enum { FIRST_TIMED_RUNS = 3, RUNS_PER_TIMING = 16 };

/* Its passes' blocks are numbered through. */
typedef struct phase {
  pass *passes;
  uint32_t *ends; /* for each pass, the number after its last block */
  uint32_t pass_count;
  uint32_t launches;
  bool size_varies;
  bool reads_variables; /* under jit=on */
  bool uneven;          /* as last measured */
  double work;          /* iterations and bytes */
  double ns_per_work;   /* as last measured */
  int width;            /* the threads that this phase repays; 0 until it has been measured */
  unsigned runs;
} phase;

/* A thread that runs phases, one after another. */
typedef struct leader {
  const cx_scheduler *scheduler;
  pool *pool; /* NULL if it is on its own */
  const void *owner;
  team *team;           /* opened when it is first needed */
  const phase **widest; /* where it keeps the last phase that repaid a team */
} leader;

/* NULL if none is to be had. */
team *leader_team(leader *l);
void leader_dismiss(leader *l);

/* Makes an empty phase with room for `count` passes. False if there is no memory. */
bool phase_reserve(phase *ph, uint32_t count, arena *memory);
void phase_add(phase *ph, const pass *p);

void phase_run(phase *ph, leader *l);

#endif
