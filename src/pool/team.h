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

/* What one run of a loop tells about the next. */
typedef struct team_effort {
  double alone_ns; /* on one thread */
  bool uneven;     /* some chunks took far longer than others */
} team_effort;

enum { MOST_TEAM_CHUNKS = 1 << 30 };

typedef struct team_loop {
  team_fn *fn;
  void *context;
  uint32_t chunks;
  int width;            /* the most threads */
  team_effort expected; /* zero if that is not known */
  uint32_t grain;       /* a power of two, or 0. Quick chunks are dealt out in multiples of it */
} team_loop;

/* How many threads a loop repays that takes this long on one. INT_MAX stands for every seat. */
int team_width_for(double alone_ns);

/* Runs every chunk once. `effort` may be NULL. */
void team_run(team *t, const team_loop *loop, team_effort *effort);

#endif
