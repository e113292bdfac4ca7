/* Device and pinned memory, through the GPU's block_cache. Callable from any thread, with no context. */
#ifndef CEXEC_CUDA_BLOCKS_H
#define CEXEC_CUDA_BLOCKS_H

#include "backend/cuda/gpu.h"

extern const block_source cuda_block_source;

static inline CUresult blocks_take(gpu *g, size_t bytes, memory_use use, void **block) {
  return (CUresult)block_cache_take(&g->blocks, bytes, use, block);
}

static inline void blocks_give_back(gpu *g, void *block, size_t bytes, memory_use use) {
  block_cache_give_back(&g->blocks, block, bytes, use);
}

#endif
