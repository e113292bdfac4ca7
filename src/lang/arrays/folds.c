/* A fold is a statement of the body that stores one whole element of an array accumulator, and lets nothing else
 * depend on what the accumulator holds:
 *
 *   h[bin(x)] += w;        h[b] = widen(h[b], x);        if (x > h[b]) h[b] = x;
 *
 * The body may be shown any partial result. So a fold can run on an identity of its own, which is then merged into the
 * element in one atomic step. If the body names its accumulators nowhere else, threads need no private copies. */
#include "lang/arrays/arrays.h"
#include "lang/arrays/nodes.h"

#include <string.h>

enum { MAX_COUNTERS = 64 };

/* A place that is one element of the accumulator `param`. */
typedef struct element_use {
  struct element_use *next;
  expr *place;
  int param;
  expr *store; /* the assignment or update, or NULL if it is only read */
} element_use;

typedef struct search {
  job *job;
  const program *whole;
  const symbol *counters[MAX_COUNTERS];
  int counter_count;
  size_t mentions; /* of the accumulators, less those in `uses` */
  element_use *uses;
  bool has_other_store; /* in the expression that is being searched */
  bool is_dense;
} search;

static void add_use(search *s, expr *place, expr *store) {
  element_use *use = job_alloc(s->job, sizeof *use);
  *use = (element_use){s->uses, place, accumulator_at(s->whole, place), store};
  s->uses = use;
}

/* ---- Loops that count through the elements ---- */

static void note_mention_or_counter(expr *e, void *context) {
  search *s = context;
  s->mentions += accumulator_named(s->whole, e) >= 0;
  if (e->kind == EXPR_UPDATE && e->a->kind == EXPR_VARIABLE && s->counter_count < MAX_COUNTERS)
    s->counters[s->counter_count++] = e->a->symbol;
}

typedef struct subscript {
  const search *search;
  bool has_counter, has_data; /* data is whatever may differ between iterations */
} subscript;

static bool is_param(const program *whole, const symbol *variable) {
  const symbol *param = symbol_of_param(whole, 0);
  while (param && param != variable) param = param->next;
  return param != NULL;
}

static void note_operand(expr *e, void *context) {
  subscript *found = context;
  const search *s = found->search;
  found->has_data |= e->kind == EXPR_CALL || e->kind == EXPR_DEREF;
  if (e->kind != EXPR_VARIABLE) return;
  bool is_counter = false;
  for (int k = 0; k < s->counter_count; ++k) is_counter |= s->counters[k] == e->symbol;
  found->has_counter |= is_counter;
  found->has_data |= !is_counter && e->symbol->kind == SYMBOL_LOCAL && !is_param(s->whole, e->symbol);
}

static bool counts_through(const search *s, const expr *place) {
  subscript found = {s, false, false};
  for (const expr *pointer = place->a; pointer; pointer = subscripted(pointer))
    if (pointer->kind == EXPR_OFFSET) visit_within(s->job, pointer->b, note_operand, &found);
  return found.has_counter && !found.has_data;
}

/* ---- Finding the folds ---- */

static void note_read_or_store(expr *e, void *context) {
  search *s = context;
  s->has_other_store |= e->kind == EXPR_BLOCK;
  if (e->kind != EXPR_LOAD && !is_store(e)) return;
  expr *place = e->a;
  while (place->kind == EXPR_MEMBER) place = place->a;
  if (e->kind == EXPR_LOAD && accumulator_at(s->whole, place) >= 0) add_use(s, place, NULL);
  s->has_other_store |= is_store(e) && (place->kind != EXPR_VARIABLE || place->symbol->kind != SYMBOL_TEMPORARY);
}

/* Adds the elements that the operands read, unless their values could outlast the fold. */
static void find_reads(search *s, const expr *first, const expr *second) {
  element_use *before = s->uses;
  s->has_other_store = false;
  if (first) visit_within(s->job, first, note_read_or_store, s);
  if (second) visit_within(s->job, second, note_read_or_store, s);
  if (s->has_other_store) s->uses = before;
}

static bool stores_element(const search *s, const expr *e) {
  return is_store(e) && accumulator_at(s->whole, e->a) >= 0;
}

/* The value of `e` is not used. */
static void find_in_expression(search *s, expr *e) {
  for (expr *part = e->kind == EXPR_SEQUENCE ? e->a : NULL; part; part = part->next) find_in_expression(s, part);
  if (!stores_element(s, e)) return;
  add_use(s, e->a, e);
  find_reads(s, e->b, e->c);
  s->is_dense |= counts_through(s, e->a);
}

static bool is_one_fold(const search *s, const stmt *body) {
  while (body->kind == STMT_BLOCK && body->body && !body->body->next) body = body->body;
  return body->kind == STMT_EXPRESSION && stores_element(s, body->value);
}

static void find_in_statement(search *s, const stmt *at) {
  for (; at; at = at->otherwise) {
    if (at->kind == STMT_EXPRESSION) find_in_expression(s, at->value);
    if (at->kind == STMT_IF && !at->otherwise && is_one_fold(s, at->body)) find_reads(s, at->value, NULL);
    for (const stmt *inner = at->body; inner; inner = inner->next) find_in_statement(s, inner);
  }
}

static search find_folds(job *j, const program *whole) {
  search s = {.job = j, .whole = whole};
  /* This also bounds the depth of the tree. */
  visit_expressions(j, whole->iteration->body, note_mention_or_counter, &s);
  find_in_statement(&s, whole->iteration->body);
  for (const element_use *use = s.uses; use; use = use->next) --s.mentions;
  return s;
}

fold_facts survey_folds(job *j, const program *whole) {
  const search s = find_folds(j, whole);
  return (fold_facts){.only_folds = s.mentions == 0, .is_sparse = s.mentions == 0 && !s.is_dense};
}

/* ---- Making them atomic ---- */

static symbol *make_temporary(node_maker m, const ctype *type) {
  symbol *s = job_alloc(m.job, sizeof *s);
  *s = (symbol){.kind = SYMBOL_TEMPORARY, .name = m.near->first, .type = type};
  return s;
}

static expr *name_of(node_maker m, symbol *s) {
  return make_expr(m, (expr){EXPR_VARIABLE, .type = s->type, .symbol = s});
}

static expr *pointer_to_symbol(node_maker m, symbol *s, const ctype *type) {
  return make_expr(m, (expr){EXPR_ADDRESS, .type = type, .a = name_of(m, s)});
}

static expr *call_for_accumulator(node_maker m, symbol *function, int param, expr *pointers) {
  expr *number = make_expr(m, (expr){EXPR_INTEGER, .type = &int_type, .next = pointers, .integer = (wide_bits)param});
  return make_expr(
      m, (expr){EXPR_CALL, .type = &void_type, .a = pointer_to_symbol(m, function, &byte_pointer_type), .b = number});
}

/* Turns `*pointer` into `*(at = pointer, clear_element(&own), &own)`, and a store into `(store, fold(at, &own))`. */
static void redirect(job *j, const program *whole, symbol *fold, const element_use *use) {
  const node_maker m = {j, use->place};
  const ctype *pointer_type = use->place->a->type;
  symbol *at = make_temporary(m, &byte_pointer_type), *own = make_temporary(m, use->place->type);
  expr *steps = make_expr(m, (expr){EXPR_ASSIGN, .type = at->type, .a = name_of(m, at), .b = use->place->a});
  steps->next = call_for_accumulator(m, whole->clear_element, use->param, pointer_to_symbol(m, own, pointer_type));
  steps->next->next = pointer_to_symbol(m, own, pointer_type);
  use->place->a = make_expr(m, (expr){EXPR_SEQUENCE, .type = pointer_type, .a = steps});
  if (!use->store) return;
  expr *pointers = make_expr(m, (expr){EXPR_LOAD, .type = at->type, .a = name_of(m, at)});
  pointers->next = pointer_to_symbol(m, own, pointer_type);
  expr *store = make_expr(m, *use->store);
  store->next = call_for_accumulator(m, fold, use->param, pointers);
  *use->store = *make_expr(m, (expr){EXPR_SEQUENCE, .type = &void_type, .a = store, .next = use->store->next});
}

/* It has the signature of merge_element. */
static symbol *add_fold_primitive(job *j, const program *whole) {
  static const char text[] = "cx_fold_element";
  symbol *merge = whole->merge_element, *fold = job_alloc(j, sizeof *fold);
  lexeme *name = job_alloc(j, sizeof *name);
  *name = *merge->name;
  name->t = (token){TOKEN_NAME, text, strlen(text)};
  *fold = (symbol){.next_reached = merge->next_reached,
                   .kind = SYMBOL_FUNCTION,
                   .name = name,
                   .type = merge->type,
                   .from = ORIGIN_LIBRARY};
  return merge->next_reached = fold;
}

void make_folds_atomic(job *j, const program *whole) {
  const search s = find_folds(j, whole);
  symbol *fold = add_fold_primitive(j, whole);
  for (const element_use *use = s.uses; use; use = use->next) redirect(j, whole, fold, use);
}
