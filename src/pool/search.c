/* Where a seated thread looks for its next task. */
#include "pool/internal.h"

static task *unlink_first(pool *p) {
  task *t = p->inbox;
  p->inbox = t->next;
  if (!p->inbox) p->inbox_end = &p->inbox;
  return t;
}

/* Takes this seat's part of the queue, and returns the oldest. The rest go on the deque so as to run in order. */
static task *take_batch_from_inbox(pool *p, deque *own) {
  size_t count = deque_is_empty(own) ? atomic_load(&p->inbox_count) / (size_t)(p->seat_count + 1) + 1 : 1;
  if (count > INBOX_BATCH) count = INBOX_BATCH;
  task *batch[INBOX_BATCH];
  size_t taken = 0;
  while (taken < count && p->inbox) batch[taken++] = unlink_first(p);
  atomic_fetch_sub(&p->inbox_count, taken);
  mutex_unlock(&p->lock);
  for (size_t i = taken; i > 1; --i) deque_push(own, batch[i - 1]);
  if (taken > 1) pool_call_workers(p, 1);
  return taken > 0 ? batch[0] : NULL;
}

/* A waiting thread does not take its own task ahead of others: it leaves, and a worker takes them in turn. */
static task *take_from_inbox(seat *own, const void *owner) {
  pool *p = own->pool;
  if (atomic_load(&p->inbox_count) == 0 || (owner && !deque_is_empty(&own->tasks))) return NULL;
  mutex_lock(&p->lock);
  if (!owner) return take_batch_from_inbox(p, &own->tasks);
  task *t = p->inbox && p->inbox->owner == owner ? unlink_first(p) : NULL;
  if (t) atomic_fetch_sub(&p->inbox_count, 1);
  mutex_unlock(&p->lock);
  return t;
}

/* The deque's top moves whenever its oldest task is taken, also by its holder. */
static bool stays_untaken(deque *victim, const void *owner) {
  const int64_t top = atomic_load(&victim->top);
  if (!deque_peek(victim, top, owner)) return false;
  for (const int64_t until = now_ns() + STEAL_AFTER_NS; now_ns() < until;) cpu_relax();
  return atomic_load(&victim->top) == top;
}

static task *steal(seat *own, const void *owner) {
  pool *p = own->pool;
  for (int i = 1; i < p->seat_count; ++i) {
    deque *victim = &p->seats[(own->index + i) % p->seat_count].tasks;
    const int64_t length = deque_length(victim);
    if (length <= 0 || (length < LONG_DEQUE && !stays_untaken(victim, owner))) continue;
    task *first = deque_steal(victim, owner);
    if (!first) continue;
    const int64_t left = owner ? 0 : deque_length(victim);
    task *t = NULL;
    for (int64_t more = left < LONG_DEQUE ? 0 : left / 2; more > 0 && (t = deque_steal(victim, NULL)); --more) {
      pool_post(p, t);
    }
    return first;
  }
  return NULL;
}

task *pool_take_own(const void *owner) { return deque_pop(&current_seat->tasks, owner); }

bool pool_take_back(const task *t) {
  deque *own = &current_seat->tasks;
  return deque_peek(own, atomic_load_explicit(&own->bottom, memory_order_relaxed) - 1, NULL) == t &&
         deque_pop(own, NULL);
}

task *pool_find_task(const void *owner) {
  seat *own = current_seat;
  task *t = NULL;
  if (own->yielded) {
    own->yielded = false;
    if (!(t = deque_pop(&own->tasks, owner))) t = steal(own, owner);
    if (t || owner) return t;
  }
  if (++own->turn % TASKS_PER_INBOX_TURN == 0) t = take_from_inbox(own, owner);
  if (!t) t = deque_pop(&own->tasks, owner);
  if (!t) t = take_from_inbox(own, owner);
  return t ? t : steal(own, owner);
}

bool pool_has_tasks(pool *p) {
  if (atomic_load(&p->inbox_count) > 0) return true;
  for (int i = 0; i < p->seat_count; ++i)
    if (!deque_is_empty(&p->seats[i].tasks)) return true;
  return false;
}

bool pool_holds_up_work(void) {
  const pool *p = current_seat->pool;
  return atomic_load_explicit(&p->claimants, memory_order_relaxed) > 0 ||
         atomic_load_explicit(&p->inbox_count, memory_order_relaxed) > 0 || !deque_is_empty(&current_seat->tasks);
}

/* It is asked in every round of a loop, so it looks at just one other seat each time. */
bool pool_has_backlog(void) {
  seat *own = current_seat;
  pool *p = own->pool;
  if (pool_holds_up_work()) return true;
  if (++own->watched == p->seat_count) own->watched = 0;
  return atomic_load_explicit(&p->searching, memory_order_relaxed) == 0 &&
         !deque_is_empty(&p->seats[own->watched].tasks);
}
