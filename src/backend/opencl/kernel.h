/* A loaded kernel, which has an instance for each list of blocks that it is told of.
 *
 * NVIDIA's runtime seems to read a kernel's list only when it starts a queued launch: setting another list meanwhile
 * made launches fail, or crashed it. So an instance keeps its first list until it is released. */
#ifndef CEXEC_OPENCL_KERNEL_H
#define CEXEC_OPENCL_KERNEL_H

#include "backend/gpu/generate.h"
#include "backend/opencl/device.h"

enum { MAX_KERNEL_INSTANCES = 32 };

typedef struct kernel_instance {
  cl_kernel handle;
  digest list; /* zero until it has one */
} kernel_instance;

/* A loaded_kernel's `function`. Use it under the device's lock. */
typedef struct opencl_kernel {
  cl_program program; /* its instances keep it alive */
  char name[ENTRY_NAME_BYTES];
  kernel_instance instances[MAX_KERNEL_INSTANCES];
  int next_replaced;
  cl_kernel handle; /* of the instance that is launched next */

  /* Its latest launch, if the same again would need no call but the one that queues it. */
  bool can_repeat;
  uint64_t svm_changes;
  const unsigned *gate;
  char params[MAX_PARAMETER_BYTES];
} opencl_kernel;

/* `kernel` is zeroed. */
cl_int kernel_init(opencl_kernel *kernel, cl_program program, const char *name);

/* Makes `handle` an instance that has been told of the first `count` of the device's `reached`. */
cl_int kernel_name_blocks(opencl_kernel *kernel, const opencl_device *d, size_t count);

#endif
