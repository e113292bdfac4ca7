/* Device and pinned memory. Freed blocks are kept for reuse, within a bound, since a driver is slow to make them.
 * Callable from any thread. */
#ifndef CEXEC_GPU_BLOCK_CACHE_H
#define CEXEC_GPU_BLOCK_CACHE_H

#include "backend/backend.h"
#include "base/system.h"

typedef struct block_cache block_cache;

/* Results are the driver's own codes, with 0 for success. */
typedef struct block_source {
  int (*allocate)(block_cache *cache, size_t bytes, memory_use use, void **block);
  void (*free)(block_cache *cache, void *block, memory_use use);
  int out_of_memory;

  /* Optional: they stand round the calls of `free`. If the first fails, the blocks are kept. */
  bool (*enter)(block_cache *cache);
  void (*leave)(void);
} block_source;

/* Set `source`, and zero the rest. */
struct block_cache {
  const block_source *source;

  mutex lock;              /* for the list; never held across a driver call */
  struct idle_block *idle; /* freed blocks, oldest first; there is room for every block that exists */
  size_t idle_count, idle_capacity, block_count;

  mutex freeing;       /* held while memory goes back to the driver, which may wait for all running kernels */
  atomic_size_t loops; /* running on the device; grows only under `freeing` */
};

int block_cache_take(block_cache *cache, size_t bytes, memory_use use, void **block);
void block_cache_give_back(block_cache *cache, void *block, size_t bytes, memory_use use);

/* Returns the kept blocks to the driver. */
void block_cache_empty(block_cache *cache);

/* A driver may free nothing until all kernels have finished, and a loop may never finish unless the freeing thread
 * goes on to stop it. So between these two calls, blocks are only kept. */
void block_cache_loop_starts(block_cache *cache);
void block_cache_loop_ended(block_cache *cache);

#endif
