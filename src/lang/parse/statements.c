/* Statements. Loops and switches become tests and jumps. */
#include "lang/parse/parser.h"

#include <string.h>

static stmt *parse_statement(parser *p);

stmt *new_statement(parser *p, stmt_kind kind, expr *value) {
  stmt *s = NEW(p, stmt);
  *s = (stmt){kind, .first = p->at, .value = value, .within = p->frame->each};
  return s;
}

typedef struct stmt_list {
  stmt *block;
  stmt **end;
} stmt_list;

static stmt_list new_list(parser *p, stmt_kind kind) {
  stmt *block = new_statement(p, kind, NULL);
  return (stmt_list){block, &block->body};
}

static void add(stmt_list *list, stmt *s) {
  *list->end = s;
  list->end = &s->next;
}

static stmt *evaluate(parser *p, expr *e) { return new_statement(p, STMT_EXPRESSION, value_of(p, e)); }

/* ---- Labels ---- */

static label *new_label(parser *p) {
  label *l = NEW(p, label);
  l->number = ++p->label_count;
  return l;
}

/* A label is looked up like a variable, under a name that no variable can have. */
static token key_of_label(parser *p, token name) {
  return (token){TOKEN_NAME, job_print(p->job, ":%.*s", (int)name.length, name.text), name.length + 1};
}

static label *new_named_label(parser *p, const lexeme *name) {
  label *l = new_label(p);
  l->name = name;
  l->next = p->frame->labels;
  return p->frame->labels = l;
}

/* __label__ name, ... ; gives a block labels of its own, as a macro needs. */
static void parse_local_labels(parser *p) {
  do {
    lexeme *name = NEW(p, lexeme);
    *name = *expect(p, ID_NAME);
    name->t = key_of_label(p, name->t);
    bind_symbol(p, new_symbol(p, SYMBOL_LABEL, name, &void_type))->label = new_named_label(p, p->at - 1);
  } while (take(p, ','));
  expect(p, ';');
}

static label *label_named(parser *p, const lexeme *name) {
  const symbol *local = find_local_symbol(p, key_of_label(p, name->t));
  if (local) return local->label;
  label **known = token_map_enter(p->job, &p->frame->labels_by_name, name->t, sizeof *known);
  if (!*known) *known = new_named_label(p, name);
  return *known;
}

static stmt *place(parser *p, label *l) {
  if (l->is_placed) refuse_syntax(p);
  stmt *s = new_statement(p, STMT_LABEL, NULL);
  l->is_placed = true;
  l->within = p->frame->each;
  s->target = l;
  return s;
}

static stmt *jump(parser *p, label *l) {
  if (!l) refuse_syntax(p);
  stmt *s = new_statement(p, STMT_GOTO, NULL);
  l->is_used = true;
  s->target = l;
  return s;
}

static expr *parse_case_value(parser *p) {
  return convert(p, parse_integer_constant(p), p->frame->inner_switch->statement->value->type);
}

static label *parse_case(parser *p) {
  switch_context *context = p->frame->inner_switch;
  if (!context) refuse_syntax(p);
  label *target = new_label(p);
  target->is_used = true;
  if (p->at++->id == KW_DEFAULT) return context->statement->target = target;
  switch_case *c = *context->end = NEW(p, switch_case);
  context->end = &c->next;
  c->low = parse_case_value(p);
  if (take(p, OP_ELLIPSIS)) c->high = parse_case_value(p);
  return c->target = target;
}

static bool is_at_label(const parser *p) {
  return p->at->id == KW_CASE || p->at->id == KW_DEFAULT || (p->at->id == ID_NAME && p->at[1].id == ':');
}

/* label: ( name | case constant ( ... constant )? | default ) : attributes */
static stmt *parse_label(parser *p) {
  label *l = p->at->id == ID_NAME ? label_named(p, p->at++) : parse_case(p);
  expect(p, ':');
  parse_attributes(p, &(attributes){0});
  ++p->entry_point_count;
  return place(p, l);
}

/* ---- Blocks ---- */

static bool is_at_declaration(parser *p) {
  const lexeme *l = p->at;
  while (opens_c23_attributes(l)) l = lexeme_skip(l);
  while (l->id == KW_ATTRIBUTE) l = lexeme_skip(l + 1);
  return l->id == KW_STATIC_ASSERT || starts_type(p, l);
}

/* block: { ( label | declaration | statement )* }. Returns its last statement in `*last`. */
static stmt *parse_block(parser *p, stmt **last) {
  stmt_list list = new_list(p, STMT_BLOCK);
  expect(p, '{');
  enter_block(p);
  while (take(p, KW_LABEL)) parse_local_labels(p);
  while (!take(p, '}'))
    add(&list, *last = is_at_label(p)         ? parse_label(p)
                       : is_at_declaration(p) ? parse_declaration(p)
                                              : parse_statement(p));
  leave_block(p);
  return list.block;
}

expr *parse_statement_expression(parser *p) {
  if (!p->frame->function) refuse_syntax(p);
  expr *e = new_expr(p, EXPR_BLOCK, &void_type, NULL);
  const expr_list outer_lengths = p->frame->lengths;
  p->frame->lengths = (expr_list){0};
  stmt *last = NULL;
  e->block = parse_block(p, &last);
  p->frame->lengths = outer_lengths;
  if (!last || last->kind != STMT_EXPRESSION) return e;
  e->b = without_width(p, last->value);
  e->type = e->b->type;
  last->value = nothing(p);
  return e;
}

/* ---- Choices ---- */

static expr *parse_test(parser *p) {
  expect(p, '(');
  expr *test = truth_of(p, parse_expression(p));
  expect(p, ')');
  return test;
}

/* A branch that cannot run is dropped, as compilers do, so that it may call what a device lacks. */
static stmt *parse_branch(parser *p, bool is_dead) {
  const size_t entry_points = p->entry_point_count;
  stmt *s = parse_statement(p);
  return is_dead && p->entry_point_count == entry_points ? new_statement(p, STMT_BLOCK, NULL) : s;
}

/* if ( expression ) statement ( else statement )?. A chain of `else if` does not count as nesting. */
static stmt *parse_if(parser *p) {
  stmt *first = NULL;
  for (stmt **end = &first;; end = &(*end)->otherwise) {
    stmt *s = *end = new_statement(p, STMT_IF, parse_test(p));
    s->body = parse_branch(p, is_constant(s->value) && !is_true(s->value));
    if (!take(p, KW_ELSE)) return first;
    const bool always_holds = is_constant(s->value) && is_true(s->value);
    if (!always_holds && take(p, KW_IF)) continue;
    s->otherwise = parse_branch(p, always_holds);
    return first;
  }
}

static stmt *parse_switch(parser *p) {
  frame *f = p->frame;
  const lexeme *keyword = expect(p, '(') - 1;
  stmt *s = new_statement(p, STMT_SWITCH, promote(p, parse_expression(p)));
  s->first = keyword;
  if (!is_integer(s->value->type)) refuse_operand(p, s->value);
  expect(p, ')');
  label *outer_break = f->break_target, *end = f->break_target = s->target = new_label(p);
  switch_context *outer = f->inner_switch, context = {s, &s->cases};
  f->inner_switch = &context;
  stmt_list list = new_list(p, STMT_BLOCK);
  add(&list, s);
  add(&list, parse_statement(p));
  add(&list, place(p, end));
  end->is_used = true;
  f->inner_switch = outer;
  f->break_target = outer_break;
  return list.block;
}

/* ---- Loops ---- */

static stmt *leave_unless(parser *p, expr *test, label *end) {
  stmt *s = new_statement(p, STMT_IF, unary(p, '!', test));
  s->body = jump(p, end);
  return s;
}

static void parse_loop_body(parser *p, stmt_list *loop, label *end) {
  frame *f = p->frame;
  label *outer_break = f->break_target, *outer_continue = f->continue_target;
  f->break_target = end;
  f->continue_target = new_label(p);
  add(loop, parse_statement(p));
  add(loop, place(p, f->continue_target));
  f->break_target = outer_break;
  f->continue_target = outer_continue;
}

static bool parse_each(parser *p, stmt_list *before, stmt_list *loop, label *end) {
  expr *test = NULL, *step = NULL;
  each_loop *each = parse_each_head(p, &test, &step);
  if (!each) return false;
  expect(p, ')');
  add(before, evaluate(p, each->start));
  add(loop, leave_unless(p, test, end));
  p->frame->each = each;
  parse_loop_body(p, loop, end);
  p->frame->each = each->outer;
  add(loop, evaluate(p, step));
  finish_each(p, each, loop->block);
  return true;
}

/* for ( ( declaration | expression? ; ) expression? ; expression? ) statement */
static void parse_for(parser *p, stmt_list *before, stmt_list *loop, label *end) {
  expect(p, '(');
  if (parse_each(p, before, loop, end)) return;
  add(before, is_at_declaration(p) ? parse_declaration(p) : parse_statement(p));
  if (p->at->id != ';') add(loop, leave_unless(p, parse_expression(p), end));
  expect(p, ';');
  expr *step = p->at->id == ')' ? nothing(p) : parse_expression(p);
  expect(p, ')');
  parse_loop_body(p, loop, end);
  add(loop, evaluate(p, step));
}

static stmt *parse_loop(parser *p, int keyword) {
  stmt_list whole = new_list(p, STMT_BLOCK), loop = new_list(p, STMT_LOOP);
  label *end = new_label(p);
  if (keyword == KW_WHILE) add(&loop, leave_unless(p, parse_test(p), end));
  if (keyword == KW_FOR) parse_for(p, &whole, &loop, end);
  else parse_loop_body(p, &loop, end);
  if (keyword == KW_DO) {
    expect(p, KW_WHILE);
    expr *test = parse_test(p);
    expect(p, ';');
    if (is_constant(test) && !is_true(test)) loop.block->kind = STMT_BLOCK;
    else add(&loop, leave_unless(p, test, end));
  }
  add(&whole, loop.block);
  add(&whole, place(p, end));
  return whole.block;
}

/* ---- The rest ---- */

static stmt *parse_return(parser *p) {
  const ctype *type = p->frame->function->type->base;
  stmt_list list = new_list(p, STMT_BLOCK);
  expr *value = p->at->id == ';' ? NULL : convert(p, parse_expression(p), type);
  if (value && type->kind == TYPE_VOID) add(&list, evaluate(p, value));
  stmt *leave = p->frame->return_target ? jump(p, p->frame->return_target)
                                        : new_statement(p, STMT_RETURN, type->kind == TYPE_VOID ? NULL : value);
  leave->first = list.block->first - 1;
  add(&list, leave);
  return list.block;
}

/* An empty one only holds back the host's optimiser, unless it claims to set a variable. */
static stmt *parse_assembly(parser *p) {
  const lexeme *keyword = p->at - 1;
  while (take(p, KW_VOLATILE) || take(p, KW_INLINE)) continue;
  const lexeme *opener = expect(p, '('), *closer = opener + opener->span;
  bool does_nothing = token_is(p->at->t, "\"\"") && p->at[1].id != ID_STRING;
  for (const lexeme *l = opener; l != closer; ++l)
    does_nothing &=
        !token_starts_with(l->t, "\"=") && !(l->id & ASSIGNS) && l->id != OP_INCREMENT && l->id != OP_DECREMENT;
  if (!does_nothing)
    refuse_at(p, keyword, "`%s` is the host's assembly language; write it in C",
              lexemes_spell(p->job, keyword, closer + 1));
  p->at = closer + 1;
  return evaluate(p, nothing(p));
}

static stmt *parse_simple_statement(parser *p) {
  switch (p->at++->id) {
  case KW_BREAK: return jump(p, p->frame->break_target);
  case KW_CONTINUE: return jump(p, p->frame->continue_target);
  case KW_GOTO: return jump(p, label_named(p, expect(p, ID_NAME)));
  case KW_RETURN: return parse_return(p);
  case KW_ASM: return parse_assembly(p);
  default: --p->at; return evaluate(p, p->at->id == ';' ? nothing(p) : parse_expression(p));
  }
}

/* Each is a block, so what its head declares ends with it. */
static stmt *parse_choice_or_loop(parser *p) {
  const int id = p->at++->id;
  enter_block(p);
  stmt *s = id == KW_IF ? parse_if(p) : id == KW_SWITCH ? parse_switch(p) : parse_loop(p, id);
  leave_block(p);
  return s;
}

static stmt *parse_unlabelled(parser *p) {
  parse_attributes(p, &(attributes){0});
  const int id = p->at->id;
  if (id == '{') return parse_block(p, &(stmt *){NULL});
  if (id == KW_IF || id == KW_SWITCH || id == KW_FOR || id == KW_WHILE || id == KW_DO) return parse_choice_or_loop(p);
  const lexeme *first = p->at;
  stmt *s = parse_simple_statement(p);
  if (s->kind == STMT_GOTO) s->first = first;
  expect(p, ';');
  return s;
}

static stmt *parse_statement(parser *p) {
  descend(p);
  stmt_list labelled = new_list(p, STMT_BLOCK);
  while (is_at_label(p)) add(&labelled, parse_label(p));
  if (p->at->is_exclusive && p->compiler.has_openmp)
    refuse_at(p, p->at,
              "`#pragma omp atomic` and `critical` hold only for the host's threads; use cx_atomic_*, or a reduction");
  stmt *s = parse_unlabelled(p);
  ascend(p);
  if (!labelled.block->body) return s;
  add(&labelled, s);
  return labelled.block;
}

void parse_function_body(parser *p, symbol *function, const lexeme *return_label) {
  frame f;
  enter_frame(p, &f, function->from, function->body_text);
  f.function = function;
  if (return_label) f.return_target = label_named(p, return_label);
  const signature *s = function->type->signature;
  if (s->is_variadic) function->varargs = new_temporary(p, &byte_pointer_type);
  sized(p, function->type->base);
  enter_block(p);
  for (symbol *param = s->params; param; param = param->next)
    if (sized(p, param->type) && param->name->id == ID_NAME) bind_symbol(p, param);
  expr *lengths = nothing(p);
  lengths->a = s->lengths;
  stmt_list list = new_list(p, STMT_BLOCK);
  add(&list, evaluate(p, lengths));
  add(&list, parse_statement(p));
  leave_block(p);
  for (const label *l = f.labels; l; l = l->next)
    if (l->is_used && !l->is_placed) refuse_unknown(p, l->name);
  function->body = list.block;
  check_jumps_around_each(p, function->body);
  leave_frame(p);
}
