/* Declarators: the pointers, arrays and parameter lists around a name. */
#include "lang/parse/parser.h"

static const ctype *parse_suffixes(parser *p, const ctype *t);

expr *after_lengths(parser *p, expr *e) {
  const expr_list lengths = p->frame->lengths;
  p->frame->lengths = (expr_list){0};
  return sequence(p, lengths, e);
}

/* ---- Parameters ---- */

static symbol *parse_parameter(parser *p) {
  const specifiers s = parse_specifiers(p);
  const declarator d = parse_declarator(p, &s, true);
  if (d.type->kind == TYPE_VOID) refuse_syntax(p);
  const ctype *t = d.type->kind == TYPE_ARRAY      ? pointer_to(p, d.type->base)
                   : d.type->kind == TYPE_FUNCTION ? pointer_to(p, d.type)
                                                   : d.type;
  symbol *param = new_symbol(p, SYMBOL_LOCAL, d.name ? d.name : p->at, t);
  param->type_as_declared = d.type;
  return d.name ? bind_symbol(p, param) : param;
}

/* parameters: void | parameter, ... ( , ... )? */
static const signature *parse_signature(parser *p) {
  const lexeme *opener = p->at - 1, *after = lexeme_skip(opener);
  if (p->at->id == ID_NAME && is_specifier_keyword(after->id) && after->id != KW_ATTRIBUTE)
    refuse_at(p, opener, "the parameters `%s` are in the old style; put their types in the parentheses",
              lexemes_spell(p->job, opener, after));
  signature *s = NEW(p, signature);
  s->has_prototype = p->at->id != ')';
  if (p->at->id == KW_VOID && p->at[1].id == ')') ++p->at;
  const expr_list outer_lengths = p->frame->lengths;
  p->frame->lengths = (expr_list){0};
  enter_block(p);
  for (symbol **end = &s->params; p->at->id != ')' && !s->is_variadic; end = &(*end)->next) {
    *end = parse_parameter(p);
    if (!take(p, ',')) break;
    s->is_variadic = take(p, OP_ELLIPSIS);
  }
  leave_block(p);
  s->lengths = p->frame->lengths.first;
  p->frame->lengths = outer_lengths;
  expect(p, ')');
  return s;
}

/* ---- Arrays ---- */

/* array: [ ( static | qualifier )* ( length | * )? ] suffixes */
static const ctype *parse_array(parser *p, const ctype *t) {
  while (p->at->id == KW_STATIC || p->at->id == KW_IGNORED || qualifier_of(p->at->id)) ++p->at;
  expr *length = NULL;
  if (p->at->id == '*' && p->at[1].id == ']') ++p->at;
  else if (p->at->id != ']') length = value_of(p, parse_assignment(p));
  expect(p, ']');
  t = parse_suffixes(p, t);
  if (!length) return array_of(p, t, UNKNOWN_LENGTH);
  if (!is_integer(length->type) || (is_constant(length) && length->integer > INT64_MAX)) refuse_operand(p, length);
  if (is_constant(length)) return array_of(p, t, (int64_t)length->integer);
  if (!p->frame->block_depth) refuse_expr(p->job, length, "is not a constant that a kernel can work out");
  ctype *array = array_of(p, t, UNKNOWN_LENGTH);
  array->max_length = upper_bound(length);
  array->length_variable = new_temporary(p, &long_type);
  append(&p->frame->lengths, assign(p, variable(p, array->length_variable), length));
  return array;
}

/* ---- Declarators ---- */

/* suffixes: ( array | ( parameters ) )* */
static const ctype *parse_suffixes(parser *p, const ctype *t) {
  descend(p);
  if (take(p, '[')) t = parse_array(p, t);
  else if (take(p, '(')) t = function_returning(p, t, parse_signature(p));
  ascend(p);
  return t;
}

/* pointer: * ( qualifier | attributes )* */
static void parse_pointer(parser *p, declarator *d) {
  d->type = pointer_to(p, d->type);
  attributes own = {.inlining = d->attributes.inlining};
  for (;;) {
    parse_attributes(p, p->compiler.is_clang ? &d->attributes : &own);
    if (p->at->id != KW_IGNORED && !qualifier_of(p->at->id)) break;
    d->type = qualified(p, d->type, qualifier_of(p->at++->id));
  }
  if (p->compiler.is_clang) return;
  d->attributes.inlining = own.inlining;
  ctype *aligned = copy_type(p, d->type);
  if (own.align) aligned->align = own.last_align;
  d->type = aligned;
}

static bool opens_inner_declarator(parser *p, bool may_be_abstract) {
  const lexeme *inside = p->at + 1;
  if (p->at->id != '(') return false;
  while (inside->id == KW_ATTRIBUTE) inside = lexeme_skip(inside + 1);
  return inside->id != ')' && !(may_be_abstract && starts_type(p, inside));
}

/* declarator: pointer* ( name | ( declarator ) )? suffixes */
static void parse_around_name(parser *p, declarator *d, bool may_be_abstract) {
  descend(p);
  parse_attributes(p, &d->attributes);
  while (take(p, '*')) parse_pointer(p, d);
  const lexeme *inner = opens_inner_declarator(p, may_be_abstract) ? p->at : NULL;
  if (p->at->id == ID_NAME) {
    d->name = p->at++;
    parse_c23_attributes(p, &d->attributes);
  } else if (inner) {
    p->at = lexeme_skip(inner);
  }
  /* What follows the parentheses binds first. */
  d->type = parse_suffixes(p, d->type);
  if (inner) {
    const lexeme *end = p->at;
    p->at = inner + 1;
    parse_around_name(p, d, may_be_abstract);
    expect(p, ')');
    p->at = end;
  }
  ascend(p);
}

declarator parse_declarator(parser *p, const specifiers *s, bool may_be_abstract) {
  if (!s->type) refuse_syntax(p);
  declarator d = {NULL, s->type, s->attributes};
  parse_around_name(p, &d, may_be_abstract);
  if (take(p, KW_ASM)) p->at = lexeme_skip(p->at); /* only the linker's name for it */
  parse_attributes(p, &d.attributes);
  if (s->attributes.last_align) d.attributes.last_align = s->attributes.last_align; /* GCC applies these last */
  d.type = apply_type_attributes(p, d.type, &d.attributes);
  return d;
}

const ctype *parse_type_name(parser *p) {
  const specifiers s = parse_specifiers(p);
  const declarator d = parse_declarator(p, &s, true);
  if (d.name) refuse_unknown(p, d.name);
  return d.type;
}
