/* cx_dag: a fork whose branches are sorted along its edges, which are its data. */
#include "base/heap.h"
#include "sender/placeholder.h"
#include "sender/sender.h"

#include <stdio.h>

enum { MAX_DAG_EDGES = 1 << 28 };

/* Its label, or what it begins with. */
static const char *name_of_step(const cx_sender *s) {
  while (s && s->child_count > 0 &&
         (s->kind == SENDER_PIPE || s->kind == SENDER_GROUP || s->kind == SENDER_OWNING || s->kind == SENDER_WITH))
    s = s->children[0];
  return !s ? "NULL" : s->kind == SENDER_LABEL ? sender_data(s) : sender_name(s);
}

/* Here and below, a broken sender holds the steps through a cx_when_all. */
static cx_sender *refuse_edge(cx_sender *const *steps, size_t n, const cx_edge *edges, size_t e) {
  const size_t other = edges[e].from < n ? edges[e].from : edges[e].to;
  char name[KERNEL_NAME_BYTES] = "";
  if (other < n) (void)snprintf(name, sizeof name, " (step %zu is %.100s)", other, name_of_step(steps[other]));
  return sender_broken(cx_when_all_n(steps, n), CX_ERR_INVALID,
                       "cx_dag: edge %zu leads from step %zu to step %zu%s, but the number of steps is %zu", e,
                       edges[e].from, edges[e].to, name, n);
}

static cx_sender *create_sorted(cx_sender *const *steps, size_t n, const cx_edge *edges, size_t m) {
  uint32_t on_cycle = 0;
  dag *g = dag_create((uint32_t)n, edges, (uint32_t)m, &on_cycle);
  if (on_cycle < n)
    return sender_broken(cx_when_all_n(steps, n), CX_ERR_INVALID, "cx_dag: step %u (%.300s) is on a cycle of edges",
                         on_cycle, name_of_step(steps[on_cycle]));
  if (!g) return sender_no_memory(cx_when_all_n(steps, n));
  cx_sender *s = sender_create(SENDER_DAG, steps, n, g, dag_bytes(n, g->edge_count));
  for (size_t k = 0; s->kind == SENDER_DAG && k < n; ++k) s->children[k] = sender_or_flaw(steps[dag_number(g, k)]);
  heap_free(g);
  return s;
}

cx_sender *cx_dag(cx_sender *const *steps, size_t n, const cx_edge *edges, size_t m) {
  if (!steps && n > 0) return sender_broken(NULL, CX_ERR_INVALID, "cx_dag: the array of steps is NULL");
  if (is_not_a_count((int64_t)n)) return sender_broken(NULL, CX_ERR_INVALID, "cx_dag: the count" IS_NOT_A_COUNT);
  if (!edges && m > 0)
    return sender_broken(cx_when_all_n(steps, n), CX_ERR_INVALID, "cx_dag: the array of edges is NULL");
  if (n > MOST_STEPS || m > MAX_DAG_EDGES)
    return sender_broken(cx_when_all_n(steps, n), CX_ERR_LIMIT, "cx_dag: a graph may have %d steps and %d edges",
                         MOST_STEPS, MAX_DAG_EDGES);
  for (size_t e = 0; e < m; ++e)
    if (edges[e].from >= n || edges[e].to >= n) return refuse_edge(steps, n, edges, e);
  return n == 0 ? cx_pass() : create_sorted(steps, n, edges, m);
}
