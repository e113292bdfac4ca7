/* What the library needs from the operating system: time, futexes, locks, threads and fork. */
#ifndef CEXEC_BASE_SYSTEM_H
#define CEXEC_BASE_SYSTEM_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Without a call for each use. The library's few words fit the room that the loader keeps for dlopen. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#ifdef __has_feature
#define UNDER_ASAN __has_feature(address_sanitizer)
#define UNDER_TSAN __has_feature(thread_sanitizer)
#elif defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN true
#define UNDER_TSAN false
#elif defined(__SANITIZE_THREAD__)
#define UNDER_ASAN false
#define UNDER_TSAN true
#else
#define UNDER_ASAN false
#define UNDER_TSAN false
#endif

#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline void cpu_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

int64_t now_ns(void);
void sleep_ns(int64_t nanoseconds);

/* The CPUs that affinity and the cgroup's quota allow; at least 1. */
int usable_cpu_count(void);

/* The size of the largest cache that a core has to itself, and of the one behind it. */
int64_t core_cache_bytes(void);
int64_t shared_cache_bytes(void);

/* Both waits may return for no reason. Waking a word that has just been freed is harmless. */
typedef _Atomic uint32_t futex_word;
void futex_wait(futex_word *word, uint32_t expected);
void futex_wait_for(futex_word *word, uint32_t expected, int64_t nanoseconds);
void futex_wake(futex_word *word, int count);
void futex_wake_all(futex_word *word);

/* All zero is unlocked, and there is nothing to destroy. It may be freed as soon as it is unlocked. */
typedef struct mutex {
  futex_word state; /* 0 free, 1 held, 2 held and wanted */
} mutex;

void mutex_lock_contended(mutex *m);

static inline bool mutex_try_lock(mutex *m) {
  uint32_t expected = 0;
  return atomic_compare_exchange_strong_explicit(&m->state, &expected, 1, memory_order_acquire, memory_order_relaxed);
}

static inline void mutex_lock(mutex *m) {
  if (!mutex_try_lock(m)) mutex_lock_contended(m);
}

static inline void mutex_unlock(mutex *m) {
  if (atomic_exchange_explicit(&m->state, 0, memory_order_release) == 2) futex_wake(&m->state, 1);
}

/* Makes fork take `m`, a process-wide lock, so that the child finds it free and its data whole. Call it from a
 * constructor. No thread may wait for another such lock, or run user code, while it holds one. */
void mutex_guard_fork(mutex *m);

/* Grows in each child of a fork. What was made in an earlier generation has lost its threads. */
unsigned process_generation(void);

/* Starts a joinable thread. Returns 0 or an errno. */
int thread_start(pthread_t *thread, void *(*main)(void *), void *argument);

/* Joins a thread that has been told to end. If that is the caller, or is held up in user code that may be waiting for
 * the caller, it is left to end by itself. */
void thread_finish(pthread_t thread);

#endif
