/* Segments on the CPU, for every back end that has no device. */
#ifndef CEXEC_BACKEND_CPU_EXECUTE_H
#define CEXEC_BACKEND_CPU_EXECUTE_H

#include "backend/backend.h"
#include "base/stop.h"

/* For the slots of `backend`. The forks of a segment hold no loops and no branches. */
cx_status cpu_prepare(segment *seg, cx_error *err);
void cpu_release(segment *seg);

/* For kept plans. A prepared segment reads arguments from its nodes alone, unless it has tiles. */
bool cpu_has_tiles(const segment *seg);
size_t cpu_held_bytes(const segment *seg);

void cpu_explain(const segment *seg, FILE *out);

typedef struct cpu_run {
  stop_node *stop;
  const void *owner;
  bool (*should_pause)(void *user); /* asked between rounds */
  void *user;
} cpu_run;

typedef enum cpu_outcome { CPU_DONE, CPU_STOPPED, CPU_FAILED, CPU_PAUSED } cpu_outcome;

/* Runs the segment, or goes on with it after a pause. If its scheduler has a pool, the caller has a seat there. */
cpu_outcome cpu_execute(segment *seg, const cpu_run *run);

#endif
