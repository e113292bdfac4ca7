/* What the files of the pool share. */
#ifndef CEXEC_POOL_INTERNAL_H
#define CEXEC_POOL_INTERNAL_H

#include "pool/deque.h"
#include "pool/team.h"
#include "pool/tuning.h"

#include <sched.h>

enum { NO_CPU = -1 }; /* also what sched_getcpu gives on failure */

typedef struct seat {
  deque tasks;
  pool *pool;
  struct seat *next_free;
  int index;
  int watched;         /* the holder's: the seat that pool_has_backlog looked at last */
  bool yielded;        /* the holder's: its last task has given way, so the shared queue comes last */
  unsigned turn;       /* the holder's */
  int cpu;             /* the holder's: where it was last seen, or NO_CPU */
  int64_t moved_at_ns; /* the holder's */
} seat;

struct pool {
  int seat_count;
  int cpu_count;
  int team_count;
  seat *seats;
  team *teams;

  /* Read at every post. A poster publishes and then reads these; a thread that stops searching writes them and then
   * looks for work again. Both are sequentially consistent, so one of the two sees the other. */
  _Alignas(CACHE_LINE) atomic_int searching;  /* workers that are looking for work, or have been woken to */
  _Alignas(CACHE_LINE) atomic_int free_seats; /* written under the lock */
  atomic_int claimants;                       /* blocked threads that need a seat back; written under the lock */
  atomic_int helpers;                         /* waiting threads that would like an idle worker's seat */
  atomic_bool closing;

  _Alignas(CACHE_LINE) _Atomic uint64_t open_teams; /* a bit for each team; its leader writes */
  _Alignas(CACHE_LINE) atomic_size_t inbox_count;   /* written under the lock */

  _Alignas(CACHE_LINE) atomic_short seats_on_cpu[CPU_SETSIZE]; /* only a hint */

  _Alignas(CACHE_LINE) mutex lock; /* guards the rest */
  task *inbox, **inbox_end;
  seat *first_free;
  pthread_t *threads;
  int thread_count;
  int sleeping; /* workers that are asleep and have not been called */
  int calls;    /* workers that have been called and have not come yet */
  int blocked;  /* workers that have stepped aside */
  int users;    /* the creator, workers and visitors; the last frees the pool */
  futex_word called, seat_freed;
};

extern THREAD_LOCAL seat *current_seat;
extern THREAD_LOCAL pool *employer; /* the pool that started this thread */

/* Under the lock. `pool_free_seat` frees the calling thread's. */
bool pool_take_seat(pool *p);
void pool_free_seat(pool *p);
bool pool_start_thread(pool *p);

/* Releases the lock and the caller's count in `users`. */
void pool_unlock_and_drop(pool *p);

/* Calls workers until `wanted` are searching, as far as there are seats for them. */
void pool_call_workers(pool *p, int wanted);

/* Calls a worker if there is work and nobody looks for it. */
void pool_pass_on_work(pool *p);

/* These take only the work of `owner`, unless that is NULL. The caller has a seat. */
task *pool_find_task(const void *owner);
bool pool_has_tasks(pool *p);
bool pool_holds_up_work(void); /* in the shared queue or the caller's own */
team *team_find(pool *p, const void *owner);

/* Works in the team until it closes or idles, or other work is waiting. */
void team_help(team *t, const void *owner);

void seat_set_cpu(seat *s, int cpu);

/* Notes where the calling thread runs, which has a seat. A worker moves away if another seat's holder is there too. */
void pool_spread_out(void);

bool teams_create(pool *p);
void teams_free(pool *p);

/* One stretch of busy waiting. All zero begins one. */
typedef struct spin {
  int64_t since, now;
  unsigned pauses;
} spin;

static inline int64_t spin_time(const spin *s) { return s->now - s->since; }

/* Pauses, and returns false when it is time to sleep. */
bool spin_on(spin *s, unsigned pauses);

#endif
