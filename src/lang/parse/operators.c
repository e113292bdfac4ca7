/* What C's operators mean for each type of operand. */
#include "lang/parse/parser.h"

static expr *operation(parser *p, int op, const ctype *type, expr *a, expr *b) {
  expr *e = new_expr(p, b ? EXPR_BINARY : EXPR_UNARY, type, a);
  e->op = op;
  e->b = b;
  return folded(e);
}

static expr *zero(parser *p) { return integer_constant(p, &int_type, 0); }

expr *truth_of(parser *p, expr *e) {
  e = value_of(p, e);
  if (e->type->kind == TYPE_VECTOR) refuse_operand(p, e);
  return e->kind == EXPR_BINARY && is_comparison(e->op) ? e : binary(p, OP_UNEQUAL, e, zero(p));
}

expr *unary(parser *p, int op, expr *a) {
  a = value_of(p, a);
  if (op == '!') return binary(p, OP_EQUAL, a, zero(p));
  if (has_lanes(a->type)) return op == '+' ? a : lanes_unary(p, op, a);
  if (op == '~' ? !is_integer(a->type) : !is_number(a->type)) refuse_operand(p, a);
  a = promote(p, a);
  return op == '+' ? a : operation(p, op, a->type, a, NULL);
}

/* ---- Pointers ---- */

/* Multiplies `count` by the variable lengths of `*t`, and leaves there the part whose size is fixed. */
static expr *times_variable_lengths(parser *p, expr *count, const ctype **t) {
  for (; has_variable_size(*t); *t = (*t)->base) {
    symbol *length = (*t)->length_variable;
    if (!length && (*t)->length == UNKNOWN_LENGTH) refuse_syntax(p);
    count =
        binary(p, '*', count, length ? variable(p, length) : integer_constant(p, &long_type, (wide_bits)(*t)->length));
  }
  return count;
}

expr *size_in_bytes(parser *p, const ctype *t) {
  expr *count = times_variable_lengths(p, integer_constant(p, &size_type, 1), &t);
  if (t->kind == TYPE_ARRAY && t->length == UNKNOWN_LENGTH) refuse_syntax(p);
  return binary(p, '*', count, integer_constant(p, &size_type, size_of(sized(p, t))));
}

static expr *offset(parser *p, expr *pointer, int op, expr *count) {
  if (!is_integer(count->type)) refuse_operand(p, count);
  const ctype *stride = pointer->type->base;
  count = convert(p, count, &long_type);
  count = times_variable_lengths(p, op == '-' ? unary(p, '-', count) : count, &stride);
  expr *e = new_expr(p, EXPR_OFFSET, pointer->type, pointer);
  e->b = count;
  e->stride = sized(p, stride);
  return folded(e);
}

static expr *pointer_operation(parser *p, int op, expr *a, expr *b) {
  const bool a_points = a->type->kind == TYPE_POINTER, b_points = b->type->kind == TYPE_POINTER;
  check_is_no_library_function(p, a);
  check_is_no_library_function(p, b);
  if (is_comparison(op))
    return operation(p, op, &int_type, a_points ? a : convert(p, a, b->type), b_points ? b : convert(p, b, a->type));
  if (op == '+') return a_points ? offset(p, a, op, b) : offset(p, b, op, a);
  if (op != '-' || !a_points) refuse_operand(p, a_points ? a : b);
  if (!b_points) return offset(p, a, op, b);
  return binary(p, '/', operation(p, '-', &long_type, a, b), convert(p, size_in_bytes(p, a->type->base), &long_type));
}

expr *subscript(parser *p, expr *a, expr *b) {
  if (a->type->kind != TYPE_VECTOR) return dereference(p, binary(p, '+', a, b));
  const ctype *pointer = pointer_to(p, qualified(p, a->type->base, a->type->qualifiers));
  b = value_of(p, b);
  const bool is_fixed = b->kind == EXPR_INTEGER && b->integer < (wide_bits)a->type->length;
  expr *first = member_of(p, a, a->type->record->members + (is_fixed ? (size_t)b->integer : 0));
  return is_fixed ? first : dereference(p, offset(p, convert(p, address_of(p, first), pointer), '+', b));
}

/* ---- Two operands ---- */

expr *binary(parser *p, int op, expr *a, expr *b) {
  if (op == OP_AND) return choice(p, a, truth_of(p, b), zero(p));
  if (op == OP_OR) return choice(p, a, integer_constant(p, &int_type, 1), truth_of(p, b));
  a = value_of(p, a);
  b = value_of(p, b);
  if (has_lanes(a->type) || has_lanes(b->type)) return lanes_binary(p, op, a, b);
  if (a->type->kind == TYPE_POINTER || b->type->kind == TYPE_POINTER) return pointer_operation(p, op, a, b);
  const bool takes_reals = op == '+' || op == '-' || op == '*' || op == '/' || is_comparison(op);
  if (takes_reals ? !is_number(a->type) : !is_integer(a->type)) refuse_operand(p, a);
  if (takes_reals ? !is_number(b->type) : !is_integer(b->type)) refuse_operand(p, b);
  if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
    return operation(p, op, promoted(p, a->type), promote(p, a), convert(p, b, &int_type));
  const ctype *common = common_type(p, a->type, b->type);
  return operation(p, op, is_comparison(op) ? &int_type : common, convert(p, a, common), convert(p, b, common));
}

/* ---- The conditional operator ---- */

static bool is_null_constant(const expr *e) {
  const ctype *t = e->type;
  return t->kind != TYPE_POINTER ||
         (e->kind == EXPR_INTEGER && !e->integer && t->base->kind == TYPE_VOID && !t->base->qualifiers);
}

static const ctype *common_pointer(parser *p, const expr *a, const expr *b) {
  if (is_null_constant(b) && a->type->kind == TYPE_POINTER) return a->type;
  if (is_null_constant(a)) return b->type;
  const ctype *first = a->type->base, *second = b->type->base;
  const bool second_says_more = first->kind == TYPE_ARRAY && first->length == UNKNOWN_LENGTH && !first->length_variable;
  const ctype *pointee = !are_compatible(first, second) ? &void_type : second_says_more ? second : first;
  return pointer_to(p, qualified(p, pointee, innermost(first)->qualifiers | innermost(second)->qualifiers));
}

static const ctype *type_of_choice(parser *p, const expr *a, const expr *b) {
  const ctype *first = a->type, *second = b->type;
  if (first->kind == TYPE_VOID || second->kind == TYPE_VOID) return &void_type;
  if (first->kind == TYPE_POINTER || second->kind == TYPE_POINTER) return common_pointer(p, a, b);
  const bool is_complex = first->kind == TYPE_COMPLEX || second->kind == TYPE_COMPLEX;
  if (first->kind == TYPE_COMPLEX) first = first->base;
  if (second->kind == TYPE_COMPLEX) second = second->base;
  if (!is_number(first) || !is_number(second)) return a->type;
  return is_complex ? complex_of(p, common_type(p, first, second)) : common_type(p, first, second);
}

expr *choice(parser *p, expr *test, expr *a, expr *b) {
  test = truth_of(p, test);
  a = value_of(p, a);
  b = value_of(p, b);
  const ctype *type = type_of_choice(p, a, b);
  if (is_constant(test)) return convert(p, is_true(test) ? a : b, type);
  expr *e = new_expr(p, EXPR_CHOICE, type, test);
  e->b = convert(p, a, type);
  e->c = convert(p, b, type);
  return e;
}

/* ---- Assignment ---- */

static const ctype *assigned_type(parser *p, expr *place) {
  if (!is_place(place) || place->type->kind == TYPE_VOID) refuse_operand(p, place);
  const expr *value = value_of(p, place);
  if (value->kind == EXPR_ADDRESS || value->type->kind != place->type->kind) refuse_operand(p, place);
  return value->type;
}

expr *assign(parser *p, expr *place, expr *value) {
  expr *e = new_expr(p, EXPR_ASSIGN, assigned_type(p, place), place);
  e->b = convert(p, value, e->type);
  return e;
}

expr *update(parser *p, expr *place, int op, expr *operand, bool gives_old_value) {
  expr *e = new_expr(p, EXPR_UPDATE, assigned_type(p, place), place);
  expr_list before = {0};
  operand = hold(p, &before, operand);
  e->op = gives_old_value;
  e->symbol = new_temporary(p, e->type);
  e->b = before.first;
  expr *old = variable(p, e->symbol);
  old->first = place->first;
  old->end = place->end;
  e->c = convert(p, binary(p, op, old, operand), e->type);
  return gives_old_value ? without_width(p, e) : e;
}
