/* The life of a pool and of its workers. */
#include "base/error.h"
#include "pool/internal.h"

THREAD_LOCAL seat *current_seat;
THREAD_LOCAL pool *seated_in;
THREAD_LOCAL pool *employer;

int pool_cpu_count(const pool *p) { return p->cpu_count; }

int pool_seats(const pool *p) { return p->seat_count; }

bool spin_on(spin *s, unsigned pauses) {
  for (unsigned i = 0; i < pauses; ++i) cpu_relax();
  s->pauses += pauses;
  if (s->pauses < PAUSES_PER_SEARCH) return true;
  s->pauses = 0;
  s->now = now_ns();
  if (s->since == 0) s->since = s->now;
  if (spin_time(s) > YIELD_AFTER_NS) sched_yield();
  return spin_time(s) < IDLE_SPIN_NS;
}

bool pool_take_seat(pool *p) {
  if (!p->first_free) return false;
  current_seat = p->first_free;
  seated_in = p;
  p->first_free = current_seat->next_free;
  /* The lock orders the writers. A reader that sees too many free seats only goes on to take it, or looks again. */
  const int free_seats = atomic_load_explicit(&p->free_seats, memory_order_relaxed);
  atomic_store_explicit(&p->free_seats, free_seats - 1, memory_order_relaxed);
  return true;
}

void pool_free_seat(pool *p) {
  if (current_seat->cpu != NO_CPU) seat_set_cpu(current_seat, NO_CPU);
  current_seat->next_free = p->first_free;
  p->first_free = current_seat;
  current_seat = NULL;
  seated_in = NULL;
  atomic_fetch_add(&p->free_seats, 1);
  if (atomic_load(&p->claimants) > 0) {
    atomic_fetch_add(&p->seat_freed, 1);
    futex_wake(&p->seat_freed, 1);
  }
}

static void free_pool(pool *p) {
  teams_free(p);
  heap_free(p->seats);
  heap_free(p->threads);
  heap_free(p);
}

void pool_unlock_and_drop(pool *p) {
  const bool last = --p->users == 0;
  mutex_unlock(&p->lock);
  if (last) free_pool(p);
}

/* Seats that neither a blocked thread nor a called worker is about to take. */
static int unpromised_seats(const pool *p) {
  return atomic_load(&p->free_seats) - atomic_load(&p->claimants) - p->calls;
}

/* Under the lock. Returns how many sleepers to wake. */
static int call_workers(pool *p, int wanted) {
  int called = 0;
  while (atomic_load(&p->searching) < wanted && unpromised_seats(p) > 0 && (p->sleeping > 0 || pool_start_thread(p))) {
    --p->sleeping;
    ++p->calls;
    ++called;
    atomic_fetch_add(&p->searching, 1);
  }
  if (called > 0) atomic_fetch_add(&p->called, 1);
  return called;
}

static void call_workers_and_unlock(pool *p, int wanted) {
  const int called = call_workers(p, wanted);
  futex_word *word = &p->called;
  mutex_unlock(&p->lock);
  if (called > 0) futex_wake(word, called);
}

void pool_call_workers(pool *p, int wanted) {
  if (atomic_load(&p->free_seats) == 0 || atomic_load(&p->searching) >= wanted) return;
  mutex_lock(&p->lock);
  call_workers_and_unlock(p, wanted);
}

void pool_pass_on_work(pool *p) {
  if (atomic_load(&p->free_seats) > 0 && (pool_has_tasks(p) || team_find(p, NULL))) pool_call_workers(p, 1);
}

/* All under the lock: once the task can run, the pool may be destroyed. */
static void post_last(pool *p, task *t) {
  t->next = NULL;
  mutex_lock(&p->lock);
  *p->inbox_end = t;
  p->inbox_end = &t->next;
  atomic_fetch_add(&p->inbox_count, 1);
  call_workers_and_unlock(p, 1);
}

void pool_post(pool *p, task *t) {
  if (current_seat && current_seat->pool == p && deque_push(&current_seat->tasks, t)) pool_call_workers(p, 1);
  else post_last(p, t);
}

void pool_yield(pool *p, task *t) {
  current_seat->yielded = true;
  post_last(p, t);
}

pool *pool_of_worker(void) { return seated_in == employer ? employer : NULL; }

/* Sleeps until it is called and finds a seat, and then counts as searching. False if the pool is closing. */
static bool await_call(pool *p) {
  mutex_lock(&p->lock);
  while (!atomic_load(&p->closing)) {
    if (p->calls > 0) {
      --p->calls;
      if (atomic_load(&p->free_seats) > atomic_load(&p->claimants) && pool_take_seat(p)) break;
      ++p->sleeping; /* whoever has the seat looks for work when giving it up */
      atomic_fetch_sub(&p->searching, 1);
      continue;
    }
    const uint32_t seen = atomic_load(&p->called);
    mutex_unlock(&p->lock);
    futex_wait(&p->called, seen);
    mutex_lock(&p->lock);
  }
  mutex_unlock(&p->lock);
  return current_seat != NULL;
}

static void stop_searching(pool *p, bool *searching) {
  if (!*searching) return;
  *searching = false;
  if (atomic_fetch_sub(&p->searching, 1) == 1) pool_pass_on_work(p);
}

/* Returns, as searching or not, when the worker should give up its seat. */
static bool work(pool *p) {
  bool searching = true;
  spin idle = {0};
  while (atomic_load_explicit(&p->claimants, memory_order_relaxed) <=
         atomic_load_explicit(&p->free_seats, memory_order_relaxed)) {
    pool_spread_out();
    task *t = pool_find_task(NULL);
    team *group = t ? NULL : team_find(p, NULL);
    if (t || group) {
      stop_searching(p, &searching);
      if (t) t->run(t);
      else team_help(group, NULL);
      idle = (spin){0};
      continue;
    }
    if (!searching) atomic_fetch_add(&p->searching, 1);
    searching = true;
    const bool seat_wanted = atomic_load(&p->helpers) > 0 && atomic_load(&p->free_seats) == 0;
    if (seat_wanted || atomic_load(&p->closing) || !spin_on(&idle, PAUSES_PER_SEARCH)) break;
  }
  return searching;
}

static void *worker_main(void *argument) {
  pool *p = employer = argument;
  while (await_call(p)) {
    const bool searching = work(p);
    mutex_lock(&p->lock);
    if (searching) atomic_fetch_sub(&p->searching, 1);
    pool_free_seat(p);
    ++p->sleeping;
    mutex_unlock(&p->lock);
    pool_pass_on_work(p);
  }
  employer = NULL;
  mutex_lock(&p->lock);
  pool_unlock_and_drop(p);
  return NULL;
}

bool pool_start_thread(pool *p) {
  if (atomic_load(&p->closing) || p->thread_count - p->blocked >= p->seat_count ||
      p->thread_count == p->seat_count + MOST_SPARE_THREADS ||
      thread_start(&p->threads[p->thread_count], worker_main, p) != 0)
    return false;
  ++p->thread_count;
  ++p->sleeping;
  ++p->users;
  return true;
}

static pool *allocate_pool(int seats) {
  pool *p = heap_alloc_aligned(sizeof *p);
  if (!p) return NULL;
  *p = (pool){.seat_count = seats, .cpu_count = usable_cpu_count(), .free_seats = seats, .users = 1};
  p->inbox_end = &p->inbox;
  p->seats = heap_alloc_aligned((size_t)seats * sizeof(seat));
  p->threads = heap_alloc((size_t)(seats + MOST_SPARE_THREADS) * sizeof(pthread_t));
  if (!p->seats || !p->threads || !teams_create(p)) {
    free_pool(p);
    return NULL;
  }
  for (int i = seats - 1; i >= 0; --i) {
    p->seats[i] = (seat){.pool = p, .next_free = p->first_free, .index = i, .cpu = NO_CPU};
    p->first_free = &p->seats[i];
  }
  return p;
}

cx_status pool_create(int seats, int threads, pool **out, cx_error *err) {
  pool *p = allocate_pool(seats);
  if (!p) return error_no_memory(err);
  int started = 0;
  mutex_lock(&p->lock);
  while (started < threads && pool_start_thread(p)) ++started;
  mutex_unlock(&p->lock);
  if (started < threads) {
    pool_destroy(p);
    return error_set(err, CX_ERR_NO_MEMORY,
                     "cannot start thread %d of %d; ask for fewer, or raise the process's limits", started + 1,
                     threads);
  }
  *out = p;
  return CX_OK;
}

void pool_destroy(pool *p) {
  mutex_lock(&p->lock);
  atomic_store(&p->closing, true);
  atomic_fetch_add(&p->called, 1);
  const int thread_count = p->thread_count;
  mutex_unlock(&p->lock);
  futex_wake_all(&p->called);
  /* A worker cannot leave the pool wholly gone anyway, and the others may be in user code for a while. */
  for (int i = 0; i < thread_count; ++i) {
    if (employer == p) pthread_detach(p->threads[i]);
    else thread_finish(p->threads[i]);
  }
  mutex_lock(&p->lock);
  pool_unlock_and_drop(p);
}
