/* Memory that is handed out piece by piece and freed all at once. */
#ifndef CEXEC_BASE_ARENA_H
#define CEXEC_BASE_ARENA_H

#include <stddef.h>

/* All zero is an empty arena. Not thread-safe. */
typedef struct arena {
  struct arena_chunk *chunks;
  char *next, *end;
} arena;

/* Not cleared; aligned to 16 bytes. NULL if there is no memory. */
void *arena_alloc(arena *a, size_t bytes);
void *arena_alloc_zero(arena *a, size_t bytes);
void *arena_alloc_aligned(arena *a, size_t bytes, size_t alignment);

/* Hands the memory out again, and keeps the newest chunk, which is the largest. */
void arena_reset(arena *a);
void arena_free(arena *a);

#endif
