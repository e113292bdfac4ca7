#include "pool/deal.h"
#include "pool/internal.h"

#include <limits.h>
#include <string.h>

enum { MOST_TEAMS = 64 };

struct team {
  deal deal;
  _Alignas(CACHE_LINE) _Atomic(const void *) owner; /* NULL while closed. This line is seldom written */
  atomic_int members;                               /* besides the leader */
  futex_word leader_sleeps;
  pool *pool;
};

bool teams_create(pool *p) {
  if (p->seat_count == 1) return true;
  const int count = 2 * p->seat_count < MOST_TEAMS ? 2 * p->seat_count : MOST_TEAMS;
  const size_t bytes = (size_t)count * (sizeof(team) + (size_t)p->seat_count * sizeof(share));
  p->teams = heap_alloc_aligned(bytes);
  if (!p->teams) return false;
  memset(p->teams, 0, bytes);
  p->team_count = count;
  share *shares = (share *)(void *)(p->teams + count);
  for (int i = 0; i < count; ++i) {
    p->teams[i].pool = p;
    deal_init(&p->teams[i].deal, shares + (ptrdiff_t)i * p->seat_count);
  }
  return true;
}

void teams_free(pool *p) { heap_free(p->teams); }

team *team_open(pool *p, const void *owner) {
  for (int i = 0; i < p->team_count; ++i) {
    const uint64_t bit = (uint64_t)1 << i;
    if ((atomic_load(&p->open_teams) & bit) || (atomic_fetch_or(&p->open_teams, bit) & bit)) continue;
    pool_spread_out();
    atomic_store_explicit(&p->teams[i].deal.shares[0].cpu, current_seat->cpu, memory_order_relaxed);
    atomic_store(&p->teams[i].owner, owner);
    return &p->teams[i];
  }
  return NULL;
}

void team_close(team *t) {
  atomic_store_explicit(&t->owner, NULL, memory_order_relaxed);
  atomic_fetch_and(&t->pool->open_teams, ~((uint64_t)1 << (t - t->pool->teams)));
}

static bool belongs_to(team *t, const void *owner) {
  const void *found = atomic_load(&t->owner);
  return owner ? found == owner : found != NULL;
}

static bool needs_member(team *t) {
  const int width = atomic_load(&t->deal.width);
  for (int i = 1; i < width; ++i)
    if (!atomic_load(&t->deal.shares[i].occupied)) return deal_has_unclaimed(&t->deal);
  return false;
}

team *team_find(pool *p, const void *owner) {
  for (uint64_t open = atomic_load(&p->open_teams); open; open &= open - 1) {
    team *t = &p->teams[__builtin_ctzll(open)];
    if (belongs_to(t, owner) && needs_member(t)) return t;
  }
  return NULL;
}

enum { ANY_CPU = -2 };

static int occupy_share_of(team *t, int cpu) {
  for (int i = 1, width = atomic_load(&t->deal.width); i < width; ++i) {
    share *s = &t->deal.shares[i];
    if ((cpu == ANY_CPU || atomic_load(&s->cpu) == cpu) && !atomic_load(&s->occupied) &&
        !atomic_exchange(&s->occupied, true))
      return i;
  }
  return 0;
}

/* Prefers the share whose data this core's cache may still hold, and then one that the leader's core has left. Returns
 * 0 if the team is full. */
static int occupy_share(team *t) {
  const int cpu = current_seat->cpu;
  int index = occupy_share_of(t, cpu);
  if (!index) index = occupy_share_of(t, atomic_load(&t->deal.shares[0].cpu));
  if (!index) index = occupy_share_of(t, ANY_CPU);
  return index;
}

static bool is_needed_elsewhere(pool *p, const void *owner) {
  return atomic_load(&p->claimants) > 0 || (!owner && pool_has_tasks(p)) || chore_is_due();
}

static void report_to_leader(team *t, const claimant *who, uint32_t done) {
  deal_report(&t->deal, who, done);
  if (!atomic_load(&t->leader_sleeps) || !deal_has_ended(&t->deal)) return;
  atomic_store(&t->leader_sleeps, 0);
  futex_wake(&t->leader_sleeps, 1);
}

void team_help(team *t, const void *owner) {
  claimant self = {.share = occupy_share(t), .owner = owner, .of_team = &t->owner};
  if (self.share == 0) return;
  atomic_fetch_add(&t->members, 1);
  pool_pass_on_work(t->pool);
  int64_t idle_at_post = 0; /* how long it had idled when it saw the loop; -1 once it has stolen what it can */
  for (spin idle = {0};;) {
    const uint64_t number = atomic_load(&t->deal.number);
    if (number != self.number) idle_at_post = spin_time(&idle);
    self.number = number;
    uint32_t done = deal_run_own(&t->deal, &self);
    if (done > 0) idle_at_post = 0;
    const bool look_around = done == 0 && idle.pauses == 0 && idle.since != 0;
    if (look_around && idle_at_post >= 0 && spin_time(&idle) - idle_at_post > STEAL_AFTER_NS) {
      done = deal_run_others(&t->deal, &self, false);
      idle_at_post = -1;
    }
    if (done > 0) {
      report_to_leader(t, &self, done);
      idle = (spin){0};
    }
    if (look_around || done > 0) {
      if (!belongs_to(t, owner) || is_needed_elsewhere(t->pool, owner)) break;
      pool_spread_out();
    }
    if (!spin_on(&idle, 1)) break;
  }
  atomic_fetch_sub(&t->members, 1);
  atomic_store(&t->deal.shares[self.share].cpu, current_seat->cpu);
  atomic_store(&t->deal.shares[self.share].occupied, false);
}

static void sleep_until_end(team *t) {
  const visit v = visit_begin();
  while (!deal_has_ended(&t->deal)) {
    visit_step_aside(&v);
    atomic_store(&t->leader_sleeps, 1);
    if (!deal_has_ended(&t->deal)) futex_wait(&t->leader_sleeps, 1);
  }
  atomic_store(&t->leader_sleeps, 0);
  visit_end(&v);
}

/* A chunk is taken from a member only if that is well behind, since its data would have to move there and back. */
static void await_members(team *t, const claimant *leader) {
  bool drained = false;
  for (spin busy = {0}; !deal_has_ended(&t->deal);) {
    if (!drained && spin_time(&busy) > STEAL_AFTER_NS) {
      deal_report(&t->deal, leader, deal_run_others(&t->deal, leader, false));
      drained = true;
      busy = (spin){0};
    }
    if (!spin_on(&busy, 1) && drained) sleep_until_end(t);
  }
}

int team_width_for(double alone_ns) {
  const double threads = alone_ns / NS_PER_THREAD;
  return threads < 2 ? 1 : alone_ns >= LONG_LOOP_NS ? INT_MAX : (int)threads;
}

/* `projected` is the whole loop at the leader's pace, which in an even loop is that of every member. */
static team_effort judge_effort(double projected, double elapsed, int width) {
  const bool is_typical = projected < 2 * elapsed * width && elapsed * width < 2 * projected;
  return (team_effort){elapsed > projected ? elapsed : projected, elapsed > LEAST_CLAIM_NS && !is_typical};
}

void team_run(team *t, const team_loop *loop, team_effort *effort) {
  deal *d = &t->deal;
  const int width = deal_post(d, loop, t->pool->seat_count);
  /* The post is ordered before this look, so that a member that is leaving is called back. */
  const int missing = width - 1 - atomic_load(&t->members);
  if (missing > 0) pool_call_workers(t->pool, missing);

  const claimant leader = {.number = atomic_load(&d->number)};
  const int64_t began = effort ? now_ns() : 0;
  const uint32_t done = deal_run_own(d, &leader);
  const double projected = effort && done ? (double)(now_ns() - began) * loop->chunks / done : 0;
  deal_report(d, &leader, done + (missing > 0 ? deal_run_others(d, &leader, true) : 0));
  pool_spread_out();
  await_members(t, &leader);
  if (effort) *effort = judge_effort(projected, (double)(now_ns() - began), width);
}
