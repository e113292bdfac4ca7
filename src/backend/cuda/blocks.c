#include "backend/cuda/blocks.h"

#include <string.h>

enum { SMALLEST_BLOCK = 256, GRAIN = 1 << 20, MOST_KEPT_BLOCKS = 256 };

/* Pinned blocks stage whole copies, of up to 64 MiB. */
static const size_t largest_kept[] = {[USE_DEVICE] = 1 << 20, [USE_PINNED] = 64 << 20};
static const size_t most_kept_bytes[] = {[USE_DEVICE] = 32 << 20, [USE_PINNED] = 256 << 20};

typedef struct idle_block {
  void *address;
  size_t bytes;
  memory_use use;
} idle_block;

static size_t block_size(size_t bytes) {
  if (bytes > GRAIN) return round_up(bytes, GRAIN);
  size_t size = SMALLEST_BLOCK;
  while (size < bytes) size *= 2;
  return size;
}

static idle_block remove_idle(gpu *g, size_t at) {
  const idle_block block = g->idle[at];
  memmove(&g->idle[at], &g->idle[at + 1], (--g->idle_count - at) * sizeof block);
  return block;
}

/* The newest block that does not fit within the bounds along with all newer ones. */
static bool take_surplus(gpu *g, size_t most_blocks, idle_block *surplus) {
  size_t kept[] = {0, 0};
  bool found = false;
  mutex_lock(&g->lock);
  for (size_t at = g->idle_count; at-- > 0 && !found;) {
    const idle_block *block = &g->idle[at];
    kept[block->use] += block->bytes;
    found = block->bytes > largest_kept[block->use] || kept[block->use] > most_kept_bytes[block->use] ||
            g->idle_count - at > most_blocks;
    if (found && surplus) {
      *surplus = remove_idle(g, at);
      --g->block_count;
    }
  }
  mutex_unlock(&g->lock);
  return found;
}

static void trim(gpu *g, size_t most_blocks) {
  if (atomic_load(&g->loops) || !take_surplus(g, most_blocks, NULL) || gpu_enter(g) != CUDA_SUCCESS) return;
  mutex_lock(&g->freeing);
  for (idle_block block; !atomic_load(&g->loops) && take_surplus(g, most_blocks, &block);) {
    if (block.use == USE_PINNED) cu.MemFreeHost(block.address);
    else cu.MemFree((CUdeviceptr)block.address);
  }
  mutex_unlock(&g->freeing);
  gpu_leave();
}

static void *reuse(gpu *g, size_t bytes, memory_use use) {
  void *address = NULL;
  mutex_lock(&g->lock);
  for (size_t at = g->idle_count; at-- > 0 && !address;)
    if (g->idle[at].bytes == bytes && g->idle[at].use == use) address = remove_idle(g, at).address;
  mutex_unlock(&g->lock);
  return address;
}

/* Makes room for one more block in the idle list, so that giving it back cannot fail. */
static bool count_new_block(gpu *g) {
  mutex_lock(&g->lock);
  if (g->block_count == g->idle_capacity) {
    const size_t capacity = 2 * g->idle_capacity + MOST_KEPT_BLOCKS;
    idle_block *larger = heap_resize(g->idle, capacity * sizeof *larger);
    if (larger) {
      g->idle = larger;
      g->idle_capacity = capacity;
    }
  }
  const bool fits = g->block_count < g->idle_capacity;
  g->block_count += fits;
  mutex_unlock(&g->lock);
  return fits;
}

static CUresult allocate(gpu *g, size_t bytes, memory_use use, void **block) {
  CUresult result = gpu_enter(g);
  if (result != CUDA_SUCCESS) return result;
  CUdeviceptr address = 0;
  if (use == USE_PINNED) result = cu.MemHostAlloc(block, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  else if ((result = cu.MemAlloc(&address, bytes)) == CUDA_SUCCESS) *block = (void *)address;
  gpu_leave();
  return result;
}

CUresult blocks_take(gpu *g, size_t bytes, memory_use use, void **block) {
  *block = NULL;
  if (bytes > PTRDIFF_MAX) return CUDA_ERROR_OUT_OF_MEMORY;
  bytes = block_size(bytes);
  if ((*block = reuse(g, bytes, use))) return CUDA_SUCCESS;
  if (!count_new_block(g)) return CUDA_ERROR_OUT_OF_MEMORY;
  CUresult result = allocate(g, bytes, use, block);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    blocks_return_all(g);
    result = allocate(g, bytes, use, block);
  }
  if (result == CUDA_SUCCESS) return result;
  *block = NULL;
  mutex_lock(&g->lock);
  --g->block_count;
  mutex_unlock(&g->lock);
  return result;
}

void blocks_give_back(gpu *g, void *block, size_t bytes, memory_use use) {
  mutex_lock(&g->lock);
  g->idle[g->idle_count++] = (idle_block){block, block_size(bytes), use};
  mutex_unlock(&g->lock);
  trim(g, MOST_KEPT_BLOCKS);
}

void blocks_return_all(gpu *g) { trim(g, 0); }

void blocks_loop_starts(gpu *g) {
  mutex_lock(&g->freeing);
  atomic_fetch_add(&g->loops, 1);
  mutex_unlock(&g->freeing);
}

void blocks_loop_ended(gpu *g) { atomic_fetch_sub(&g->loops, 1); }
