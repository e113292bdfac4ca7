/* Turns a fork node into a graph of passes. */
#include "backend/cpu/fork.h"

#include <math.h>

enum {
  /* What a pass costs as a task, where it is often run by another thread than the one before it. */
  NARROW_TASK_NS = 2000,
  /* One that is shared out must also gather a team of its own, whose caches hold other parts of the data. */
  WIDE_TASK_NS = 20000
};

typedef struct graph_builder {
  cpu_fork *fork;
  arena *memory;
  vertex **end;
  bool repeats;
} graph_builder;

/* Here and below, NULL and false mean that there is no memory. */
static vertex *add_vertex(graph_builder *b) {
  vertex *v = arena_alloc_zero(b->memory, sizeof *v);
  if (!v) return NULL;
  v->task.owner = v->fork = b->fork;
  *b->end = v;
  b->end = &v->next;
  return v;
}

static uint32_t level_after(const vertex *v) { return v->level + v->alone.pass_count; }

static bool add_edge(graph_builder *b, vertex *from, vertex *to) {
  successor *edge = to ? arena_alloc(b->memory, sizeof *edge) : NULL;
  if (!edge) return false;
  *edge = (successor){to, from->successors};
  from->successors = edge;
  atomic_init(&to->unmet, ++to->predecessors);
  if (to->level < level_after(from)) to->level = level_after(from);
  return true;
}

/* Returns the vertex that gets the pass: `last` itself, if that has none yet. */
static vertex *add_pass(graph_builder *b, vertex *last, const node **at) {
  vertex *v = last->alone.pass_count ? add_vertex(b) : last;
  pass p;
  if ((v != last && !add_edge(b, last, v)) || !phase_reserve(&v->alone, 1, b->memory) ||
      !pass_prepare(&p, b->fork->seg, at, b->repeats, b->memory))
    return NULL;
  for (uint32_t k = 0; k < p.kernel_count; ++k) p.kernels[k].failed = &v->halted;
  phase_add(&v->alone, &p);
  return v;
}

static vertex *add_fork(graph_builder *b, vertex *last, const fork_node *fork);

/* Like add_fork, it returns the new last vertex. */
static vertex *add_list(graph_builder *b, vertex *last, const node *at) {
  while (at && last) {
    if (at->kind != NODE_FORK) {
      last = add_pass(b, last, &at);
      continue;
    }
    last = add_fork(b, last, &at->fork);
    at = at->next;
  }
  return last;
}

static vertex *add_fork(graph_builder *b, vertex *last, const fork_node *fork) {
  if (fork->count == 0) return last;
  vertex **ends = arena_alloc(b->memory, fork->count * sizeof(vertex *));
  if (!ends) return NULL;
  for (size_t k = 0; k < fork->count; ++k) {
    vertex *start = add_vertex(b);
    const dag_steps before = fork->edges ? dag_before(fork->edges, k) : (dag_steps){0};
    if (before.begin == before.end && !add_edge(b, last, start)) return NULL;
    for (const uint32_t *earlier = before.begin; earlier != before.end; ++earlier)
      if (!add_edge(b, ends[*earlier], start)) return NULL;
    if (!(ends[k] = add_list(b, start, fork->branches[k]))) return NULL;
  }
  vertex *join = add_vertex(b);
  for (size_t k = 0; k < fork->count; ++k)
    if (!ends[k]->successors && !add_edge(b, ends[k], join)) return NULL;
  return join;
}

static bool sort_into_levels(cpu_fork *fork, arena *memory) {
  fork->levels = arena_alloc_zero(memory, fork->level_count * sizeof *fork->levels);
  if (!fork->levels) return false;
  for (const vertex *v = fork->first; v; v = v->next)
    if (v->alone.pass_count) ++fork->levels[v->level].pass_count;
  for (phase *level = fork->levels; level < fork->levels + fork->level_count; ++level)
    if (!phase_reserve(level, level->pass_count, memory)) return false;
  for (const vertex *v = fork->first; v; v = v->next) {
    if (v->alone.pass_count) phase_add(&fork->levels[v->level], v->alone.passes);
    fork->launches += v->alone.launches;
  }
  return true;
}

/* Threads are idle in a phase only for want of blocks, and then only if a later level has work for them. */
static double cost_of_tasks(cpu_fork *fork) {
  const uint32_t threads = (uint32_t)fork->seg->threads;
  double cost = 0;
  uint32_t passes = 0;
  bool has_narrow = false;
  for (vertex *v = fork->first; v && threads; v = v->next) {
    if (!v->alone.pass_count) continue;
    const pass *p = v->alone.passes;
    v->is_narrow = p->size_varies || p->blocks < threads;
    has_narrow |= v->is_narrow;
    cost += v->is_narrow ? NARROW_TASK_NS : WIDE_TASK_NS;
    ++passes;
  }
  return has_narrow && fork->level_count > 1 && passes > fork->level_count ? cost : INFINITY;
}

cpu_fork *fork_prepare(const segment *seg, const fork_node *fork, bool repeats, arena *memory) {
  cpu_fork *made = arena_alloc_zero(memory, sizeof *made);
  if (!made) return NULL;
  made->seg = seg;
  graph_builder b = {made, memory, &made->first, repeats};
  const vertex *last = add_vertex(&b) ? add_fork(&b, made->first, fork) : NULL;
  if (!last) return NULL;
  made->level_count = last->level;
  if (!sort_into_levels(made, memory)) return NULL;
  made->cost_of_tasks_ns = cost_of_tasks(made);
  made->as_tasks = true; /* until it has been timed, any pass may be slow */
  return made;
}
