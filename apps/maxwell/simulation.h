/* A whole run as one sender: the steps, their count so far, and snapshots that are written meanwhile. */
#ifndef APPS_MAXWELL_SIMULATION_H
#define APPS_MAXWELL_SIMULATION_H

#include "maxwell/grid.h"

#include <stdatomic.h>

typedef struct simulation {
  maxwell_grid device;
  maxwell_grid host; /**< the initial state, and then the latest snapshot */
  int64_t steps;
  const char *snapshot_folder; /**< NULL for no snapshots */
  cx_scheduler *writer;        /**< a CPU scheduler, for the snapshots */

  _Atomic int64_t steps_done; /**< the pipeline adds; anyone reads. After a stop, the fields are at this step */
  int64_t snapshot_step;      /**< set before each fork, and read by its writing branch */
} simulation;

/** Borrows `sim`. */
cx_sender *simulation_pipeline(simulation *sim);

#endif
