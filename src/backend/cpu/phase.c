#include "backend/cpu/phase.h"

#include "base/heap.h"
#include "trace/shares.h"

#include <limits.h>

team *leader_team(leader *l) {
  if (l->pool && !l->team) l->team = team_open(l->pool, l->owner);
  return l->team;
}

void leader_dismiss(leader *l) {
  if (l->team) team_close(l->team);
  l->team = NULL;
}

bool phase_reserve(phase *ph, uint32_t count, arena *memory) {
  *ph = (phase){.passes = arena_alloc_aligned(memory, round_up(count * sizeof *ph->passes, CACHE_LINE), CACHE_LINE),
                .ends = arena_alloc(memory, count * sizeof *ph->ends)};
  return ph->passes && ph->ends;
}

void phase_add(phase *ph, const pass *p) {
  const uint32_t k = ph->pass_count++;
  ph->passes[k] = *p;
  ph->ends[k] = (k > 0 ? ph->ends[k - 1] : 0) + p->blocks;
  ph->work += (double)p->count;
  ph->size_varies |= p->size_varies;
  for (uint32_t n = 0; n < p->kernel_count; ++n) ph->reads_variables |= p->kernels[n].node->globals != NULL;
  ph->launches += p->first->kind == NODE_KERNEL && !p->first->kernel.fused && !p->first->kernel.is_mark;
}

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

/* With these two, members read nothing of the phase, which the leader writes to in every round. */
static void run_only_pass(void *only, uint32_t begin, uint32_t end) { pass_run(only, begin, end); }
static void run_iterations(void *only, uint32_t begin, uint32_t end) { pass_run_part(only, begin, end); }

static team_loop loop_of(phase *ph, uint32_t blocks, int width) {
  const team_effort expected = {ph->ns_per_work * ph->work, ph->uneven};
  pass *only = ph->passes;
  if (ph->pass_count > 1) return (team_loop){run_blocks, ph, blocks, width, expected, 0};
  if (!only->cuts_anywhere || only->count > MOST_TEAM_CHUNKS)
    return (team_loop){run_only_pass, only, blocks, width, expected, 0};
  return (team_loop){run_iterations, only, (uint32_t)only->count, width, expected, (uint32_t)only->block_size};
}

static void measure_sizes(phase *ph) {
  ph->work = 0;
  for (uint32_t k = 0, blocks = 0; k < ph->pass_count; ++k) {
    pass *p = &ph->passes[k];
    if (p->size_varies) pass_measure(p);
    ph->ends[k] = blocks += p->blocks;
    ph->work += (double)p->count;
  }
  if (ph->width > 0) ph->width = team_width_for(ph->ns_per_work * ph->work);
}

/* A phase that has not been timed may have slow iterations, so it gets every thread. A quick one follows the team of
 * a slower one of its size, since the data is spread over that team's caches. */
static int team_width(leader *l, const phase *ph) {
  const phase *widest = *l->widest;
  int width = ph->width > 0 ? ph->width : INT_MAX;
  if (widest && widest->work == ph->work && widest->width > width) width = widest->width;
  if (width == 1 || !leader_team(l)) return 1;
  const int cpus = pool_cpu_count(l->pool);
  return width == INT_MAX || width < cpus ? width : cpus;
}

static const char *phase_name(const phase *ph) {
  const node *first = ph->passes[0].first;
  return first->kind == NODE_KERNEL ? first->kernel.kernel->name : first->copy.rows.row_bytes ? "cx_copy2d" : "cx_copy";
}

/* `effort` may be NULL. */
static void run_on_threads(leader *l, phase *ph, uint32_t blocks, team_effort *effort) {
  const int width = team_width(l, ph);
  if (width == 1) {
    const int64_t began = effort ? now_ns() : 0;
    run_blocks(ph, 0, blocks);
    if (effort) *effort = (team_effort){(double)(now_ns() - began), false};
    return;
  }
  const team_loop loop = loop_of(ph, blocks, width);
  if (trace_now_needs() & TRACE_TIMES) team_run_timed(phase_name(ph), l->scheduler, l->team, &loop, effort);
  else team_run(l->team, &loop, effort);
}

static void run_shared(leader *l, phase *ph, uint32_t blocks) {
  /* A run also seems uneven when a thread had to be woken, which says nothing of the next. */
  const bool timed = ph->runs < FIRST_TIMED_RUNS || ph->runs % RUNS_PER_TIMING == 0 || ph->uneven;
  team_effort effort;
  run_on_threads(l, ph, blocks, timed ? &effort : NULL);
  ++ph->runs;
  if (!timed) return;
  ph->ns_per_work = effort.alone_ns / ph->work;
  ph->uneven = effort.uneven;
  ph->width = team_width_for(effort.alone_ns);
  const phase *widest = *l->widest;
  if (ph->width > 1 && (!widest || widest->work != ph->work || widest->width < ph->width)) *l->widest = ph;
}

void phase_run(phase *ph, leader *l) {
  if (ph->size_varies) measure_sizes(ph);
  for (uint32_t k = 0; ph->reads_variables && k < ph->pass_count; ++k) pass_refresh_variables(&ph->passes[k]);
  const uint32_t blocks = ph->ends[ph->pass_count - 1];
  if (l->pool && blocks > 1) run_shared(l, ph, blocks);
  else run_blocks(ph, 0, blocks);
  for (uint32_t k = 0; k < ph->pass_count; ++k) pass_finish(&ph->passes[k]);
}
