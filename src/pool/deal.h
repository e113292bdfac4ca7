/* How the chunks of one parallel loop after another are dealt out, claimed and counted. Each member has a share.
 *
 * A cache line takes about 100 ns to move between cores, so the leader posts a loop on one line for all, and a member
 * writes only lines of its own unless it steals. */
#ifndef CEXEC_POOL_DEAL_H
#define CEXEC_POOL_DEAL_H

#include "base/heap.h"
#include "pool/team.h"

typedef struct share {
  /* The last loop for which `chunks` was filled; 0 beyond the width. Whoever advances it fills them, and drains them.
   * Until then the loop cannot end, nor before a claimed chunk has; so a late member needs no other check that the
   * loop which it reads is still running. */
  _Alignas(CACHE_LINE) _Atomic uint64_t filled_for;
  _Atomic uint64_t chunks; /* the unclaimed: begin in the high half, end in the low */
  _Atomic uint64_t dealt;  /* the same, before any claim; or 0 if every claim is a whole batch */
  _Atomic uint32_t batch;  /* the most to claim at once */

  _Alignas(CACHE_LINE) _Atomic uint32_t done; /* the chunks that its members have run, in all loops; it wraps */
  atomic_bool occupied;                       /* a member other than the leader works here */
  atomic_int cpu;                             /* where its last member ran */
} share;

typedef struct deal {
  /* Of the loop. The leader writes the rest of this line, and then this. */
  _Alignas(CACHE_LINE) _Atomic uint64_t number;
  team_fn *fn;
  void *context;
  uint32_t chunks, grain, grains, batch;
  bool may_be_slow;
  atomic_int width, widest_yet;
  _Atomic uint32_t goal; /* the sum of every `done` when this loop has ended */
  share *shares;         /* one for each seat. The first is the leader's */
} deal;

void deal_init(deal *d, share *zeroed_shares);

/* The last loop has ended. Returns the width. */
int deal_post(deal *d, const team_loop *loop, int seats);

/* Who claims. A thread that waits for an operation of its own runs nothing else. */
typedef struct claimant {
  int share;
  uint64_t number;                      /* the loop that it has seen posted */
  const void *owner;                    /* NULL for any */
  const _Atomic(const void *) *of_team; /* whose the team is */
} claimant;

/* These run chunks and return how many, which the caller then reports. `absent_only` leaves the shares whose members
 * are at work. */
uint32_t deal_run_own(deal *d, const claimant *who);
uint32_t deal_run_others(deal *d, const claimant *who, bool absent_only);
void deal_report(deal *d, const claimant *who, uint32_t done);

bool deal_has_unclaimed(deal *d);
bool deal_has_ended(deal *d);

#endif
