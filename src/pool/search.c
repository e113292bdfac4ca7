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

task *pool_find_task(const void *owner) {
  seat *own = current_seat;
  const pool *p = own->pool;
  task *t = NULL;
  if (++own->turn % TASKS_PER_INBOX_TURN == 0) t = take_from_inbox(own, owner);
  if (!t) t = deque_pop(&own->tasks, owner);
  if (!t) t = take_from_inbox(own, owner);
  for (int i = 1; !t && i < p->seat_count; ++i)
    t = deque_steal(&p->seats[(own->index + i) % p->seat_count].tasks, owner);
  return t;
}

bool pool_has_tasks(pool *p) {
  if (atomic_load(&p->inbox_count) > 0) return true;
  for (int i = 0; i < p->seat_count; ++i)
    if (!deque_is_empty(&p->seats[i].tasks)) return true;
  return false;
}

bool pool_has_backlog(void) {
  seat *own = current_seat;
  return own &&
         (atomic_load_explicit(&own->pool->claimants, memory_order_relaxed) > 0 ||
          atomic_load_explicit(&own->pool->inbox_count, memory_order_relaxed) > 0 || !deque_is_empty(&own->tasks));
}
