/* What the files of this folder share. */
#ifndef CEXEC_LANG_ARRAYS_NODES_H
#define CEXEC_LANG_ARRAYS_NODES_H

#include "lang/tree.h"

/* The number of the parameter that `e` names, if that is an array accumulator; or -1. */
int accumulator_named(const program *whole, const expr *e);

/* The same, if `place` is one whole element of it. */
int accumulator_at(const program *whole, const expr *place);

/* The pointer that `pointer` is made from by a subscript, or NULL. */
const expr *subscripted(const expr *pointer);

/* Visits `e` and its operands, but not what follows it in a list. `visit` is given a copy of `e` itself. */
void visit_within(job *j, const expr *e, void (*visit)(expr *e, void *context), void *context);

/* Makes nodes that stand at the text of `near`. */
typedef struct node_maker {
  job *job;
  const expr *near;
} node_maker;

expr *make_expr(node_maker m, expr e);

#endif
