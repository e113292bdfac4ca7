/* All of the library's host allocation, so that tests can fail each one in turn. */
#ifndef CEXEC_BASE_HEAP_H
#define CEXEC_BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>

enum { CACHE_LINE = 64 };

/* `alignment` is a power of two. */
static inline size_t round_up(size_t n, size_t alignment) { return (n + alignment - 1) & ~(alignment - 1); }

/* Like malloc, calloc, realloc and free. heap_alloc_aligned gives CACHE_LINE alignment. */
void *heap_alloc(size_t bytes);
void *heap_alloc_zero(size_t count, size_t size);
void *heap_alloc_aligned(size_t bytes);
void *heap_resize(void *p, size_t bytes);
void heap_free(void *p);

/* Short-lived blocks from a per-thread cache. Any thread may free one, with the size that it was asked for. */
void *block_alloc(size_t bytes);
void block_free(void *p, size_t bytes);

/* For tests. While `fails` is set it is asked before each allocation and each new thread, and the cache is off. */
void heap_set_fault_hook(bool (*fails)(void));
bool heap_fault_due(void);

#endif
