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

/* For tests. While `fails` is set it is asked before each allocation and each new thread, and no block is cached. */
void heap_set_fault_hook(bool (*fails)(void));
bool heap_fault_due(void);

#endif
