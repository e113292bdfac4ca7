/* Parallel loops. A team stays together from one loop to the next, and each member keeps its part of the chunks.
 * A loop ends when its chunks have, not when its members arrive, so a member that is busy elsewhere delays nobody. */
#ifndef CEXEC_POOL_TEAM_H
#define CEXEC_POOL_TEAM_H

#include "pool/pool.h"

typedef struct team team;

/* Runs the chunks begin..end-1. */
typedef void team_fn(void *context, uint32_t begin, uint32_t end);

/* The caller, who leads the team, has a seat in `p`. NULL if the pool has no second seat or no team to spare. */
team *team_open(pool *p, const void *owner);
void team_close(team *t);

/* The leader's part of a loop, from which the cost of the whole can be told. */
typedef struct team_effort {
  uint32_t chunks;
  int64_t nanoseconds;
} team_effort;

typedef struct team_loop {
  team_fn *fn;
  void *context;
  uint32_t chunks;
  int width;          /* the most threads */
  double expected_ns; /* on one thread; 0 if that is not known */
} team_loop;

/* Runs every chunk once. `effort` may be NULL. */
void team_run(team *t, const team_loop *loop, team_effort *effort);

#endif
