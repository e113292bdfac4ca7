/* Expressions: where every access is found. */
#include "segment/scanner/scanner.h"

static operand assignment(scanner *s);
static operand unary(scanner *s);

static operand value_named(token name) { return (operand){.means = MEANS_VALUE, .name = name}; }

static bool points_into_argument(operand x) { return x.means == MEANS_POINTER || x.means == MEANS_ADDRESS; }

static bool is_function(operand x) { return x.means == MEANS_PURE || x.means == MEANS_ATOMIC; }

/* The value of `x` goes where the scanner does not follow it. */
static operand let_go(scanner *s, operand x) {
  if (points_into_argument(x)) scan_doubt(s, DOUBT_ESCAPE, x.name);
  return value_named(x.name);
}

static operand store_to(scanner *s, operand target) {
  if (target.means == MEANS_ELEMENT) s->found.written |= target.param;
  else if (target.means == MEANS_POINTER) scan_doubt(s, DOUBT_ESCAPE, target.name);
  else if (target.means != MEANS_PRIVATE) scan_doubt(s, DOUBT_SYNTAX, target.name);
  return value_named(target.name);
}

/* base[subscript] */
static operand follow(scanner *s, operand base, meaning subscript) {
  if (base.means == MEANS_PRIVATE && base.rank > 0) {
    --base.rank;
    return base;
  }
  if (!points_into_argument(base)) scan_doubt(s, DOUBT_POINTER, base.name);
  else if (base.means == MEANS_POINTER && subscript == MEANS_INDEX) s->found.at_index |= base.param;
  else if (base.means == MEANS_POINTER && subscript == MEANS_ZERO) s->found.at_zero |= base.param;
  else s->found.anywhere |= base.param;
  base.means = MEANS_ELEMENT;
  return base;
}

static operand subscript(scanner *s, operand base) {
  const operand index = scan_expression(s);
  let_go(s, index);
  scan_expect(s, "]");
  return follow(s, base, index.means);
}

/* A member is never followed: the text does not show whether it is an array or a pointer. */
static operand member(scanner *s, operand whole) {
  scan_take_name(s);
  if (whole.means == MEANS_ELEMENT || (whole.means == MEANS_PRIVATE && whole.rank == 0)) return whole;
  return let_go(s, whole);
}

static operand call(scanner *s, operand callee) {
  if (callee.means == MEANS_ATOMIC) {
    store_to(s, follow(s, assignment(s), MEANS_ZERO));
    scan_expect(s, ",");
  } else if (callee.means != MEANS_PURE) {
    scan_doubt(s, DOUBT_CALL, callee.name);
  }
  if (!scan_at(s, ")")) let_go(s, scan_expression(s));
  scan_expect(s, ")");
  return value_named(callee.name);
}

static operand postfixes(scanner *s, operand x) {
  for (;;) {
    if (scan_accept(s, "[")) x = subscript(s, x);
    else if (scan_accept(s, "(")) x = call(s, x);
    else if (scan_accept(s, ".")) x = member(s, x);
    else if (scan_accept(s, "->")) x = member(s, follow(s, x, MEANS_ZERO));
    else if (scan_accept(s, "++") || scan_accept(s, "--")) x = store_to(s, x);
    else return x;
  }
}

static operand generic_association(scanner *s) {
  if (!scan_accept(s, "default")) scan_type_name(s);
  scan_expect(s, ":");
  const char *ahead = s->cursor;
  if (is_function(scan_look_up(s, s->next)) && token_is_among(next_token(&ahead), ", )"))
    return scan_look_up(s, scan_take(s));
  return let_go(s, assignment(s));
}

/* Every choice counts as evaluated. The result can be called if all choices are functions of one sort. */
static operand generic_selection(scanner *s) {
  scan_expect(s, "(");
  assignment(s);
  scan_expect(s, ",");
  operand result = generic_association(s);
  while (scan_accept(s, ","))
    if (generic_association(s).means != result.means) result.means = MEANS_VALUE;
  scan_expect(s, ")");
  return is_function(result) ? result : value_named(result.name);
}

/* NAN. With any other argument, this function would read memory. */
static operand not_a_number(scanner *s, token name) {
  scan_expect(s, "(");
  scan_expect(s, "\"\"");
  scan_expect(s, ")");
  return value_named(name);
}

static operand named(scanner *s) {
  const token name = scan_take_name(s);
  if (token_is(name, "_Generic")) return generic_selection(s);
  if (token_is_among(name, "__builtin_nan __builtin_nanf __builtin_nanl")) return not_a_number(s, name);
  const operand x = scan_look_up(s, name);
  if (x.means == MEANS_UNKNOWN) scan_doubt(s, scan_at(s, "(") ? DOUBT_CALL : DOUBT_NAME, name);
  if (x.means == MEANS_TYPE) scan_doubt(s, DOUBT_SYNTAX, name);
  return x;
}

static operand primary(scanner *s) {
  if (s->next.kind == TOKEN_NUMBER || s->next.kind == TOKEN_QUOTED) {
    const token literal = scan_take(s);
    return (operand){.means = token_is(literal, "0") ? MEANS_ZERO : MEANS_VALUE, .name = literal};
  }
  const operand x = named(s);
  /* Without <math.h>, a global variable may be called `round` or `log`. */
  if (is_function(x) && !scan_at(s, "(")) scan_doubt(s, DOUBT_NAME, x.name);
  return x;
}

/* What follows a `(`: a cast, a compound literal, a statement expression, or just an expression. */
static operand parenthesised(scanner *s, bool after_sizeof) {
  const token first = s->next;
  operand inner = value_named(first);
  if (!scan_at_declaration(s)) {
    if (scan_accept(s, "{")) scan_block(s);
    else inner = scan_expression(s);
    scan_expect(s, ")");
    return postfixes(s, inner);
  }
  const char *after_first = s->cursor;
  const bool discards = token_is(first, "void") && token_is(next_token(&after_first), ")");
  scan_type_name(s);
  scan_expect(s, ")");
  if (scan_at(s, "{")) {
    scan_initializer(s);
    return postfixes(s, inner);
  }
  if (after_sizeof) return inner;
  return discards ? value_named(unary(s).name) : let_go(s, unary(s));
}

static operand address_of(scanner *s, operand x) {
  if (x.means != MEANS_ELEMENT) return let_go(s, x);
  x.means = MEANS_ADDRESS;
  return x;
}

static operand prefixed(scanner *s) {
  if (scan_accept(s, "(")) return parenthesised(s, false);
  if (scan_accept(s, "*")) return follow(s, unary(s), MEANS_ZERO);
  if (scan_accept(s, "&")) return address_of(s, unary(s));
  if (scan_accept(s, "++") || scan_accept(s, "--")) return store_to(s, unary(s));
  if (scan_accept(s, "+") || scan_accept(s, "-") || scan_accept(s, "~")) return let_go(s, unary(s));
  if (scan_accept(s, "!")) return value_named(unary(s).name);
  /* The operand counts as evaluated, as it is for a variable-length array. */
  if (scan_accept(s, "sizeof")) return value_named((scan_accept(s, "(") ? parenthesised(s, true) : unary(s)).name);
  return postfixes(s, primary(s));
}

static operand unary(scanner *s) {
  scan_descend(s);
  const operand result = prefixed(s);
  scan_ascend(s);
  return result;
}

/* Of C's precedence, all that matters here is whether a pointer is tested, lost, or moved within its array.
 * Subtraction loses it, since the difference of two pointers can index a third. */
typedef enum level { LEVEL_TEST, LEVEL_OTHER, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_UNARY } level;

static operand binary(scanner *s, level at) {
  static const char *const operators[] = {"&& || == !=", "- < > <= >= << >> & | ^", "+", "* / %"};
  if (at == LEVEL_UNARY) return unary(s);
  operand left = binary(s, at + 1);
  while (token_is_among(s->next, operators[at])) {
    scan_take(s);
    const operand right = binary(s, at + 1);
    if (at != LEVEL_TEST) let_go(s, right);
    if (at == LEVEL_TEST) left = value_named(left.name);
    else if (at == LEVEL_SUM && points_into_argument(left)) left.means = MEANS_ADDRESS;
    else left = let_go(s, left);
  }
  return left;
}

static operand assignment(scanner *s) {
  scan_descend(s);
  operand result = binary(s, LEVEL_TEST);
  if (scan_accept(s, "?")) {
    result = let_go(s, scan_expression(s));
    scan_expect(s, ":");
    scan_value(s);
  } else if (token_is_among(s->next, "= += -= *= /= %= &= |= ^= <<= >>=")) {
    scan_take(s);
    result = store_to(s, result);
    scan_value(s);
  }
  scan_ascend(s);
  return result;
}

operand scan_expression(scanner *s) {
  operand result = assignment(s);
  while (scan_accept(s, ",")) {
    result = let_go(s, result);
    scan_value(s);
  }
  return result;
}

void scan_value(scanner *s) { let_go(s, assignment(s)); }

static bool designator(scanner *s) {
  if (scan_accept(s, ".")) {
    scan_take_name(s);
    return true;
  }
  if (!scan_accept(s, "[")) return false;
  scan_value(s);
  scan_expect(s, "]");
  return true;
}

void scan_initializer(scanner *s) {
  if (!scan_accept(s, "{")) {
    scan_value(s);
    return;
  }
  scan_descend(s);
  while (scan_before(s, "}")) {
    bool designated = false;
    while (designator(s)) designated = true;
    if (designated) scan_expect(s, "=");
    scan_initializer(s);
    if (!scan_at(s, "}")) scan_expect(s, ",");
  }
  scan_ascend(s);
}
