/* The grammar of expressions. parse/operators.c gives them their meaning. */
#include "lang/parse/parser.h"

#include <string.h>

static expr *parse_cast(parser *p);

/* Version 0.1.0 did not record whether <iso646.h> came before a header. Where no name could stand, it must have. */
static int infix_id(const parser *p) {
  return p->at->id == ID_NAME && p->frame->from == ORIGIN_HEADER ? id_of_operator_word(p->at->t) : p->at->id;
}

/* Not before a parenthesis, since `not(x)` may call a function that the header does not declare. */
static int prefix_id(const parser *p) {
  const int id = infix_id(p);
  if (p->at->id != ID_NAME || id == ID_NAME) return id;
  const int next = p->at[1].id;
  const bool starts_operand = next == ID_NAME ? id_of_operator_word(p->at[1].t) == ID_NAME
                                              : next == ID_NUMBER || next == ID_CHARACTER || next == KW_SIZEOF;
  return starts_operand && (id == '!' || id == '~') ? id : ID_NAME;
}

/* ---- Primary expressions ---- */

/* _Generic ( assignment , ( type-name | default ) : assignment , ... ). Only the chosen one is parsed. */
static expr *parse_generic_selection(parser *p) {
  expect(p, '(');
  const expr *tested = without_width(p, value_of(p, parse_assignment(p)));
  const lexeme *chosen = NULL, *otherwise = NULL;
  while (take(p, ',')) {
    const ctype *t = chosen || p->at->id == KW_DEFAULT ? NULL : parse_type_name(p);
    if (take(p, KW_DEFAULT)) otherwise = p->at;
    if (t && !t->qualifiers && host_finds_compatible(p, t, tested->type)) chosen = p->at;
    skip_argument(p);
  }
  const lexeme *end = expect(p, ')') + 1;
  if (!chosen && !otherwise) refuse_operand(p, tested);
  p->at = chosen ? chosen : otherwise;
  expect(p, ':');
  expr *e = parse_assignment(p);
  p->at = end;
  return e;
}

static expr *parse_name(parser *p) {
  const lexeme *name = p->at;
  if (name[1].id == '(' && !is_users_name(p, name->t)) {
    expr *special = parse_builtin(p);
    if (special || (special = parse_generic_math(p))) return special;
  }
  symbol *s = find_symbol(p, name->t);
  if (s && s->kind == SYMBOL_TYPEDEF) refuse_syntax(p);
  ++p->at;
  if (s && s->is_overloaded) return parse_overloaded_call(p, s);
  if (s) return s->kind == SYMBOL_ENUMERATOR ? again(p, s->constant) : variable(p, s);
  if (!p->frame->function || !token_is_among(name->t, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
    refuse_unknown(p, name);
  const char *function = job_print(p->job, "%.*s", NAME_OF(p->frame->function->name));
  return string_literal(p, qualified(p, p->char_type, QUALIFIER_CONST), function, strlen(function));
}

/* primary: name | number | character | string+ | ( expression ) | ( block ) | generic-selection */
static expr *parse_primary(parser *p) {
  switch (p->at->id) {
  case ID_NAME: return parse_name(p);
  case ID_NUMBER: return parse_number(p);
  case ID_CHARACTER: return parse_character(p);
  case ID_STRING: return parse_strings(p);
  default: break;
  }
  if (take(p, KW_GENERIC)) return parse_generic_selection(p);
  expect(p, '(');
  expr *e = p->at->id == '{' ? parse_statement_expression(p) : parse_expression(p);
  expect(p, ')');
  return e;
}

/* ---- Postfix expressions ---- */

expr *parse_member(parser *p, expr *e) {
  const lexeme *name = expect(p, ID_NAME);
  if (e->type->kind != TYPE_RECORD) refuse_operand(p, e);
  for (sized(p, e->type);;) {
    const member *m = member_towards(p, e->type->record, name->t);
    if (!m) refuse_unknown(p, name);
    e = member_of(p, e, m);
    if (m->name) return e;
  }
}

static expr *one(parser *p) { return integer_constant(p, &int_type, 1); }

/* postfix: primary ( [ expression ] | ( arguments ) | . name | -> name | ++ | -- )* */
static expr *parse_postfixes(parser *p, expr *e, const lexeme *first) {
  for (int count = 0;; ++count) {
    spanning(p, e, first);
    if (count > MAX_NESTING) refuse_expr(p->job, e, "is nested more than %d deep", MAX_NESTING);
    if (take(p, '[')) {
      e = subscript(p, e, parse_expression(p));
      expect(p, ']');
    } else if (take(p, '(')) e = call(p, e, parse_arguments(p));
    else if (take(p, '.')) e = parse_member(p, e);
    else if (take(p, OP_ARROW)) e = parse_member(p, dereference(p, e));
    else if (take(p, OP_INCREMENT)) e = update(p, e, '+', one(p), true);
    else if (take(p, OP_DECREMENT)) e = update(p, e, '-', one(p), true);
    else return e;
  }
}

/* From the brace of ( type-name ) { ... }. */
static expr *parse_compound_literal(parser *p, const ctype *type, const lexeme *first) {
  const bool is_static = !p->frame->function;
  symbol *s = new_symbol(p, is_static ? SYMBOL_STATIC : SYMBOL_LOCAL, first, type);
  s->is_defined = true;
  parse_initialiser(p, s);
  if (s->extra_bytes && !is_static) refuse_syntax(p);
  expr *e = variable(p, s);
  if (!is_static) e->kind = EXPR_LITERAL;
  return parse_postfixes(p, e, first);
}

/* ---- Unary expressions ---- */

static bool is_at_type_in_parentheses(parser *p) { return p->at->id == '(' && starts_type(p, p->at + 1); }

static const ctype *parse_type_in_parentheses(parser *p) {
  expect(p, '(');
  const ctype *type = parse_type_name(p);
  expect(p, ')');
  return type;
}

static size_t alignment_of_type(parser *p, const ctype *t, const lexeme *keyword) {
  return token_is(keyword->t, "_Alignof") ? standard_alignment(p, t, keyword) : align_of(sized(p, t));
}

static size_t alignment_of_expression(parser *p, const expr *e) {
  if (e->kind == EXPR_MEMBER && e->member->offset % align_of(e->type))
    refuse_expr(p->job, e, "is packed, so its alignment depends on the compiler; ask for that of a type");
  return e->kind == EXPR_VARIABLE && e->symbol->align ? e->symbol->align : align_of(sized(p, e->type));
}

/* ( sizeof | _Alignof ) ( ( type-name ) | unary ) */
static expr *parse_measurement(parser *p, const lexeme *keyword) {
  const bool is_size = keyword->id == KW_SIZEOF;
  if (is_at_type_in_parentheses(p) && lexeme_skip(p->at)->id != '{') {
    const expr_list outer_lengths = p->frame->lengths;
    p->frame->lengths = (expr_list){0};
    const ctype *type = parse_type_in_parentheses(p);
    expr *e = is_size ? size_in_bytes(p, type) : integer_constant(p, &size_type, alignment_of_type(p, type, keyword));
    if (!is_constant(e)) e = after_lengths(p, e);
    p->frame->lengths = outer_lengths;
    return e;
  }
  expr *e = parse_cast(p);
  if (!is_size) return integer_constant(p, &size_type, alignment_of_expression(p, e));
  expr_list before = {0};
  if (has_variable_size(e->type)) append(&before, address_of(p, e));
  return sequence(p, before, size_in_bytes(p, e->type));
}

/* unary: postfix | ( ++ | -- | & | * | + | - | ~ | ! | __real__ | __imag__ ) cast | measurement */
static expr *parse_unary(parser *p) {
  const int id = prefix_id(p);
  const lexeme *first = p->at++;
  switch (id) {
  case OP_INCREMENT: return update(p, parse_cast(p), '+', one(p), false);
  case OP_DECREMENT: return update(p, parse_cast(p), '-', one(p), false);
  case '&': return address_of(p, parse_cast(p));
  case '*': return dereference(p, parse_cast(p));
  case '+':
  case '-':
  case '~':
  case '!': return unary(p, id, parse_cast(p));
  case KW_REAL:
  case KW_IMAG: return complex_part(p, parse_cast(p), first->id == KW_IMAG);
  case KW_SIZEOF:
  case KW_ALIGNOF: return parse_measurement(p, first);
  case OP_AND:
    refuse_at(p, first, "`&&%.*s` is the address of a label, which a kernel cannot take; use a switch", NAME_OF(p->at));
  default: --p->at; return parse_postfixes(p, parse_primary(p), first);
  }
}

/* GNU C casts a value to a union that has a member of its type. */
static expr *cast_to_union(parser *p, expr *e, const ctype *type) {
  const member *m = type->record->members;
  while (m && !are_compatible(m->type, e->type)) m = m->next;
  if (!m) refuse_operand(p, e);
  expr_list before = {0};
  symbol *result = new_temporary(p, type);
  append(&before, assign(p, member_of(p, variable(p, result), m), e));
  return sequence(p, before, variable(p, result));
}

static expr *parse_typed(parser *p) {
  const lexeme *first = p->at;
  const expr_list outer_lengths = p->frame->lengths;
  p->frame->lengths = (expr_list){0};
  const ctype *type = parse_type_in_parentheses(p);
  const expr_list lengths = p->frame->lengths;
  p->frame->lengths = outer_lengths;
  if (p->at->id == '{') return sequence(p, lengths, parse_compound_literal(p, type, first));
  expr *e = value_of(p, parse_cast(p));
  const bool wraps = type->kind == TYPE_RECORD && sized(p, type)->record->is_union && !are_compatible(type, e->type);
  e = wraps ? cast_to_union(p, e, type) : convert(p, e, type);
  if (e->kind == EXPR_CONVERT) e->op = '(';
  return sequence(p, lengths, e);
}

/* cast: ( type-name ) cast | ( type-name ) braced postfixes | unary */
static expr *parse_cast(parser *p) {
  const lexeme *first = p->at;
  descend(p);
  expr *e = is_at_type_in_parentheses(p) ? parse_typed(p) : parse_unary(p);
  ascend(p);
  return spanning(p, e, first);
}

/* ---- Binary expressions ---- */

/* 0 for what is no binary operator. */
static int precedence_of(int id) {
  switch (id) {
  case OP_OR: return 1;
  case OP_AND: return 2;
  case '|': return 3;
  case '^': return 4;
  case '&': return 5;
  case OP_EQUAL:
  case OP_UNEQUAL: return 6;
  case OP_SHIFT_LEFT:
  case OP_SHIFT_RIGHT: return 8;
  case '+':
  case '-': return 9;
  case '*':
  case '/':
  case '%': return 10;
  default: return is_comparison(id) ? 7 : 0;
  }
}

/* binary: cast ( operator cast )*. Generated code has sums of thousands of terms, so a long chain is cut into pieces.
 */
static expr *parse_binary(parser *p, int least_precedence) {
  enum { MAX_CHAIN = 32 };
  const lexeme *first = p->at;
  expr_list before = {0};
  expr *e = parse_cast(p);
  for (int length = 1, precedence; (precedence = precedence_of(infix_id(p))) >= least_precedence; ++length) {
    if (length % MAX_CHAIN == 0) e = hold(p, &before, e);
    const int op = infix_id(p);
    ++p->at;
    /* Sums and products add at most two calls to a bracket, so a polynomial in Horner's form may be as deep as any. */
    const bool counts = precedence < precedence_of('+');
    if (counts) descend(p);
    e = spanning(p, binary(p, op, e, parse_binary(p, precedence + 1)), first);
    if (counts) ascend(p);
  }
  return spanning(p, sequence(p, before, e), first);
}

/* conditional: binary ( ? expression? : conditional )? */
static expr *parse_conditional(parser *p) {
  const lexeme *first = p->at;
  expr *test = parse_binary(p, 1);
  if (!take(p, '?')) return test;
  descend(p);
  expr_list before = {0};
  if (p->at->id == ':') test = hold(p, &before, test);
  expr *a = p->at->id == ':' ? again(p, test) : parse_expression(p);
  expect(p, ':');
  expr *e = choice(p, test, a, parse_conditional(p));
  ascend(p);
  return spanning(p, sequence(p, before, e), first);
}

/* assignment: conditional ( ( = | += | ... ) assignment )? */
expr *parse_assignment(parser *p) {
  const lexeme *first = p->at;
  expr *e = parse_conditional(p);
  const int id = infix_id(p);
  if (id != '=' && !(id & ASSIGNS)) return e;
  ++p->at;
  descend(p);
  expr *value = parse_assignment(p);
  ascend(p);
  return spanning(p, id == '=' ? assign(p, e, value) : update(p, e, (id & ~ASSIGNS) >> 8, value, false), first);
}

/* expression: assignment, ... */
expr *parse_expression(parser *p) {
  const lexeme *first = p->at;
  expr_list before = {0};
  expr *e = parse_assignment(p);
  for (; take(p, ','); e = parse_assignment(p)) append(&before, value_of(p, e));
  return spanning(p, sequence(p, before, e), first);
}

expr *parse_integer_constant(parser *p) {
  expr *e = value_of(p, parse_conditional(p));
  if (e->kind != EXPR_INTEGER) refuse_expr(p->job, e, "is not a constant that a kernel can work out");
  return e;
}
