#include "backend/gpu/block_cache.h"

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

static idle_block remove_idle(block_cache *cache, size_t at) {
  const idle_block block = cache->idle[at];
  memmove(&cache->idle[at], &cache->idle[at + 1], (--cache->idle_count - at) * sizeof block);
  return block;
}

/* The newest block that does not fit within the bounds along with all newer ones. */
static bool take_surplus(block_cache *cache, size_t most_blocks, idle_block *surplus) {
  size_t kept[] = {0, 0};
  bool found = false;
  mutex_lock(&cache->lock);
  for (size_t at = cache->idle_count; at-- > 0 && !found;) {
    const idle_block *block = &cache->idle[at];
    kept[block->use] += block->bytes;
    found = block->bytes > largest_kept[block->use] || kept[block->use] > most_kept_bytes[block->use] ||
            cache->idle_count - at > most_blocks;
    if (found && surplus) {
      *surplus = remove_idle(cache, at);
      --cache->block_count;
    }
  }
  mutex_unlock(&cache->lock);
  return found;
}

static void trim(block_cache *cache, size_t most_blocks) {
  if (atomic_load(&cache->loops) || !take_surplus(cache, most_blocks, NULL)) return;
  const block_source *source = cache->source;
  if (source->enter && !source->enter(cache)) return;
  mutex_lock(&cache->freeing);
  for (idle_block block; !atomic_load(&cache->loops) && take_surplus(cache, most_blocks, &block);)
    source->free(cache, block.address, block.use);
  mutex_unlock(&cache->freeing);
  if (source->leave) source->leave();
}

static void *reuse(block_cache *cache, size_t bytes, memory_use use) {
  void *address = NULL;
  mutex_lock(&cache->lock);
  for (size_t at = cache->idle_count; at-- > 0 && !address;)
    if (cache->idle[at].bytes == bytes && cache->idle[at].use == use) address = remove_idle(cache, at).address;
  mutex_unlock(&cache->lock);
  return address;
}

/* Makes room for one more block in the idle list, so that giving it back cannot fail. */
static bool count_new_block(block_cache *cache) {
  mutex_lock(&cache->lock);
  if (cache->block_count == cache->idle_capacity) {
    const size_t capacity = 2 * cache->idle_capacity + MOST_KEPT_BLOCKS;
    idle_block *larger = heap_resize(cache->idle, capacity * sizeof *larger);
    if (larger) {
      cache->idle = larger;
      cache->idle_capacity = capacity;
    }
  }
  const bool fits = cache->block_count < cache->idle_capacity;
  cache->block_count += fits;
  mutex_unlock(&cache->lock);
  return fits;
}

int block_cache_take(block_cache *cache, size_t bytes, memory_use use, void **block) {
  const block_source *source = cache->source;
  *block = NULL;
  if (bytes > PTRDIFF_MAX) return source->out_of_memory;
  bytes = block_size(bytes);
  if ((*block = reuse(cache, bytes, use))) return 0;
  if (!count_new_block(cache)) return source->out_of_memory;
  int result = source->allocate(cache, bytes, use, block);
  if (result == source->out_of_memory) {
    block_cache_empty(cache);
    result = source->allocate(cache, bytes, use, block);
  }
  if (result == 0) return result;
  *block = NULL;
  mutex_lock(&cache->lock);
  --cache->block_count;
  mutex_unlock(&cache->lock);
  return result;
}

void block_cache_give_back(block_cache *cache, void *block, size_t bytes, memory_use use) {
  mutex_lock(&cache->lock);
  cache->idle[cache->idle_count++] = (idle_block){block, block_size(bytes), use};
  mutex_unlock(&cache->lock);
  trim(cache, MOST_KEPT_BLOCKS);
}

void block_cache_empty(block_cache *cache) { trim(cache, 0); }

void block_cache_loop_starts(block_cache *cache) {
  mutex_lock(&cache->freeing);
  atomic_fetch_add(&cache->loops, 1);
  mutex_unlock(&cache->freeing);
}

void block_cache_loop_ended(block_cache *cache) { atomic_fetch_sub(&cache->loops, 1); }
