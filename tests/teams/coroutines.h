/* Team code's primitives for a CPU, in which each lane is a coroutine. It is compiled with the code, after the prelude.
 * A lane runs on until its next barrier, so a missing one shows in the first or in the reverse order of lanes. */
#include <ucontext.h>

typedef struct cx_team {
  unsigned lane, pending;
  char *memory, **accumulators;
} cx_team;

typedef int run_fn(const void *args, const void *globals, long plane, long row, long col, void *sums, cx_team *team);

enum { MOST_LANES = 1024, STACK_BYTES = 1 << 15, RUNNING = 0, FINISHED = -1 };

static ucontext_t scheduler, contexts[MOST_LANES];
static int waits_at[MOST_LANES], failures[MOST_LANES]; /* the first is a line of the code */
static char offered[MOST_LANES][256];
static long barriers;

static struct {
  run_fn *run;
  const void *args;
  long iterations;
  void *sums;
  char *memory;
} job;

static void meet(const cx_team *team, int line) {
  waits_at[team->lane] = line;
  swapcontext(&contexts[team->lane], &scheduler);
}

static void take(const cx_team *team, int line, unsigned from, const void *own, void *taken, size_t bytes) {
  memcpy(offered[team->lane], own, bytes);
  meet(team, line);
  memcpy(taken, offered[from], bytes);
  meet(team, line);
}

#define cx_sync_lanes(team, lanes) (barriers += !(team)->lane, meet(team, __LINE__), (team)->pending = 0)
#define cx_hand_out(team, lanes, value) take(team, __LINE__, 0, &(value), &(value), sizeof(value))
#define cx_hand_out_total cx_hand_out
#define cx_take_from_later_lane(team, lanes, step, own, later, padding) \
  take(team, __LINE__, ((team)->lane + (1U << (step))) % (lanes), &(own), &(later), sizeof(own))

static void run_lane(int lane) {
  cx_team team = {(unsigned)lane, 0, job.memory};
  failures[lane] = 0;
  for (long i = 0; i < job.iterations && !failures[lane]; ++i)
    failures[lane] = job.run(job.args, 0, 0, 0, i, job.sums, &team);
  waits_at[lane] = FINISHED;
}

/* Returns the number of barriers, or -1 if the lanes part ways. `*failed` is 0, or the first failure. */
static long run_team(run_fn *run, int lanes, size_t memory_bytes, const void *args, long iterations, void *sums,
                     int backwards, int *failed) {
  char *stacks = malloc((size_t)lanes * STACK_BYTES), *memory = aligned_alloc(1024, (memory_bytes / 1024 + 1) * 1024);
  job = (__typeof__(job)){run, args, iterations, sums, memset(memory, 0xA5, memory_bytes)};
  for (int lane = 0; lane < lanes; ++lane) {
    getcontext(&contexts[lane]);
    contexts[lane].uc_stack = (stack_t){.ss_sp = stacks + (size_t)lane * STACK_BYTES, .ss_size = STACK_BYTES};
    contexts[lane].uc_link = &scheduler;
    makecontext(&contexts[lane], (void (*)(void))run_lane, 1, lane);
  }
  int together = 1;
  for (barriers = 0, waits_at[0] = RUNNING; together && waits_at[0] != FINISHED;) {
    for (int k = 0; k < lanes; ++k) swapcontext(&scheduler, &contexts[backwards ? lanes - 1 - k : k]);
    for (int lane = 1; lane < lanes; ++lane) together &= waits_at[lane] == waits_at[0] && failures[lane] == failures[0];
  }
  *failed = failures[0];
  free(stacks);
  free(memory);
  return together ? barriers : -1;
}
