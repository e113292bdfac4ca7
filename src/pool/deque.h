/* The bounded work-stealing deque of Chase and Lev. The seat's holder works at the bottom, and thieves at the top. */
#ifndef CEXEC_POOL_DEQUE_H
#define CEXEC_POOL_DEQUE_H

#include "base/heap.h"
#include "pool/pool.h"

enum { DEQUE_CELLS = 256 };

/* The owner is kept beside the task, which a thief may not touch before it has won it. */
typedef struct deque_cell {
  _Atomic(task *) task;
  _Atomic(const void *) owner;
} deque_cell;

typedef struct deque {
  _Alignas(CACHE_LINE) _Atomic int64_t top; /* whoever takes the oldest task increments it */
  _Atomic int64_t bottom;                   /* the holder writes */
  _Alignas(CACHE_LINE) deque_cell cells[DEQUE_CELLS];
} deque;

static inline deque_cell *deque_cell_at(deque *d, int64_t index) { return &d->cells[(uint64_t)index % DEQUE_CELLS]; }

/* A NULL `owner` accepts any task. */
static inline task *deque_peek(deque *d, int64_t index, const void *owner) {
  deque_cell *cell = deque_cell_at(d, index);
  if (owner && atomic_load_explicit(&cell->owner, memory_order_relaxed) != owner) return NULL;
  return atomic_load_explicit(&cell->task, memory_order_relaxed);
}

static inline int64_t deque_length(deque *d) { return atomic_load(&d->bottom) - atomic_load(&d->top); }

static inline bool deque_is_empty(deque *d) { return atomic_load(&d->top) >= atomic_load(&d->bottom); }

/* The last store is sequentially consistent, so that the holder sees sleepers or they see the task. */
static inline bool deque_push(deque *d, task *t) {
  const int64_t bottom = atomic_load_explicit(&d->bottom, memory_order_relaxed);
  if (bottom - atomic_load_explicit(&d->top, memory_order_acquire) >= DEQUE_CELLS) return false;
  deque_cell *cell = deque_cell_at(d, bottom);
  atomic_store_explicit(&cell->task, t, memory_order_relaxed);
  atomic_store_explicit(&cell->owner, t->owner, memory_order_relaxed);
  atomic_store(&d->bottom, bottom + 1);
  return true;
}

static inline task *deque_pop(deque *d, const void *owner) {
  const int64_t last = atomic_load_explicit(&d->bottom, memory_order_relaxed) - 1;
  if (atomic_load_explicit(&d->top, memory_order_relaxed) > last) return NULL;
  task *t = deque_peek(d, last, owner);
  if (!t) return NULL;
  atomic_store(&d->bottom, last); /* before the load, or a thief could take the same task */
  int64_t top = atomic_load(&d->top);
  if (top < last) return t;
  if (top > last || !atomic_compare_exchange_strong(&d->top, &top, top + 1)) t = NULL;
  atomic_store_explicit(&d->bottom, last + 1, memory_order_release);
  return t;
}

static inline task *deque_steal(deque *d, const void *owner) {
  int64_t top = atomic_load(&d->top);
  if (top >= atomic_load(&d->bottom)) return NULL;
  task *t = deque_peek(d, top, owner);
  return t && atomic_compare_exchange_strong(&d->top, &top, top + 1) ? t : NULL;
}

#endif
