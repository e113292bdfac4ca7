#include "lang/tree.h"

#include "lang/limits.h"

#include <stdio.h>

/* ---- Types, as x86-64 and AArch64 lay them out ---- */

#define INTEGER(bytes, unsignedness)                                                                     \
  {                                                                                                      \
    TYPE_INTEGER, .size = (bytes), .align = (bytes), .is_unsigned = (unsignedness), .rank = 2 * (bytes), \
                  .bits = 8 * (bytes)                                                                    \
  }
#define REAL(c_type) \
  { TYPE_REAL, .size = sizeof(c_type), .align = _Alignof(c_type) }

const ctype void_type = {TYPE_VOID, .size = 1, .align = 1};
const ctype bool_type = {TYPE_BOOL, .size = 1, .align = 1, .is_unsigned = true, .bits = 1};
const ctype int_type = INTEGER(4, false), unsigned_type = INTEGER(4, true);
const ctype long_type = INTEGER(8, false), size_type = INTEGER(8, true);
const ctype float_type = REAL(float), double_type = REAL(double), long_double_type = REAL(long double);

static const ctype integers[][2] = {{INTEGER(1, false), INTEGER(1, true)},
                                    {INTEGER(2, false), INTEGER(2, true)},
                                    {INTEGER(4, false), INTEGER(4, true)},
                                    {INTEGER(8, false), INTEGER(8, true)},
                                    {INTEGER(16, false), INTEGER(16, true)}};

const ctype byte_pointer_type = {TYPE_POINTER,        .size = 8,  .align = 8,
                                 .is_unsigned = true, .bits = 64, .base = &integers[0][1]};

const ctype *integer_type(size_t size, bool is_unsigned) { return &integers[__builtin_ctzl(size)][is_unsigned]; }

const ctype *innermost(const ctype *t) {
  while (t->kind == TYPE_ARRAY) t = t->base;
  return t;
}

bool has_variable_size(const ctype *t) {
  while (t->kind == TYPE_ARRAY && !t->length_variable) t = t->base;
  return t->kind == TYPE_ARRAY;
}

size_t storage_size(const ctype *t) {
  size_t bytes = 1;
  for (; has_variable_size(t); t = t->base) {
    const int64_t length = t->length_variable ? t->max_length : t->length;
    if (length == UNKNOWN_LENGTH || __builtin_mul_overflow(bytes, length, &bytes)) return SIZE_MAX;
  }
  return __builtin_mul_overflow(bytes, size_of(t), &bytes) ? SIZE_MAX : bytes;
}

static bool have_compatible_params(const signature *a, const signature *b) {
  if (a == b || !a->has_prototype || !b->has_prototype) return true;
  const symbol *of_a = a->params, *of_b = b->params;
  for (; of_a && of_b; of_a = of_a->next, of_b = of_b->next)
    if (!are_compatible(of_a->type, of_b->type)) return false;
  return !of_a && !of_b && a->is_variadic == b->is_variadic;
}

bool are_compatible(const ctype *a, const ctype *b) {
  if (a == b) return true;
  if (a->kind != b->kind) return false;
  switch (a->kind) {
  case TYPE_POINTER:
    return innermost(a->base)->qualifiers == innermost(b->base)->qualifiers && are_compatible(a->base, b->base);
  case TYPE_ARRAY:
    return (a->length == b->length || a->length == UNKNOWN_LENGTH || b->length == UNKNOWN_LENGTH) &&
           are_compatible(a->base, b->base);
  case TYPE_FUNCTION: return are_compatible(a->base, b->base) && have_compatible_params(a->signature, b->signature);
  case TYPE_RECORD: return a->record == b->record;
  case TYPE_COMPLEX:
  case TYPE_VECTOR: return a->length == b->length && are_compatible(a->base, b->base);
  default:
    return a->size == b->size && a->rank == b->rank && a->bits == b->bits && a->is_unsigned == b->is_unsigned &&
           (a->enumeration == b->enumeration || !a->enumeration || !b->enumeration);
  }
}

/* ---- Static objects ---- */

static bool find_static_place(const expr *e, symbol **object, int64_t *offset) {
  for (; e->kind == EXPR_MEMBER; e = e->a) *offset = (int64_t)((uint64_t)*offset + e->member->offset);
  if (e->kind == EXPR_DEREF) return find_static_address(e->a, object, offset);
  if (e->kind != EXPR_VARIABLE) return false;
  *object = e->symbol;
  return e->symbol->kind == SYMBOL_STATIC || e->symbol->kind == SYMBOL_FUNCTION;
}

bool find_static_address(const expr *e, symbol **object, int64_t *offset) {
  for (; size_of(e->type) == sizeof(void *) && e->type->kind != TYPE_REAL; e = e->a) {
    if (e->kind == EXPR_ADDRESS) return find_static_place(e->a, object, offset);
    if (e->kind == EXPR_OFFSET && e->b->kind == EXPR_INTEGER)
      *offset = (int64_t)((uint64_t)*offset + (uint64_t)e->b->integer * size_of(e->stride));
    else if (e->kind != EXPR_CONVERT) break;
  }
  return false;
}

static bool is_static_value(const expr *e) {
  symbol *object = NULL;
  int64_t offset = 0;
  if (e->kind != EXPR_LANES) return is_constant(e) || find_static_address(e, &object, &offset);
  for (e = e->a; e && is_constant(e);) e = e->next;
  return !e;
}

bool is_static_initialiser(const initial_value *list) {
  while (list && (!list->value || is_static_value(list->value))) list = list->next;
  return !list;
}

residence residence_of(const symbol *s) {
  /* Under -fcommon, another file may give `const int n;` its value. */
  const bool is_tentative = s->is_at_file_scope && s->from == ORIGIN_COMPILER && !s->has_initialiser;
  const bool has_value = s->is_defined && !s->has_computed_value && !is_tentative;
  const bool is_const = (innermost(s->type)->qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE)) == QUALIFIER_CONST;
  if (s->bytes || (has_value && is_const)) return RESIDENCE_CONSTANT;
  if (s->is_thread_local) return RESIDENCE_NONE;
  if (s->is_at_file_scope && s->from == ORIGIN_COMPILER && size_of(s->type)) return RESIDENCE_HOST;
  if (has_value && s->from == ORIGIN_SHARED) return RESIDENCE_OWN_COPY;
  return has_value && (!s->is_at_file_scope || (innermost(s->type)->qualifiers & QUALIFIER_CONST)) ? RESIDENCE_UNCHANGED
                                                                                                   : RESIDENCE_NONE;
}

/* ---- Expressions ---- */

bool is_comparison(int op) {
  return op == '<' || op == '>' || op == OP_AT_MOST || op == OP_AT_LEAST || op == OP_EQUAL || op == OP_UNEQUAL;
}

symbol *direct_callee(const expr *call) {
  const expr *named = call->a->kind == EXPR_ADDRESS ? call->a->a : NULL;
  return named && named->kind == EXPR_VARIABLE && named->symbol->kind == SYMBOL_FUNCTION ? named->symbol : NULL;
}

static bool is_passed_alike(const ctype *a, const ctype *b) {
  return a->kind == b->kind && (is_scalar(a) ? a->size == b->size : are_compatible(a, b));
}

bool takes_arguments_of(const expr *call, const symbol *function) {
  if (!is_passed_alike(call->type, function->type->base)) return false;
  const signature *s = function->type->signature;
  const expr *argument = call->b;
  for (const symbol *param = s->params; param; param = param->next, argument = argument->next)
    if (!argument || !is_passed_alike(argument->type, param->type)) return false;
  if (!s->is_variadic) return !argument;
  return call->a->type->base->signature->is_variadic && !is_primitive(function) && argument && !argument->next;
}

const char *describe_expr(job *j, const expr *e, const char *cause) {
  return job_print(j, "%s:%d: `%s` %s", e->first->file, e->first->line, lexemes_spell(j, e->first, e->end), cause);
}

void refuse_expr(job *j, const expr *e, const char *format, ...) {
  char *message = NULL;
  JOB_FORMAT(j, format, message);
  job_refuse(j, e->first->file, e->first->line, job_print(j, "`%s` %s", lexemes_spell(j, e->first, e->end), message));
}

const each_loop *only_each_in(const stmt *s) {
  while (s->kind == STMT_BLOCK && s->body && !s->body->next) s = s->body;
  return s->kind == STMT_BLOCK && s->body && s->body->next ? s->body->next->each : NULL;
}

/* ---- Walking ---- */

typedef struct walk {
  job *job;
  bool (*enter)(const stmt *s, void *context);
  void (*visit)(expr *e, void *context);
  void *context;
} walk;

static void walk_statement(const walk *w, const stmt *s);

/* An operand that is no list has no `next`, so one loop serves both. */
static void walk_list(const walk *w, expr *e) {
  for (; e; e = e->next) {
    job_descend(w->job, MAX_TREE_DEPTH, e->first->file, e->first->line);
    if (w->visit) w->visit(e, w->context);
    if (e->kind == EXPR_BLOCK) walk_statement(w, e->block);
    for (const initial_value *v = e->kind == EXPR_LITERAL ? e->symbol->initial : NULL; v; v = v->next)
      walk_list(w, v->value);
    walk_list(w, e->a);
    walk_list(w, e->b);
    walk_list(w, e->c);
    job_ascend(w->job);
  }
}

static void walk_statement(const walk *w, const stmt *s) {
  for (; s && (!w->enter || w->enter(s, w->context)); s = s->otherwise) {
    job_descend(w->job, MAX_TREE_DEPTH, s->first->file, s->first->line);
    walk_list(w, s->value);
    for (const stmt *inner = s->body; inner; inner = inner->next) walk_statement(w, inner);
    job_ascend(w->job);
  }
}

void visit_expressions(job *j, const stmt *s, void (*visit)(expr *e, void *context), void *context) {
  visit_tree(j, s, NULL, visit, context);
}

void visit_tree(job *j, const stmt *s, bool (*enter)(const stmt *s, void *context),
                void (*visit)(expr *e, void *context), void *context) {
  walk_statement(&(walk){j, enter, visit, context}, s);
}

const stmt *as_statement(job *j, const expr *e) {
  struct {
    stmt statement;
    expr alone;
  } *copy = job_alloc(j, sizeof *copy);
  copy->alone = *e;
  copy->alone.next = NULL;
  copy->statement = (stmt){STMT_EXPRESSION, .first = e->first, .value = &copy->alone};
  return &copy->statement;
}

/* ---- Programs ---- */

symbol *symbol_of_param(const program *whole, int k) {
  symbol *param = whole->iteration->type->signature->params;
  for (int earlier = whole->kernel->rank + k; earlier > 0; --earlier) param = param->next;
  return param;
}
