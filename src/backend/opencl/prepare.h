/* Makes a segment ready to submit. */
#ifndef CEXEC_OPENCL_PREPARE_H
#define CEXEC_OPENCL_PREPARE_H

#include "backend/gpu/host_driven.h"
#include "backend/gpu/launch_plan.h"
#include "backend/opencl/device.h"

/* Scratch memory lies there if it fits, since each block that a kernel reaches lengthens its launch. */
enum { BYTES_AFTER_SLOTS = 15 << 10 };

typedef struct opencl_segment {
  arena memory; /* holds this struct too */
  opencl_device *device;
  cl_command_queue queue; /* the scheduler's, unless the segment has its own */
  launch_plan plan;
  copy_node params; /* those that are not passed by value, from the arena to the device */
  unsigned *gates;  /* the host's copy */

  mutex lock; /* for what follows */
  host_run host;
  cl_event finished; /* of all that has been queued; NULL before the first submit */
  bool is_set_up;    /* the device has the parameters, and its scratch memory is clear */
  unsigned unflushed_launches;
  cx_error foreign_error;
} opencl_segment;

cx_status opencl_prepare(segment *seg, cx_error *err);
void opencl_release(segment *seg);
size_t opencl_show_arguments(segment *seg, argument_viewer *viewer);
void opencl_explain(const segment *seg, FILE *out);

/* After the launches were given new arguments: brings `params` up to date, and returns whether it had to. */
bool refresh_params(opencl_segment *p);

#endif
