/* cx_stop_on_signal. The handler marks the source; a thread then calls its listeners, which a handler may not. */
#include "base/heap.h"
#include "base/stop_source.h"
#include "base/system.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

typedef struct watch {
  cx_stop_source *source; /* counted */
  struct sigaction before;
  pthread_t thread;
  unsigned generation;
  futex_word news;
  atomic_int users; /* the table, and the thread */
} watch;

enum { NEWS_SIGNAL = 1, NEWS_RELEASED = 2 };

static mutex lock;
static _Atomic(watch *) watches[NSIG]; /* written under the lock; handlers read */
static atomic_int handlers_running;

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&lock); }

static void tell_thread(watch *w, uint32_t news) {
  atomic_fetch_or(&w->news, news);
  futex_wake(&w->news, 1);
}

static void on_signal(int signal) {
  const int saved_errno = errno;
  atomic_fetch_add(&handlers_running, 1);
  watch *w = atomic_load(&watches[signal]);
  if (w) {
    stop_raise(&w->source->node);
    tell_thread(w, NEWS_SIGNAL);
  }
  atomic_fetch_sub(&handlers_running, 1);
  errno = saved_errno;
}

static void free_watch(watch *w) {
  stop_source_unref(w->source);
  heap_free(w);
}

static void *relay_signal(void *argument) {
  watch *w = argument;
  while (atomic_load(&w->news) == 0) futex_wait(&w->news, 0);
  if (atomic_load(&w->news) & NEWS_SIGNAL) stop_request(&w->source->node);
  if (atomic_fetch_sub(&w->users, 1) == 1) free_watch(w);
  return NULL;
}

static void end_watch(watch *w) {
  while (atomic_load(&handlers_running) > 0) sched_yield();
  if (w->generation != process_generation()) {
    free_watch(w);
    return;
  }
  tell_thread(w, NEWS_RELEASED);
  thread_finish(w->thread);
  if (atomic_fetch_sub(&w->users, 1) == 1) free_watch(w);
}

static watch *begin_watch(cx_stop_source *source) {
  watch *w = heap_alloc_zero(1, sizeof *w);
  if (!w) return NULL;
  w->source = stop_source_ref(source);
  w->generation = process_generation();
  atomic_init(&w->users, 2);
  if (thread_start(&w->thread, relay_signal, w) == 0) return w;
  free_watch(w);
  return NULL;
}

cx_status cx_stop_on_signal(cx_stop_source *source, int signal) {
  if (!source || signal <= 0 || signal >= NSIG) return CX_ERR_INVALID;
  watch *w = begin_watch(source);
  if (!w) return CX_ERR_NO_MEMORY;
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask);

  mutex_lock(&lock);
  const watch *holder = atomic_load(&watches[signal]);
  bool installed = false;
  if (!holder) {
    atomic_store(&watches[signal], w);
    installed = sigaction(signal, &action, &w->before) == 0;
    if (!installed) atomic_store(&watches[signal], NULL);
  }
  const bool watched = installed || (holder && holder->source == source);
  mutex_unlock(&lock);

  if (!installed) end_watch(w);
  return watched ? CX_OK : CX_ERR_INVALID;
}

void stop_source_release_signals(const cx_stop_source *source) {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (!atomic_load_explicit(&watches[signal], memory_order_relaxed)) continue;
    mutex_lock(&lock);
    watch *w = atomic_load(&watches[signal]);
    if (w && w->source != source) w = NULL;
    if (w) {
      sigaction(signal, &w->before, NULL);
      atomic_store(&watches[signal], NULL);
    }
    mutex_unlock(&lock);
    if (w) end_watch(w);
  }
}
