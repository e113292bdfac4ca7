/* How one segment runs on a GPU: the method, and the launches with their kernels, parameters and sizes. A back end
 * calls these functions in order, and then makes its own queue commands or graph from `lowering`. */
#ifndef CEXEC_GPU_LAUNCH_PLAN_H
#define CEXEC_GPU_LAUNCH_PLAN_H

#include "backend/backend.h"
#include "backend/gpu/choose.h"
#include "backend/gpu/persistent/room.h"
#include "backend/gpu/tiles/rewrite.h"

#include <stdio.h>

typedef struct launch_plan {
  const segment *seg;
  gpu_device *device;
  arena *memory; /* the back end's, which holds all that the plan points to */
  tiled_loop_memory *tiled_loops;
  survey facts;
  choice choice;
  lowering lowering;
  action *straight;         /* NULL, or the graph has this form too; see straight.h */
  launch persistent_launch; /* the whole lowering, if that is the choice */
  action persistent_action;
  const loaded_kernel *builds[TEAM_KINDS]; /* of its kernel, so far */
  unsigned block_bytes_of_steps;           /* its block memory, but for what it holds */
  held_layout held;
  char *scratch;
  size_t scratch_bytes;
  unsigned *gates; /* within it, or NULL */
} launch_plan;

/* Tiles the loops that gain by it, and sets `facts` and `choice`. */
void launch_plan_choose(launch_plan *plan, const segment *seg, gpu_device *device, arena *memory);

/* Compiles and loads the kernels, and sets `lowering` and `scratch_bytes`. It may turn a persistent kernel into a
 * graph. A back end that then changes `choice` calls it again. */
cx_status launch_plan_complete(launch_plan *plan, cx_error *err);

/* Gives the launches `scratch_bytes` of device memory. The back end zeroes it before the first submit, and before each
 * one if there is a loop or a kernel that can fail. */
void launch_plan_bind(launch_plan *plan, void *scratch);

/* Gives back the memory of the tiled loops. Nothing of the segment may be running. */
void launch_plan_release(launch_plan *plan);

/* For `show_arguments` and `resize` of device_ops. */
size_t launch_plan_show_arguments(launch_plan *plan, argument_viewer *viewer);
bool launch_plan_resize(launch_plan *plan);

/* One line, with no newline. */
void launch_plan_explain(const launch_plan *plan, FILE *out);

#endif
