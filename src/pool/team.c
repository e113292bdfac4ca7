#include "pool/internal.h"

#include <limits.h>
#include <string.h>

enum { MOST_TEAMS = 64 };

/* The unclaimed chunks of one member. Whoever claims a chunk may read the team's loop, which cannot end before that
 * chunk has; so a late member needs no check that the loop is still the one it came for. */
typedef struct share {
  _Alignas(CACHE_LINE) _Atomic uint64_t chunks; /* begin in the high half, end in the low */
  _Atomic uint64_t dealt;                       /* the same, before any claim; or 0 if every claim is a whole batch */
  _Atomic uint32_t batch;                       /* the most to claim at once */
  atomic_bool occupied;                         /* a member other than the leader works here */
  team_fn *fn;                                  /* beside `chunks`, so that one cache miss brings the whole loop */
  void *context;
} share;

struct team {
  _Alignas(CACHE_LINE) futex_word unfinished; /* chunks times WORD_STEP; members subtract */
  _Alignas(CACHE_LINE) atomic_int width;      /* the leader writes these, seldom */
  _Atomic(const void *) owner;                /* NULL while closed */
  atomic_int members;                         /* besides the leader */
  pool *pool;
  share *shares;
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
    p->teams[i].shares = shares + (ptrdiff_t)i * p->seat_count;
  }
  return true;
}

void teams_free(pool *p) { heap_free(p->teams); }

team *team_open(pool *p, const void *owner) {
  for (int i = 0; i < p->team_count; ++i) {
    const uint64_t bit = (uint64_t)1 << i;
    if ((atomic_load(&p->open_teams) & bit) || (atomic_fetch_or(&p->open_teams, bit) & bit)) continue;
    atomic_store(&p->teams[i].owner, owner);
    return &p->teams[i];
  }
  return NULL;
}

void team_close(team *t) {
  atomic_store_explicit(&t->owner, NULL, memory_order_relaxed);
  atomic_fetch_and(&t->pool->open_teams, ~((uint64_t)1 << (t - t->pool->teams)));
}

static uint64_t pack(uint32_t begin, uint32_t end) { return (uint64_t)begin << 32 | end; }
static uint32_t begin_of(uint64_t chunks) { return (uint32_t)(chunks >> 32); }
static uint32_t end_of(uint64_t chunks) { return (uint32_t)chunks; }
static bool is_empty(uint64_t chunks) { return begin_of(chunks) >= end_of(chunks); }

static bool belongs_to(team *t, const void *owner) {
  const void *found = atomic_load(&t->owner);
  return owner ? found == owner : found != NULL;
}

/* Slow chunks are often at the front, so a member starts with one. Once others help it, all take ever less, unless it
 * has come far enough to show that its chunks are quick. */
static uint32_t claim_size(team *t, share *s, uint64_t left, bool from_front) {
  const uint32_t batch = atomic_load_explicit(&s->batch, memory_order_relaxed);
  const uint64_t dealt = atomic_load_explicit(&s->dealt, memory_order_relaxed);
  const uint32_t count = end_of(left) - begin_of(left), progress = begin_of(left) - begin_of(dealt);
  const uint32_t most = count < batch ? count : batch;
  const bool is_unattended = !from_front && progress == 0 && s != t->shares;
  if (!dealt || is_unattended) return most;
  uint32_t size = 3 * progress;
  if (!from_front || (progress > 0 && end_of(left) != end_of(dealt))) {
    size = count / (2 * (uint32_t)atomic_load_explicit(&t->width, memory_order_relaxed));
    if (size < progress / CLAIMS_PER_SHARE) size = progress / CLAIMS_PER_SHARE;
  }
  return size == 0 ? 1 : size < most ? size : most;
}

/* A share's member claims from the front, and others from the back. Returns how many chunks it ran. */
static uint32_t drain(team *t, share *s, bool from_front, const void *owner) {
  uint32_t done = 0;
  for (uint64_t seen = atomic_load(&s->chunks); !is_empty(seen) && (!owner || belongs_to(t, owner));) {
    const uint32_t count = claim_size(t, s, seen, from_front);
    const uint32_t first = from_front ? begin_of(seen) : end_of(seen) - count;
    const uint64_t rest = from_front ? pack(first + count, end_of(seen)) : pack(begin_of(seen), first);
    if (!atomic_compare_exchange_weak(&s->chunks, &seen, rest)) continue;
    s->fn(s->context, first, first + count);
    done += count;
    seen = rest;
  }
  return done;
}

/* `absent_only` leaves the shares whose members are at work. */
static uint32_t drain_others(team *t, int own, const void *owner, bool absent_only) {
  const int width = atomic_load_explicit(&t->width, memory_order_relaxed);
  uint32_t done = 0;
  for (int i = 1; i <= width; ++i) {
    const int index = (own + i) % width;
    if (index != own && !(absent_only && (index == 0 || atomic_load(&t->shares[index].occupied))))
      done += drain(t, &t->shares[index], false, owner);
  }
  return done;
}

/* Returns what is left. */
static uint32_t report(team *t, uint32_t done) {
  if (done == 0) return word_read(&t->unfinished);
  const uint32_t left = atomic_fetch_sub(&t->unfinished, done * WORD_STEP) - done * WORD_STEP;
  if (left == WORD_SLEEPERS) futex_wake(&t->unfinished, 1);
  return left & ~(uint32_t)WORD_SLEEPERS;
}

static bool needs_member(team *t) {
  const int width = atomic_load(&t->width);
  bool vacancy = false;
  for (int i = 1; i < width && !vacancy; ++i) vacancy = !atomic_load(&t->shares[i].occupied);
  for (int i = 0; vacancy && i < width; ++i)
    if (!is_empty(atomic_load(&t->shares[i].chunks))) return true;
  return false;
}

team *team_find(pool *p, const void *owner) {
  for (uint64_t open = atomic_load(&p->open_teams); open; open &= open - 1) {
    team *t = &p->teams[__builtin_ctzll(open)];
    if (belongs_to(t, owner) && needs_member(t)) return t;
  }
  return NULL;
}

/* Prefers the same share for the same seat, whose cache may still hold that part of the data. Returns 0 if full. */
static int occupy_share(team *t) {
  const int others = atomic_load(&t->width) - 1;
  for (int i = 0; i < others; ++i) {
    const int index = 1 + (current_seat->index + others - 1 + i) % others;
    if (!atomic_load(&t->shares[index].occupied) && !atomic_exchange(&t->shares[index].occupied, true)) return index;
  }
  return 0;
}

static bool is_needed_elsewhere(pool *p, const void *owner) {
  return atomic_load(&p->claimants) > 0 || (!owner && pool_has_tasks(p)) || chore_is_due();
}

void team_help(team *t, const void *owner) {
  const int own = occupy_share(t);
  if (own == 0) return;
  atomic_fetch_add(&t->members, 1);
  pool_pass_on_work(t->pool);
  for (spin idle = {0};;) {
    uint32_t done = drain(t, &t->shares[own], true, owner);
    const bool look_around = done == 0 && idle.pauses == 0 && idle.since != 0;
    if (look_around && spin_time(&idle) > STEAL_AFTER_NS) done = drain_others(t, own, owner, false);
    if (done > 0) {
      report(t, done);
      idle = (spin){0};
    }
    if ((look_around || done > 0) && (!belongs_to(t, owner) || is_needed_elsewhere(t->pool, owner))) break;
    if (!spin_on(&idle, 1)) break;
  }
  atomic_fetch_sub(&t->members, 1);
  atomic_store(&t->shares[own].occupied, false);
}

/* A chunk is taken from a member only if that is well behind, since its data would have to move there and back. */
static void await_members(team *t) {
  bool drained = false;
  for (spin busy = {0}; word_read(&t->unfinished) != 0;) {
    if (!drained && spin_time(&busy) > STEAL_AFTER_NS) {
      report(t, drain_others(t, 0, NULL, false));
      drained = true;
      busy = (spin){0};
    }
    if (spin_on(&busy, 1) || !drained) continue;
    const visit v = visit_begin();
    for (uint32_t left; (left = word_read(&t->unfinished)) != 0;) {
      visit_step_aside(&v);
      if (atomic_fetch_or(&t->unfinished, WORD_SLEEPERS) >= WORD_STEP) futex_wait(&t->unfinished, left | WORD_SLEEPERS);
    }
    visit_end(&v);
  }
}

int team_width_for(double alone_ns) {
  const double threads = alone_ns / NS_PER_THREAD;
  return threads < 2 ? 1 : alone_ns >= LONG_LOOP_NS ? INT_MAX : (int)threads;
}

static uint32_t claims_per_share(team_effort expected, int width) {
  const double worthwhile = expected.alone_ns / width / LEAST_CLAIM_NS;
  if (expected.alone_ns == 0 || expected.uneven || worthwhile >= CLAIMS_PER_SHARE) return CLAIMS_PER_SHARE;
  return worthwhile < 1 ? 1 : (uint32_t)worthwhile;
}

/* Returns the team's width. */
static int deal(team *t, const team_loop *loop) {
  int width = loop->width < t->pool->seat_count ? loop->width : t->pool->seat_count;
  const uint32_t claims = claims_per_share(loop->expected, width);
  const bool may_be_slow = claims == CLAIMS_PER_SHARE;
  const bool is_fine = !loop->grain || (may_be_slow && loop->chunks / loop->grain < (uint32_t)width * claims);
  const uint32_t grain = is_fine ? 1 : loop->grain, grains = (loop->chunks - 1) / grain + 1;
  if ((uint32_t)width > grains) width = (int)grains;
  if (atomic_load_explicit(&t->width, memory_order_relaxed) != width) atomic_store(&t->width, width);
  const uint32_t batch = ((grains - 1) / ((uint32_t)width * claims) + 1) * grain;
  atomic_store_explicit(&t->unfinished, loop->chunks * WORD_STEP, memory_order_relaxed);
  uint32_t end = loop->chunks;
  for (int i = width - 1; i >= 0; --i) {
    share *s = &t->shares[i];
    const uint64_t part = pack((uint32_t)((uint64_t)grains * (uint64_t)i / (uint64_t)width) * grain, end);
    end = begin_of(part);
    s->fn = loop->fn;
    s->context = loop->context;
    atomic_store_explicit(&s->batch, batch, memory_order_relaxed);
    atomic_store_explicit(&s->dealt, may_be_slow ? part : 0, memory_order_relaxed);
    /* The last store is ordered before the look at `members`, so that a member that is leaving is called back. */
    if (i > 0) atomic_store_explicit(&s->chunks, part, memory_order_release);
    else atomic_store(&s->chunks, part);
  }
  return width;
}

/* `projected` is the whole loop at the leader's pace, which in an even loop is that of every member. */
static team_effort judge_effort(double projected, double elapsed, int width) {
  const bool is_typical = projected < 2 * elapsed * width && elapsed * width < 2 * projected;
  return (team_effort){elapsed > projected ? elapsed : projected, elapsed > LEAST_CLAIM_NS && !is_typical};
}

void team_run(team *t, const team_loop *loop, team_effort *effort) {
  const int width = deal(t, loop);
  const int missing = width - 1 - atomic_load(&t->members);
  if (missing > 0) pool_call_workers(t->pool, missing);

  const int64_t began = effort ? now_ns() : 0;
  const uint32_t done = drain(t, &t->shares[0], true, NULL);
  const double projected = effort && done ? (double)(now_ns() - began) * loop->chunks / done : 0;
  if (report(t, done + (missing > 0 ? drain_others(t, 0, NULL, true) : 0)) > 0) await_members(t);
  if (effort) *effort = judge_effort(projected, (double)(now_ns() - began), width);
}
