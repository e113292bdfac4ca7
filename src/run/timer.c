#include "run/timer.h"

#include "base/heap.h"

/* What follows a delay on `serial` is user code, which may block. */
enum { FOLLOW_UP_SEATS = 8 };

typedef struct timer_service {
  mutex lock; /* guards the heap and `closing` */
  timer **heap;
  size_t count, capacity;
  bool closing;
  futex_word wakeups;
  size_t reserved; /* under the service lock */
  unsigned generation;
  pthread_t thread;
  pool *pool;
} timer_service;

static mutex service_lock;
static timer_service *current_service;

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&service_lock); }

static void put(timer_service *s, size_t position, timer *t) {
  s->heap[position] = t;
  t->position = position;
}

/* Puts `t` where it belongs, given a hole at `position`. */
static void sift(timer_service *s, size_t position, timer *t) {
  for (; position > 1 && t->deadline < s->heap[position / 2]->deadline; position /= 2)
    put(s, position, s->heap[position / 2]);
  for (size_t child; (child = 2 * position) <= s->count; position = child) {
    child += child < s->count && s->heap[child + 1]->deadline < s->heap[child]->deadline;
    if (t->deadline <= s->heap[child]->deadline) break;
    put(s, position, s->heap[child]);
  }
  put(s, position, t);
}

static void take_out(timer_service *s, timer *t) {
  timer *last = s->heap[s->count--];
  if (last != t) sift(s, t->position, last);
  t->position = 0;
}

static void *timer_main(void *argument) {
  timer_service *s = argument;
  mutex_lock(&s->lock);
  while (!s->closing) {
    timer *first = s->count > 0 ? s->heap[1] : NULL;
    const int64_t left = first ? first->deadline - now_ns() : 1;
    const uint32_t seen = atomic_load(&s->wakeups);
    if (left <= 0) take_out(s, first);
    mutex_unlock(&s->lock);
    if (left <= 0) first->expire(first);
    else if (first) futex_wait_for(&s->wakeups, seen, left);
    else futex_wait(&s->wakeups, seen);
    mutex_lock(&s->lock);
  }
  mutex_unlock(&s->lock);
  return NULL;
}

static void wake_and_unlock(timer_service *s) {
  futex_word *wakeups = &s->wakeups;
  atomic_fetch_add(wakeups, 1);
  mutex_unlock(&s->lock);
  futex_wake(wakeups, 1);
}

static timer_service *open_service(void) {
  timer_service *s = heap_alloc_zero(1, sizeof *s);
  if (!s) return NULL;
  s->generation = process_generation();
  if (pool_create(FOLLOW_UP_SEATS, 1, &s->pool, NULL) == CX_OK && thread_start(&s->thread, timer_main, s) == 0)
    return s;
  if (s->pool) pool_destroy(s->pool);
  heap_free(s);
  return NULL;
}

static void close_service(timer_service *s) {
  mutex_lock(&s->lock);
  s->closing = true;
  wake_and_unlock(s);
  pthread_join(s->thread, NULL);
  pool_destroy(s->pool);
  heap_free((void *)s->heap);
  heap_free(s);
}

static bool make_room(timer_service *s) {
  if (s->reserved < s->capacity) return true;
  mutex_lock(&s->lock);
  timer **heap = heap_resize((void *)s->heap, (2 * s->reserved + 1) * sizeof(timer *));
  if (heap) {
    s->heap = heap;
    s->capacity = 2 * s->reserved;
  }
  mutex_unlock(&s->lock);
  return heap != NULL;
}

bool timer_reserve(timer *t) {
  mutex_lock(&service_lock);
  if (!current_service || current_service->generation != process_generation()) current_service = open_service();
  timer_service *s = t->service = current_service;
  t->position = 0;
  if (s) ++s->reserved;
  const bool reserved = s && make_room(s);
  mutex_unlock(&service_lock);
  if (s && !reserved) timer_release(t);
  return reserved;
}

void timer_release(timer *t) {
  timer_service *s = t->service;
  if (s->generation != process_generation()) return;
  mutex_lock(&service_lock);
  const bool last = --s->reserved == 0;
  if (last) current_service = NULL;
  mutex_unlock(&service_lock);
  if (last) close_service(s);
}

void timer_arm(timer *t, int64_t nanoseconds) {
  timer_service *s = t->service;
  if (__builtin_add_overflow(now_ns(), nanoseconds, &t->deadline)) t->deadline = INT64_MAX;
  mutex_lock(&s->lock);
  sift(s, ++s->count, t);
  if (t->position == 1) wake_and_unlock(s);
  else mutex_unlock(&s->lock);
}

bool timer_cancel(timer *t) {
  timer_service *s = t->service;
  mutex_lock(&s->lock);
  const bool armed = t->position != 0;
  if (armed) take_out(s, t);
  mutex_unlock(&s->lock);
  return armed;
}

pool *timer_pool(const timer *t) { return t->service->pool; }
