#include "base/block.h"

#include "base/heap.h"

#include <stdlib.h>

/* A thread keeps two lists of each size, enough for a pipeline of two thousand steps. Further lists go to a depot, so
 * that a thread which only frees hands its blocks back to one which only allocates. */
enum { BYTES_PER_LIST = 64 << 10, DEPOT_LISTS = 64 };

/* A cached block would hide a use after free from AddressSanitizer. */
enum { USUAL_CACHED_CLASSES = UNDER_ASAN ? 0 : BLOCK_CLASSES };

typedef struct block_cache {
  block_list lists[BLOCK_CLASSES];
  free_block *reserves[BLOCK_CLASSES]; /* full lists */
} block_cache;

static block_list no_lists[BLOCK_CLASSES];
THREAD_LOCAL block_list *thread_blocks = no_lists;
atomic_size_t cached_classes = USUAL_CACHED_CLASSES;

static THREAD_LOCAL bool thread_is_exiting;
static pthread_key_t cache_key;
static bool have_cache_key;

static mutex depot_lock; /* never waited for, so a thread may allocate while it holds another lock that fork takes */
static free_block *depot[BLOCK_CLASSES][DEPOT_LISTS];
static atomic_int depot_counts[BLOCK_CLASSES]; /* written under the lock */
static int depot_total;

void block_use_cache(bool use) { atomic_store(&cached_classes, use ? USUAL_CACHED_CLASSES : 0); }

static size_t class_bytes(size_t size_class) { return (size_class + 1) * BLOCK_STEP; }
static size_t list_length(size_t size_class) { return BYTES_PER_LIST / class_bytes(size_class); }

static void free_list(free_block *first) {
  for (free_block *next; first; first = next) {
    next = first->next;
    free(first);
  }
}

static void drop_cache(void *p) {
  block_cache *cache = p;
  for (size_t size_class = 0; size_class < BLOCK_CLASSES; ++size_class) {
    free_list(cache->lists[size_class].first);
    free_list(cache->reserves[size_class]);
  }
  free(cache);
  thread_blocks = no_lists;
  thread_is_exiting = true;
}

__attribute__((constructor(101))) static void set_up(void) {
  mutex_guard_fork(&depot_lock);
  have_cache_key = pthread_key_create(&cache_key, drop_cache) == 0;
}

/* NULL if blocks of this class are not cached. */
static block_cache *cache_for(size_t size_class) {
  if (!block_is_cached(size_class) || !have_cache_key || thread_is_exiting) return NULL;
  if (thread_blocks != no_lists) return CONTAINER_OF(thread_blocks, block_cache, lists);
  block_cache *cache = calloc(1, sizeof *cache);
  if (!cache || pthread_setspecific(cache_key, cache) != 0) {
    free(cache);
    return NULL;
  }
  for (size_t k = 0; k < BLOCK_CLASSES; ++k) cache->lists[k].room = list_length(k);
  thread_blocks = cache->lists;
  return cache;
}

static free_block *take_from_depot(size_t size_class) {
  if (atomic_load_explicit(&depot_counts[size_class], memory_order_relaxed) == 0 || !mutex_try_lock(&depot_lock))
    return NULL;
  free_block *full = depot_counts[size_class] > 0 ? depot[size_class][--depot_counts[size_class]] : NULL;
  depot_total -= full != NULL;
  mutex_unlock(&depot_lock);
  return full;
}

static void give_to_depot(size_t size_class, free_block *full) {
  const bool locked = mutex_try_lock(&depot_lock);
  const bool kept = locked && depot_total < DEPOT_LISTS;
  if (kept) {
    depot[size_class][depot_counts[size_class]++] = full;
    ++depot_total;
  }
  if (locked) mutex_unlock(&depot_lock);
  if (!kept) free_list(full);
}

void *block_alloc_slowly(size_t bytes) {
  const size_t size_class = block_class(bytes);
  if (UNDER_ASAN || size_class >= BLOCK_CLASSES) return heap_alloc(bytes);
  block_cache *cache = cache_for(size_class);
  free_block *full = !cache                        ? NULL
                     : cache->reserves[size_class] ? cache->reserves[size_class]
                                                   : take_from_depot(size_class);
  if (!full) return heap_alloc(class_bytes(size_class));
  cache->reserves[size_class] = NULL;
  cache->lists[size_class] = (block_list){full, 0};
  return block_list_take(&cache->lists[size_class]);
}

void block_free_slowly(void *p, size_t bytes) {
  const size_t size_class = block_class(bytes);
  block_cache *cache = cache_for(size_class);
  if (!cache) {
    heap_free(p);
    return;
  }
  block_list *list = &cache->lists[size_class];
  if (list->room == 0) {
    if (cache->reserves[size_class]) give_to_depot(size_class, cache->reserves[size_class]);
    cache->reserves[size_class] = list->first;
    *list = (block_list){NULL, list_length(size_class)};
  }
  block_list_add(list, p);
}
