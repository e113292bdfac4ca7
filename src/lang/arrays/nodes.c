#include "lang/arrays/nodes.h"

int accumulator_named(const program *whole, const expr *e) {
  if (e->kind != EXPR_VARIABLE) return -1;
  const symbol *param = symbol_of_param(whole, 0);
  for (int k = 0; whole->kernel->params[k].name; ++k, param = param->next)
    if (param == e->symbol) return whole->kernel->params[k].reducer ? k : -1;
  return -1;
}

const expr *subscripted(const expr *pointer) {
  if (pointer->kind == EXPR_OFFSET) return pointer->a;
  const bool is_row = pointer->kind == EXPR_ADDRESS && pointer->a->kind == EXPR_DEREF;
  return is_row && pointer->a->type->kind == TYPE_ARRAY ? pointer->a->a : NULL;
}

int accumulator_at(const program *whole, const expr *place) {
  if (place->kind != EXPR_DEREF) return -1;
  const expr *pointer = place->a;
  while (subscripted(pointer)) pointer = subscripted(pointer);
  return pointer->kind == EXPR_LOAD ? accumulator_named(whole, pointer->a) : -1;
}

void visit_within(job *j, const expr *e, void (*visit)(expr *e, void *context), void *context) {
  visit_expressions(j, as_statement(j, e), visit, context);
}

expr *make_expr(node_maker m, expr e) {
  expr *made = job_alloc(m.job, sizeof *made);
  *made = e;
  made->first = m.near->first;
  made->end = m.near->end;
  return made;
}
