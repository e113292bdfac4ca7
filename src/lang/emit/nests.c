/* In code for a team: deals the rounds of a nest to the lanes. Neighbouring lanes get neighbouring rounds. */
#include "lang/emit/emitter.h"

enum {
  MAX_UNROLLED_COST = 128, /* of the rounds of one lane together */
  TILE_ROW_LANES = 16,     /* a row of so many doubles is one access to a GPU's shared memory */
  RAGGED_ROW_LANES = 32    /* for an inner loop whose length is not known ahead */
};

static void emit_round(emitter *x, const nest *n) {
  const stmt *body = body_of_each(n->loops[n->rank - 1]);
  emit_statement(x, body);
  emit_statement(x, body->next);
}

static void close_block(emitter *x) {
  --x->indent;
  emit_line(x, "}");
}

/* ---- Constant bounds. A lane's rounds are numbered by their slot. ---- */

static bool has_spread_array(const team_plan *plan, const nest *n) {
  for (size_t k = 0; k < plan->object_count; ++k) {
    const team_symbol *t = plan->objects[k]->team;
    if (t->home == HOME_SPREAD && t->spread_over.rank == n->rank && t->spread_over.rounds == n->rounds) return true;
  }
  return false;
}

/* A lane that keeps a square of elements loads less for them than one that keeps a column. */
static bool keeps_squares(const team_plan *plan, const nest *n) {
  const int rows = plan->lanes / TILE_ROW_LANES;
  return has_spread_array(plan, n) && n->rank == 2 && rows > 1 && n->extent[0] % rows == 0 &&
         n->extent[1] % TILE_ROW_LANES == 0;
}

static void emit_indices(emitter *x, const nest *n) {
  const int lanes = x->team->lanes;
  const char *offsets[MAX_NEST_RANK] = {NULL};
  if (keeps_squares(x->team, n)) {
    const long across = n->extent[1] / TILE_ROW_LANES;
    offsets[0] = TEXT(x, "team->lane / %d + %s / %ld * %d", TILE_ROW_LANES, x->slot, across, lanes / TILE_ROW_LANES);
    offsets[1] = TEXT(x, "team->lane %% %d + %s %% %ld * %d", TILE_ROW_LANES, x->slot, across, TILE_ROW_LANES);
  } else {
    const char *rest = kept(x, &unsigned_type, TEXT(x, "%s * %dU + team->lane", x->slot, lanes));
    if (n->rounds % lanes) emit_line(x, "if (%s >= %ldU) break;", rest, (long)n->rounds);
    for (int d = n->rank - 1; d > 0; --d) {
      offsets[d] = TEXT(x, "%s %% %ldU", rest, (long)n->extent[d]);
      rest = TEXT(x, "%s / %ldU", rest, (long)n->extent[d]);
    }
    offsets[0] = rest;
  }
  for (int d = 0; d < n->rank; ++d)
    emit_line(x, "%s = (long)(%#lxUL + (%s));", local_name(x, n->loops[d]->index), (unsigned long)n->begin[d],
              offsets[d]);
}

static int64_t cost_of_lane(const emitter *x, const nest *n) {
  return rounds_of_lane(x->team, n) * (1 + cost_of_statement(x->job, body_of_each(n->loops[n->rank - 1])));
}

static void emit_constant_nest(emitter *x, const nest *n) {
  const long slots = rounds_of_lane(x->team, n);
  x->nest = n;
  x->slot = new_local(x, &unsigned_type);
  if (has_spread_array(x->team, n) || cost_of_lane(x, n) <= MAX_UNROLLED_COST) emit_line(x, "CX_UNROLL");
  emit_line(x, "for (%s = 0; %s < %ldU; ++%s) {", x->slot, x->slot, slots, x->slot);
  ++x->indent;
  emit_indices(x, n);
  emit_round(x, n);
  close_block(x);
  x->nest = NULL;
}

/* ---- Other bounds. The lanes form a box, whose sides are powers of two. ---- */

/* The rounds from `first` on. The plain loop compares in the type of the end, which may be unsigned or real. */
static const char *emit_count(emitter *x, const each_loop *each, const char *first) {
  const ctype *t = each->end->type;
  const char *end = kept(x, t, emit_value(x, each->end));
  return kept(x, &size_type,
              TEXT(x, "(%s)%s < %s ? (unsigned long)(long)%s(%s) - (unsigned long)%s : 0", type_text(x, t), first, end,
                   t->kind == TYPE_REAL ? "ceil" : "", t->kind == TYPE_REAL ? TEXT(x, "(double)%s", end) : end, first));
}

/* Whether it is safe to evaluate before the nest, and the same for every round. */
static bool is_known_ahead(const expr *e) {
  if (e->kind == EXPR_LOAD) {
    const expr *whole = whole_of(e->a);
    return whole->kind == EXPR_VARIABLE && !whole->symbol->each;
  }
  if (e->kind == EXPR_CONVERT || e->kind == EXPR_UNARY) return is_known_ahead(e->a);
  if (e->kind == EXPR_CHOICE) return is_known_ahead(e->a) && is_known_ahead(e->b) && is_known_ahead(e->c);
  if (e->kind != EXPR_BINARY) return is_constant(e);
  const bool may_trap =
      (e->op == '/' || e->op == '%') && (e->b->kind != EXPR_INTEGER || (wide_signed)e->b->integer < 1);
  return !may_trap && is_known_ahead(e->a) && is_known_ahead(e->b);
}

/* The logarithm of the lanes along an inner loop: enough for its rounds, but at most `spare`. */
static const char *emit_side(emitter *x, const each_loop *each, const char *spare) {
  const bool is_known = is_known_ahead(each->start->b) && is_known_ahead(each->end);
  const char *count = is_known ? emit_count(x, each, kept(x, &long_type, emit_value(x, each->start->b)))
                               : TEXT(x, "%dUL", RAGGED_ROW_LANES);
  const char *side = kept(x, &int_type, TEXT(x, "%s > 1 ? 64 - cx_leading_zerosl(%s - 1) : 0", count, count));
  emit_line(x, "if (%s > %s) %s = %s;", side, spare, side, spare);
  return side;
}

static bool fits_an_int(const expr *e) {
  const ctype *t = e->kind == EXPR_CONVERT ? e->a->type : e->type;
  return e->kind == EXPR_INTEGER ? e->integer <= INT32_MAX : is_integer(t) && t->size + t->is_unsigned <= sizeof(int);
}

/* It counts its own rounds, in 32 bits where it can, since a compiler unrolls that form best. */
static void open_loop_of_lane(emitter *x, const each_loop *each, const char *first, const char *count,
                              const char *start, const char *side) {
  const ctype *type = fits_an_int(each->start->b) && fits_an_int(each->end) ? &unsigned_type : &size_type;
  count = kept(x, type, TEXT(x, "(%s)%s", type_text(x, type), count));
  const char *own = kept(x, type, TEXT(x, "%s > %s ? ((%s - %s - 1) >> %s) + 1 : 0", count, start, count, start, side));
  const char *round = new_local(x, type);
  emit_line(x, "for (%s = 0; %s < %s; ++%s) {", round, round, own, round);
  ++x->indent;
  emit_line(x, "%s = %s + %s + ((long)%s << %s);", local_name(x, each->index), first, start, round, side);
}

static void emit_varying_nest(emitter *x, const nest *n, const char *first, const char *count) {
  const char *starts[MAX_NEST_RANK] = {NULL}, *sides[MAX_NEST_RANK] = {NULL};
  const char *lane = "team->lane", *spare = TEXT(x, "%d", __builtin_ctz((unsigned)x->team->lanes));
  for (int d = n->rank - 1; d > 0; --d) {
    sides[d] = emit_side(x, n->loops[d], spare);
    starts[d] = TEXT(x, "(%s & ((1U << %s) - 1))", lane, sides[d]);
    lane = TEXT(x, "(%s >> %s)", lane, sides[d]);
    spare = TEXT(x, "(%s - %s)", spare, sides[d]);
  }
  starts[0] = lane;
  sides[0] = spare;
  for (int d = 0; d < n->rank; ++d) {
    if (d) first = kept(x, &long_type, emit_value(x, n->loops[d]->start->b));
    if (d) count = emit_count(x, n->loops[d], first);
    open_loop_of_lane(x, n->loops[d], first, count, starts[d], sides[d]);
  }
  emit_round(x, n);
  for (int d = 0; d < n->rank; ++d) close_block(x);
}

/* ---- Folds. A function that was given the address of one of the kernel's accumulators works on a copy. ---- */

void emit_lending_of_accumulators(emitter *x) {
  size_t count = 0;
  for (const each_fold *fold = x->program->accumulators; fold; fold = fold->next, ++count)
    if (fold->accumulator->is_addressed)
      emit_line(x, "team->accumulators[%zu] = (char *)&%s;", count, local_name(x, fold->accumulator));
}

/* NULL if this function has the accumulator itself. */
static const char *borrowed(emitter *x, const each_fold *fold) {
  size_t k = 0;
  const each_fold *own = x->program->accumulators;
  for (; own && own->accumulator != fold->accumulator; own = own->next) ++k;
  if (!own || x->function == x->program->iteration) return NULL;
  return TEXT(x, "*(%s *)team->accumulators[%zu]", type_text(x, fold->later->type), k);
}

/* The first lane keeps the earlier value, and the others start from the identity. */
static void emit_start_of_fold(emitter *x, const each_fold *fold) {
  emit_line(x, "if (team->lane) {");
  ++x->indent;
  emit_effects(x, fold->clear);
  if (borrowed(x, fold)) emit_line(x, "%s = %s;", borrowed(x, fold), local_name(x, fold->accumulator));
  close_block(x);
}

static void emit_end_of_fold(emitter *x, const each_fold *fold) {
  const char *own = local_name(x, fold->accumulator), *original = borrowed(x, fold);
  if (original) emit_line(x, "%s = %s;", own, original);
  emit_merging(x, fold->later->type, own, local_name(x, fold->later), fold->merge);
  if (original) emit_line(x, "%s = %s;", original, own);
}

/* ---- The whole ---- */

/* Unrolled, such a loop keeps a barrier only in its first round, and can load early for the later ones. */
void emit_hint_for_outer_loop(emitter *x, const stmt *loop) {
  const each_loop *only = loop->body && loop->body->next ? only_each_in(loop->body->next) : NULL;
  if (!only) return;
  const nest n = nest_at(x->team, only);
  if (n.rounds && has_spread_array(x->team, &n) && cost_of_lane(x, &n) <= MAX_UNROLLED_COST * 2)
    emit_line(x, "CX_UNROLL_BY_16");
}

void emit_nest(emitter *x, const each_loop *outermost) {
  const nest n = nest_at(x->team, outermost);
  const char *first = n.rounds ? NULL : kept(x, &long_type, local_name(x, outermost->index));
  const char *count = n.rounds ? NULL : emit_count(x, outermost, first);
  const each_fold *folds[MAX_FOLDS];
  const size_t fold_count = list_folds(x->team, outermost, folds);
  const deeds d = deeds_of(x->team, body_of_each(outermost));
  emit_ordering(x, &d, false);
  const divergence v = begin_divergence(x, &d);
  for (size_t k = 0; k < fold_count; ++k) emit_start_of_fold(x, folds[k]);
  if (n.rounds) emit_constant_nest(x, &n);
  else emit_varying_nest(x, &n, first, count);
  end_divergence(x, v);
  x->is_outer = false;
  for (size_t k = 0; k < fold_count; ++k) emit_end_of_fold(x, folds[k]);
  x->is_outer = true;
}
