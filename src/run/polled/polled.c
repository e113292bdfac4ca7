#include "run/polled/polled.h"

#include "base/image.h"
#include "base/list.h"
#include "run/polled/order.h"
#include "run/steps/suspension.h"

#include <sched.h>

enum {
  /* A thread that has other work polls this often. A poll takes a few hundred nanoseconds. */
  BUSY_POLL_NS = 20000,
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
  struct polled *next;
  const step *step;
  cx_call call;
  suspension suspension;
  int64_t arrived_at;
  cx_status status; /* unless it has started */
  bool started;
  max_align_t state[];
} polled;

typedef struct queue {
  polled *first, *last;
} queue;

typedef struct sleeper {
  list_link link;
  futex_word *word;
} sleeper;

const cx_poller_ *poller;

static struct {
  mutex lock; /* guards this group */
  queue arrivals;
  list_link *sleepers;
  pool *watchers;
  bool watched;

  mutex calling; /* guards this group, and is held while the library is called; taken before `lock` */
  queue active, ended;

  atomic_size_t steps;         /* in all three queues; raised under `lock` */
  atomic_int waits;            /* that the only poller is in */
  _Atomic int64_t attended_at; /* when a thread other than the watcher last polled, or ended such a wait */
  _Atomic int64_t changed_at;  /* when a step last arrived or ended */
} all;

static void push(queue *q, polled *p) {
  p->next = NULL;
  *(q->first ? &q->last->next : &q->first) = p;
  q->last = p;
}

static polled *pop(queue *q) {
  polled *p = q->first;
  if (p) q->first = p->next;
  return p;
}

static queue take_all(queue *q) {
  const queue taken = *q;
  q->first = NULL;
  return taken;
}

static int64_t time_since(_Atomic int64_t *then) { return now_ns() - atomic_load_explicit(then, memory_order_relaxed); }

static void note_time(_Atomic int64_t *when) { atomic_store_explicit(when, now_ns(), memory_order_relaxed); }

/* ---- Polling, under `calling` ---- */

static const cx_polled_ *description_of(const polled *p) { return sender_polled(p->step->sender); }

static bool must_stop(const polled *p) { return description_of(p)->stoppable && stop_requested(p->call.stop); }

/* These return true if the step has ended. */

static bool refuse(polled *p) {
  p->started = false;
  p->status = cx_fail(&p->call, CX_ERR_UNAVAILABLE, "%s", poller->refusal());
  return true;
}

static bool try_to_start(polled *p) {
  const cx_polled_ *description = description_of(p);
  fiber *f = p->suspension.fiber;
  if (description->lanes != 0 && !order_has_turn(f, description->lanes)) return false;
  p->status = must_stop(p) ? CX_STOPPED : description->start(description, p->state, &p->call);
  p->started = p->status == CX_OK;
  order_keep_only(f, p->step[1].lanes);
  return !p->started;
}

static bool advance(polled *p) {
  return p->started ? description_of(p)->test(description_of(p), p->state, &p->call, must_stop(p)) : try_to_start(p);
}

static void sort_out(queue steps, bool (*has_ended)(polled *)) {
  for (polled *p; (p = pop(&steps));) push(has_ended(p) ? &all.ended : &all.active, p);
}

static queue take_arrivals(void) {
  mutex_lock(&all.lock);
  const queue arrivals = take_all(&all.arrivals);
  mutex_unlock(&all.lock);
  return arrivals;
}

static fiber *release(polled *p) {
  atomic_fetch_sub(&all.steps, 1);
  note_time(&all.changed_at);
  return suspension_pass(&p->suspension);
}

/* Returns one fiber whose step has ended, or NULL. Others stay queued, since this one may keep its thread for long. */
static fiber *poll_steps(cx_access_ access) {
  if (access == CX_ANOTHER_THREAD_ || !mutex_try_lock(&all.calling)) return NULL;
  bool (*has_ended)(polled *) = access == CX_NO_THREAD_ ? refuse : advance;
  sort_out(take_arrivals(), has_ended);
  if (!all.ended.first) sort_out(take_all(&all.active), has_ended);
  fiber *f = NULL;
  for (polled *p; !f && (p = pop(&all.ended));) f = release(p);
  mutex_unlock(&all.calling);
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
    for (fiber *f; !attended && atomic_load(&all.steps) > 0 && (f = poll_steps(poller->access()));) hand_over(f);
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

static fiber *attend(cx_access_ access) {
  if (access != CX_ANOTHER_THREAD_) note_time(&all.attended_at);
  return poll_steps(access);
}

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

/* Fails the steps of `owner` that have waited in vain to be started. False if it has others, which cannot be left. */
static bool give_up_on_poller(const void *owner) {
  if (atomic_load(&all.waits) > 0 || time_since(&all.attended_at) < PATIENCE_NS || !mutex_try_lock(&all.calling))
    return true;
  queue refused = {0};
  bool can_end = true;
  queue *const lists[] = {&all.ended, &all.active, &all.arrivals};
  mutex_lock(&all.lock);
  for (size_t k = 0; k < sizeof lists / sizeof *lists; ++k) {
    queue steps = take_all(lists[k]);
    for (polled *p; (p = pop(&steps));) {
      const bool stuck = now_ns() - p->arrived_at > PATIENCE_NS && is_awaited_by(p->suspension.fiber, owner);
      const bool can_go = stuck && (lists[k] == &all.ended || (!p->started && refuse(p)));
      can_end &= can_go || !stuck;
      push(can_go ? &refused : lists[k], p);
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
    push(&all.arrivals, p);
    atomic_fetch_add(&all.steps, 1);
    wake_sleeper();
  }
  mutex_unlock(&all.lock);
  if (accepted && access != CX_ANOTHER_THREAD_ && mutex_try_lock(&all.calling)) {
    sort_out(take_arrivals(), try_to_start);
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
  p->started = false;
  suspension_begin(&p->suspension, f);
  const cx_access_ access = poller->access();
  if (access == CX_NO_THREAD_) refuse(p);
  else if (arrive(p, access)) return suspension_pass(&p->suspension);
  else p->status = cx_fail(&p->call, CX_ERR_NO_MEMORY, "cannot start a thread; raise the process's limits");
  return conclude(f, s, p);
}
