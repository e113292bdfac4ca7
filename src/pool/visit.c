/* Threads that wait: taking a seat to help, and giving one up to block. */
#include "pool/internal.h"

/* How often a worker that cannot step aside looks for tasks while it waits. */
enum { STUCK_POLL_NS = 1000000 };

const chore *waiters_chore;

/* A thread keeps its count in `users` for the pool that it must return to. */
static bool leave_seat(const visit *v) {
  pool *p = pool_current();
  if (!p) return true;
  mutex_lock(&p->lock);
  if (employer == p && p == v->origin) {
    ++p->blocked;
    if (p->blocked >= p->thread_count && !pool_start_thread(p) && !atomic_load(&p->closing)) {
      --p->blocked;
      mutex_unlock(&p->lock);
      return false;
    }
  }
  pool_free_seat(p);
  const bool has_work = pool_has_tasks(p) || team_find(p, NULL);
  if (has_work) {
    mutex_unlock(&p->lock);
    pool_call_workers(p, 1);
    mutex_lock(&p->lock);
  }
  if (p == v->origin) mutex_unlock(&p->lock);
  else pool_unlock_and_drop(p);
  return true;
}

/* Under the lock. */
static void note_arrival(const visit *v, pool *p) {
  if (p != v->origin) ++p->users;
  else if (employer == p) --p->blocked;
}

bool visit_step_aside(const visit *v) { return leave_seat(v); }

bool visit_join(const visit *v, pool *p) {
  if (pool_current() == p) return true;
  if (atomic_load(&p->free_seats) == 0 || !leave_seat(v)) return false;
  mutex_lock(&p->lock);
  const bool seated = atomic_load(&p->free_seats) > atomic_load(&p->claimants) && pool_take_seat(p);
  if (seated) note_arrival(v, p);
  mutex_unlock(&p->lock);
  return seated;
}

void visit_end(const visit *v) {
  pool *p = v->origin;
  if (pool_current() == p) return;
  leave_seat(v);
  if (!p) return;
  mutex_lock(&p->lock);
  atomic_fetch_add(&p->claimants, 1);
  while (!pool_take_seat(p)) {
    const uint32_t seen = atomic_load(&p->seat_freed);
    mutex_unlock(&p->lock);
    futex_wait(&p->seat_freed, seen);
    mutex_lock(&p->lock);
  }
  atomic_fetch_sub(&p->claimants, 1);
  note_arrival(v, p);
  mutex_unlock(&p->lock);
  pool_pass_on_work(p);
}

static bool help_once(const void *owner) {
  pool_spread_out();
  task *t = pool_find_task(owner);
  team *group = t ? NULL : team_find(pool_current(), owner);
  if (t) t->run(t);
  else if (group) team_help(group, owner);
  return t || group;
}

/* Another operation's work is left alone: it might wait for something that this thread does after its wait. */
static void help_until_idle(const visit *v, pool *p, const void *owner, futex_word *word, uint32_t seen,
                            const chore *duty) {
  bool asking = false;
  for (spin idle = {0}; word_read(word) == seen;) {
    if (duty && duty->run(v, owner)) {
      idle = (spin){0};
      continue;
    }
    const bool seated = p && visit_join(v, p);
    if (p && asking == seated) {
      asking = !seated;
      atomic_fetch_add(&p->helpers, asking ? 1 : -1);
    }
    if (seated && atomic_load(&p->claimants) > 0) break;
    if (seated && help_once(owner)) idle = (spin){0};
    else if ((seated && pool_holds_up_work()) || !spin_on(&idle, PAUSES_PER_SEARCH / 4)) break;
  }
  if (asking) atomic_fetch_sub(&p->helpers, 1);
}

static bool help_while_stuck(const void *owner) {
  static THREAD_LOCAL int nested;
  ++nested;
  const bool helped = nested <= MOST_NESTED_WAITS ? help_once(NULL) : owner && help_once(owner);
  --nested;
  return helped;
}

static void wait_and_help(const visit *v, pool *p, const void *owner, futex_word *word, uint32_t seen,
                          const chore *duty) {
  help_until_idle(v, p, owner, word, seen, duty);
  while (word_read(word) == seen) {
    if (duty && duty->run(v, owner)) {
      help_until_idle(v, p, owner, word, seen, duty);
      continue;
    }
    const bool aside = leave_seat(v);
    if (!aside && help_while_stuck(owner)) continue;
    uint32_t expected = seen;
    atomic_compare_exchange_strong(word, &expected, seen | WORD_SLEEPERS);
    if (!aside) futex_wait_for(word, seen | WORD_SLEEPERS, STUCK_POLL_NS);
    else if (!duty) futex_wait(word, seen | WORD_SLEEPERS);
    else if (!duty->rest(v, owner, word, seen | WORD_SLEEPERS)) return;
  }
}

void visit_wait(const visit *v, pool *p, const void *owner, futex_word *word, uint32_t seen) {
  wait_and_help(v, p, owner, word, seen, waiters_chore);
}

void pool_wait(const void *owner, futex_word *word, uint32_t seen) {
  const visit v = visit_begin();
  wait_and_help(&v, v.origin, owner, word, seen, NULL);
  visit_end(&v);
}
