/* Finds the functions that a team runs together, and gives each of their objects a home. */
#include "lang/teams/teams.h"

#include "base/heap.h"
#include "lang/limits.h"

enum { MAX_COUNTED_ROUNDS = 1 << 30 };

team_symbol *team_symbol_of(const team_plan *plan, symbol *s) {
  if (!s->team) s->team = job_alloc(plan->job, sizeof *s->team);
  return s->team;
}

static void obstruct(team_plan *plan, const lexeme *name, const char *why) {
  if (!plan->obstacle) plan->obstacle = job_print(plan->job, "`%.*s` %s", NAME_OF(name), why);
}

/* ---- Functions ---- */

static bool note_each(const stmt *s, void *has_each) {
  *(bool *)has_each |= s->each != NULL;
  return true;
}

static void note_team_call(expr *e, void *has_each) { *(bool *)has_each |= is_team_call(e); }

/* Back and forth, so that a long chain of calls takes a few passes, whichever way it runs. */
void learn_about_functions(team_plan *plan, bool (*learn)(team_plan *plan, symbol *function)) {
  size_t count = 0;
  for (const symbol *s = plan->program->reached; s; s = s->next_reached) ++count;
  symbol **functions = (symbol **)job_alloc(plan->job, count * sizeof *functions);
  count = 0;
  for (symbol *s = plan->program->reached; s; s = s->next_reached)
    if (s->body) functions[count++] = s;
  for (bool has_grown = true, goes_back = true; has_grown; goes_back = !goes_back) {
    has_grown = false;
    for (size_t k = 0; k < count; ++k) has_grown |= learn(plan, functions[goes_back ? count - 1 - k : k]);
  }
}

static bool learn_of_each(team_plan *plan, symbol *function) {
  team_symbol *t = team_symbol_of(plan, function);
  if (t->has_each) return false;
  visit_tree(plan->job, function->body, note_each, note_team_call, &t->has_each);
  return t->has_each;
}

static void enter_function(team_plan *plan, symbol *function);

static void enter_callee(expr *e, void *plan) {
  if (is_team_call(e)) enter_function(plan, direct_callee(e));
}

static bool is_outer_statement(const stmt *s, void *unused) {
  (void)unused;
  return !s->within;
}

/* A function has one place in the team's memory, so it cannot be running twice. */
static void enter_function(team_plan *plan, symbol *function) {
  team_symbol *t = function->team;
  if (t->is_being_visited || plan->job->depth > MAX_NESTING)
    obstruct(plan, function->name, "is recursive or deeply nested, and has a CX_EACH");
  if (t->is_run_by_team || plan->obstacle) return;
  t->is_run_by_team = t->is_being_visited = true;
  visit_tree(plan->job, function->body, is_outer_statement, enter_callee, plan);
  t->is_being_visited = false;
}

/* ---- Objects ---- */

static void add_object(team_plan *plan, symbol *s) {
  if (s->object_bit || s->each || (s->kind != SYMBOL_LOCAL && s->kind != SYMBOL_TEMPORARY)) return;
  if (plan->object_count == MAX_TEAM_OBJECTS) {
    obstruct(plan, s->name, "is one outer array too many");
    return;
  }
  s->object_bit = (uint64_t)FIRST_OWN_OBJECT << plan->object_count;
  team_symbol_of(plan, s)->hazard = HAZARD_OF_DEVICE << 1 << plan->object_count % (HAZARD_BITS - 1);
  plan->objects[plan->object_count++] = s;
}

static void add_assigned_object(expr *e, void *plan) {
  const expr *place = is_store(e) ? whole_of(e->a) : NULL;
  if (place && place->kind == EXPR_VARIABLE) add_object(plan, place->symbol);
}

static bool add_objects_of_nest(const stmt *s, void *context) {
  team_plan *plan = context;
  if (s->each && !s->within) visit_expressions(plan->job, body_of_each(s->each), add_assigned_object, plan);
  if (s->each && s->each->fold) add_object(plan, s->each->fold->accumulator);
  return true;
}

static void add_addressed_object(expr *e, void *plan) {
  if ((e->kind == EXPR_VARIABLE || e->kind == EXPR_LITERAL) && e->symbol->is_addressed) add_object(plan, e->symbol);
}

/* ---- Nests ---- */

/* Whether it can be evaluated any number of times, by any lanes. */
static bool only_reads(team_plan *plan, const expr *e) {
  const code_piece p = piece_of(plan, as_statement(plan->job, e));
  const deeds d = p.deeds;
  return !d.is_noticed && !d.writes.params && !d.writes.objects && !d.writes.may_be_any && !p.is_open &&
         !p.assigned_count;
}

typedef struct name_search {
  const symbol *wanted;
  bool is_found;
} name_search;

static void look_for_name(expr *e, void *context) {
  name_search *search = context;
  search->is_found |= e->kind == EXPR_VARIABLE && e->symbol == search->wanted;
}

static bool has_fixed_end(team_plan *plan, const each_loop *each) {
  name_search search = {.wanted = each->index};
  visit_expressions(plan->job, as_statement(plan->job, each->end), look_for_name, &search);
  return !search.is_found && only_reads(plan, each->end);
}

static void count_rounds_of(nest *n) {
  int64_t rounds = 1;
  for (int d = 0; d < n->rank; ++d) {
    const expr *begin = n->loops[d]->start->b, *end = n->loops[d]->end;
    if (begin->kind != EXPR_INTEGER || end->kind != EXPR_INTEGER) return;
    const wide_signed first = (wide_signed)begin->integer, after = (wide_signed)end->integer;
    if ((first < 0 && end->type->is_unsigned) || after <= first || after > INT64_MAX ||
        after - first > MAX_COUNTED_ROUNDS / rounds)
      return;
    n->begin[d] = (int64_t)first;
    n->extent[d] = (int64_t)(after - first);
    rounds *= n->extent[d];
  }
  n->rounds = rounds;
}

nest nest_at(team_plan *plan, const each_loop *outermost) {
  nest n = {.loops = {outermost}, .rank = 1};
  for (const each_loop *each = outermost->inner; each && n.rank < MAX_NEST_RANK; each = each->inner) {
    if (!only_reads(plan, each->start->b) || !has_fixed_end(plan, each)) break;
    n.loops[n.rank++] = each;
  }
  count_rounds_of(&n);
  return n;
}

static size_t add_fold(const each_fold **folds, size_t count, const each_fold *fold) {
  for (size_t k = 0; k < count; ++k)
    if (folds[k]->accumulator == fold->accumulator) return count;
  if (count < MAX_FOLDS) folds[count++] = fold;
  return count;
}

size_t list_folds(const team_plan *plan, const each_loop *outermost, const each_fold *folds[MAX_FOLDS]) {
  size_t count = 0;
  for (const each_loop *each = outermost; each; each = each->inner)
    if (each->fold) count = add_fold(folds, count, each->fold);
  const uint64_t written = deeds_of(plan, body_of_each(outermost)).writes.objects;
  for (const each_fold *fold = plan->program->accumulators; fold; fold = fold->next)
    if (fold->accumulator->object_bit & written) count = add_fold(folds, count, fold);
  return count;
}

/* ---- Homes ---- */

static void check_fold(team_plan *plan, const each_fold *fold) {
  const deeds merging = deeds_of(plan, as_statement(plan->job, fold->merge));
  if (fold->accumulator->object_bit & plan->shared)
    obstruct(plan, fold->accumulator->name, "is folded into through a pointer that cannot be followed");
  if (size_of(fold->later->type) > MAX_EXCHANGED_BETWEEN_LANES)
    obstruct(plan, fold->accumulator->name, "is too large to fold");
  if (merging.can_fail || merging.is_noticed || merging.writes.may_be_any)
    obstruct(plan, fold->accumulator->name, "has a reducer with side effects");
}

static bool share_for_nest(const stmt *s, void *context) {
  team_plan *plan = context;
  if (!s->each || s->within) return !s->within;
  if (!has_fixed_end(plan, s->each)) obstruct(plan, s->each->index->name, "has an end that may change");
  const each_fold *folds[MAX_FOLDS];
  uint64_t written = deeds_of(plan, body_of_each(s->each)).writes.objects;
  for (size_t k = list_folds(plan, s->each, folds); k-- > 0;) {
    written &= ~folds[k]->accumulator->object_bit;
    check_fold(plan, folds[k]);
  }
  plan->shared |= written & ~(uint64_t)STATIC_OBJECTS;
  return true;
}

static void share_for_first_lane(expr *e, void *context) {
  team_plan *plan = context;
  const deeds d = is_team_call(e) ? (deeds){0} : own_deeds(plan, e);
  if (!must_happen_once(plan, &d)) return;
  const bool gives_pointer = e->kind == EXPR_CALL && e->type->kind == TYPE_POINTER;
  const uint64_t objects = d.writes.objects | (gives_pointer ? pointees_of_value(plan->pointers, e).objects : 0);
  plan->shared |= objects & ~(uint64_t)STATIC_OBJECTS;
}

/* A store to a shared object happens once, which may make others shared. */
static void find_shared_objects(team_plan *plan) {
  const deeds *all = &plan->program->iteration->team->deeds;
  const uint64_t never = STATIC_OBJECTS | (all->writes.may_be_any ? 0 : COPIED_ARGUMENTS);
  plan->shared = escaped_objects(plan->pointers) & ~never;
  for (uint64_t before = ~plan->shared; before != plan->shared;) {
    before = plan->shared;
    for (const symbol *s = plan->program->reached; s; s = s->next_reached)
      if (is_run_by_team(s)) visit_tree(plan->job, s->body, share_for_nest, share_for_first_lane, plan);
  }
  for (const each_fold *fold = plan->program->accumulators; fold; fold = fold->next)
    if (fold->accumulator->object_bit & plan->shared) check_fold(plan, fold);
  if (plan->shared & COPIED_ARGUMENTS) obstruct(plan, plan->program->iteration->name, "may write an array argument");
}

static void lay_out_memory(team_plan *plan) {
  plan->memory_align = 1;
  for (size_t k = 0; k < plan->object_count; ++k) {
    symbol *s = plan->objects[k];
    if (!(s->object_bit & plan->shared)) continue;
    if (storage_size(s->type) > MAX_LOCAL_BYTES) obstruct(plan, s->name, "is too large");
    const size_t own = align_of(s->type), align = s->align > own ? s->align : own;
    s->team->home = HOME_IN_TEAM_MEMORY;
    s->team->offset = round_up(plan->memory_bytes, align);
    plan->memory_bytes = s->team->offset + storage_size(s->type);
    if (align > plan->memory_align) plan->memory_align = align;
  }
}

team_plan *plan_team(job *j, const program *whole, int lanes) {
  team_plan *plan = job_alloc(j, sizeof *plan);
  *plan = (team_plan){.job = j, .program = whole, .lanes = lanes};
  learn_about_functions(plan, learn_of_each);
  if (!whole->run->team->has_each) obstruct(plan, whole->iteration->name, "reaches a CX_EACH only through a pointer");
  if (whole->merge_element) obstruct(plan, whole->iteration->name, "has an array accumulator");
  if (size_of(whole->sums_type) > MAX_EXCHANGED_BETWEEN_LANES)
    obstruct(plan, whole->iteration->name, "has large accumulators");
  enter_function(plan, whole->run);
  for (const symbol *s = whole->reached; s; s = s->next_reached) {
    if (!is_run_by_team(s)) continue;
    count_uses(plan, s);
    visit_tree(j, s->body, add_objects_of_nest, add_addressed_object, plan);
  }
  if (plan->obstacle) return plan;
  plan->pointers = analyse_pointers(j, whole);
  find_deeds_of_functions(plan);
  /* The lanes of one warp read a word at one moment, so only an atomic is likely to come between them. */
  const deeds *all = &whole->iteration->team->deeds;
  plan->contested = lanes > MIN_WARP_LANES ? all->writes : all->atomics;
  find_shared_objects(plan);
  spread_arrays(plan);
  lay_out_memory(plan);
  return plan;
}
