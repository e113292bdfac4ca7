#include "backend/cpu/fork.h"

#include "backend/scheduler.h"
#include "base/predecessors.h"

#include <math.h>

static bool is_halted(const vertex *v) { return atomic_load_explicit(&v->halted, memory_order_relaxed); }

/* When the vertex has run or been skipped. */
static void pass_on_halt(vertex *v) {
  if (!is_halted(v)) return;
  atomic_store_explicit(&v->halted, false, memory_order_relaxed);
  for (const successor *s = v->successors; s; s = s->next)
    atomic_store_explicit(&s->vertex->halted, true, memory_order_relaxed);
}

/* ---- In step ---- */

/* The other branches must still finish, since a step such as a sort is several passes. */
static void finish_after_failure(cpu_fork *fork, uint32_t failed_level, leader *l) {
  for (vertex *v = fork->first; v; v = v->next) {
    if (v->alone.pass_count && v->level > failed_level && !is_halted(v)) phase_run(&v->alone, l);
    pass_on_halt(v);
  }
}

static void run_in_step(cpu_fork *fork, leader *l) {
  for (uint32_t level = 0; level < fork->level_count; ++level) {
    phase_run(&fork->levels[level], l);
    if (!segment_has_failed(fork->seg)) continue;
    finish_after_failure(fork, level, l);
    return;
  }
}

/* ---- As tasks ---- */

static void run_vertex(vertex *v) {
  const cpu_fork *fork = v->fork;
  const cx_scheduler *scheduler = fork->seg->scheduler;
  const bool is_timed = v->is_narrow && fork->is_timed;
  const int64_t began = is_timed ? now_ns() : 0;
  const phase *widest = NULL;
  leader own = {.scheduler = scheduler, .pool = scheduler->pool, .owner = fork, .widest = &widest};
  phase_run(&v->alone, &own);
  leader_dismiss(&own);
  if (is_timed) v->ns = now_ns() - began;
}

static void run_task(task *t);

/* Returns the earliest successor that is ready, and posts the others. Once the last has been told, the fork may end
 * and be freed. */
static vertex *release_successors(const vertex *v) {
  vertex *kept = NULL;
  for (const successor *s = v->successors, *next; s; s = next) {
    vertex *after = s->vertex;
    next = s->next;
    if (!is_last_predecessor(&after->unmet, after->predecessors)) continue;
    if (kept) {
      kept->task.run = run_task;
      pool_post(pool_current(), &kept->task);
    }
    kept = after;
  }
  return kept;
}

static void run_task(task *t) {
  for (vertex *v = CONTAINER_OF(t, vertex, task); v; v = release_successors(v)) {
    if (v->alone.pass_count && !is_halted(v)) run_vertex(v);
    pass_on_halt(v);
    if (v->successors) continue;
    word_advance(&v->fork->ends);
    return;
  }
}

/* The tasks' owner is the fork. Other work of the operation might wait for a step that follows it. */
static void run_as_tasks(cpu_fork *fork, leader *l) {
  leader_dismiss(l);
  const uint32_t seen = word_read(&fork->ends);
  run_task(&fork->first->task);
  pool_wait(fork, &fork->ends, seen);
}

/* ---- Choosing ---- */

static double time_in_narrow_passes(const cpu_fork *fork) {
  int64_t total = 0;
  for (const vertex *v = fork->first; v; v = v->next) total += v->ns;
  return (double)total;
}

/* Only tasks show what each pass takes. So a fork that is slow in step tries them at its next run. */
static void run_timed(cpu_fork *fork, leader *l) {
  fork->runs_until_timing = RUNS_PER_TIMING;
  if (fork->as_tasks) {
    run_as_tasks(fork, l);
    fork->as_tasks = time_in_narrow_passes(fork) > fork->cost_of_tasks_ns;
    return;
  }
  const int64_t began = now_ns();
  run_in_step(fork, l);
  fork->as_tasks = (double)(now_ns() - began) > fork->cost_of_tasks_ns;
  if (fork->as_tasks) fork->runs_until_timing = 0;
}

uint32_t fork_run(cpu_fork *fork, leader *l) {
  if (!l->pool || isinf(fork->cost_of_tasks_ns)) {
    run_in_step(fork, l);
    return fork->launches;
  }
  fork->is_timed = fork->runs_until_timing-- == 0;
  if (fork->is_timed) run_timed(fork, l);
  else if (fork->as_tasks) run_as_tasks(fork, l);
  else run_in_step(fork, l);
  return fork->launches;
}
