/* Cuts a graph at its pivots, the steps that nothing can run beside, and makes a fork of each part that gains by it. */
#include "base/extremes.h"
#include "plan/lower_parts.h"
#include "plan/overlap.h"
#include "segment/overlap/edges.h"

/* The steps from `begin` to before `end`. An edge that leads into it or out of it is kept by the order of the list. */
typedef struct graph_part {
  uint32_t begin, end;
} graph_part;

typedef struct edge_list {
  const cx_edge *begin, *end;
} edge_list;

/* What is known of a step's successors. */
typedef struct successors {
  uint32_t first, count;
} successors;

static edge_list edges_into(const overlapper *o, uint32_t k) {
  const cx_edge *edges = (const cx_edge *)(void *)o->edges.data;
  const size_t end = k + 1 < step_count(o) ? steps_of(o)[k + 1].first_edge : o->edges.size / sizeof *edges;
  return edges ? (edge_list){edges + steps_of(o)[k].first_edge, edges + end} : (edge_list){0};
}

#define EACH_EDGE_INTO(e, o, k) \
  for (const cx_edge *(e) = edges_into(o, k).begin, *const last_ = edges_into(o, k).end; (e) != last_; ++(e))

static void index_edges(const overlapper *o, successors *after) {
  const cx_edge *edges = (const cx_edge *)(void *)o->edges.data;
  for (uint32_t k = 0, e = 0; k < step_count(o); ++k) {
    after[k] = (successors){.first = step_count(o)};
    steps_of(o)[k].first_edge = e;
    for (; e < o->edges.size / sizeof *edges && edges[e].to == k; ++e)
      if (after[edges[e].from].count++ == 0) after[edges[e].from].first = k;
  }
}

/* A pivot has no earlier step whose first successor comes after it, and no later one whose last predecessor comes
 * before it. */
static void find_pivots(const overlapper *o, const successors *after, bool *is_pivot) {
  for (uint32_t k = 0, reach = 0; k < step_count(o); ++k) {
    is_pivot[k] = reach <= k;
    if (after[k].first > reach) reach = after[k].first;
  }
  int64_t reach = step_count(o);
  for (uint32_t k = step_count(o); k-- > 0;) {
    is_pivot[k] &= reach >= k;
    int64_t last = -1;
    EACH_EDGE_INTO(e, o, k) last = greatest(last, (int64_t)e->from);
    reach = least(reach, last);
  }
}

/* ---- The cost rule ---- */

static double later(double a, double b) { return a > b ? a : b; }

static bool pays(const overlapper *o, graph_part part, double *ends) {
  const machine *m = &o->machine;
  double in_turn = 0, path = 0, load = 0, link[2] = {0, 0};
  for (uint32_t k = part.begin; k < part.end; ++k) {
    const graph_step *own = &steps_of(o)[k];
    const bool is_fused = own->first->kind == NODE_KERNEL && own->first->kernel.fused;
    in_turn += own->time.alone + (is_fused ? 0 : m->launch_ns);
    load += own->time.load + m->task_ns;
    for (int way = 0; way < 2; ++way) link[way] += own->time.link[way];
    double start = 0;
    EACH_EDGE_INTO(e, o, k) start = e->from >= part.begin ? later(start, ends[e->from]) : start;
    ends[k] = start + m->edge_ns + own->time.alone;
    path = later(path, ends[k]);
  }
  const double side_by_side = later(later(path, load), later(link[0], link[1])) + m->edge_ns;
  return side_by_side <= m->most_share * in_turn && in_turn - side_by_side >= m->least_gain_ns;
}

/* ---- Forks ---- */

/* Whether a step can go on the branch of the one before it, at no loss. */
static bool extends_branch(const overlapper *o, graph_part part, const successors *after, uint32_t k) {
  if (k == part.begin || after[k - 1].count != 1 || after[k - 1].first != k) return false;
  uint32_t before = 0;
  EACH_EDGE_INTO(e, o, k) before += e->from >= part.begin;
  return before == 1;
}

/* Numbers the branches, and returns their graph; or NULL. */
static const dag *join_branches(overlapper *o, graph_part part, const successors *after, uint32_t *branch_of) {
  const size_t most = (size_t)(edges_into(o, part.end - 1).end - edges_into(o, part.begin).begin);
  cx_edge *edges = arena_alloc(&o->scratch, most * sizeof *edges);
  if (!edges) return NULL;
  uint32_t count = 0, edge_count = 0, on_cycle = 0;
  for (uint32_t k = part.begin; k < part.end; ++k) {
    const bool extends = extends_branch(o, part, after, k);
    count += !extends;
    branch_of[k] = count - 1;
    EACH_EDGE_INTO(e, o, k)
    if (!extends && e->from >= part.begin) edges[edge_count++] = (cx_edge){branch_of[e->from], count - 1};
  }
  dag *made = dag_create(count, edges, edge_count, &on_cycle);
  dag *kept = made ? lowering_alloc(o->lowering, dag_bytes(count, made->edge_count)) : NULL;
  if (kept) memcpy(kept, made, dag_bytes(count, made->edge_count));
  heap_free(made);
  return kept;
}

static void start_list(node *n) {
  if (!n || n->kind != NODE_KERNEL) return;
  n->kernel.fused = false;
  n->kernel.barrier_reason = NULL;
}

/* Puts the fork in at `*link`. Without memory it changes nothing. */
static bool make_fork(overlapper *o, graph_part part, const successors *after, uint32_t *branch_of, node **link) {
  const dag *edges = join_branches(o, part, after, branch_of);
  node *fork = edges ? lowering_alloc(o->lowering, sizeof *fork) : NULL;
  node **branches = fork ? lowering_alloc(o->lowering, edges->count * sizeof(node *)) : NULL;
  if (!branches) return false;
  const graph_step *steps = steps_of(o);
  *fork = (node){NODE_FORK, steps[part.end - 1].last->next,
                 .fork = {.branches = branches, .count = edges->count, .edges = edges, .is_from_effects = true}};
  start_list(fork->next);
  for (uint32_t k = part.begin; k < part.end; ++k) {
    if (k + 1 == part.end || branch_of[k + 1] != branch_of[k]) steps[k].last->next = NULL;
    if (branches[branch_of[k]]) continue;
    branches[branch_of[k]] = steps[k].first;
    start_list(steps[k].first);
  }
  *link = fork;
  return true;
}

node **fork_where_it_pays(overlapper *o, node **link) {
  const uint32_t count = step_count(o);
  if (!find_edges(&o->log, count, &o->edges)) return link_after_steps(o);
  successors *after = arena_alloc(&o->scratch, count * sizeof *after);
  bool *is_pivot = arena_alloc(&o->scratch, count * sizeof *is_pivot);
  double *ends = arena_alloc(&o->scratch, count * sizeof *ends);
  uint32_t *branch_of = arena_alloc(&o->scratch, count * sizeof *branch_of);
  if (!after || !is_pivot || !ends || !branch_of) return link_after_steps(o);
  index_edges(o, after);
  find_pivots(o, after, is_pivot);
  for (graph_part part = {0, 0}; part.end < count; part.begin = part.end) {
    do ++part.end;
    while (!is_pivot[part.begin] && part.end < count && !is_pivot[part.end]);
    const bool forks = !is_pivot[part.begin] && (o->insists || pays(o, part, ends));
    link = forks && make_fork(o, part, after, branch_of, link) ? &(*link)->next : &steps_of(o)[part.end - 1].last->next;
  }
  return link;
}
