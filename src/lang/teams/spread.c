/* Finds the outer arrays that every round uses only at its own indices. A lane keeps those elements in registers. */
#include "lang/teams/teams.h"

#include <string.h>

enum { MAX_SPREAD_BYTES = 256 }; /* in one lane, for all arrays: a quarter of the registers that a thread can have */

/* The array that `e` subscripts, or NULL. */
static const expr *subscripted(const expr *e) {
  if (e->kind != EXPR_DEREF || e->a->kind != EXPR_OFFSET || e->a->a->kind != EXPR_ADDRESS) return NULL;
  const expr *array = e->a->a->a;
  const bool is_decayed = array->type->kind == TYPE_ARRAY && e->type != array->type;
  return is_decayed && !has_variable_size(array->type) ? array : NULL;
}

symbol *array_at_own_indices(const nest *n, const expr *e) {
  for (int d = n->rank; d-- > 0; e = subscripted(e)) {
    const expr *subscript = subscripted(e) ? e->a->b : NULL;
    if (!subscript || subscript->kind != EXPR_LOAD || subscript->a->kind != EXPR_VARIABLE ||
        subscript->a->symbol != n->loops[d]->index)
      return NULL;
  }
  return e->kind == EXPR_VARIABLE ? e->symbol : NULL;
}

typedef struct search {
  team_plan *plan;
  nest nest;
} search;

static bool have_one_shape(const nest *a, const nest *b) {
  return a->rank == b->rank && memcmp(a->begin, b->begin, sizeof a->begin) == 0 &&
         memcmp(a->extent, b->extent, sizeof a->extent) == 0;
}

/* Only loads and stores count. From an element's address, a round could walk to its neighbours. */
static void count_own_use(expr *e, void *context) {
  const search *s = context;
  if (e->kind != EXPR_LOAD && !is_store(e)) return;
  const expr *place = e->a;
  while (place && !array_at_own_indices(&s->nest, place))
    place = place->kind == EXPR_MEMBER ? place->a : subscripted(place);
  team_symbol *array = place ? array_at_own_indices(&s->nest, place)->team : NULL;
  if (!array) return;
  if (!array->spread_over.rank) array->spread_over = s->nest;
  array->element_bytes = size_of(place->type);
  array->spread_uses += have_one_shape(&array->spread_over, &s->nest);
}

static bool search_nest(const stmt *statement, void *context) {
  if (!statement->each) return true;
  search s = {context, nest_at(context, statement->each)};
  if (s.nest.rounds) visit_expressions(s.plan->job, body_of_each(s.nest.loops[s.nest.rank - 1]), count_own_use, &s);
  return false;
}

/* Its initialiser names an array once, and is the only use outside a nest that a spread one can have. */
static void count_clearing(expr *e, void *unused) {
  (void)unused;
  if (e->kind != EXPR_LITERAL || !e->symbol->team) return;
  const initial_value *v = e->symbol->initial;
  while (v && (!v->value || (v->value->kind == EXPR_INTEGER && !v->value->integer) ||
               (v->value->kind == EXPR_REAL && v->value->real == 0 && !__builtin_signbit(v->value->real))))
    v = v->next;
  e->symbol->team->spread_uses += !v;
}

void spread_arrays(team_plan *plan) {
  for (const symbol *s = plan->program->reached; s; s = s->next_reached)
    if (is_run_by_team(s)) visit_tree(plan->job, s->body, search_nest, count_clearing, plan);
  size_t bytes_left = MAX_SPREAD_BYTES;
  for (size_t k = 0; k < plan->object_count; ++k) {
    team_symbol *array = plan->objects[k]->team;
    if (array->spread_uses != array->uses) continue;
    if (array->spread_over.rank == 2 && array->spread_over.rounds > plan->tile_rounds)
      plan->tile_rounds = array->spread_over.rounds;
    const size_t bytes = plan->lanes ? (size_t)rounds_of_lane(plan, &array->spread_over) * array->element_bytes : 0;
    if (!bytes || bytes > bytes_left) continue;
    bytes_left -= bytes;
    array->home = HOME_SPREAD;
    plan->shared &= ~plan->objects[k]->object_bit;
  }
}
