/* Whether a piece of outer code can be run whole, by every lane or by the first. */
#include "lang/teams/teams.h"

enum { MAX_HANDED_OUT_BYTES = 64 };

static symbol *local_named_by(const expr *e) {
  if (e->kind != EXPR_VARIABLE && e->kind != EXPR_LITERAL) return NULL;
  return e->symbol->kind == SYMBOL_LOCAL || e->symbol->kind == SYMBOL_TEMPORARY ? e->symbol : NULL;
}

static void visit_jumps(const stmt *s, void (*visit)(label *target, void *context), void *context) {
  if (s->kind == STMT_GOTO || s->kind == STMT_SWITCH) visit(s->target, context);
  for (const switch_case *c = s->cases; c; c = c->next) visit(c->target, context);
}

/* ---- In a whole function ---- */

static void count_jump(label *target, void *unused) {
  (void)unused;
  ++target->jump_count;
}

static bool count_jumps(const stmt *s, void *unused) {
  visit_jumps(s, count_jump, unused);
  return true;
}

static void count_use(expr *e, void *plan) {
  if (local_named_by(e)) ++team_symbol_of(plan, e->symbol)->uses;
}

void count_uses(team_plan *plan, const symbol *function) {
  visit_tree(plan->job, function->body, count_jumps, count_use, plan);
}

/* ---- In a piece. The first walk stamps what is inside it, and the second looks for what reaches outside. ---- */

typedef struct inspection {
  team_plan *plan;
  code_piece found;
  size_t jumps_to_its_labels; /* that the second walk has not met */
} inspection;

static bool stamp_statement(const stmt *s, void *context) {
  inspection *in = context;
  in->found.needs_team |= s->each != NULL;
  if (s->kind != STMT_LABEL) return true;
  s->target->stamp = in->plan->stamp;
  in->jumps_to_its_labels += s->target->jump_count;
  return true;
}

static void stamp_expression(expr *e, void *context) {
  inspection *in = context;
  in->found.needs_team |= is_team_call(e) || (e->kind == EXPR_LITERAL && home_of(e->symbol) != HOME_IN_EVERY_LANE);
  if (!local_named_by(e)) return;
  team_symbol *t = team_symbol_of(in->plan, e->symbol);
  t->uses_in_piece = t->stamp == in->plan->stamp ? t->uses_in_piece + 1 : 1;
  t->stamp = in->plan->stamp;
}

static void inspect_jump(label *target, void *context) {
  inspection *in = context;
  if (target->stamp == in->plan->stamp) --in->jumps_to_its_labels;
  else in->found.is_open = true;
}

static bool inspect_statement(const stmt *s, void *context) {
  ((inspection *)context)->found.is_open |= s->kind == STMT_RETURN;
  visit_jumps(s, inspect_jump, context);
  return true;
}

/* A pointer is not handed out, since it might point to the first lane's own copy of something. */
static void inspect_expression(expr *e, void *context) {
  code_piece *p = &((inspection *)context)->found;
  const expr *place = is_store(e) ? whole_of(e->a) : e->kind == EXPR_LITERAL ? e : NULL;
  symbol *s = place ? local_named_by(place) : NULL;
  if (!s || s->object_bit || s->team->uses_in_piece >= s->team->uses) return;
  for (size_t k = 0; k < p->assigned_count; ++k)
    if (p->assigned[k] == s) return;
  p->can_run_once &= p->assigned_count < MAX_HANDED_OUT && s->type->kind != TYPE_POINTER &&
                     storage_size(s->type) <= MAX_HANDED_OUT_BYTES;
  if (p->assigned_count < MAX_HANDED_OUT) p->assigned[p->assigned_count++] = s;
}

code_piece piece_of(team_plan *plan, const stmt *s) {
  inspection in = {.plan = plan};
  ++plan->stamp;
  visit_tree(plan->job, s, stamp_statement, stamp_expression, &in);
  in.found.deeds = deeds_of(plan, s);
  in.found.can_run_once = !(in.found.deeds.writes.objects & ~(plan->shared | STATIC_OBJECTS));
  visit_tree(plan->job, s, inspect_statement, inspect_expression, &in);
  in.found.is_open |= in.jumps_to_its_labels > 0;
  return in.found;
}
