/* Lets the steps of a list run side by side, where their effects allow it and a model of the machine says that it pays.
 * They become a fork with edges, whose branches keep their order. */
#ifndef CEXEC_PLAN_OVERLAP_H
#define CEXEC_PLAN_OVERLAP_H

#include "plan/lower.h"
#include "segment/overlap/patches.h"

/* `s` has been fused. If `l->out_of_memory` is set afterwards, it must not be run. */
void overlap_segment(lowering *l, planned_segment *s);

/* ---- Between the files that do it ---- */

/* A copy, a fused group or a part of one. */
typedef struct graph_step {
  node *first, *last;
  duration time;
  uint32_t first_edge; /* of those that end here */
} graph_step;

typedef struct overlapper {
  lowering *lowering;
  segment *segment;
  machine machine;
  bool insists;
  arena scratch;
  patch_log log;
  text_buffer steps, edges; /* of graph_step and cx_edge */
} overlapper;

static inline graph_step *steps_of(const overlapper *o) { return (graph_step *)(void *)o->steps.data; }
static inline uint32_t step_count(const overlapper *o) { return (uint32_t)(o->steps.size / sizeof(graph_step)); }
static inline node **link_after_steps(const overlapper *o) { return &steps_of(o)[step_count(o) - 1].last->next; }

/* -- overlap_forks.c -- */

/* The steps have been logged, and start at `*link`. Returns the link after them. */
node **fork_where_it_pays(overlapper *o, node **link);

#endif
