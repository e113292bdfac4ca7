/* The sizes of the task benchmarks, and which counter each task adds 1 to. */
#ifndef BENCH_INPUTS_TASKS_H
#define BENCH_INPUTS_TASKS_H

enum {
  CHAIN_STEPS = 1000, /* all use counter 0 */
  FORK_BRANCHES = 64, /* branch k uses counter k * FORK_STRIDE, */
  FORK_STRIDE = 16,   /* which has a cache line to itself */
  SPAWNED = 1000000,  /* task k uses counter k */
  FIB_N = 30          /* the result goes to counter 0 */
};

#endif
