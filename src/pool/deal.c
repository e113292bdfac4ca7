#include "pool/deal.h"

#include "pool/tuning.h"

static uint64_t pack(uint32_t begin, uint32_t end) { return (uint64_t)begin << 32 | end; }
static uint32_t begin_of(uint64_t chunks) { return (uint32_t)(chunks >> 32); }
static uint32_t end_of(uint64_t chunks) { return (uint32_t)chunks; }
static bool is_empty(uint64_t chunks) { return begin_of(chunks) >= end_of(chunks); }

static int width_of(deal *d) { return atomic_load_explicit(&d->width, memory_order_relaxed); }

/* ---- Posting ---- */

/* Loops are numbered from 3, so that no share seems to be waiting for one that has not been posted. */
void deal_init(deal *d, share *zeroed_shares) { *d = (deal){.number = 2, .shares = zeroed_shares}; }

static uint32_t claims_per_share(team_effort expected, int width) {
  const double worthwhile = expected.alone_ns / width / LEAST_CLAIM_NS;
  if (expected.alone_ns == 0 || expected.uneven || worthwhile >= CLAIMS_PER_SHARE) return CLAIMS_PER_SHARE;
  return worthwhile < 1 ? 1 : (uint32_t)worthwhile;
}

static void set_width(deal *d, int width, uint64_t last_number) {
  for (int i = width; i < width_of(d); ++i) atomic_store(&d->shares[i].filled_for, 0);
  for (int i = width_of(d); i < width; ++i) atomic_store(&d->shares[i].filled_for, last_number);
  if (atomic_load(&d->widest_yet) < width) atomic_store(&d->widest_yet, width);
  atomic_store(&d->width, width);
}

int deal_post(deal *d, const team_loop *loop, int seats) {
  int width = loop->width < seats ? loop->width : seats;
  const uint32_t claims = claims_per_share(loop->expected, width);
  const bool may_be_slow = claims == CLAIMS_PER_SHARE;
  const bool is_fine = !loop->grain || (may_be_slow && loop->chunks / loop->grain < (uint32_t)width * claims);
  const uint32_t grain = is_fine ? 1 : loop->grain, grains = (loop->chunks - 1) / grain + 1;
  if ((uint32_t)width > grains) width = (int)grains;
  const uint32_t batch = ((grains - 1) / ((uint32_t)width * claims) + 1) * grain;
  const uint64_t last_number = atomic_load_explicit(&d->number, memory_order_relaxed);
  if (width_of(d) != width) set_width(d, width, last_number);

  /* The members are watching this line, so it is written in one burst. */
  d->fn = loop->fn;
  d->context = loop->context;
  d->chunks = loop->chunks;
  d->grain = grain;
  d->grains = grains;
  d->batch = batch;
  d->may_be_slow = may_be_slow;
  atomic_store_explicit(&d->goal, atomic_load_explicit(&d->goal, memory_order_relaxed) + loop->chunks,
                        memory_order_relaxed);
  atomic_store(&d->number, last_number + 1);
  return width;
}

/* ---- Claiming ---- */

static uint32_t start_of_share(deal *d, int index) {
  const int width = width_of(d);
  return index == width ? d->chunks : (uint32_t)((uint64_t)d->grains * (uint64_t)index / (uint64_t)width) * d->grain;
}

static void fill(deal *d, int index, uint64_t number) {
  share *s = &d->shares[index];
  uint64_t before = number - 1;
  if (atomic_load(&s->filled_for) != before || !atomic_compare_exchange_strong(&s->filled_for, &before, number)) return;
  const uint64_t part = pack(start_of_share(d, index), start_of_share(d, index + 1));
  atomic_store_explicit(&s->batch, d->batch, memory_order_relaxed);
  atomic_store_explicit(&s->dealt, d->may_be_slow ? part : 0, memory_order_relaxed);
  atomic_store_explicit(&s->chunks, part, memory_order_release);
}

/* Slow chunks are often at the front, so a member starts with one. Once others help it, all take ever less, unless it
 * has come far enough to show that its chunks are quick. */
static uint32_t claim_size(deal *d, share *s, uint64_t left, bool from_front) {
  const uint32_t batch = atomic_load_explicit(&s->batch, memory_order_relaxed);
  const uint64_t dealt = atomic_load_explicit(&s->dealt, memory_order_relaxed);
  const uint32_t count = end_of(left) - begin_of(left), progress = begin_of(left) - begin_of(dealt);
  const uint32_t most = count < batch ? count : batch;
  const bool is_unattended = !from_front && progress == 0 && s != d->shares;
  if (!dealt || is_unattended) return most;
  uint32_t size = 3 * progress;
  if (!from_front || (progress > 0 && end_of(left) != end_of(dealt))) {
    size = count / (2 * (uint32_t)width_of(d));
    if (size < progress / CLAIMS_PER_SHARE) size = progress / CLAIMS_PER_SHARE;
  }
  return size == 0 ? 1 : size < most ? size : most;
}

static bool may_claim(const claimant *who) { return !who->owner || atomic_load(who->of_team) == who->owner; }

/* A share's member claims from the front, and others from the back. */
static uint32_t drain(deal *d, int index, const claimant *who) {
  share *s = &d->shares[index];
  const bool from_front = index == who->share;
  if (may_claim(who)) fill(d, index, who->number);
  uint32_t done = 0;
  for (uint64_t seen = atomic_load(&s->chunks); !is_empty(seen) && may_claim(who);) {
    const uint32_t count = claim_size(d, s, seen, from_front);
    const uint32_t first = from_front ? begin_of(seen) : end_of(seen) - count;
    const uint64_t rest = from_front ? pack(first + count, end_of(seen)) : pack(begin_of(seen), first);
    if (!atomic_compare_exchange_weak(&s->chunks, &seen, rest)) continue;
    d->fn(d->context, first, first + count);
    done += count;
    seen = rest;
  }
  return done;
}

uint32_t deal_run_own(deal *d, const claimant *who) { return drain(d, who->share, who); }

uint32_t deal_run_others(deal *d, const claimant *who, bool absent_only) {
  const int width = width_of(d);
  uint32_t done = 0;
  for (int i = 1; i <= width && atomic_load(&d->number) == who->number; ++i) {
    const int index = (who->share + i) % width;
    if (index != who->share && !(absent_only && (index == 0 || atomic_load(&d->shares[index].occupied))))
      done += drain(d, index, who);
  }
  return done;
}

bool deal_has_unclaimed(deal *d) {
  const uint64_t number = atomic_load(&d->number);
  for (share *s = d->shares, *end = s + width_of(d); s < end; ++s)
    if (atomic_load(&s->filled_for) != number || !is_empty(atomic_load(&s->chunks))) return true;
  return false;
}

/* ---- Counting ---- */

void deal_report(deal *d, const claimant *who, uint32_t done) { atomic_fetch_add(&d->shares[who->share].done, done); }

/* A member whose share lies beyond the width may steal too. */
bool deal_has_ended(deal *d) {
  uint32_t done = 0;
  for (share *s = d->shares, *end = s + atomic_load(&d->widest_yet); s < end; ++s) done += atomic_load(&s->done);
  return done == atomic_load(&d->goal);
}
