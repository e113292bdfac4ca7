/* A device's shared virtual memory: allocating it, and the list of its blocks.
 *
 * Pinned memory is fine-grained if the device has that. Otherwise only one side can use it at a time. Such a block is
 * mapped for the host, except while it is lent to a queue; see reach.h. */
#ifndef CEXEC_OPENCL_SVM_H
#define CEXEC_OPENCL_SVM_H

#include "backend/opencl/device.h"

extern const block_source svm_source;

static inline bool svm_is_coarse(const opencl_device *d) { return !(d->sharing & CL_DEVICE_SVM_FINE_GRAIN_BUFFER); }

/* MEMORY_DEVICE, MEMORY_SHARED, or MEMORY_HOST if it is none of this device's. */
memory_kind svm_locate(opencl_device *d, const void *p);

/* The device that has `p` as its MEMORY_DEVICE, or NULL. */
opencl_device *svm_holder(const void *p);

/* ---- Under the device's lock ---- */

typedef struct svm_block {
  char *begin;
  size_t bytes;
  memory_use use;
  bool is_reached;           /* by the command that is being queued */
  cl_command_queue borrower; /* NULL unless it is lent */
  cl_event taken_back;       /* after its latest loan, or NULL */
} svm_block;

static inline bool svm_takes_turns(const opencl_device *d, const svm_block *b) {
  return b->use == USE_PINNED && svm_is_coarse(d);
}

/* NULL if it is none of this device's. */
svm_block *svm_block_around(const opencl_device *d, uintptr_t address);

#endif
