/* Array accumulators on the CPU. Each block of a pass folds into a copy of its own, so such a pass has few blocks.
 * They depend on the kernel and its sizes alone, so that the totals have the same bits on any number of threads. */
#ifndef CEXEC_BACKEND_CPU_PRIVATE_ARRAYS_H
#define CEXEC_BACKEND_CPU_PRIVATE_ARRAYS_H

#include "base/arena.h"
#include "segment/segment.h"

typedef struct private_arrays private_arrays;

/* With enough copies for any count that the launch's range can have. NULL if there is no memory. */
private_arrays *private_arrays_make(const kernel_node *launch, arena *memory);

int64_t private_arrays_block_size(const private_arrays *p, int64_t count);

/* Sets the block's copy to identities, and returns arguments that point to it. Blocks may be opened on any threads. */
const void *private_arrays_open(const private_arrays *p, uint32_t block);

/* Merges the copies of that many blocks, in order, and stores the totals. */
void private_arrays_store(const private_arrays *p, uint32_t blocks);

#endif
