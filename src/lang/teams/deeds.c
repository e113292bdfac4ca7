/* Which memory a piece of code touches, and whether anyone could tell how often it ran. */
#include "lang/teams/teams.h"

static pointees both(pointees a, pointees b) {
  return (pointees){a.params | b.params, a.objects | b.objects, a.may_be_any || b.may_be_any};
}

static bool are_equal(pointees a, pointees b) {
  return a.params == b.params && a.objects == b.objects && a.may_be_any == b.may_be_any;
}

static void add_deeds(deeds *sum, deeds more) {
  *sum = (deeds){both(sum->reads, more.reads), both(sum->writes, more.writes), both(sum->atomics, more.atomics),
                 sum->is_noticed || more.is_noticed, sum->can_fail || more.can_fail};
}

unsigned hazards_of(const team_plan *plan, pointees p) {
  unsigned hazards = p.params || p.may_be_any || (p.objects & STATIC_OBJECTS) ? HAZARD_OF_DEVICE : 0;
  const uint64_t objects = (p.objects | (p.may_be_any ? escaped_objects(plan->pointers) : 0)) & plan->shared;
  for (size_t k = 0; k < plan->object_count; ++k)
    if (plan->objects[k]->object_bit & objects) hazards |= plan->objects[k]->team->hazard;
  return hazards;
}

bool must_happen_once(const team_plan *plan, const deeds *d) {
  const pointees contested = plan->contested;
  return d->is_noticed || hazards_of(plan, d->writes) || (d->reads.params & contested.params) ||
         (d->reads.objects & contested.objects & STATIC_OBJECTS) || (d->reads.may_be_any && contested.may_be_any);
}

/* ---- Calls ---- */

static deeds deeds_of_primitive(const team_plan *plan, const expr *call, const symbol *function) {
  const signature *s = function->type->signature;
  deeds d = {.is_noticed =
                 s->is_variadic || !call->b || call->type->kind == TYPE_VOID || token_is(function->name->t, "malloc")};
  const symbol *param = s->params;
  for (const expr *argument = call->b; argument; argument = argument->next, param = param ? param->next : NULL) {
    if (argument->type->kind != TYPE_POINTER) continue;
    const pointees target = pointees_of_value(plan->pointers, argument);
    d.reads = both(d.reads, target);
    if (param && !(param->type->base->qualifiers & QUALIFIER_CONST)) d.writes = both(d.writes, target);
  }
  if (token_starts_with(function->name->t, "cx_atomic_")) d.atomics = d.writes;
  return d;
}

static pointees among(pointees p, pointees passed) {
  return (pointees){p.params & passed.params, p.objects & (passed.objects | STATIC_OBJECTS), p.may_be_any};
}

/* A function's deeds cover all its calls, but this call can reach only what it passes. */
static deeds deeds_of_call_to(const team_plan *plan, const expr *call, symbol *function) {
  if (is_primitive(function)) return deeds_of_primitive(plan, call, function);
  pointees passed = {0};
  for (const expr *argument = call->b; argument; argument = argument->next)
    if (argument->type->kind == TYPE_POINTER) passed = both(passed, pointees_of_value(plan->pointers, argument));
  const deeds all = team_symbol_of(plan, function)->deeds;
  return (deeds){among(all.reads, passed), among(all.writes, passed), among(all.atomics, passed), all.is_noticed,
                 all.can_fail};
}

static deeds deeds_of_call(const team_plan *plan, const expr *call) {
  if (direct_callee(call)) return deeds_of_call_to(plan, call, direct_callee(call));
  deeds d = {.can_fail = true};
  for (symbol *s = plan->program->pointed_to; s; s = s->next_of_kind)
    if (takes_arguments_of(call, s)) add_deeds(&d, deeds_of_call_to(plan, call, s));
  return d;
}

/* ---- Code ---- */

static deeds deeds_of_access(const team_plan *plan, const expr *place, bool reads, bool writes) {
  const pointees target = pointees_of_place(plan->pointers, place), none = {0};
  const bool is_volatile = (place->type->qualifiers & QUALIFIER_VOLATILE) && (target.params || target.may_be_any);
  return (deeds){reads ? target : none, writes ? target : none, .is_noticed = is_volatile};
}

deeds own_deeds(const team_plan *plan, const expr *e) {
  switch (e->kind) {
  case EXPR_LOAD: return deeds_of_access(plan, e->a, true, false);
  case EXPR_ASSIGN: return deeds_of_access(plan, e->a, false, true);
  case EXPR_UPDATE: return deeds_of_access(plan, e->a, true, true);
  case EXPR_LITERAL: return (deeds){.writes.objects = e->symbol->object_bit};
  case EXPR_CALL: return deeds_of_call(plan, e);
  default: return (deeds){.can_fail = e->kind == EXPR_FAIL || is_guarded(e)};
  }
}

typedef struct collection {
  const team_plan *plan;
  deeds sum;
} collection;

static void collect(expr *e, void *context) {
  collection *c = context;
  add_deeds(&c->sum, own_deeds(c->plan, e));
}

deeds deeds_of(const team_plan *plan, const stmt *s) {
  collection c = {.plan = plan};
  visit_expressions(plan->job, s, collect, &c);
  return c.sum;
}

static bool learn_of_deeds(team_plan *plan, symbol *function) {
  deeds *known = &team_symbol_of(plan, function)->deeds;
  const deeds old = *known;
  add_deeds(known, deeds_of(plan, function->body));
  return !are_equal(old.reads, known->reads) || !are_equal(old.writes, known->writes) ||
         !are_equal(old.atomics, known->atomics) || old.is_noticed != known->is_noticed ||
         old.can_fail != known->can_fail;
}

void find_deeds_of_functions(team_plan *plan) { learn_about_functions(plan, learn_of_deeds); }
