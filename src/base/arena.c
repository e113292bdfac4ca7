#include "base/arena.h"

#include "base/block.h"
#include "base/heap.h"

#include <stdint.h>
#include <string.h>

enum { FIRST_CHUNK = 512 };

typedef struct arena_chunk {
  _Alignas(ARENA_ALIGNMENT) struct arena_chunk *older;
  size_t bytes;
} arena_chunk;

static void free_chunks(arena_chunk *chunk) {
  for (arena_chunk *older; chunk; chunk = older) {
    older = chunk->older;
    block_free(chunk, chunk->bytes);
  }
}

void *arena_grow(arena *a, size_t bytes) {
  if (bytes > SIZE_MAX / 4) return NULL;
  bytes = round_up(bytes ? bytes : 1, ARENA_ALIGNMENT);
  if (!a->next || bytes > (size_t)(a->end - a->next)) {
    size_t size = a->chunks ? 2 * a->chunks->bytes : FIRST_CHUNK;
    if (size < bytes + sizeof(arena_chunk)) size = bytes + sizeof(arena_chunk);
    arena_chunk *chunk = block_alloc(size);
    if (!chunk) return NULL;
    *chunk = (arena_chunk){a->chunks, size};
    *a = (arena){chunk, (char *)(chunk + 1), (char *)chunk + size};
  }
  void *p = a->next;
  a->next += bytes;
  return p;
}

void *arena_alloc_zero(arena *a, size_t bytes) {
  void *p = arena_alloc(a, bytes);
  return p ? memset(p, 0, bytes) : NULL;
}

void *arena_alloc_aligned(arena *a, size_t bytes, size_t alignment) {
  if (alignment <= ARENA_ALIGNMENT) return arena_alloc(a, bytes);
  char *p = arena_alloc(a, bytes + alignment - ARENA_ALIGNMENT);
  return p ? p + (round_up((uintptr_t)p, alignment) - (uintptr_t)p) : NULL;
}

size_t arena_bytes(const arena *a) {
  size_t bytes = 0;
  for (const arena_chunk *chunk = a->chunks; chunk; chunk = chunk->older) bytes += chunk->bytes;
  return bytes;
}

void arena_reset(arena *a) {
  if (!a->chunks) return;
  free_chunks(a->chunks->older);
  a->chunks->older = NULL;
  a->next = (char *)(a->chunks + 1);
  a->end = (char *)a->chunks + a->chunks->bytes;
}

void arena_free(arena *a) {
  free_chunks(a->chunks);
  *a = (arena){0};
}
