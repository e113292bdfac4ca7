/* Moves kernels up to an earlier group that they can fuse with, even into the round before, so that a sweep is saved.
 */
#ifndef CEXEC_PLAN_REORDER_H
#define CEXEC_PLAN_REORDER_H

#include "plan/lower.h"
#include "segment/fuse.h"

/* `s` has been fused. If `l->out_of_memory` is set afterwards, it must not be run. */
void reorder_segment(lowering *l, planned_segment *s);

/* ---- Between the files that do it ---- */

typedef struct reordering {
  lowering *lowering;
  planned_segment *planned;
} reordering;

/* The node after the group that starts at `first`, or after any other node. */
static inline node *after_group(const node *first) {
  node *n = first->next;
  while (n && n->kind == NODE_KERNEL && n->kernel.fused) n = n->next;
  return n;
}

static inline node **link_after_group(node *n) {
  for (const node *end = after_group(n); n->next != end;) n = n->next;
  return &n->next;
}

/* The last range kernel of the group that starts with the range kernel `first`. */
static inline node *last_range_kernel(node *first) {
  while (is_range_kernel(first->next) && first->next->kernel.fused) first = first->next;
  return first;
}

/* -- hoist.c -- */

/* Looking further back finds little, and every step costs a proof. */
enum { MAX_TRAIL = 16 };

typedef enum passage_kind { PASSED_NODE, PASSED_TEST, PASSED_ROUND_END } passage_kind;

typedef struct passage {
  passage_kind kind;
  node *first;      /* PASSED_NODE: of a group, or any other node */
  const void *slot; /* the condition that a test reads, or the number of the round */
  bool may_leave;   /* PASSED_TEST: what follows might not run */
} passage;

/* What has run just before some place, the latest last. */
typedef struct trail {
  passage passed[MAX_TRAIL];
  int count;
} trail;

void add_to_trail(trail *t, passage p);

/* Where in `t` the group is that the range kernels from `first` on can join, or -1. */
int find_destination(const reordering *r, const trail *t, node *first);

/* Takes those kernels out of their list, and returns them as a list. `before` is the group ahead of them, or NULL. */
node *lift_kernels(const reordering *r, node **link, node *before);

void join_kernels(const reordering *r, node *destination, node *kernels, const char *remark);

/* -- copy_nodes.c -- */

/* For cx_op_explain. `text` must outlive the plan. */
void add_remark(const reordering *r, const node *n, const char *text);

/* The nodes in a list, at any depth. More than `most` if one of them cannot be copied. */
size_t count_nodes(const node *list, size_t most);

/* Puts a copy of `list` in at `*link`, and returns the link after it. The copy shares its arguments and slots. */
node **insert_copy(const reordering *r, const node *list, node **link);

#endif
