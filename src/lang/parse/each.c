/* CX_EACH and CX_EACH_REDUCE. Each is parsed as the plain loop that it is, and described beside that. */
#include "lang/parse/parser.h"

#include <string.h>

static bool take_name(parser *p, const char *name) { return token_is(p->at->t, name) && take(p, ID_NAME); }

/* ---- Folds ---- */

static expr *parse_text(parser *p, const char *text) {
  const lexeme *back = p->at;
  p->spare_lexemes->size = 0;
  lexeme_builder builder = {.job = p->job, .list = p->spare_lexemes};
  lexemes_add_text(&builder, text, back->file, back->line);
  const lexeme *all = lexemes_finish(&builder);
  p->at = job_keep(p->job, p->job->memory, all, p->spare_lexemes->size);
  expr *e = parse_expression(p);
  p->at = back;
  return e;
}

static symbol *bind_temporary(parser *p, const char *name, const ctype *type) {
  symbol *s = new_temporary(p, type);
  s->name = made_up_name(p, name);
  return bind_symbol(p, s);
}

static each_fold *new_fold(parser *p, symbol *accumulator, const char *reducer) {
  const reducer_text text = text_of_reducer(p->job, reducer);
  each_fold *fold = NEW(p, each_fold);
  enter_block(p);
  symbol *earlier = bind_temporary(p, "cx_a", accumulator->type);
  *fold = (each_fold){.accumulator = accumulator, .later = bind_temporary(p, "cx_b", accumulator->type)};
  const char *identity = job_print(p->job, "({ __typeof__(cx_b) *cx_like = 0; %s; })", text.identity);
  fold->clear = assign(p, variable(p, accumulator), parse_text(p, identity));
  expr_list before = {0};
  append(&before, assign(p, variable(p, earlier), variable(p, accumulator)));
  fold->merge = sequence(p, before, assign(p, variable(p, accumulator), parse_text(p, text.combine)));
  leave_block(p);
  return fold;
}

/* They are the only locals of the body's outermost block. */
void note_accumulator(parser *p, symbol *local) {
  if (!p->frame->return_target || p->frame->block_depth != 2) return;
  for (const field_info *result = p->kernel->results; result->name; ++result)
    if (token_is(local->name->t, result->name)) local->reducer = result->reducer;
  if (!local->reducer) return;
  local->next_of_kind = p->accumulators;
  p->accumulators = local;
}

const each_fold *folds_of_kernel(parser *p, symbol *iteration) {
  const each_fold *list = NULL;
  p->frame->function = iteration;
  for (symbol *s = p->accumulators; s && p->has_each; s = s->next_of_kind) {
    each_fold *fold = new_fold(p, s, s->reducer);
    fold->next = list;
    list = fold;
  }
  return list;
}

static void note_misuse(parser *p, const lexeme *first, const lexeme *end, const char *what) {
  if (!p->misused_each)
    p->misused_each =
        job_print(p->job, "%s:%d: `%s` %s", first->file, first->line, lexemes_spell(p->job, first, end), what);
}

/* ( ++k , (void) sizeof ( cx_folds_ ( sizeof ( accumulator ) , "reducer" , ... ) ) ) */
static each_fold *parse_fold(parser *p) {
  const lexeme *end = lexeme_skip(p->at);
  while (!take_name(p, "cx_folds_"))
    if (++p->at == end) refuse_syntax(p);
  expect(p, '(');
  expect(p, KW_SIZEOF);
  const lexeme *opener = expect(p, '(');
  const expr *place = parse_expression(p);
  expect(p, ')');
  expect(p, ',');
  const token name = expect(p, ID_STRING)->t;
  const bool is_local = place->kind == EXPR_VARIABLE && place->symbol->kind == SYMBOL_LOCAL &&
                        place->type->kind != TYPE_ARRAY && !(place->type->qualifiers & QUALIFIER_CONST);
  if (!is_local)
    note_misuse(p, opener + 1, opener + opener->span,
                "is not a local variable that CX_EACH_REDUCE can fold into; fold into one, and store it afterwards");
  each_fold *fold =
      is_local ? new_fold(p, place->symbol, job_print(p->job, "%.*s", (int)name.length - 2, name.text + 1)) : NULL;
  p->at = end;
  return fold;
}

/* ---- The head ---- */

/* cx_round_ name = expression ; name < expression ; step ) */
each_loop *parse_each_head(parser *p, expr **test, expr **step) {
  if (!take_name(p, "cx_round_")) return NULL;
  frame *f = p->frame;
  f->has_each = p->has_each = true;
  each_loop *each = NEW(p, each_loop);
  const lexeme *name = expect(p, ID_NAME);
  *each = (each_loop){.outer = f->each, .index = bind_symbol(p, new_symbol(p, SYMBOL_LOCAL, name, &long_type))};
  each->index->each = each;
  expect(p, '=');
  each->start = spanning(p, assign(p, variable(p, each->index), parse_assignment(p)), name);
  expect(p, ';');
  *test = parse_expression(p);
  if ((*test)->kind != EXPR_BINARY || (*test)->op != '<' || !is_number((*test)->b->type)) refuse_operand(p, *test);
  each->end = (*test)->b;
  expect(p, ';');
  if (p->at->id == '(') each->fold = parse_fold(p);
  else skip_argument(p);
  *step = update(p, variable(p, each->index), '+', integer_constant(p, &int_type, 1), false);
  return each;
}

/* ---- What the rounds may not do ---- */

static bool is_within(const each_loop *inner, const each_loop *outer) {
  while (inner && inner != outer) inner = inner->outer;
  return inner != NULL;
}

static bool is_folded(const each_loop *each, const symbol *s) {
  while (each->inner) each = each->inner;
  while (each && !(each->fold && each->fold->accumulator == s)) each = each->outer;
  return each != NULL;
}

typedef struct body_check {
  parser *p;
  const each_loop *each;
} body_check;

static void check_assignment(expr *e, void *context) {
  const body_check *c = context;
  if (!is_store(e) || e->a->kind != EXPR_VARIABLE) return;
  const symbol *s = e->a->symbol;
  if (s == c->each->index)
    note_misuse(c->p, e->a->first, e->a->end, "is changed in the CX_EACH that counts it; use a plain loop");
  else if (s->kind == SYMBOL_LOCAL && !is_within(s->each, c->each) && !s->reducer && !is_folded(c->each, s))
    note_misuse(c->p, e->a->first, e->a->end,
                "is assigned in a CX_EACH but declared outside it; declare it inside, or use CX_EACH_REDUCE");
}

void finish_each(parser *p, each_loop *each, stmt *loop) {
  loop->each = each;
  each->loop = loop;
  each->inner = only_each_in(body_of_each(each));
  visit_expressions(p->job, body_of_each(each), check_assignment, &(body_check){p, each});
}

static void check_jump(parser *p, const stmt *s, const each_loop *to) {
  if (s->within == to) return;
  const lexeme *first = s->first;
  if (is_within(to, s->within) || !s->within)
    note_misuse(p, first, first + 1, "jumps into a CX_EACH; move the label out of it");
  else note_misuse(p, first, first + 1, "leaves a CX_EACH, whose rounds run side by side; use `continue`");
}

static bool check_jumps_of(const stmt *s, void *p) {
  if (s->kind == STMT_RETURN) check_jump(p, s, NULL);
  if (s->kind == STMT_GOTO || s->kind == STMT_SWITCH) check_jump(p, s, s->target->within);
  for (const switch_case *c = s->cases; c; c = c->next) check_jump(p, s, c->target->within);
  return true;
}

void check_jumps_around_each(parser *p, const stmt *body) {
  if (p->frame->has_each) visit_tree(p->job, body, check_jumps_of, NULL, p);
}
