/* Calls, and how their arguments are passed. */
#include "lang/parse/parser.h"

#include <string.h>

expr_list parse_arguments(parser *p) {
  expr_list arguments = {0};
  if (take(p, ')')) return arguments;
  do append(&arguments, value_of(p, parse_assignment(p)));
  while (take(p, ','));
  expect(p, ')');
  return arguments;
}

static expr *pop(expr_list *list) {
  expr *first = list->first;
  list->first = first->next;
  first->next = NULL;
  return first;
}

static expr *with_default_promotions(parser *p, expr *e) {
  if (e->type->kind == TYPE_VOID) refuse_operand(p, e);
  if (e->type->kind == TYPE_REAL && e->type->size < sizeof(double)) return convert(p, e, &double_type);
  e = promote(p, e);
  return is_integer(e->type) ? convert(p, e, integer_type(e->type->size, e->type->is_unsigned)) : e;
}

/* A device has no variadic functions, so the variable part is passed as a pointer to an array. */
static expr *packed_varargs(parser *p, expr_list rest) {
  symbol *room = new_temporary(p, &int_type);
  size_t bytes = 0;
  for (initial_value **end = &room->initial; rest.first; end = &(*end)->next) {
    expr *value = with_default_promotions(p, pop(&rest));
    if (align_of(value->type) > VARARG_ALIGNMENT || size_of(value->type) > MAX_LOCAL_BYTES) refuse_operand(p, value);
    *end = NEW(p, initial_value);
    **end = (initial_value){.offset = bytes, .type = value->type, .value = value};
    bytes += (size_of(value->type) + VARARG_ALIGNMENT - 1) / VARARG_ALIGNMENT * VARARG_ALIGNMENT;
  }
  room->type = array_of(p, byte_pointer_type.base, (int64_t)bytes);
  room->align = VARARG_ALIGNMENT;
  expr *literal = variable(p, room);
  literal->kind = EXPR_LITERAL;
  return value_of(p, literal);
}

expr *call(parser *p, expr *callee, expr_list arguments) {
  callee = value_of(p, callee);
  if (callee->type->kind != TYPE_POINTER || callee->type->base->kind != TYPE_FUNCTION) refuse_operand(p, callee);
  const signature *s = callee->type->base->signature;
  expr *e = new_expr(p, EXPR_CALL, sized(p, callee->type->base->base), callee);
  if (direct_callee(e)) callee->op = '(';
  expr_list passed = {0};
  for (const symbol *param = s->params; param; param = param->next) {
    if (!arguments.first) refuse_expr(p->job, callee, "takes more arguments");
    append(&passed, convert(p, pop(&arguments), sized(p, param->type)));
  }
  const bool takes_any = !s->has_prototype || (s->is_variadic && direct_callee(e) && is_primitive(direct_callee(e)));
  while (takes_any && arguments.first) append(&passed, with_default_promotions(p, pop(&arguments)));
  if (s->is_variadic && !takes_any) append(&passed, packed_varargs(p, arguments));
  else if (arguments.first) refuse_expr(p->job, callee, "takes fewer arguments");
  e->b = passed.first;
  return folded_call(p, e);
}

expr *call_library(parser *p, const char *name, expr *a, expr *b) {
  symbol *function = find_library_symbol(p, (token){TOKEN_NAME, name, strlen(name)});
  if (!function) refuse_operand(p, a);
  expr *callee = variable(p, function);
  callee->first = a->first;
  callee->end = a->end;
  expr_list arguments = {0};
  append(&arguments, value_of(p, a));
  if (b) append(&arguments, value_of(p, b));
  return call(p, callee, arguments);
}
