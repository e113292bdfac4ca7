/* Weighs a kernel's nests against its outer code, so that a back end can choose how many lanes to give it. */
#include "lang/teams/teams.h"

enum { MAX_WEIGHT = 1 << 20, MAX_SURVEYED_CALLS = 256 };

typedef struct surveyor {
  team_plan *plan;
  team_survey *found;
  const call_chain *calls;
  int64_t weight; /* how often this point is reached in an iteration */
  int *calls_left;
} surveyor;

static void survey_nest(const surveyor *v, const each_loop *outermost) {
  if (v->found->nest_count == MAX_SURVEYED_NESTS) return;
  const nest n = nest_at(v->plan, outermost);
  surveyed_nest *added = &v->found->nests[v->found->nest_count++];
  added->weight = v->weight;
  added->cost = 1 + cost_of_statement(v->plan->job, body_of_each(n.loops[n.rank - 1]));
  added->rank = n.rank < SURVEYED_RANK ? n.rank : SURVEYED_RANK;
  for (int d = 0; d < added->rank; ++d) added->extents[d] = extent_of_loop(v->plan->program, v->calls, n.loops[d]);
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

/* A chain of `else if` is judged once, as a whole, since it may be long. */
static void survey_statement(surveyor v, const stmt *s) {
  if (s->each) {
    survey_nest(&v, s->each);
  } else if (!piece_of(v.plan, s).needs_team) {
    v.found->outer_cost += v.weight * cost_of_statement(v.plan->job, s);
  } else {
    if (s->kind == STMT_LOOP && v.weight < MAX_WEIGHT) v.weight *= ROUNDS_OF_A_LOOP;
    for (;; s = s->otherwise) {
      if (s->value)
        visit_tree(v.plan->job, as_statement(v.plan->job, s->value), survey_nest_in_expression, survey_call, &v);
      for (const stmt *inner = s->body; inner; inner = inner->next) survey_statement(v, inner);
      if (!s->otherwise || s->otherwise->kind != STMT_IF) break;
    }
    if (s->otherwise) survey_statement(v, s->otherwise);
  }
}

team_survey survey_team(job *j, const program *whole) {
  team_plan *plan = plan_team(j, whole, 0);
  team_survey found = {.obstacle = plan->obstacle, .array_bytes = plan->memory_bytes, .tile_rounds = plan->tile_rounds};
  if (!found.obstacle)
    survey_statement((surveyor){plan, &found, NULL, 1, &(int){MAX_SURVEYED_CALLS}}, whole->iteration->body);
  return found;
}
