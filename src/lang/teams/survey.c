/* Weighs a kernel's nests against its outer code, so that a back end can choose how many lanes to give it. */
#include "lang/teams/teams.h"

enum { MAX_WEIGHT = 1 << 20, MAX_SURVEYED_CALLS = 256 };

/* The calls by which the survey came here. */
typedef struct call_chain {
  const struct call_chain *caller;
  const expr *call;
} call_chain;

typedef struct surveyor {
  team_plan *plan;
  team_survey *found;
  const call_chain *calls;
  int64_t weight; /* how often this point is reached in an iteration */
  int *calls_left;
} surveyor;

/* ---- Bounds ---- */

static team_extent extent_from_argument(const surveyor *v, const symbol *s, size_t offset, const ctype *type) {
  const kernel_info *kernel = v->plan->program->kernel;
  int k = -kernel->rank;
  const symbol *param = v->plan->program->iteration->type->signature->params;
  for (; param && param != s; param = param->next) ++k;
  if (!param || k < 0 || !kernel->params[k].name || !is_integer(type) || (type->size != 4 && type->size != 8))
    return (team_extent){0};
  return (team_extent){.argument_at = kernel->params[k].offset + offset, .argument_bytes = type->size};
}

/* Roughly, since it only guides a choice. */
static team_extent value_of_bound(const surveyor *v, const call_chain *calls, const expr *e) {
  while (e->kind == EXPR_CONVERT || (e->kind == EXPR_BINARY && (e->op == '+' || e->op == '-') && is_constant(e->b)))
    e = e->a;
  if (e->kind == EXPR_INTEGER) return (team_extent){.rounds = e->integer < INT32_MAX ? (int64_t)e->integer : 0};
  if (e->kind != EXPR_LOAD) return (team_extent){0};
  size_t offset = 0;
  const expr *place = e->a;
  for (; place->kind == EXPR_MEMBER; place = place->a) offset += place->member->offset;
  if (place->kind != EXPR_VARIABLE) return (team_extent){0};
  if (!calls) return extent_from_argument(v, place->symbol, offset, e->type);
  const expr *argument = calls->call->b;
  const symbol *param = direct_callee(calls->call)->type->signature->params;
  for (; param && argument && param != place->symbol; param = param->next) argument = argument->next;
  return param && argument && place == e->a ? value_of_bound(v, calls->caller, argument) : (team_extent){0};
}

/* ---- Code ---- */

static void survey_nest(const surveyor *v, const each_loop *outermost) {
  if (v->found->nest_count == MAX_SURVEYED_NESTS) return;
  const nest n = nest_at(v->plan, outermost);
  surveyed_nest *added = &v->found->nests[v->found->nest_count++];
  added->weight = v->weight;
  added->cost = 1 + cost_of_statement(v->plan->job, body_of_each(n.loops[n.rank - 1]));
  added->rank = n.rank < SURVEYED_RANK ? n.rank : SURVEYED_RANK;
  for (int d = 0; d < added->rank; ++d)
    added->extents[d] = n.rounds ? (team_extent){.rounds = n.extent[d]} : value_of_bound(v, v->calls, n.loops[d]->end);
}

static void survey_statement(surveyor v, const stmt *s);

static void survey_call(expr *e, void *context) {
  surveyor v = *(surveyor *)context;
  if (!is_team_call(e) || !is_run_by_team(direct_callee(e)) || --*v.calls_left < 0) return;
  const call_chain call = {v.calls, e};
  v.calls = &call;
  survey_statement(v, direct_callee(e)->body);
}

static bool survey_nest_in_expression(const stmt *s, void *context) {
  if (s->each) survey_nest(context, s->each);
  return !s->each;
}

static void survey_statement(surveyor v, const stmt *s) {
  if (s->each) {
    survey_nest(&v, s->each);
  } else if (!piece_of(v.plan, s).needs_team) {
    v.found->outer_cost += v.weight * cost_of_statement(v.plan->job, s);
  } else {
    if (s->value) visit_tree(v.plan->job, as_statement(v.plan->job, s->value), survey_nest_in_expression, survey_call, &v);
    if (s->kind == STMT_LOOP && v.weight < MAX_WEIGHT) v.weight *= ROUNDS_OF_A_LOOP;
    for (const stmt *inner = s->body; inner; inner = inner->next) survey_statement(v, inner);
    if (s->otherwise) survey_statement(v, s->otherwise);
  }
}

team_survey survey_team(job *j, const program *whole) {
  team_plan *plan = plan_team(j, whole, 0);
  team_survey found = {.obstacle = plan->obstacle, .array_bytes = plan->memory_bytes};
  if (!found.obstacle)
    survey_statement((surveyor){plan, &found, NULL, 1, &(int){MAX_SURVEYED_CALLS}}, whole->iteration->body);
  return found;
}
