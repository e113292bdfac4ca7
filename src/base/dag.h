/* The edges of a cx_dag, as one block with no pointers. Steps are counted in an order in which every edge leads
 * forward, so whoever ignores the edges may run them one after another. No edge is listed twice. */
#ifndef CEXEC_BASE_DAG_H
#define CEXEC_BASE_DAG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cx_edge;

typedef struct dag {
  uint32_t count, edge_count;
  uint32_t words[]; /* the user's number of each step; then predecessors and successors, each as offsets and lists */
} dag;

typedef struct dag_steps {
  const uint32_t *begin, *end;
} dag_steps;

/* `lists` has count + 1 offsets, and then the lists that they point into. */
static inline dag_steps dag_list(const uint32_t *lists, size_t count, size_t k) {
  return (dag_steps){lists + count + 1 + lists[k], lists + count + 1 + lists[k + 1]};
}

static inline uint32_t dag_steps_count(dag_steps steps) { return (uint32_t)(steps.end - steps.begin); }

/* Its place in the array that cx_dag was given. */
static inline uint32_t dag_number(const dag *g, size_t k) { return g->words[k]; }

static inline dag_steps dag_before(const dag *g, size_t k) { return dag_list(g->words + g->count, g->count, k); }

/* In ascending order. */
static inline dag_steps dag_after(const dag *g, size_t k) {
  return dag_list(g->words + 2 * (size_t)g->count + 1 + g->edge_count, g->count, k);
}

static inline size_t dag_bytes(size_t count, size_t edge_count) {
  return sizeof(dag) + (3 * count + 2 + 2 * edge_count) * sizeof(uint32_t);
}

/* The edges must be in range. Steps keep their order, except that one is moved up before the first that needs it.
 * Returns a block for heap_free, or NULL. `*on_cycle` is then a step on a cycle, or `count` if memory ran out. */
dag *dag_create(uint32_t count, const struct cx_edge *edges, uint32_t edge_count, uint32_t *on_cycle);

#endif
