/* Pipelines of host functions that do next to nothing: each task adds 1 to a counter. The counters are borrowed. */
#ifndef BENCH_SUBJECTS_TASKS_H
#define BENCH_SUBJECTS_TASKS_H

#include <cexec/cexec.h>

#include "inputs/tasks.h"

cx_sender *task_one(uint32_t *counters);
cx_sender *task_chain(uint32_t *counters);
cx_sender *task_fork(uint32_t *counters);
cx_sender *task_bulk(uint32_t *counters);
cx_sender *task_fib(uint32_t *counters);

typedef struct spawner {
  cx_scheduler *pool;
  cx_scope *scope;
  uint32_t *counters;
} spawner;

/** Spawns the tasks, and joins them. Borrows `from`. */
cx_sender *task_spawn(spawner *from);

#endif
