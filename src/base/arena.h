/* Memory that is handed out piece by piece and freed all at once. */
#ifndef CEXEC_BASE_ARENA_H
#define CEXEC_BASE_ARENA_H

#include <stddef.h>
#include <stdint.h>

/* All zero is an empty arena. Not thread-safe. */
typedef struct arena {
  struct arena_chunk *chunks;
  char *next, *end;
} arena;

/* `next` and `end` are multiples of this. */
enum { ARENA_ALIGNMENT = 16 };

void *arena_grow(arena *a, size_t bytes);

/* Not cleared. NULL if there is no memory. */
static inline void *arena_alloc(arena *a, size_t bytes) {
  if (bytes == 0 || bytes > (uintptr_t)a->end - (uintptr_t)a->next) return arena_grow(a, bytes);
  void *p = a->next;
  a->next += (bytes + ARENA_ALIGNMENT - 1) & -(size_t)ARENA_ALIGNMENT;
  return p;
}
void *arena_alloc_zero(arena *a, size_t bytes);
void *arena_alloc_aligned(arena *a, size_t bytes, size_t alignment);

/* Of all its chunks. */
size_t arena_bytes(const arena *a);

/* Hands the memory out again, and keeps the newest chunk, which is the largest. */
void arena_reset(arena *a);
void arena_free(arena *a);

#endif
