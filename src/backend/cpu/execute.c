#include "backend/cpu/execute.h"

#include "backend/cpu/program.h"
#include "trace/shares.h"

#include <limits.h>

enum {
  /* The work that repays one more thread: its barrier, and moving its part of the data to its cache. */
  NS_PER_THREAD = 4000,
  /* A phase longer than this uses every seat, even where the pool has more seats than the machine has cores. */
  LONG_PHASE_NS = 1000000,
  /* Reading the clock costs as much as a small kernel, so a phase is timed in its first runs and then now and then. */
  FIRST_TIMED_RUNS = 3,
  RUNS_PER_TIMING = 16
};

typedef struct execution {
  program *program;
  const cx_scheduler *scheduler;
  const failure_report *failure;
  pool *pool;
  const void *owner;
  team *team; /* opened when a phase first needs it */
  uint64_t launches;
} execution;

static void run_blocks(void *context, uint32_t begin, uint32_t end) {
  const phase *ph = context;
  uint32_t low = 0;
  for (uint32_t high = ph->pass_count - 1; low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (ph->ends[middle] <= begin) low = middle + 1;
    else high = middle;
  }
  for (uint32_t k = low; begin < end; ++k) {
    const uint32_t first = k > 0 ? ph->ends[k - 1] : 0;
    const uint32_t stop = end < ph->ends[k] ? end : ph->ends[k];
    if (stop > begin) pass_run(&ph->passes[k], begin - first, stop - first);
    begin = stop;
  }
}

/* Members then read nothing of the phase, which the leader writes to in every round. */
static void run_only_pass(void *only, uint32_t begin, uint32_t end) { pass_run(only, begin, end); }

static void choose_width(phase *ph) {
  const double threads = ph->ns_per_work * ph->work / NS_PER_THREAD;
  ph->width = threads < 2 ? 1 : threads >= (double)LONG_PHASE_NS / NS_PER_THREAD ? INT_MAX : (int)threads;
}

static void measure_sizes(phase *ph) {
  ph->work = 0;
  for (uint32_t k = 0, blocks = 0; k < ph->pass_count; ++k) {
    pass *p = &ph->passes[k];
    if (p->size_varies) pass_measure(p);
    ph->ends[k] = blocks += p->blocks;
    ph->work += (double)p->count;
  }
  if (ph->width > 0) choose_width(ph);
}

/* A phase that has not been timed may have slow iterations, so it gets every thread. A quick one follows the team of
 * a slower one of its size, since the data is spread over that team's caches. */
static int team_width(execution *e, const phase *ph) {
  const phase *widest = e->program->widest;
  int width = ph->width > 0 ? ph->width : INT_MAX;
  if (widest && widest->work == ph->work && widest->width > width) width = widest->width;
  if (width > 1 && !e->team) e->team = team_open(e->pool, e->owner);
  if (width == 1 || !e->team) return 1;
  const int cpus = pool_cpu_count(e->pool);
  return width == INT_MAX || width < cpus ? width : cpus;
}

static const char *phase_name(const phase *ph) {
  const node *first = ph->passes[0].first;
  return first->kind == NODE_KERNEL ? first->kernel.kernel->name : first->copy.rows.row_bytes ? "cx_copy2d" : "cx_copy";
}

static void run_in_team(const execution *e, phase *ph, uint32_t blocks, int width, team_effort *effort) {
  const bool is_single = ph->pass_count == 1;
  const team_loop loop = {is_single ? run_only_pass : run_blocks, is_single ? (void *)ph->passes : ph, blocks, width,
                          ph->ns_per_work * ph->work};
  if (trace_now_needs() & TRACE_TIMES) team_run_timed(phase_name(ph), e->scheduler, e->team, &loop, effort);
  else team_run(e->team, &loop, effort);
}

static void run_shared(execution *e, phase *ph, uint32_t blocks) {
  const bool timed = ph->runs < FIRST_TIMED_RUNS || ph->runs % RUNS_PER_TIMING == 0;
  const int width = team_width(e, ph);
  const int64_t began = timed ? now_ns() : 0;
  team_effort effort = {0};
  if (width == 1) run_blocks(ph, 0, blocks);
  else run_in_team(e, ph, blocks, width, timed ? &effort : NULL);
  ++ph->runs;
  if (!timed) return;
  const double elapsed = (double)(now_ns() - began);
  const double projected = effort.chunks > 0 ? (double)effort.nanoseconds * blocks / effort.chunks : 0;
  ph->ns_per_work = (elapsed > projected ? elapsed : projected) / ph->work;
  choose_width(ph);
  program *p = e->program;
  if (ph->width > 1 && (!p->widest || p->widest->work != ph->work || p->widest->width < ph->width)) p->widest = ph;
}

static void run_phase(execution *e, phase *ph) {
  if (ph->size_varies) measure_sizes(ph);
  for (uint32_t k = 0; ph->reads_variables && k < ph->pass_count; ++k) pass_refresh_variables(&ph->passes[k]);
  const uint32_t blocks = ph->ends[ph->pass_count - 1];
  if (e->pool && blocks > 1) run_shared(e, ph, blocks);
  else run_blocks(ph, 0, blocks);
  for (uint32_t k = 0; k < ph->pass_count; ++k) pass_finish(&ph->passes[k]);
  e->launches += ph->launches;
}

static void run_tiles(execution *e, tiled_loop *tiles) {
  if (e->pool && !e->team) e->team = team_open(e->pool, e->owner);
  e->launches += tiles_run_block(tiles, e->team);
}

static cpu_outcome interpret(execution *e, instruction *at, const cpu_run *run) {
  for (;; at = at->next) {
    switch (at->code) {
    case OP_PHASE:
      run_phase(e, &at->phase);
      if (!e->failure->rank.tie) break;
      finish_other_branches(e->program, at, e->failure);
      return CPU_FAILED;
    case OP_TILES:
      run_tiles(e, at->tiles);
      if (e->failure->rank.tie) return CPU_FAILED;
      break;
    case OP_LOOP_BEGIN: *at->loop->round = 0; break;
    case OP_LOOP_TEST:
      if (*at->loop->condition == at->loop->exit_on) at = at->target;
      break;
    case OP_LOOP_END:
      if (++*at->loop->round == at->loop->count) break;
      if (stop_requested(run->stop)) return CPU_STOPPED;
      at = at->target;
      if (!run->should_pause(run->user)) break;
      e->program->paused_at = at->next;
      return CPU_PAUSED;
    case OP_BRANCH:
      if (!*at->condition) at = at->target;
      break;
    case OP_JUMP: at = at->target; break;
    case OP_END: return CPU_DONE;
    }
  }
}

cpu_outcome cpu_execute(segment *seg, const cpu_run *run) {
  pool *threads = seg->scheduler->pool;
  execution e = {.program = seg->prepared,
                 .scheduler = seg->scheduler,
                 .failure = seg->failure,
                 .pool = threads && pool_seats(threads) > 1 ? threads : NULL,
                 .owner = run->owner};
  instruction *paused_at = e.program->paused_at;
  e.program->paused_at = NULL;
  if (paused_at && stop_requested(run->stop)) return CPU_STOPPED;
  const cpu_outcome outcome = interpret(&e, paused_at ? paused_at : e.program->first, run);
  if (e.team) team_close(e.team);
  count_event(&seg->scheduler->counters, CX_COUNT_LAUNCHES, e.launches);
  return outcome;
}
