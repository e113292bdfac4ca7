/* What a kernel does, beside its accesses, that ties it to its place among the steps. */
#include "lang/effects/effects.h"

#include "lang/limits.h"

enum { MAX_CALL_DEPTH = 8, MAX_CALLS = 256 };

typedef struct inspection {
  job *job;
  kernel_effects *found;
  int depth, calls;
} inspection;

/* A subscript of such an object is no access through an argument, so nothing else bounds it. */
static bool is_own_object(const expr *place) {
  place = whole_of(place);
  return place->kind != EXPR_DEREF && place->type->kind != TYPE_FUNCTION;
}

static bool may_divide_badly(const expr *e) {
  if (e->kind != EXPR_BINARY || (e->op != '/' && e->op != '%') || !is_integer(e->type)) return false;
  return e->b->kind != EXPR_INTEGER || (wide_signed)e->b->integer <= 0;
}

/* The parser's own jumps go forwards, unless they are in a loop. So does a `return` from the body. */
static bool may_jump_back(const stmt *s) {
  return s->kind == STMT_GOTO && s->target->name && !token_is(s->target->name->t, "__cx_end");
}

static bool may_repeat(const stmt *s) {
  for (; s; s = s->otherwise) {
    if (s->kind == STMT_LOOP || may_jump_back(s)) return true;
    for (const stmt *inner = s->body; inner; inner = inner->next)
      if (may_repeat(inner)) return true;
  }
  return false;
}

static void inspect_function(inspection *in, const symbol *function);

static void inspect_expression(expr *e, void *context) {
  inspection *in = context;
  in->found->may_fault |= may_divide_badly(e) || (e->kind == EXPR_ADDRESS && is_own_object(e->a)) ||
                          (e->kind == EXPR_BLOCK && may_repeat(e->block));
  if (e->kind == EXPR_CALL) inspect_function(in, direct_callee(e));
}

static void inspect_function(inspection *in, const symbol *function) {
  in->found->may_fault |=
      !function || in->depth == MAX_CALL_DEPTH || in->job->depth >= MAX_NESTING || ++in->calls > MAX_CALLS;
  if (!function || in->found->may_fault || !function->body) return;
  in->found->may_fault = may_repeat(function->body);
  ++in->depth;
  visit_expressions(in->job, function->body, inspect_expression, in);
  --in->depth;
}

static void note_volatile(expr *e, void *found) {
  *(bool *)found |= is_place(e) && (e->type->qualifiers & QUALIFIER_VOLATILE);
}

void find_hazards(job *j, const program *whole, kernel_effects *found) {
  inspection in = {.job = j, .found = found};
  inspect_function(&in, whole->iteration);
  if (whole->merge) inspect_function(&in, whole->merge);
  for (const symbol *s = whole->reached; s; s = s->next_reached) {
    if (!s->body) continue;
    visit_expressions(j, s->body, note_volatile, &found->uses_volatile);
    found->has_loop |= may_repeat(s->body);
  }
}
