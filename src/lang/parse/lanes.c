/* Complex numbers and GNU C's vectors. Each operation becomes one for each lane, or a call into the library. */
#include "lang/parse/parser.h"

#include <math.h>

static expr *zero_of(parser *p, const ctype *t) { return convert(p, integer_constant(p, &int_type, 0), t); }

expr *lane(parser *p, const expr *held, int64_t k) {
  if (!has_lanes(held->type)) return again(p, held);
  if (held->kind != EXPR_LANES) return value_of(p, member_of(p, again(p, held->a), held->type->record->members + k));
  for (held = held->a; k > 0; --k) held = held->next;
  return again(p, held);
}

expr *from_lanes(parser *p, const ctype *type, expr_list lanes) {
  expr *e = new_expr(p, EXPR_LANES, type, lanes.first);
  if (!is_number(type->base)) refuse_operand(p, new_expr(p, EXPR_CONVERT, type->base, e));
  return e;
}

/* ---- Complex numbers ---- */

static expr *complex_number(parser *p, const ctype *part, expr *real, expr *imaginary) {
  expr_list parts = {0};
  append(&parts, convert(p, real, part));
  append(&parts, convert(p, imaginary, part));
  return from_lanes(p, complex_of(p, part), parts);
}

static bool is_complex(const expr *e) { return e->type->kind == TYPE_COMPLEX; }
static const ctype *part_type(const expr *e) { return is_complex(e) ? e->type->base : e->type; }

static expr *imaginary_lane(parser *p, const expr *held) {
  return is_complex(held) ? lane(p, held, 1) : zero_of(p, held->type);
}

expr *lanes_convert(parser *p, expr *e, const ctype *type) {
  if (type->kind == TYPE_BOOL) return convert(p, truth_of(p, e), type);
  if (!is_number(part_type(e))) refuse_operand(p, e);
  expr_list before = {0};
  e = hold(p, &before, e);
  if (type->kind != TYPE_COMPLEX) return sequence(p, before, convert(p, lane(p, e, 0), type));
  return sequence(p, before, complex_number(p, type->base, lane(p, e, 0), imaginary_lane(p, e)));
}

expr *complex_part(parser *p, expr *e, bool is_imaginary) {
  if (!is_number(part_type(e))) refuse_operand(p, e);
  if (is_complex(e) && is_place(e)) return member_of(p, e, e->type->record->members + is_imaginary);
  if (!is_complex(e) && !is_imaginary) return e;
  expr_list before = {0};
  e = hold(p, &before, e);
  return sequence(p, before, is_imaginary ? imaginary_lane(p, e) : lane(p, e, 0));
}

static expr *product_of_lanes(parser *p, const expr *a, int of_a, const expr *b, int of_b) {
  return binary(p, '*', lane(p, a, of_a), lane(p, b, of_b));
}

/* Compilers work out a constant one in higher precision. NULL unless all is constant and finite. */
static expr *constant_quotient(parser *p, const expr *a, const expr *b) {
  if (a->kind != EXPR_LANES || b->kind != EXPR_LANES) return NULL;
  const long double w = a->a->real, x = a->a->next->real, y = b->a->real, z = b->a->next->real;
  const long double divisor = y * y + z * z, real = (w * y + x * z) / divisor, imaginary = (x * y - w * z) / divisor;
  if (!isnormal(divisor) || !isfinite(real) || !isfinite(imaginary)) return NULL;
  return complex_number(p, a->type->base, real_constant(p, &long_double_type, real),
                        real_constant(p, &long_double_type, imaginary));
}

/* Both are held, and have the same type. */
static expr *complex_product(parser *p, int op, expr *a, expr *b) {
  const ctype *part = a->type->base;
  /* The library's function also recovers infinities. Constants must stay constants, for static initialisers. */
  if (op == '*' && (is_integer(part) || (a->kind == EXPR_LANES && b->kind == EXPR_LANES)))
    return complex_number(p, part, binary(p, '-', product_of_lanes(p, a, 0, b, 0), product_of_lanes(p, a, 1, b, 1)),
                          binary(p, '+', product_of_lanes(p, a, 0, b, 1), product_of_lanes(p, a, 1, b, 0)));
  if (is_integer(part)) refuse_operand(p, a);
  expr *quotient = op == '/' ? constant_quotient(p, a, b) : NULL;
  if (quotient) return quotient;
  const char *suffix = part->size == sizeof(float) ? "f" : is_long_double(part) ? "l" : "";
  return call_library(p, job_print(p->job, "cx_complex_%s%s", op == '*' ? "product" : "quotient", suffix), a, b);
}

/* A real operand has no imaginary part, which is not the same as a zero one: the sign of a zero would change. */
static expr *complex_operation(parser *p, int op, expr_list *before, expr *a, expr *b) {
  if (!is_number(part_type(a))) refuse_operand(p, a);
  if (!is_number(part_type(b))) refuse_operand(p, b);
  const ctype *part = common_type(p, part_type(a), part_type(b)), *whole = complex_of(p, part);
  a = hold(p, before, convert(p, a, is_complex(a) || op == '/' ? whole : part));
  b = hold(p, before, convert(p, b, is_complex(b) ? whole : part));
  const bool both = is_complex(a) && is_complex(b);
  if (op == OP_EQUAL || op == OP_UNEQUAL)
    return binary(p, op == OP_EQUAL ? '&' : '|', binary(p, op, lane(p, a, 0), lane(p, b, 0)),
                  binary(p, op, imaginary_lane(p, a), imaginary_lane(p, b)));
  if (op != '+' && op != '-' && op != '*' && op != '/') refuse_operand(p, a);
  if (both && (op == '*' || op == '/')) return complex_product(p, op, a, b);
  expr *imaginary = both || op == '*' || op == '/' ? binary(p, op, lane(p, a, 1), lane(p, b, 1))
                    : is_complex(a)                ? lane(p, a, 1)
                                                   : unary(p, op, lane(p, b, 1));
  return complex_number(p, part, binary(p, op, lane(p, a, 0), lane(p, b, 0)), imaginary);
}

/* ---- Both ---- */

expr *lanes_unary(parser *p, int op, expr *a) {
  expr_list before = {0}, lanes = {0};
  a = hold(p, &before, a);
  const bool conjugates = op == '~' && is_complex(a);
  for (int64_t k = 0; k < a->type->length; ++k)
    append(&lanes, convert(p, unary(p, !conjugates ? op : k ? '-' : '+', lane(p, a, k)), a->type->base));
  return sequence(p, before, from_lanes(p, a->type, lanes));
}

static expr *vector_operation(parser *p, int op, expr_list *before, expr *a, expr *b) {
  const ctype *type = a->type->kind == TYPE_VECTOR ? a->type : b->type, *part = type->base;
  if (a->type->kind == b->type->kind && a->type->length != b->type->length) refuse_operand(p, b);
  a = hold(p, before, a->type->kind == TYPE_VECTOR ? a : convert(p, a, part));
  b = hold(p, before, b->type->kind == TYPE_VECTOR ? b : convert(p, b, part));
  if (is_comparison(op)) type = vector_of(p, integer_type(part->size, false), type->size);
  expr_list lanes = {0};
  for (int64_t k = 0; k < type->length; ++k) {
    expr *result = binary(p, op, lane(p, a, k), lane(p, b, k));
    append(&lanes, convert(p, is_comparison(op) ? unary(p, '-', result) : result, type->base));
  }
  return from_lanes(p, type, lanes);
}

expr *lanes_binary(parser *p, int op, expr *a, expr *b) {
  expr_list before = {0};
  const bool has_vector = a->type->kind == TYPE_VECTOR || b->type->kind == TYPE_VECTOR;
  expr *result = has_vector ? vector_operation(p, op, &before, a, b) : complex_operation(p, op, &before, a, b);
  return sequence(p, before, result);
}
