/* Short-lived blocks from a per-thread cache. Any thread may free one, with the size that it was asked for. */
#ifndef CEXEC_BASE_BLOCK_H
#define CEXEC_BASE_BLOCK_H

#include "base/system.h"

enum { BLOCK_STEP = 64, BLOCK_CLASSES = 48 };

typedef struct free_block {
  struct free_block *next;
} free_block;

typedef struct block_list {
  free_block *first;
  size_t room; /* for this many more */
} block_list;

/* Never NULL: a thread without a cache has lists that are both empty and full. */
extern THREAD_LOCAL block_list *thread_blocks;

/* The sizes below this class are cached: all, or none. */
extern atomic_size_t cached_classes;

void block_use_cache(bool use);
void *block_alloc_slowly(size_t bytes);
void block_free_slowly(void *p, size_t bytes);

static inline size_t block_class(size_t bytes) { return (bytes - 1) / BLOCK_STEP; }

static inline bool block_is_cached(size_t size_class) {
  return size_class < atomic_load_explicit(&cached_classes, memory_order_relaxed);
}

static inline void *block_list_take(block_list *list) {
  free_block *block = list->first;
  list->first = block->next;
  ++list->room;
  __builtin_prefetch(list->first, 1); /* another core may have freed it */
  return block;
}

static inline void block_list_add(block_list *list, free_block *block) {
  block->next = list->first;
  list->first = block;
  --list->room;
}

static inline void *block_alloc(size_t bytes) {
  const size_t size_class = block_class(bytes);
  if (block_is_cached(size_class) && thread_blocks[size_class].first)
    return block_list_take(&thread_blocks[size_class]);
  return block_alloc_slowly(bytes);
}

/* `p` is not NULL. */
static inline void block_free(void *p, size_t bytes) {
  const size_t size_class = block_class(bytes);
  if (block_is_cached(size_class) && thread_blocks[size_class].room > 0) block_list_add(&thread_blocks[size_class], p);
  else block_free_slowly(p, bytes);
}

#endif
