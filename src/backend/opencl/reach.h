/* Makes the blocks that a command can reach ready for it.
 *
 * A runtime must be told which blocks a kernel may touch, and works on each of them at every launch: NVIDIA's takes 4
 * us for a launch, and 0.5 more for each block. So it is told of those that the parameters point into. A wide launch,
 * which may stray into others, is told of all.
 *
 * A coarse-grained pinned block is unmapped on the queue before the first command that reaches it. The queue keeps this
 * loan until the host is about to wait for it, or until another queue needs the block. */
#ifndef CEXEC_OPENCL_REACH_H
#define CEXEC_OPENCL_REACH_H

#include "backend/gpu/actions.h"
#include "backend/opencl/kernel.h"

typedef struct svm_reach {
  const void *bytes; /* hold addresses in the blocks, at any alignment */
  size_t size;
  const void *gate, *failure_report; /* or NULL */
  launch_straying straying;
} svm_reach;

/* ---- Under the device's lock ---- */

/* Before a command. `kernel` is NULL for a copy. Sets `*stays_open` if the same command needs no further call of this,
 * until a block is made or freed, or the kernel is given another reach. */
cl_int open_reach(opencl_device *d, cl_command_queue queue, const svm_reach *reach, opencl_kernel *kernel,
                  bool *stays_open);

/* Before a block is freed: a runtime may refuse a queued kernel that was told of it. */
void finish_wide_launches(opencl_device *d);

/* ---- These take the lock ---- */

/* Queues the mapping of all that is lent to `queue`. After a failure, it may be called again. */
cl_int take_back_loans(opencl_device *d, cl_command_queue queue);

/* Before a pinned block gets a new owner: returns when it is mapped. Another operation's kernel may have it. */
void settle_loan(opencl_device *d, const void *block);

/* Before a queue is released. */
void forget_queue(opencl_device *d, cl_command_queue queue);

#endif
