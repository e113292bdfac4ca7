#include "ledger.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

void *real_malloc(size_t bytes) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *p, size_t bytes) __asm__("__real_realloc");
int real_posix_memalign(void **p, size_t alignment, size_t bytes) __asm__("__real_posix_memalign");
void real_free(void *p) __asm__("__real_free");

void *noted_malloc(size_t bytes) __asm__("__wrap_malloc");
void *noted_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *noted_realloc(void *p, size_t bytes) __asm__("__wrap_realloc");
int noted_posix_memalign(void **p, size_t alignment, size_t bytes) __asm__("__wrap_posix_memalign");
void noted_free(void *p) __asm__("__wrap_free");

/* A list and not a count, since free also gets blocks that the C library allocated unseen, as in getline.
 * The addresses are inverted, or LeakSanitizer would take them for references. */
static uintptr_t blocks[1 << 16];
static size_t block_count;
static size_t allocations, allocated_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *note(void *p, size_t bytes) {
  if (!p) return NULL;
  pthread_mutex_lock(&lock);
  if (block_count == sizeof blocks / sizeof *blocks) abort();
  blocks[block_count++] = ~(uintptr_t)p;
  ++allocations;
  allocated_bytes += bytes;
  pthread_mutex_unlock(&lock);
  return p;
}

static void forget(void *p) {
  pthread_mutex_lock(&lock);
  for (size_t k = block_count; p && k-- > 0;) {
    if (blocks[k] != ~(uintptr_t)p) continue;
    blocks[k] = blocks[--block_count];
    break;
  }
  pthread_mutex_unlock(&lock);
}

static size_t read_locked(const size_t *count) {
  pthread_mutex_lock(&lock);
  const size_t value = *count;
  pthread_mutex_unlock(&lock);
  return value;
}

size_t live_blocks(void) { return read_locked(&block_count); }

size_t allocations_so_far(void) { return read_locked(&allocations); }

size_t bytes_allocated_so_far(void) { return read_locked(&allocated_bytes); }

void *noted_malloc(size_t bytes) { return note(real_malloc(bytes), bytes); }

void *noted_calloc(size_t count, size_t size) { return note(real_calloc(count, size), count * size); }

void *noted_realloc(void *p, size_t bytes) {
  forget(p);
  void *moved = real_realloc(p, bytes);
  note(moved ? moved : p, bytes);
  return moved;
}

int noted_posix_memalign(void **p, size_t alignment, size_t bytes) {
  const int error = real_posix_memalign(p, alignment, bytes);
  if (!error) note(*p, bytes);
  return error;
}

void noted_free(void *p) {
  forget(p);
  real_free(p);
}
