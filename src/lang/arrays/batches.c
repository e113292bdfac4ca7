/* Private copies leave a GPU room for few threads, so each must have many loads in flight. A compiler unrolls
 *
 *   for (j = 0; j < m; ++j) h[j] += basis[j][i] * w[i];
 *
 * but runs the rounds that are left over one at a time, and with 30 rounds those take longest. So such a loop runs
 * in batches, with no test between their rounds: 16 for as long as so many are left, then perhaps 8, 4, 2 and 1. */
#include "lang/arrays/arrays.h"
#include "lang/arrays/nodes.h"

enum {
  MAX_BATCH = 16,
  /* In all the rounds of a batch. A call may be inlined, so it counts as many. */
  MAX_BATCH_NODES = 1024,
  NODES_OF_A_CALL = 128,
  MAX_TESTED_VARIABLES = 8
};

/* for (; counter < bound; ++counter), or with <=. */
typedef struct counted_loop {
  job *job;
  const program *whole;
  const expr *test, *step;
  const symbol *counter;
  const symbol *tested[MAX_TESTED_VARIABLES]; /* those of the bound */
  int tested_count;
  size_t nodes;
  bool bound_reads_memory, changes_memory; /* which is any but a private copy, or a local that nothing points to */
  bool folds, is_unfit;
} counted_loop;

/* ---- Which loops ---- */

static const expr *unconverted(const expr *e) { return e->kind == EXPR_CONVERT ? e->a : e; }

static bool is_plain_local(const expr *place) {
  return place->kind == EXPR_VARIABLE && place->symbol->kind != SYMBOL_STATIC && !place->symbol->is_addressed;
}

static bool is_counter_type(const ctype *t) {
  return t->kind == TYPE_INTEGER && t->size >= sizeof(int) && t->size <= sizeof(long);
}

/* The parser makes `if (test == 0) goto end;` the first statement of a loop, and its step the last. */
static bool read_head(const stmt *loop, counted_loop *c) {
  const stmt *first = loop->body, *last = first;
  if (!first || first->kind != STMT_IF || first->otherwise || first->body->kind != STMT_GOTO) return false;
  while (last->next) last = last->next;
  const expr *leaves = first->value;
  if (leaves->kind != EXPR_BINARY || leaves->op != OP_EQUAL || leaves->b->kind != EXPR_INTEGER || leaves->b->integer)
    return false;
  c->test = leaves->a;
  c->step = last->kind == STMT_EXPRESSION ? last->value : NULL;
  if (c->test->kind != EXPR_BINARY || (c->test->op != '<' && c->test->op != OP_AT_MOST) || !c->step ||
      c->step->kind != EXPR_UPDATE || !is_plain_local(c->step->a))
    return false;
  c->counter = c->step->a->symbol;
  const expr *tested = unconverted(c->test->a), *sum = unconverted(c->step->c);
  return is_counter_type(c->counter->type) && is_counter_type(c->test->a->type) &&
         c->test->a->type->size >= c->counter->type->size && tested->kind == EXPR_LOAD &&
         tested->a->kind == EXPR_VARIABLE && tested->a->symbol == c->counter && sum->kind == EXPR_BINARY &&
         sum->op == '+' && sum->b->kind == EXPR_INTEGER && sum->b->integer == 1;
}

static void note_part_of_bound(expr *e, void *context) {
  counted_loop *c = context;
  c->is_unfit |= is_store(e) || e->kind == EXPR_CALL || e->kind == EXPR_BLOCK || e->kind == EXPR_LITERAL ||
                 (e->type->qualifiers & QUALIFIER_VOLATILE);
  c->bound_reads_memory |= is_place(e) && !is_plain_local(e);
  if (e->kind != EXPR_VARIABLE) return;
  c->is_unfit |= e->symbol == c->counter || c->tested_count == MAX_TESTED_VARIABLES;
  if (!c->is_unfit) c->tested[c->tested_count++] = e->symbol;
}

static void note_part_of_round(expr *e, void *context) {
  counted_loop *c = context;
  c->nodes += e->kind == EXPR_CALL ? NODES_OF_A_CALL : 1;
  c->changes_memory |= e->kind == EXPR_CALL;
  if (!is_store(e) || e == c->step) return;
  const bool is_fold = accumulator_at(c->whole, e->a) >= 0;
  c->folds |= is_fold;
  c->changes_memory |= !is_fold && !is_plain_local(e->a);
  if (e->a->kind != EXPR_VARIABLE) return;
  c->is_unfit |= e->a->symbol == c->counter;
  for (int k = 0; k < c->tested_count; ++k) c->is_unfit |= e->a->symbol == c->tested[k];
}

/* A label can be written only once. */
static bool note_statement_of_round(const stmt *s, void *context) {
  counted_loop *c = context;
  c->is_unfit |= s->kind != STMT_EXPRESSION && s->kind != STMT_BLOCK && s->kind != STMT_IF &&
                 (s->kind != STMT_LABEL || s->target->is_used);
  return true;
}

/* 1 if the loop gets none. */
static int largest_batch(const stmt *loop, counted_loop *c) {
  if (!read_head(loop, c)) return 1;
  visit_within(c->job, c->test->b, note_part_of_bound, c);
  for (const stmt *s = loop->body->next; s; s = s->next)
    visit_tree(c->job, s, note_statement_of_round, note_part_of_round, c);
  if (c->is_unfit || !c->folds || (c->bound_reads_memory && c->changes_memory)) return 1;
  int rounds = MAX_BATCH;
  while (rounds > 1 && (size_t)rounds * c->nodes > MAX_BATCH_NODES) rounds /= 2;
  return rounds;
}

/* ---- The batches. They share the loop's own nodes. ---- */

static stmt *make_statement(node_maker m, stmt s) {
  stmt *made = job_alloc(m.job, sizeof *made);
  *made = s;
  made->first = m.near->first;
  return made;
}

static expr *make_binary(node_maker m, int op, const ctype *type, expr *a, expr *b) {
  return make_expr(m, (expr){EXPR_BINARY, op, type, .a = a, .b = b});
}

static expr *make_number(node_maker m, const ctype *type, int value) {
  return make_expr(m, (expr){EXPR_INTEGER, .type = type, .integer = (wide_bits)value});
}

/* counter < bound ? (unsigned long)bound - (unsigned long)counter >= rounds : 0 */
static expr *make_test(node_maker m, const counted_loop *c, int rounds) {
  expr *counter = make_expr(m, (expr){EXPR_CONVERT, .type = &size_type, .a = c->test->a});
  expr *bound = make_expr(m, (expr){EXPR_CONVERT, .type = &size_type, .a = c->test->b});
  expr *are_enough = make_binary(m, OP_AT_LEAST, &int_type, make_binary(m, '-', &size_type, bound, counter),
                                 make_number(m, &size_type, rounds - (c->test->op == OP_AT_MOST)));
  return make_expr(m, (expr){EXPR_CHOICE, .type = &int_type, .a = make_expr(m, *c->test), .b = are_enough,
                             .c = make_number(m, &int_type, 0)});
}

static stmt *make_batch(node_maker m, const stmt *loop, const counted_loop *c, int rounds) {
  stmt *list = NULL;
  for (int k = 0; k < rounds; ++k) list = make_statement(m, (stmt){STMT_BLOCK, .next = list, .body = loop->body->next});
  stmt *all = make_statement(m, (stmt){STMT_BLOCK, .body = list});
  return make_statement(m, (stmt){STMT_IF, .value = make_test(m, c, rounds), .body = all});
}

/* Turns `loop` into:  for (;;) { if (16 are left) { ... } else { if (8 are left) ...; if (1 is left) ...; goto end; } }
 */
static void add_batches(stmt *loop, const counted_loop *c, int largest) {
  const node_maker m = {c->job, c->test};
  stmt *rest = loop->body->body;
  for (int rounds = 1; rounds < largest; rounds *= 2) {
    stmt *batch = make_batch(m, loop, c, rounds);
    batch->next = rest;
    rest = batch;
  }
  stmt *whole = make_batch(m, loop, c, largest);
  whole->otherwise = make_statement(m, (stmt){STMT_BLOCK, .body = rest});
  loop->body = whole;
}

static bool batch_if_counted(const stmt *s, void *context) {
  counted_loop c = *(const counted_loop *)context;
  const int largest = s->kind == STMT_LOOP ? largest_batch(s, &c) : 1;
  if (largest > 1) add_batches((stmt *)s, &c, largest);
  return largest == 1;
}

void batch_counted_loops(job *j, const program *whole) {
  visit_tree(j, whole->iteration->body, batch_if_counted, NULL, &(counted_loop){.job = j, .whole = whole});
}
