#include "base/heap.h"

#include "base/system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

/* A cached block would hide a use after free from AddressSanitizer. */
#if defined(__SANITIZE_ADDRESS__)
#define CACHE_BLOCKS false
#elif defined(__has_feature)
#define CACHE_BLOCKS (!__has_feature(address_sanitizer))
#else
#define CACHE_BLOCKS true
#endif

/* A thread keeps at most BYTES_PER_CLASS of each size: enough for a pipeline of a few thousand steps. */
enum { CLASS_STEP = 64, CLASS_COUNT = 48, BYTES_PER_CLASS = 256 << 10 };

typedef struct free_block {
  struct free_block *next;
} free_block;

typedef struct block_cache {
  free_block *lists[CLASS_COUNT];
  uint32_t bytes[CLASS_COUNT];
} block_cache;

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

static void drop_cache(void *p) {
  block_cache *cache = p;
  for (size_t size_class = 0; size_class < CLASS_COUNT; ++size_class) {
    for (free_block *block = cache->lists[size_class], *next; block; block = next) {
      next = block->next;
      free(block);
    }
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

void *block_alloc(size_t bytes) {
  const size_t size_class = (bytes - 1) / CLASS_STEP;
  if (!CACHE_BLOCKS || size_class >= CLASS_COUNT) return heap_alloc(bytes);
  const size_t rounded = (size_class + 1) * CLASS_STEP;
  block_cache *cache = thread_cache;
  if (!is_cached(size_class) || !cache || !cache->lists[size_class]) return heap_alloc(rounded);
  free_block *block = cache->lists[size_class];
  cache->lists[size_class] = block->next;
  cache->bytes[size_class] -= (uint32_t)rounded;
  return block;
}

void block_free(void *p, size_t bytes) {
  if (!p) return;
  const size_t size_class = (bytes - 1) / CLASS_STEP;
  block_cache *cache = !is_cached(size_class) ? NULL : thread_cache ? thread_cache : create_cache();
  if (!cache || cache->bytes[size_class] >= BYTES_PER_CLASS) {
    free(p);
    return;
  }
  free_block *block = p;
  block->next = cache->lists[size_class];
  cache->lists[size_class] = block;
  cache->bytes[size_class] += (uint32_t)((size_class + 1) * CLASS_STEP);
}
