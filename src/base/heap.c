#include "base/heap.h"

#include "base/block.h"

#include <stdlib.h>

static bool (*_Atomic fault_hook)(void);

void heap_set_fault_hook(bool (*fails)(void)) {
  block_use_cache(!fails);
  atomic_store(&fault_hook, fails);
}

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
