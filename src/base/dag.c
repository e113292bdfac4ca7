/* Sorts and indexes a graph, in linear time and without recursion. */
#include "base/dag.h"

#include "base/heap.h"

#include <cexec/sender.h>

#include <string.h>

#define UNSEEN UINT32_MAX
#define ON_PATH (UINT32_MAX - 1)

/* A counting sort into the lists of dag_list: tally each entry, sum the tallies, and add the entries, the last first.
 */
static void sum_tallies(uint32_t *lists, uint32_t count) {
  for (uint32_t k = 1; k <= count; ++k) lists[k] += lists[k - 1];
}

static void add_entry(uint32_t *lists, uint32_t count, size_t k, uint32_t entry) {
  lists[count + 1 + --lists[k]] = entry;
}

static void list_successors(uint32_t *lists, uint32_t count, const cx_edge *edges, uint32_t edge_count) {
  memset(lists, 0, (count + 1) * sizeof *lists);
  for (uint32_t e = 0; e < edge_count; ++e) ++lists[edges[e].from];
  sum_tallies(lists, count);
  for (uint32_t e = 0; e < edge_count; ++e) add_entry(lists, count, edges[e].from, (uint32_t)edges[e].to);
}

/* Turns every edge round. Each new list is in ascending order. */
static void reverse(uint32_t *reversed, const uint32_t *lists, uint32_t count) {
  memset(reversed, 0, (count + 1) * sizeof *reversed);
  for (uint32_t e = 0; e < lists[count]; ++e) ++reversed[lists[count + 1 + e]];
  sum_tallies(reversed, count);
  for (uint32_t k = count; k-- > 0;) {
    const dag_steps list = dag_list(lists, count, k);
    for (const uint32_t *other = list.begin; other < list.end; ++other) add_entry(reversed, count, *other, k);
  }
}

typedef struct sorter {
  dag *sorted;
  const uint32_t *before; /* these and the rest are by the user's numbers */
  uint32_t *position;     /* in `sorted`; or UNSEEN or ON_PATH */
  uint32_t *looked_at;    /* how many predecessors of each step */
  uint32_t *path;
  uint32_t placed;
} sorter;

/* Its predecessors have been placed. */
static void place(sorter *s, uint32_t number) {
  dag *g = s->sorted;
  uint32_t *lists = g->words + g->count;
  const dag_steps before = dag_list(s->before, g->count, number);
  for (const uint32_t *from = before.begin; from < before.end; ++from)
    if (from == before.begin || *from != from[-1]) lists[g->count + 1 + g->edge_count++] = s->position[*from];
  s->position[number] = s->placed;
  g->words[s->placed++] = number;
  lists[s->placed] = g->edge_count;
}

/* Places `last` after all that it needs. Returns a step on a cycle, or the count of steps. */
static uint32_t place_with_ancestors(sorter *s, uint32_t last) {
  uint32_t depth = 0;
  s->path[depth++] = last;
  while (depth > 0) {
    const uint32_t top = s->path[depth - 1];
    const dag_steps before = dag_list(s->before, s->sorted->count, top);
    s->position[top] = ON_PATH;
    if (s->looked_at[top] == dag_steps_count(before)) {
      place(s, s->path[--depth]);
      continue;
    }
    const uint32_t from = before.begin[s->looked_at[top]++];
    if (s->position[from] == ON_PATH) return from;
    if (s->position[from] == UNSEEN) s->path[depth++] = from;
  }
  return s->sorted->count;
}

static uint32_t sort(dag *g, const cx_edge *edges, uint32_t edge_count, uint32_t *scratch) {
  const size_t count = g->count;
  uint32_t *after = g->words + count, *before = scratch + 3 * count;
  list_successors(after, g->count, edges, edge_count); /* the room is not needed until they have been reversed */
  reverse(before, after, g->count);
  sorter s = {g, before, scratch, scratch + count, scratch + 2 * count, 0};
  for (size_t k = 0; k < count; ++k) s.position[k] = UNSEEN;
  for (uint32_t k = 0; k < count; ++k) {
    const uint32_t on_cycle = s.position[k] == UNSEEN ? place_with_ancestors(&s, k) : g->count;
    if (on_cycle < count) return on_cycle;
  }
  reverse(g->words + 2 * count + 1 + g->edge_count, g->words + count, g->count);
  return g->count;
}

dag *dag_create(uint32_t count, const cx_edge *edges, uint32_t edge_count, uint32_t *on_cycle) {
  dag *g = heap_alloc(dag_bytes(count, edge_count));
  uint32_t *scratch = g ? heap_alloc_zero(4 * (size_t)count + 1 + edge_count, sizeof *scratch) : NULL;
  if (scratch) *g = (dag){.count = count};
  *on_cycle = scratch ? sort(g, edges, edge_count, scratch) : count;
  const bool is_sorted = scratch && *on_cycle == count;
  heap_free(scratch);
  if (is_sorted) return g;
  heap_free(g);
  return NULL;
}
