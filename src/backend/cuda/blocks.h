/* Device and pinned memory. Freed blocks are kept for reuse, within a bound, since the driver is slow to make them.
 * Callable from any thread, with no context. */
#ifndef CEXEC_CUDA_BLOCKS_H
#define CEXEC_CUDA_BLOCKS_H

#include "backend/cuda/gpu.h"

CUresult blocks_take(gpu *g, size_t bytes, memory_use use, void **block);
void blocks_give_back(gpu *g, void *block, size_t bytes, memory_use use);

/* Returns the kept blocks to the driver. */
void blocks_return_all(gpu *g);

/* The driver frees nothing until all kernels have finished, and a loop may never finish unless the freeing thread
 * goes on to stop it. So between these two calls, blocks are only kept. */
void blocks_loop_starts(gpu *g);
void blocks_loop_ended(gpu *g);

#endif
