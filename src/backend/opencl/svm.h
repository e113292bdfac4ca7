/* A device's shared virtual memory.
 *
 * Pinned memory is fine-grained if the device has that. Otherwise only one side can use it at a time. Such a block is
 * mapped for the host, and is lent to each command that can reach it: unmapped before it, and mapped again after it. */
#ifndef CEXEC_OPENCL_SVM_H
#define CEXEC_OPENCL_SVM_H

#include "backend/opencl/compiler.h"

extern const block_source svm_source;

static inline bool svm_is_coarse(const opencl_device *d) { return !(d->sharing & CL_DEVICE_SVM_FINE_GRAIN_BUFFER); }

/* MEMORY_DEVICE, MEMORY_SHARED, or MEMORY_HOST if it is none of this device's. */
memory_kind svm_locate(opencl_device *d, const void *p);

/* The device that has `p` as its MEMORY_DEVICE, or NULL. */
opencl_device *svm_holder(const void *p);

/* ---- Under the device's lock ---- */

/* What a command can reach: the blocks whose addresses are among some bytes, and perhaps all of the user's. */
typedef struct svm_reach {
  const void *bytes;
  size_t size;
  bool follows_pointers;
} svm_reach;

/* These stand round a command. Call the second also if the first has failed, and again later if it fails itself. */
cl_int svm_lend(opencl_device *d, cl_command_queue queue, svm_reach reach);
cl_int svm_take_back(opencl_device *d, cl_command_queue queue);

/* Between those two: tells the runtime which blocks the kernel may touch. */
cl_int svm_name_blocks(opencl_device *d, opencl_kernel *kernel);

#endif
