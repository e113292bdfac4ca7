#include "base/system.h"

#include "base/heap.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, LOCK_SPINS = 100, MOST_FORK_LOCKS = 32 };

static struct timespec to_timespec(int64_t nanoseconds) {
  return (struct timespec){nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
}

int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void sleep_ns(int64_t nanoseconds) {
  const struct timespec span = to_timespec(nanoseconds);
  nanosleep(&span, NULL);
}

/* ThreadSanitizer holds back a signal's handler until the thread wakes, and only a timed wait is ended by a signal. */
void futex_wait(futex_word *word, uint32_t expected) {
  if (UNDER_TSAN) futex_wait_for(word, expected, (int64_t)3600 * NS_PER_SECOND);
  else syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, NULL, NULL, 0);
}

void futex_wait_for(futex_word *word, uint32_t expected, int64_t nanoseconds) {
  const struct timespec span = to_timespec(nanoseconds);
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, &span, NULL, 0);
}

void futex_wake(futex_word *word, int count) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0); }

void futex_wake_all(futex_word *word) { futex_wake(word, INT_MAX); }

void mutex_lock_contended(mutex *m) {
  for (int spin = 0; spin < LOCK_SPINS; ++spin) {
    uint32_t state = atomic_load_explicit(&m->state, memory_order_relaxed);
    if (state == 0 && atomic_compare_exchange_weak(&m->state, &state, 1)) return;
    cpu_relax();
  }
  while (atomic_exchange_explicit(&m->state, 2, memory_order_acquire) != 0) futex_wait(&m->state, 2);
}

/* Constructors write these, before any thread exists; the child of a fork has one thread. */
static mutex *fork_locks[MOST_FORK_LOCKS];
static int fork_lock_count;
static unsigned generation;

void mutex_guard_fork(mutex *m) {
  if (fork_lock_count < MOST_FORK_LOCKS) fork_locks[fork_lock_count++] = m;
}

static void before_fork(void) {
  for (int i = 0; i < fork_lock_count; ++i) mutex_lock(fork_locks[i]);
}

static void after_fork_in_parent(void) {
  for (int i = 0; i < fork_lock_count; ++i) mutex_unlock(fork_locks[i]);
}

static void after_fork_in_child(void) {
  ++generation;
  after_fork_in_parent();
}

__attribute__((constructor(101))) static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

unsigned process_generation(void) { return generation; }

int thread_start(pthread_t *thread, void *(*main)(void *), void *argument) {
  return heap_fault_due() ? EAGAIN : pthread_create(thread, NULL, main, argument);
}

void thread_finish(pthread_t thread) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  ++deadline.tv_sec;
  if (pthread_equal(thread, pthread_self()) || pthread_timedjoin_np(thread, NULL, &deadline) != 0)
    pthread_detach(thread);
}
