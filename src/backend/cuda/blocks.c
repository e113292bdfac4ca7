#include "backend/cuda/blocks.h"

static int allocate(block_cache *cache, size_t bytes, memory_use use, void **block) {
  CUresult result = gpu_enter(CONTAINER_OF(cache, gpu, blocks));
  if (result != CUDA_SUCCESS) return (int)result;
  CUdeviceptr address = 0;
  if (use == USE_PINNED) result = cu.MemHostAlloc(block, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  else if ((result = cu.MemAlloc(&address, bytes)) == CUDA_SUCCESS) *block = (void *)address;
  gpu_leave();
  return (int)result;
}

static void free_block(block_cache *cache, void *block, memory_use use) {
  (void)cache;
  if (use == USE_PINNED) cu.MemFreeHost(block);
  else cu.MemFree((CUdeviceptr)block);
}

static bool enter(block_cache *cache) { return gpu_enter(CONTAINER_OF(cache, gpu, blocks)) == CUDA_SUCCESS; }

const block_source cuda_block_source = {allocate, free_block, CUDA_ERROR_OUT_OF_MEMORY, enter, gpu_leave};
