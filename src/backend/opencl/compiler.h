/* Compiles generated source for an OpenCL device, and loads the result. */
#ifndef CEXEC_OPENCL_COMPILER_H
#define CEXEC_OPENCL_COMPILER_H

#include "backend/opencl/device.h"

/* A loaded_kernel's `function`. Use it under the device's lock. */
typedef struct opencl_kernel {
  cl_kernel handle;
  digest named; /* of the blocks that it was last told of */

  /* Its latest launch, if the same again would need no call but the one that queues it. */
  bool can_repeat;
  uint64_t svm_changes;
  const unsigned *gate;
  char params[MAX_PARAMETER_BYTES];
} opencl_kernel;

/* A compilation's `architecture` is the number of a device that has a context. */
extern const gpu_compiler opencl_compiler;
extern const gpu_driver opencl_loader;

#endif
