#include "run/polled/polled.h"

#include "base/image.h"
#include "base/list.h"
#include "run/polled/order.h"
#include "run/polled/poll_set.h"
#include "run/steps/suspension.h"

#include <sched.h>

enum {
  /* A thread that has other work polls this often. A poll takes a few hundred nanoseconds. */
  BUSY_POLL_NS = 20000,
  /* How many steps of one age a poll tests in vain. More would find an old one sooner, and slow the young ones down. */
  MIN_MISSES = 4,
  /* After a pause it tests one more for each of these, so a thread that seldom polls still gets round to every step. */
  PAUSE_PER_MISS_NS = 4000,
  /* The watcher naps for this part of the time since a step began or ended, which bounds what it adds to a latency. */
  NAP_DIVISOR = 8,
  LONGEST_NAP_NS = 1000000,
  /* The watcher's seat, and those of the `serial` steps that follow what it finds. */
  WATCHER_SEATS = 8,
  /* How long a sleeper can miss its call, which takes a second waiter for the same operation. */
  LONGEST_SLEEP_NS = 250000000
};

/* A thread gives up waiting for the only poller when that has stayed away for this long. */
#define PATIENCE_NS INT64_C(3000000000)

typedef struct polled {
  poll_entry entry;
  list_link awaits_turn; /* in a branch's list or in `all.woken`, under `all.lock` */
  const step *step;
  cx_call call;
  suspension suspension;
  int64_t arrived_at;
  cx_status status; /* unless it has started */
  bool started, told_to_stop;
  max_align_t state[];
} polled;

typedef struct sleeper {
  list_link link;
  futex_word *word;
} sleeper;

const cx_poller_ *poller;

static struct {
  mutex lock; /* guards this group */
  poll_queue arrivals;
  list_link *woken; /* active steps whose turn may have come */
  list_link *sleepers;
  pool *watchers;
  bool watched;

  mutex calling; /* guards this group, and is held while the library is called; taken before `lock` */
  poll_set active;
  poll_queue ended;
  int64_t tested_at; /* when a poll of many steps last ended */

  atomic_size_t steps;         /* arrived, active or ended; raised under `lock` */
  atomic_int waits;            /* that the only poller is in */
  _Atomic int64_t attended_at; /* when a thread other than the watcher last polled, or ended such a wait */
  _Atomic int64_t changed_at;  /* when a step last arrived or ended */
} all;

static polled *polled_of(poll_entry *entry) { return entry ? CONTAINER_OF(entry, polled, entry) : NULL; }

static polled *pop(poll_queue *q) {
  poll_entry *first = q->first;
  if (first) poll_queue_remove(first);
  return polled_of(first);
}

static int64_t time_since(_Atomic int64_t *then) { return now_ns() - atomic_load_explicit(then, memory_order_relaxed); }

static void note_time(_Atomic int64_t *when) { atomic_store_explicit(when, now_ns(), memory_order_relaxed); }

/* ---- Polling, under `calling` ---- */

static const cx_polled_ *description_of(const polled *p) { return sender_polled(p->step->sender); }

static bool must_stop(const polled *p) { return description_of(p)->stoppable && stop_requested(p->call.stop); }

static void refuse(polled *p) {
  p->started = false;
  p->status = cx_fail(&p->call, CX_ERR_UNAVAILABLE, "%s", poller->refusal());
}

static void retire(polled *p) {
  poll_set_remove(&all.active, &p->entry);
  poll_queue_push(&all.ended, &p->entry);
}

/* If an earlier branch is in the way, the step is woken when that changes. Polls alone would take long to find the
 * next of many. */
static bool has_turn(polled *p, lane_set lanes) {
  mutex_lock(&all.lock);
  list_remove(&p->awaits_turn);
  list_link **waiters = order_place_to_wait(p->suspension.fiber, lanes);
  if (waiters) list_add(waiters, &p->awaits_turn);
  mutex_unlock(&all.lock);
  return !waiters && order_has_turn(p->suspension.fiber, lanes);
}

void polled_wake(list_link **waiters) {
  mutex_lock(&all.lock);
  for (list_link *link; (link = list_take(waiters));) list_add(&all.woken, link);
  mutex_unlock(&all.lock);
}

static bool test_started(polled *p) {
  p->told_to_stop = must_stop(p);
  const bool ended = description_of(p)->test(description_of(p), p->state, &p->call, p->told_to_stop);
  if (ended) retire(p);
  return ended;
}

static bool is_newly_stopped(const polled *p) { return p && p->started && !p->told_to_stop && must_stop(p); }

/* Oldest first, since MPICH searches its receives from the oldest for the one to cancel. */
static void stop_earlier_steps(polled *p) {
  poll_entry *next = &p->entry;
  while (is_newly_stopped(polled_of(next->earlier))) next = next->earlier;
  while (next != &p->entry) {
    polled *earlier = polled_of(next);
    next = next->later;
    test_started(earlier);
  }
}

/* These take an active step, and return true if it has started or ended. */

static bool refuse_active(poll_entry *entry) {
  polled *p = polled_of(entry);
  mutex_lock(&all.lock);
  list_remove(&p->awaits_turn);
  mutex_unlock(&all.lock);
  refuse(p);
  retire(p);
  return true;
}

static bool advance(poll_entry *entry) {
  polled *p = polled_of(entry);
  const cx_polled_ *description = description_of(p);
  if (p->started) {
    if (is_newly_stopped(p)) stop_earlier_steps(p);
    return test_started(p);
  }
  if (description->lanes != 0 && !has_turn(p, description->lanes)) return false;
  p->status = must_stop(p) ? CX_STOPPED : description->start(description, p->state, &p->call);
  p->started = p->status == CX_OK;
  order_keep_only(p->suspension.fiber, p->step[1].lanes);
  if (p->started) poll_set_renew(&all.active, entry);
  else retire(p);
  return true;
}

/* Makes the arrivals active. Steps that come meanwhile wait for the next call, since there may be no end to them. */
static void admit(bool (*attempt)(poll_entry *)) {
  mutex_lock(&all.lock);
  poll_entry *next = all.arrivals.first;
  all.arrivals = (poll_queue){0};
  const bool any_woken = all.woken != NULL;
  mutex_unlock(&all.lock);
  while (next) {
    poll_entry *entry = next;
    next = entry->next;
    poll_set_add(&all.active, entry);
    attempt(entry);
  }
  while (any_woken) {
    mutex_lock(&all.lock);
    list_link *woken = list_take(&all.woken);
    mutex_unlock(&all.lock);
    if (!woken) break;
    attempt(&CONTAINER_OF(woken, polled, awaits_turn)->entry);
  }
}

/* A few steps are all tested anyway, which saves reading the clock. */
static void test_some(bool (*attempt)(poll_entry *)) {
  const bool many = atomic_load_explicit(&all.steps, memory_order_relaxed) > MIN_MISSES;
  poll_set_poll(&all.active, MIN_MISSES + (many ? (size_t)(now_ns() - all.tested_at) / PAUSE_PER_MISS_NS : 0), attempt);
  if (many) all.tested_at = now_ns();
}

static fiber *release(polled *p) {
  atomic_fetch_sub(&all.steps, 1);
  return suspension_pass(&p->suspension);
}

/* Returns one fiber whose step has ended, or NULL. Others stay queued, since this one may keep its thread for long. */
static fiber *poll_steps(cx_access_ access, bool *has_ended_any) {
  if (access == CX_ANOTHER_THREAD_ || !mutex_try_lock(&all.calling)) return NULL;
  bool (*attempt)(poll_entry *) = access == CX_NO_THREAD_ ? refuse_active : advance;
  admit(attempt);
  if (!all.ended.first) test_some(attempt);
  *has_ended_any = all.ended.first != NULL;
  fiber *f = NULL;
  for (polled *p; !f && (p = pop(&all.ended));) f = release(p);
  mutex_unlock(&all.calling);
  return f;
}

/* It reads the clock at most once, since that takes as long as testing a message. */
static fiber *poll_and_note_time(cx_access_ access, bool attends) {
  bool has_ended_any = false;
  fiber *f = poll_steps(access, &has_ended_any);
  const int64_t now = has_ended_any || attends ? now_ns() : 0;
  if (has_ended_any) atomic_store_explicit(&all.changed_at, now, memory_order_relaxed);
  if (attends) atomic_store_explicit(&all.attended_at, now, memory_order_relaxed);
  return f;
}

/* ---- The watcher ---- */

static void hand_over(fiber *f) {
  pool *own = f->at->scheduler->pool;
  fiber_post(f, own ? own : all.watchers);
}

static bool stops_watching(void) {
  mutex_lock(&all.lock);
  const bool idle = atomic_load(&all.steps) == 0 && time_since(&all.changed_at) > LONGEST_NAP_NS;
  if (idle) all.watched = false;
  mutex_unlock(&all.lock);
  return idle;
}

/* It keeps out of the way of threads that poll anyway, since they may share its core. */
static void watch(task *self) {
  (void)self;
  for (int64_t nap = BUSY_POLL_NS; !stops_watching();) {
    sleep_ns(nap < LONGEST_NAP_NS ? nap : LONGEST_NAP_NS);
    const bool attended = time_since(&all.attended_at) < LONGEST_NAP_NS;
    for (fiber *f; !attended && atomic_load(&all.steps) > 0 && (f = poll_and_note_time(poller->access(), false));)
      hand_over(f);
    nap = attended ? LONGEST_NAP_NS : BUSY_POLL_NS + time_since(&all.changed_at) / NAP_DIVISOR;
  }
}

/* Under the lock. */
static bool call_watcher(void) {
  static task watching = {.run = watch};
  if (!all.watchers && pool_create(WATCHER_SEATS, 1, &all.watchers, NULL) != CX_OK) return false;
  if (!all.watched) pool_post(all.watchers, &watching);
  all.watched = true;
  return true;
}

/* ---- Threads that wait ---- */

static fiber *attend(cx_access_ access) { return poll_and_note_time(access, access != CX_ANOTHER_THREAD_); }

/* The waiter goes on with its own operation as it began it, which wakes no thread. */
static bool poll_while_waiting(const visit *v, const void *owner) {
  if (atomic_load_explicit(&all.steps, memory_order_relaxed) == 0) return false;
  const cx_access_ access = poller->access();
  fiber *f = attend(access);
  if (!f) return false;
  if (f->task.owner == owner) waiting_run(&(waiting){.visit = *v}, f);
  else if (access == CX_ANY_THREAD_) hand_over(f);
  else fiber_start(f);
  return true;
}

static bool is_due(void) {
  return atomic_load_explicit(&all.steps, memory_order_relaxed) > 0 && is_only_poller() &&
         time_since(&all.attended_at) > BUSY_POLL_NS;
}

void polled_look(void) {
  size_t most = is_only_poller() ? atomic_load(&all.steps) : 0; /* an endless loop may keep adding to them */
  for (fiber *f; most > 0 && (f = attend(CX_THIS_THREAD_)); --most) fiber_start(f);
}

void polled_look_between_rounds(void) {
  for (fiber *f = is_due() ? attend(CX_THIS_THREAD_) : NULL; f; f = attend(CX_THIS_THREAD_)) fiber_start_later(f);
}

static void count_wait(int change) {
  if (!is_only_poller()) return;
  if (change < 0) note_time(&all.attended_at);
  atomic_fetch_add(&all.waits, change);
}

static bool is_awaited_by(const fiber *f, const void *owner) {
  return f->task.owner == owner || any_consumer((root *)f->task.owner, is_awaited_by, owner);
}

static bool is_stuck(const polled *p, const void *owner) {
  return now_ns() - p->arrived_at > PATIENCE_NS && is_awaited_by(p->suspension.fiber, owner);
}

/* Fails the steps of `owner` that have waited in vain to be started. False if it has others, which cannot be left. */
static bool give_up_on_poller(const void *owner) {
  if (atomic_load(&all.waits) > 0 || time_since(&all.attended_at) < PATIENCE_NS || !mutex_try_lock(&all.calling))
    return true;
  bool can_end = true;
  for (polled *p = polled_of(all.active.latest), *earlier; p; p = earlier) {
    earlier = polled_of(p->entry.earlier);
    if (!is_stuck(p, owner)) continue;
    if (p->started) can_end = false;
    else refuse_active(&p->entry);
  }
  poll_queue refused = {0};
  poll_queue *const queues[] = {&all.ended, &all.arrivals};
  mutex_lock(&all.lock);
  for (size_t k = 0; k < sizeof queues / sizeof *queues; ++k) {
    for (polled *p = polled_of(queues[k]->first), *next; p; p = next) {
      next = polled_of(p->entry.next);
      if (!is_stuck(p, owner)) continue;
      if (queues[k] == &all.arrivals) refuse(p);
      poll_queue_remove(&p->entry);
      poll_queue_push(&refused, &p->entry);
    }
  }
  mutex_unlock(&all.lock);
  mutex_unlock(&all.calling);
  for (polled *p; (p = pop(&refused));) {
    fiber *f = release(p);
    if (f) fiber_start(f);
  }
  return can_end;
}

/* Under the lock. The word changes first, so that a thread which is about to sleep does not. */
static void wake_sleeper(void) {
  if (!all.sleepers) return;
  futex_word *word = CONTAINER_OF(all.sleepers, sleeper, link)->word;
  if (atomic_fetch_and(word, ~(uint32_t)WORD_SLEEPERS) & WORD_SLEEPERS) futex_wake_all(word);
}

static void sleep_until_called(futex_word *word, uint32_t expected) {
  sleeper self = {.word = word};
  mutex_lock(&all.lock);
  const bool idle = atomic_load(&all.steps) == 0;
  if (idle) list_add(&all.sleepers, &self.link);
  mutex_unlock(&all.lock);
  if (!idle) return;
  futex_wait_for(word, expected, LONGEST_SLEEP_NS);
  mutex_lock(&all.lock);
  list_remove(&self.link);
  mutex_unlock(&all.lock);
}

/* A large message moves only while it is polled, so a poller stays awake as a blocking call would. A pool's worker
 * leaves that to others, and never gives up: the only poller may have started its operation and be coming back. */
static bool rest(const visit *v, const void *owner, futex_word *word, uint32_t expected) {
  const cx_access_ access = poller->access();
  if (access != CX_THIS_THREAD_ && (v->origin || !owner)) {
    futex_wait(word, expected);
  } else if (access == CX_ANOTHER_THREAD_) {
    futex_wait_for(word, expected, LONGEST_SLEEP_NS);
    return atomic_load(&all.steps) == 0 || give_up_on_poller(owner);
  } else if (atomic_load(&all.steps) > 0) {
    sched_yield();
  } else {
    sleep_until_called(word, expected);
  }
  return true;
}

static void forget_parent(void) { memset(&all, 0, sizeof all); }

void cx_set_poller_(const cx_poller_ *library) {
  static const chore polling = {.run = poll_while_waiting, .is_due = is_due, .count_wait = count_wait, .rest = rest};
  image_keep_loaded(library);
  poller = library;
  waiters_chore = &polling;
  pthread_atfork(NULL, NULL, forget_parent);
}

/* ---- The step ---- */

void *polled_state_create(frame *owner, step *s) {
  return arena_alloc(&owner->plan.memory, sizeof(polled) + sender_polled(s->sender)->state_bytes);
}

static bool arrive(polled *p, cx_access_ access) {
  p->arrived_at = now_ns();
  atomic_store_explicit(&all.changed_at, p->arrived_at, memory_order_relaxed);
  mutex_lock(&all.lock);
  const bool accepted = access != CX_ANY_THREAD_ || call_watcher();
  if (accepted) {
    poll_queue_push(&all.arrivals, &p->entry);
    atomic_fetch_add(&all.steps, 1);
    wake_sleeper();
  }
  mutex_unlock(&all.lock);
  if (accepted && access != CX_ANOTHER_THREAD_ && mutex_try_lock(&all.calling)) {
    admit(advance);
    mutex_unlock(&all.calling);
  }
  return accepted;
}

static fiber *conclude(fiber *f, step *s, polled *p) {
  const cx_polled_ *description = description_of(p);
  fiber_conclude(f, s, &p->call, p->started ? description->finish(description, p->state, &p->call) : p->status);
  f->resumed = false;
  return go_to(f, s + 1);
}

/* The wait for the device notices no stop request, which would reach the ranks of a collective at different times. */
fiber *run_polled(runner *r, fiber *f, step *s) {
  polled *p = s->state;
  if (f->resumed) return conclude(f, s, p);
  if (!has_values(f)) return go_to(f, s + 1);
  if (!await_device(r, &f, WAIT_FOR_OUTCOME)) return f;
  p->step = s;
  p->call = call_for(f, s, description_of(p)->maps_values ? fiber_spare(f) : NULL);
  p->started = p->told_to_stop = false;
  p->awaits_turn = (list_link){0};
  suspension_begin(&p->suspension, f);
  const cx_access_ access = poller->access();
  if (access == CX_NO_THREAD_) refuse(p);
  else if (arrive(p, access)) return suspension_pass(&p->suspension);
  else p->status = cx_fail(&p->call, CX_ERR_NO_MEMORY, "cannot start a thread; raise the process's limits");
  return conclude(f, s, p);
}
