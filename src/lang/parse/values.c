/* Places, their values, and conversions between types. */
#include "lang/parse/parser.h"

expr *new_expr(parser *p, expr_kind kind, const ctype *type, expr *a) {
  expr *e = NEW(p, expr);
  *e = (expr){kind, .type = type, .a = a, .first = a ? a->first : p->at, .end = a ? a->end : p->at};
  return e;
}

expr *integer_constant(parser *p, const ctype *type, wide_bits value) {
  expr *e = new_expr(p, EXPR_INTEGER, type, NULL);
  e->integer = truncated(type, value);
  return e;
}

expr *real_constant(parser *p, const ctype *type, long double value) {
  expr *e = new_expr(p, EXPR_REAL, type, NULL);
  e->real = value;
  return e;
}

expr *nothing(parser *p) { return new_expr(p, EXPR_SEQUENCE, &void_type, NULL); }

expr *variable(parser *p, symbol *s) {
  expr *e = new_expr(p, EXPR_VARIABLE, s->type, NULL);
  e->symbol = s;
  return e;
}

symbol *new_temporary(parser *p, const ctype *type) {
  if (type->kind == TYPE_VOID) refuse_syntax(p);
  return new_symbol(p, SYMBOL_TEMPORARY, p->at, unqualified(p, type));
}

/* ---- Places ---- */

static expr *pointer_at(parser *p, expr *place, const ctype *pointee) {
  expr *whole = place;
  while (whole->kind == EXPR_MEMBER) whole = whole->a;
  if (whole->kind == EXPR_VARIABLE || whole->kind == EXPR_LITERAL) whole->symbol->is_addressed = true;
  return folded(new_expr(p, EXPR_ADDRESS, pointer_to(p, pointee), place));
}

expr *address_of(parser *p, expr *place) {
  if (!is_place(place) || (place->kind == EXPR_MEMBER && place->member->is_bit_field)) refuse_operand(p, place);
  return pointer_at(p, place, place->type);
}

expr *dereference(parser *p, expr *pointer) {
  pointer = value_of(p, pointer);
  if (pointer->type->kind != TYPE_POINTER) refuse_operand(p, pointer);
  const bool is_named_function = pointer->kind == EXPR_ADDRESS && pointer->a->type->kind == TYPE_FUNCTION;
  return is_named_function ? pointer->a : new_expr(p, EXPR_DEREF, pointer->type->base, pointer);
}

/* GCC gives a bit-field the standard type of its width, if there is one. */
static const ctype *type_of_member(parser *p, const member *m) {
  const size_t bytes = (size_t)m->width / 8;
  const bool is_standard = m->width % 8 == 0 && __builtin_popcountl(bytes) == 1 && bytes < m->type->size;
  if (!is_standard || p->compiler.is_clang) return m->type;
  return qualified(p, integer_type(bytes, m->type->is_unsigned), m->type->qualifiers);
}

expr *member_of(parser *p, expr *e, const member *m) {
  expr *result = new_expr(p, EXPR_MEMBER, qualified(p, type_of_member(p, m), e->type->qualifiers), e);
  result->member = m;
  return result;
}

expr *value_of(parser *p, expr *e) {
  if (!is_place(e)) return e;
  if (e->type->kind == TYPE_ARRAY) return pointer_at(p, e, e->type->base);
  if (e->type->kind == TYPE_FUNCTION) return pointer_at(p, e, e->type);
  if (e->type->kind == TYPE_VOID) return convert(p, address_of(p, e), &void_type);
  if (e->type->qualifiers & QUALIFIER_ATOMIC)
    refuse_expr(p->job, e, "is _Atomic, which a kernel cannot use; use a plain type with cx_atomic_*");
  if (e->kind != EXPR_VARIABLE || !e->symbol->constant)
    return folded(new_expr(p, EXPR_LOAD, unqualified(p, sized(p, e->type)), e));
  expr *constant = again(p, e->symbol->constant);
  constant->first = e->first;
  constant->end = e->end;
  return constant;
}

/* ---- Lists ---- */

void append(expr_list *list, expr *e) {
  *(list->last ? &list->last->next : &list->first) = e;
  list->last = e;
}

expr *sequence(parser *p, expr_list before, expr *last) {
  if (!before.first) return last;
  last = value_of(p, last);
  append(&before, last);
  expr *e = new_expr(p, EXPR_SEQUENCE, last->type, last);
  e->a = before.first;
  return e;
}

static bool has_constant_lanes(const expr *e) {
  if (e->kind != EXPR_LANES) return false;
  for (e = e->a; e && is_constant(e);) e = e->next;
  return !e;
}

expr *hold(parser *p, expr_list *before, expr *e) {
  e = value_of(p, e);
  if (is_constant(e) || has_constant_lanes(e)) return e;
  symbol *temporary = new_temporary(p, e->type);
  expr *place = variable(p, temporary), *held = value_of(p, variable(p, temporary));
  place->first = held->first = held->a->first = e->first;
  place->end = held->end = held->a->end = e->end;
  append(before, assign(p, place, e));
  return held;
}

expr *again(parser *p, const expr *held) {
  expr *copy = NEW(p, expr);
  *copy = *held;
  copy->next = NULL;
  return copy;
}

/* ---- Conversions ---- */

/* The same bytes, as another type. */
expr *reinterpret(parser *p, expr *e, const ctype *type) {
  if (size_of(e->type) != size_of(type)) refuse_operand(p, e);
  expr_list before = {0};
  symbol *room = new_temporary(p, e->type);
  room->align = align_of(type);
  append(&before, assign(p, variable(p, room), e));
  return sequence(p, before, dereference(p, convert(p, address_of(p, variable(p, room)), pointer_to(p, type))));
}

static bool have_same_values(const ctype *a, const ctype *b) {
  if (a->kind != b->kind || a->size != b->size) return false;
  if (has_lanes(a)) return have_same_values(a->base, b->base);
  return a->record == b->record && a->bits == b->bits && a->is_unsigned == b->is_unsigned;
}

void check_is_no_library_function(parser *p, const expr *e) {
  const symbol *s = e->kind == EXPR_ADDRESS && e->a->kind == EXPR_VARIABLE ? e->a->symbol : NULL;
  if (s && s->kind == SYMBOL_FUNCTION && s->from == ORIGIN_LIBRARY && !p->user.text->is_whole_file)
    refuse_unknown(p, e->a->first);
}

expr *convert(parser *p, expr *e, const ctype *type) {
  e = value_of(p, e);
  type = unqualified(p, type);
  const ctype *from = e->type;
  if (from == type) return e;
  if (is_number(type)) check_is_no_library_function(p, e);
  if (type->kind == TYPE_VOID) return new_expr(p, EXPR_CONVERT, type, e);
  /* A pointer's conversion stays in the tree, since its type says how the memory is aligned. */
  if (have_same_values(from, type) && type->kind != TYPE_POINTER) {
    e = again(p, e);
    e->type = type;
    return e;
  }
  if (from->kind == TYPE_VECTOR || type->kind == TYPE_VECTOR ||
      (from->kind == TYPE_RECORD && type->kind == TYPE_RECORD))
    return reinterpret(p, e, type);
  if (from->kind == TYPE_COMPLEX || type->kind == TYPE_COMPLEX) return lanes_convert(p, e, type);
  const bool mixes_real_and_pointer = (from->kind == TYPE_REAL && type->kind == TYPE_POINTER) ||
                                      (from->kind == TYPE_POINTER && type->kind == TYPE_REAL);
  if (type->kind == TYPE_OPAQUE)
    refuse_expr(p->job, e, "is converted to a floating type that a kernel cannot compute with; use float or double");
  if (!is_scalar(from) || !is_scalar(type) || mixes_real_and_pointer) refuse_operand(p, e);
  return folded(new_expr(p, EXPR_CONVERT, type, e));
}

expr *without_width(parser *p, expr *e) {
  if (!p->compiler.is_clang || e->type->kind != TYPE_INTEGER || (size_t)e->type->bits == 8 * e->type->size) return e;
  ctype *declared = copy_type(p, e->type);
  declared->bits = 8 * (int)declared->size;
  return convert(p, e, declared);
}

expr *promote(parser *p, expr *e) {
  e = value_of(p, e);
  return convert(p, e, promoted(p, e->type));
}
