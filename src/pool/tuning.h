/* How long the pool's threads spin, and how they share out work. */
#ifndef CEXEC_POOL_TUNING_H
#define CEXEC_POOL_TUNING_H

enum {
  /* An idle thread sleeps after this long. Waking it takes tens of microseconds, so a shorter spin would cost a solver
   * more between its steps than the spin costs an idle program. */
  IDLE_SPIN_NS = 100000,

  /* A spinner lets other threads have its core after this long, which keeps too large a pool from slowing down. */
  YIELD_AFTER_NS = 8000,

  /* A worker that shares a CPU with another seat moves at most this often. That takes tens of microseconds. */
  NS_BETWEEN_MOVES = 1000000,

  /* Pauses between two looks for a task. Looking more often takes cache lines from the threads that have work. */
  PAUSES_PER_SEARCH = 32,

  /* A thief takes a task or a chunk only after it has lain this long. Moving a task and its data to another core costs
   * more than running dozens of small ones where they are (bench: fork, cg). */
  STEAL_AFTER_NS = 6000,

  /* From a deque this long, a thief takes half at once (bench: spawn). */
  LONG_DEQUE = 32,

  /* A worker serves the shared queue first once in this many tasks, so that its own cannot starve it. */
  TASKS_PER_INBOX_TURN = 61,

  /* Tasks that a worker moves from the shared queue to its own at once, to take the lock less often. */
  INBOX_BATCH = 32,

  /* Threads that may be started in place of blocked ones. Past this, a blocked worker runs other tasks itself. */
  MOST_SPARE_THREADS = 4096,

  /* How deep it does so; then it runs only its own operation's, lest its stack overflow. */
  MOST_NESTED_WAITS = 256,

  /* The work that repays one more thread in a team: its barrier, and moving its part of the data to its cache. */
  NS_PER_THREAD = 4000,

  /* A loop longer than this uses every seat, even where the pool has more seats than the machine has cores. */
  LONG_LOOP_NS = 1000000,

  /* A member of a team claims its share in at least this many pieces; idle members take the pieces that are left. */
  CLAIMS_PER_SHARE = 16,

  /* Or, in an even loop, in fewer, so that each takes this long: a claim waits for the stores before it (bench: cg at
   * 16,384). */
  LEAST_CLAIM_NS = 16000
};

#endif
