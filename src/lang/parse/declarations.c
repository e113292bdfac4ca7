/* Declarations of types, variables and functions, in a block or at file scope. */
#include "lang/parse/parser.h"

#include <string.h>

void parse_static_assert(parser *p) {
  const lexeme *keyword = expect(p, KW_STATIC_ASSERT), *opener = expect(p, '(');
  const expr *test = parse_integer_constant(p);
  if (!test->integer)
    refuse_at(p, keyword, "`%s` holds for the host but not as a kernel reads the text; compile with cexec-cc",
              lexemes_spell(p->job, test->first, test->end));
  p->at = lexeme_skip(opener);
  expect(p, ';');
}

static void declare_typedef(parser *p, declarator d) {
  if (d.attributes.align) {
    ctype *aligned = copy_type(p, d.type);
    aligned->align = alignment_for_type(p, d.attributes);
    d.type = aligned;
  }
  const symbol *s = bind_symbol(p, new_symbol(p, SYMBOL_TYPEDEF, d.name, d.type));
  if (is_of_block(s->from) && !p->frame->is_repeat && !are_compatible(s->type, d.type))
    refuse_second_definition(p, d.name, s->name);
}

/* In a block, `extern` and a function's prototype refer to the file's. */
static symbol *declare_linked(parser *p, symbol_kind kind, declarator d) {
  symbol *outer = p->frame->block_depth ? find_file_symbol(p, d.name->t) : NULL;
  if (outer && outer->kind == kind && tokens_equal(outer->name->t, d.name->t)) return bind_symbol(p, outer);
  return bind_symbol(p, new_symbol(p, kind, d.name, d.type));
}

static bool is_at_same_place(const lexeme *a, const lexeme *b) {
  return a->line == b->line && strcmp(a->file, b->file) == 0;
}

/* Returns whether it had a body. That is parsed only if a kernel reaches the function. */
static bool declare_function(parser *p, declarator d) {
  symbol *s = declare_linked(p, SYMBOL_FUNCTION, d);
  if (d.attributes.is_overloadable || s->is_overloaded) s = declare_overload(p, s, d);
  if (d.attributes.inlining) s->inlining = d.attributes.inlining;
  if (p->frame->block_depth && p->at->id == '{')
    refuse_at(p, d.name, "`%.*s` is a nested function; move it to file scope", NAME_OF(d.name));
  if (!s->body_text && !p->frame->block_depth && d.type->signature->has_prototype) s->type = d.type;
  if (p->at->id != '{') return false;
  if (s->body_text && s->is_overloaded && !is_at_same_place(s->name, d.name))
    refuse_second_definition(p, d.name, s->name);
  /* A header with no guard may be read twice. The compiler sees two bodies only if the first is a `gnu_inline` one. */
  if (!s->body_text || p->frame->from == ORIGIN_COMPILER) {
    s->body_text = p->at;
    s->type = d.type;
    s->name = d.name;
    s->from = p->frame->from;
  }
  p->at = lexeme_skip(p->at);
  return true;
}

/* A constant's name then stands for its value, as compilers allow in sizes and in other constants. */
static void note_constant(symbol *s) {
  const initial_value *only = s->initial && !s->initial->next ? s->initial : NULL;
  const bool is_simple = is_number(s->type) || s->type->kind == TYPE_COMPLEX;
  if (is_simple && s->type->qualifiers == QUALIFIER_CONST && only && only->value &&
      (is_constant(only->value) || (only->value->kind == EXPR_LANES && is_static_initialiser(only))))
    s->constant = only->value;
}

static void declare_static(parser *p, const specifiers *spec, declarator d) {
  symbol *s = spec->storage == KW_EXTERN ? declare_linked(p, SYMBOL_STATIC, d)
                                         : bind_symbol(p, new_symbol(p, SYMBOL_STATIC, d.name, d.type));
  if (d.attributes.align > s->align) s->align = d.attributes.align;
  s->has_section |= d.attributes.has_section;
  if (s->type->kind == TYPE_ARRAY && s->type->length == UNKNOWN_LENGTH && d.type->kind == TYPE_ARRAY) s->type = d.type;
  s->is_thread_local |= spec->is_thread_local;
  s->is_defined |= spec->storage != KW_EXTERN || p->at->id == '=';
  if (has_variable_size(s->type)) refuse_syntax(p);
  if (!take(p, '=')) return;
  /* A header with no guard may be read twice. */
  if (s->has_initialiser) {
    while (p->at->id != ',' && p->at->id != ';' && p->at->id != ID_END) p->at = lexeme_skip(p->at);
    return;
  }
  s->has_initialiser = true;
  parse_initialiser(p, s);
  note_constant(s);
}

static expr *named_variable(parser *p, symbol *s) {
  expr *e = variable(p, s);
  e->first = s->name;
  e->end = s->name + 1;
  return e;
}

static expr *initialise_local(parser *p, symbol *s) {
  parse_initialiser(p, s);
  note_constant(s);
  initial_value *first = s->initial;
  if (s->extra_bytes) refuse_syntax(p);
  if (first && !first->next && first->value && !first->offset && are_compatible(first->type, s->type) &&
      !first->bit_field) {
    s->initial = NULL;
    return assign(p, named_variable(p, s), first->value);
  }
  /* A constant table need not be filled in by each iteration. */
  if (!is_scalar(s->type) && innermost(s->type)->qualifiers == QUALIFIER_CONST && is_static_initialiser(s->initial)) {
    s->kind = SYMBOL_STATIC;
    s->is_defined = s->is_local_table = true;
    return nothing(p);
  }
  expr *e = new_expr(p, EXPR_LITERAL, s->type, NULL);
  e->symbol = s;
  return e;
}

static expr *declare_local(parser *p, declarator d) {
  symbol *s = bind_symbol(p, new_symbol(p, SYMBOL_LOCAL, d.name, sized(p, d.type)));
  s->align = d.attributes.align;
  note_accumulator(p, s);
  if (d.type->kind == TYPE_VOID) refuse_syntax(p);
  return take(p, '=') ? initialise_local(p, s) : nothing(p);
}

/* __auto_type name = expression */
static expr *declare_inferred(parser *p, const specifiers *spec) {
  const lexeme *name = expect(p, ID_NAME);
  if (spec->storage || !p->frame->block_depth) refuse_syntax(p);
  expect(p, '=');
  expr *value = value_of(p, parse_assignment(p));
  symbol *s = bind_symbol(p, new_symbol(p, SYMBOL_LOCAL, name, qualified(p, value->type, spec->qualifiers)));
  return assign(p, named_variable(p, s), value);
}

/* Returns whether it was a function's definition, which ends the declaration. */
static bool parse_one_name(parser *p, const specifiers *s, expr_list *actions) {
  const declarator d = parse_declarator(p, s, false);
  if (!d.name) refuse_syntax(p);
  if (p->at->id == ID_NAME) refuse_unknown(p, d.name);
  if (p->frame->lengths.first) append(actions, after_lengths(p, nothing(p)));
  if (s->storage == KW_TYPEDEF) declare_typedef(p, d);
  else if (d.type->kind == TYPE_FUNCTION) return declare_function(p, d);
  else if (s->storage || !p->frame->block_depth) declare_static(p, s, d);
  else append(actions, spanning(p, declare_local(p, d), d.name));
  return false;
}

/* declaration: specifiers ( declarator ( = initialiser )? ), ... ; | specifiers declarator body | static-assert */
stmt *parse_declaration(parser *p) {
  stmt *result = new_statement(p, STMT_EXPRESSION, nothing(p));
  if (p->at->id == KW_STATIC_ASSERT) {
    parse_static_assert(p);
    return result;
  }
  const specifiers s = parse_specifiers(p);
  expr_list actions = {0};
  while (p->at->id != ';') {
    if (!s.type) append(&actions, declare_inferred(p, &s));
    else if (parse_one_name(p, &s, &actions)) return result;
    if (!take(p, ',')) break;
  }
  expect(p, ';');
  result->value = sequence(p, actions, nothing(p));
  return result;
}
