/* Arithmetic on constants, in the precision of their types. What C leaves undefined is left for the target. */
#include "lang/parse/parser.h"

#include <math.h>

wide_bits truncated(const ctype *t, wide_bits value) {
  if (t->kind == TYPE_BOOL) return value != 0;
  const int spare = 128 - t->bits;
  return t->is_unsigned ? value << spare >> spare : (wide_bits)((wide_signed)(value << spare) >> spare);
}

static expr *become_integer(expr *e, wide_bits value) {
  *e = (expr){EXPR_INTEGER, .type = e->type, .first = e->first, .end = e->end, .integer = truncated(e->type, value)};
  return e;
}

#define ROUNDED(t, value)                                       \
  ((t)->size == sizeof(float)    ? (long double)(float)(value)  \
   : (t)->size == sizeof(double) ? (long double)(double)(value) \
                                 : (long double)(value))

static expr *become_real(expr *e, long double value) {
  *e = (expr){EXPR_REAL, .type = e->type, .first = e->first, .end = e->end, .real = ROUNDED(e->type, value)};
  return e;
}

static expr *fold_conversion(expr *e, const expr *a) {
  const ctype *t = e->type;
  if (t->kind == TYPE_BOOL) return become_integer(e, is_true(a));
  if (t->kind == TYPE_REAL && a->kind == EXPR_REAL) return become_real(e, a->real);
  if (t->kind == TYPE_REAL)
    return become_real(e, is_negative(a) ? ROUNDED(t, (wide_signed)a->integer) : ROUNDED(t, a->integer));
  if (t->kind == TYPE_VOID) return e;
  if (a->kind == EXPR_INTEGER) return become_integer(e, a->integer);
  const long double whole = truncl(a->real), limit = ldexpl(1, t->bits - !t->is_unsigned);
  if (!(whole < limit && whole >= (t->is_unsigned ? 0 : -limit))) return e;
  return become_integer(e, whole < 0 ? (wide_bits)(wide_signed)whole : (wide_bits)whole);
}

#define COMPARE(op, a, b)             \
  ((op) == '<'           ? (a) < (b)  \
   : (op) == '>'         ? (a) > (b)  \
   : (op) == OP_AT_MOST  ? (a) <= (b) \
   : (op) == OP_AT_LEAST ? (a) >= (b) \
   : (op) == OP_EQUAL    ? (a) == (b) \
                         : (a) != (b))
#define COMPUTE(op, a, b) ((op) == '+' ? (a) + (b) : (op) == '-' ? (a) - (b) : (op) == '*' ? (a) * (b) : (a) / (b))

static expr *fold_reals(expr *e, long double a, long double b) {
  if (is_comparison(e->op)) return become_integer(e, COMPARE(e->op, a, b));
  long double result = COMPUTE(e->op, a, b);
  if (e->type->size == sizeof(float)) result = COMPUTE(e->op, (float)a, (float)b);
  if (e->type->size == sizeof(double)) result = COMPUTE(e->op, (double)a, (double)b);
  return become_real(e, isnan(result) && !isnan(a) && !isnan(b) ? NAN : result);
}

static expr *fold_division(expr *e, wide_bits a, wide_bits b) {
  if (!b) return e;
  if (e->type->is_unsigned) return become_integer(e, e->op == '/' ? a / b : a % b);
  if ((wide_signed)b == -1) return become_integer(e, e->op == '/' ? -a : 0);
  return become_integer(e,
                        (wide_bits)(e->op == '/' ? (wide_signed)a / (wide_signed)b : (wide_signed)a % (wide_signed)b));
}

static expr *fold_integers(expr *e, wide_bits a, wide_bits b) {
  const bool is_unsigned = e->a->type->is_unsigned, shifts_too_far = b >= (wide_bits)e->type->bits;
  switch (e->op) {
  case '+': return become_integer(e, a + b);
  case '-': return become_integer(e, a - b);
  case '*': return become_integer(e, a * b);
  case '/':
  case '%': return fold_division(e, a, b);
  case '&': return become_integer(e, a & b);
  case '|': return become_integer(e, a | b);
  case '^': return become_integer(e, a ^ b);
  case OP_SHIFT_LEFT: return shifts_too_far ? e : become_integer(e, a << b);
  case OP_SHIFT_RIGHT:
    return shifts_too_far ? e : become_integer(e, is_unsigned ? a >> b : (wide_bits)((wide_signed)a >> b));
  default:
    return become_integer(e, is_unsigned ? COMPARE(e->op, a, b) : COMPARE(e->op, (wide_signed)a, (wide_signed)b));
  }
}

/* The classic offsetof, &((type *)0)->member. */
static expr *fold_address(expr *e) {
  size_t offset = 0;
  const expr *place = e->a;
  for (; place->kind == EXPR_MEMBER; place = place->a) offset += place->member->offset;
  return place->kind == EXPR_DEREF && is_constant(place->a) ? become_integer(e, place->a->integer + offset) : e;
}

/* A static object's address is not null, unless it is only declared and so may be weak, and its distance from another
 * in the same object is known. */
static expr *fold_pointers(expr *e) {
  symbol *first = NULL, *second = NULL;
  int64_t from = 0, to = 0;
  if (!find_static_address(e->a, &first, &from)) return e;
  if ((e->op == OP_EQUAL || e->op == OP_UNEQUAL) && e->b->kind == EXPR_INTEGER && !e->b->integer)
    return first->is_defined || first->bytes || first->body_text ? become_integer(e, e->op == OP_UNEQUAL) : e;
  if (!find_static_address(e->b, &second, &to) || first != second) return e;
  return become_integer(e, e->op == '-' ? (wide_bits)from - (wide_bits)to : COMPARE(e->op, from, to));
}

static expr *fold_character(expr *e) {
  symbol *string = NULL;
  int64_t at = 0;
  if (e->a->kind != EXPR_DEREF || e->type->kind != TYPE_INTEGER || e->type->size != 1) return e;
  if (!find_static_address(e->a->a, &string, &at) || !string->bytes) return e;
  const bool is_within = (uint64_t)at < size_of(string->type) - string->type->base->size;
  return is_within ? become_integer(e, (unsigned char)string->bytes[at]) : e;
}

expr *folded(expr *e) {
  const expr *a = e->a, *b = e->b;
  if (e->kind == EXPR_ADDRESS) return fold_address(e);
  if (e->kind == EXPR_LOAD) return fold_character(e);
  if (e->kind == EXPR_BINARY && a->type->kind == TYPE_POINTER && !is_constant(a)) return fold_pointers(e);
  if (!is_constant(a) || (b && !is_constant(b))) return e;
  if (e->kind == EXPR_CONVERT) return fold_conversion(e, a);
  if (!b)
    return a->kind == EXPR_REAL ? become_real(e, -a->real)
                                : become_integer(e, e->op == '-' ? -a->integer : ~a->integer);
  if (e->kind == EXPR_OFFSET) return become_integer(e, a->integer + b->integer * size_of(e->stride));
  return a->kind == EXPR_REAL ? fold_reals(e, a->real, b->real) : fold_integers(e, a->integer, b->integer);
}

/* ---- Bounds on the length of an array ---- */

enum { MAX_BOUND = INT32_MAX, MAX_BOUND_DEPTH = 12 };

typedef struct bound {
  int64_t most; /* or UNKNOWN_LENGTH */
  bool is_never_negative;
} bound;

static const bound no_bound = {UNKNOWN_LENGTH, false};

static bool is_known(bound b) { return b.most != UNKNOWN_LENGTH; }

static const symbol *variable_in(const expr *e) {
  while (e->kind == EXPR_CONVERT && e->type->bits >= e->a->type->bits &&
         e->type->is_unsigned == e->a->type->is_unsigned)
    e = e->a;
  return e->kind == EXPR_LOAD && e->a->kind == EXPR_VARIABLE ? e->a->symbol : NULL;
}

static bound find_bound(const expr *e, int depth);

/* In `n < 8 ? n : 8`, the test bounds one branch. */
static bound bound_of_branch(const expr *test, const expr *branch, bool is_taken_if_true, int depth) {
  const symbol *named = variable_in(branch);
  const bool is_order =
      test->kind == EXPR_BINARY && is_comparison(test->op) && test->op != OP_EQUAL && test->op != OP_UNEQUAL;
  if (!named || !is_order || !is_integer(test->a->type)) return find_bound(branch, depth);
  const bool first_is_less = (test->op == '<' || test->op == OP_AT_MOST) == is_taken_if_true;
  if (variable_in(first_is_less ? test->a : test->b) != named) return find_bound(branch, depth);
  return (bound){find_bound(first_is_less ? test->b : test->a, depth).most, branch->type->is_unsigned};
}

static bound bound_of_operation(int op, bound a, bound b) {
  const bool is_plain = a.is_never_negative && b.is_never_negative;
  if (op == '&' && is_known(b) && b.is_never_negative) return b;
  if (op == '&' && is_known(a) && a.is_never_negative) return a;
  if (op == '%' && is_known(b) && b.is_never_negative) return (bound){b.most, a.is_never_negative};
  if (!is_known(a) || !is_known(b)) return no_bound;
  if (op == '+') return (bound){a.most + b.most, is_plain};
  if (op == '*' && (a.is_never_negative || b.is_never_negative)) return (bound){a.most * b.most, is_plain};
  return (op == '-' || op == '/' || op == OP_SHIFT_RIGHT) && b.is_never_negative
             ? (bound){a.most, op != '-' && is_plain}
             : no_bound;
}

static bound find_bound(const expr *e, int depth) {
  bound b = no_bound;
  if (!is_integer(e->type) || ++depth > MAX_BOUND_DEPTH) return b;
  if (e->kind == EXPR_INTEGER && e->integer <= MAX_BOUND) b = (bound){(int64_t)e->integer, true};
  if (e->kind == EXPR_CONVERT && e->type->bits >= e->a->type->bits) b = find_bound(e->a, depth);
  if (e->kind == EXPR_BINARY) b = bound_of_operation(e->op, find_bound(e->a, depth), find_bound(e->b, depth));
  if (e->kind == EXPR_CHOICE) {
    const bound first = bound_of_branch(e->a, e->b, true, depth), second = bound_of_branch(e->a, e->c, false, depth);
    if (is_known(first) && is_known(second))
      b = (bound){first.most > second.most ? first.most : second.most,
                  first.is_never_negative && second.is_never_negative};
  }
  /* As an unsigned number, a negative one is huge. */
  if (b.most > MAX_BOUND || (e->type->is_unsigned && !b.is_never_negative)) b = no_bound;
  if (!is_known(b) && e->type->bits <= 8) b.most = UINT8_MAX;
  b.is_never_negative |= e->type->is_unsigned;
  return b;
}

int64_t upper_bound(const expr *e) { return find_bound(e, 0).most; }
