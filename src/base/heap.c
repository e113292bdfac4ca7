#include "base/heap.h"

#include "base/system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

/* A cached block would hide a use after free from AddressSanitizer. */
#define CACHE_BLOCKS (!UNDER_ASAN)

/* A thread keeps two lists of each size, enough for a pipeline of two thousand steps. Further lists go to a depot, so
 * that a thread which only frees hands its blocks back to one which only allocates. */
enum { CLASS_STEP = 64, CLASS_COUNT = 48, BYTES_PER_LIST = 64 << 10, DEPOT_LISTS = 64 };

typedef struct free_block {
  struct free_block *next;
} free_block;

typedef struct block_list {
  free_block *first;
  size_t count;
} block_list;

typedef struct block_cache {
  block_list lists[CLASS_COUNT], reserves[CLASS_COUNT];
} block_cache;

static mutex depot_lock; /* never waited for, so a thread may allocate while it holds another lock that fork takes */
static block_list depot[CLASS_COUNT][DEPOT_LISTS];
static atomic_int depot_counts[CLASS_COUNT]; /* written under the lock */
static int depot_total;

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&depot_lock); }

static bool (*_Atomic fault_hook)(void);
static THREAD_LOCAL block_cache *thread_cache;
static THREAD_LOCAL bool thread_is_exiting;
static pthread_key_t cache_key;
static bool have_cache_key;

void heap_set_fault_hook(bool (*fails)(void)) { atomic_store(&fault_hook, fails); }

bool heap_fault_due(void) {
  bool (*fails)(void) = atomic_load_explicit(&fault_hook, memory_order_acquire);
  return fails && fails();
}

void *heap_alloc(size_t bytes) { return heap_fault_due() ? NULL : malloc(bytes ? bytes : 1); }

void *heap_alloc_zero(size_t count, size_t size) { return heap_fault_due() ? NULL : calloc(count ? count : 1, size); }

void *heap_alloc_aligned(size_t bytes) {
  void *p = NULL;
  if (bytes > PTRDIFF_MAX || heap_fault_due() || posix_memalign(&p, CACHE_LINE, bytes ? bytes : 1) != 0) return NULL;
  return p;
}

void *heap_resize(void *p, size_t bytes) { return heap_fault_due() ? NULL : realloc(p, bytes ? bytes : 1); }

void heap_free(void *p) { free(p); }

static void free_list(block_list list) {
  for (free_block *block = list.first, *next; block; block = next) {
    next = block->next;
    free(block);
  }
}

static void drop_cache(void *p) {
  block_cache *cache = p;
  for (size_t size_class = 0; size_class < CLASS_COUNT; ++size_class) {
    free_list(cache->lists[size_class]);
    free_list(cache->reserves[size_class]);
  }
  free(cache);
  thread_cache = NULL;
  thread_is_exiting = true;
}

static void create_cache_key(void) { have_cache_key = pthread_key_create(&cache_key, drop_cache) == 0; }

static block_cache *create_cache(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_cache_key);
  if (!have_cache_key || thread_is_exiting) return NULL;
  block_cache *cache = calloc(1, sizeof *cache);
  if (cache && pthread_setspecific(cache_key, cache) != 0) {
    free(cache);
    return NULL;
  }
  return thread_cache = cache;
}

static bool is_cached(size_t size_class) {
  return CACHE_BLOCKS && size_class < CLASS_COUNT && !atomic_load_explicit(&fault_hook, memory_order_relaxed);
}

static size_t class_bytes(size_t size_class) { return (size_class + 1) * CLASS_STEP; }

static bool is_full(const block_list *list, size_t size_class) {
  return list->count * class_bytes(size_class) >= BYTES_PER_LIST;
}

/* Takes a full list: the thread's reserve, else one that another thread has left in the depot. */
static bool refill(block_cache *cache, size_t size_class) {
  block_list *list = &cache->lists[size_class];
  *list = cache->reserves[size_class];
  cache->reserves[size_class] = (block_list){0};
  if (list->first || atomic_load_explicit(&depot_counts[size_class], memory_order_relaxed) == 0 ||
      !mutex_try_lock(&depot_lock))
    return list->first;
  if (depot_counts[size_class] > 0) {
    *list = depot[size_class][--depot_counts[size_class]];
    --depot_total;
  }
  mutex_unlock(&depot_lock);
  return list->first;
}

static void retire_list(block_cache *cache, size_t size_class) {
  const block_list spare = cache->reserves[size_class];
  cache->reserves[size_class] = cache->lists[size_class];
  cache->lists[size_class] = (block_list){0};
  if (!spare.first) return;
  const bool locked = mutex_try_lock(&depot_lock);
  const bool kept = locked && depot_total < DEPOT_LISTS;
  if (kept) {
    depot[size_class][depot_counts[size_class]++] = spare;
    ++depot_total;
  }
  if (locked) mutex_unlock(&depot_lock);
  if (!kept) free_list(spare);
}

static inline void *take_block(block_list *list) {
  free_block *block = list->first;
  *list = (block_list){block->next, list->count - 1};
  __builtin_prefetch(list->first, 1);
  return block;
}

__attribute__((noinline)) static void *alloc_slowly(size_t bytes, size_t size_class) {
  if (!CACHE_BLOCKS || size_class >= CLASS_COUNT) return heap_alloc(bytes);
  block_cache *cache = !is_cached(size_class) ? NULL : thread_cache ? thread_cache : create_cache();
  return cache && refill(cache, size_class) ? take_block(&cache->lists[size_class])
                                            : heap_alloc(class_bytes(size_class));
}

void *block_alloc(size_t bytes) {
  const size_t size_class = (bytes - 1) / CLASS_STEP;
  block_cache *cache = thread_cache;
  if (cache && is_cached(size_class) && cache->lists[size_class].first) return take_block(&cache->lists[size_class]);
  return alloc_slowly(bytes, size_class);
}

static inline void add_block(block_list *list, free_block *block) {
  block->next = list->first;
  *list = (block_list){block, list->count + 1};
}

__attribute__((noinline)) static void free_slowly(void *p, size_t size_class) {
  block_cache *cache = !is_cached(size_class) ? NULL : thread_cache ? thread_cache : create_cache();
  if (!cache) {
    free(p);
    return;
  }
  if (is_full(&cache->lists[size_class], size_class)) retire_list(cache, size_class);
  add_block(&cache->lists[size_class], p);
}

void block_free(void *p, size_t bytes) {
  const size_t size_class = (bytes - 1) / CLASS_STEP;
  block_cache *cache = thread_cache;
  if (!p) return;
  if (cache && is_cached(size_class) && !is_full(&cache->lists[size_class], size_class))
    add_block(&cache->lists[size_class], p);
  else free_slowly(p, size_class);
}
