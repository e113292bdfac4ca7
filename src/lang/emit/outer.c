/* In code for a team: what lies outside the CX_EACH loops. See lang/teams/teams.h.
 *
 * Barriers are placed as the code runs. `team->pending` says what has been read and written since the last one, and
 * each access tests it. All lanes hold the same value, and the target's compiler folds most of the tests away. */
#include "lang/emit/emitter.h"

/* ---- Barriers ---- */

/* `pending` has the hazards that all lanes have read, then those that they have written, and then the same for the
 * first lane alone, which needs no barrier after itself. */
static unsigned pending_of(unsigned reads, unsigned writes) { return reads | writes << HAZARD_BITS; }

void emit_ordering(emitter *x, const deeds *d, bool is_first_lane_alone) {
  const unsigned reads = hazards_of(x->team, d->reads), writes = hazards_of(x->team, d->writes);
  const unsigned conflicts = pending_of(writes, reads | writes), alone = 2 * HAZARD_BITS;
  if (!conflicts) return;
  emit_line(x, "if (team->pending & %#xU) cx_sync_lanes(team, %d);",
            is_first_lane_alone ? conflicts : conflicts | conflicts << alone, x->team->lanes);
  emit_line(x, "team->pending |= %#xU;", pending_of(reads, writes) << (is_first_lane_alone ? alone : 0));
}

/* ---- Parts that not all lanes run alike ---- */

divergence begin_divergence(emitter *x, const deeds *d) {
  const divergence v = {x->is_outer, x->failure_label, d->can_fail};
  x->is_outer = false;
  if (v.can_fail) x->failure_label = TEXT(x, "failed%d", ++x->name_count);
  return v;
}

/* Bit k stands for the four bytes from 4 k. Moving them would keep the target's compiler from dropping them. */
static uint64_t words_of_padding(const ctype *t) {
  const size_t words = size_of(t) / 4;
  uint64_t padding = t->kind != TYPE_RECORD || words > 63 ? 0 : (UINT64_C(1) << words) - 1;
  for (const member *m = padding ? t->record->members : NULL; m; m = m->next) {
    const size_t end = m->offset + (m->is_bit_field ? (size_t)(m->first_bit + m->width + 7) / 8 : size_of(m->type));
    for (size_t k = m->offset / 4; 4 * k < end && k < words; ++k) padding &= ~(UINT64_C(1) << k);
  }
  return padding;
}

void emit_merging(emitter *x, const ctype *type, const char *own, const char *later, const expr *merge) {
  const int lanes = x->team->lanes;
  const char *step = new_local(x, &int_type);
  if (size_of(type) > x->exchanged_bytes) x->exchanged_bytes = size_of(type);
  emit_line(x, "CX_UNROLL");
  emit_line(x, "for (%s = 0; %s < %d; ++%s) {", step, step, __builtin_ctz((unsigned)lanes), step);
  ++x->indent;
  emit_line(x, "cx_take_from_later_lane(team, %d, %s, %s, %s, %#lxUL);", lanes, step, own, later,
            (unsigned long)words_of_padding(type));
  if (merge) emit_effects(x, merge);
  else emit_line(x, "if (%s && (!%s || %s < %s)) %s = %s;", later, own, later, own, own, later);
  --x->indent;
  emit_line(x, "}");
  emit_line(x, "cx_hand_out_total(team, %d, %s);", lanes, own);
}

/* If any lane has failed, all end the iteration with the least failure. */
void end_divergence(emitter *x, divergence v) {
  if (v.can_fail) {
    emit_line(x, "%s:;", x->failure_label);
    emit_merging(x, &int_type, "cx->failure", new_local(x, &int_type), NULL);
    emit_line(x, "if (cx->failure) goto %s;", v.failure_label);
  }
  x->is_outer = v.was_outer;
  x->failure_label = v.failure_label;
}

static void emit_handing_out(emitter *x, const char *variable, size_t bytes) {
  if (bytes > x->exchanged_bytes) x->exchanged_bytes = bytes;
  emit_line(x, "cx_hand_out(team, %d, %s);", x->team->lanes, variable);
}

whole_piece begin_whole_piece(emitter *x, const deeds *d) {
  const bool runs_once = must_happen_once(x->team, d);
  emit_ordering(x, d, runs_once);
  if (runs_once) emit_line(x, "if (!team->lane) {");
  x->indent += runs_once;
  return (whole_piece){begin_divergence(x, runs_once ? d : &(deeds){.can_fail = false}), runs_once};
}

/* The value is put in a variable, since its text might read memory after a later barrier. */
const char *end_whole_piece(emitter *x, whole_piece w, const ctype *type, const char *value) {
  if (value) value = kept(x, type, value);
  x->indent -= w.runs_once;
  if (w.runs_once) emit_line(x, "}");
  end_divergence(x, w.divergence);
  if (w.runs_once && value && *value) emit_handing_out(x, value, size_of(type));
  return value ? value : "";
}

static void emit_handing_out_of(emitter *x, const code_piece *p) {
  for (size_t k = 0; k < p->assigned_count; ++k)
    emit_handing_out(x, local_name(x, p->assigned[k]), storage_size(p->assigned[k]->type));
}

/* ---- Single accesses ---- */

static const char *emit_ordered_load(emitter *x, place from, const deeds *access) {
  const whole_piece w = begin_whole_piece(x, &(deeds){.reads = access->reads, .is_noticed = access->is_noticed});
  return end_whole_piece(x, w, from.type, emit_load(x, from));
}

void emit_ordered_store(emitter *x, place to, const char *value, const deeds *access) {
  const whole_piece w = begin_whole_piece(x, &(deeds){.writes = access->writes, .is_noticed = access->is_noticed});
  emit_store(x, to, value);
  end_whole_piece(x, w, &void_type, NULL);
}

/* Its operands are outer code in their turn. */
static const char *emit_access(emitter *x, const expr *e) {
  const deeds d = own_deeds(x->team, e);
  if (e->kind == EXPR_LOAD) return emit_ordered_load(x, emit_place(x, e->a), &d);
  const char *value = e->kind == EXPR_ASSIGN ? kept(x, e->type, emit_value(x, e->b)) : NULL;
  if (e->kind == EXPR_UPDATE && e->b) emit_effects(x, e->b);
  const place target = pinned(x, emit_place(x, e->a));
  const char *old = e->kind == EXPR_UPDATE ? local_name(x, e->symbol) : NULL;
  if (old) emit_line(x, "%s = %s;", old, emit_ordered_load(x, target, &d));
  if (old) value = kept(x, e->type, emit_value(x, e->c));
  emit_ordered_store(x, target, value, &d);
  return old && e->op ? old : value;
}

/* ---- Pieces ---- */

static bool runs_whole(const emitter *x, const code_piece *p) {
  return !p->needs_team && !p->is_open && (p->can_run_once || !must_happen_once(x->team, &p->deeds));
}

const char *emit_outer_expression(emitter *x, const expr *e, bool is_used) {
  if (is_constant(e)) return NULL;
  code_piece p = piece_of(x->team, as_statement(x->job, e));
  is_used &= e->type->kind != TYPE_VOID;
  p.can_run_once &= !is_used || e->type->kind != TYPE_POINTER;
  if (!runs_whole(x, &p)) return e->kind == EXPR_LOAD || is_store(e) ? emit_access(x, e) : NULL;
  const whole_piece w = begin_whole_piece(x, &p.deeds);
  if (!is_used) emit_effects(x, e);
  const char *value = end_whole_piece(x, w, e->type, is_used ? emit_value(x, e) : NULL);
  if (w.runs_once) emit_handing_out_of(x, &p);
  return value;
}

bool emit_outer_statement(emitter *x, const stmt *s) {
  if (s->each) {
    emit_nest(x, s->each);
    return true;
  }
  const code_piece p = piece_of(x->team, s);
  if (!runs_whole(x, &p)) return false;
  const whole_piece w = begin_whole_piece(x, &p.deeds);
  emit_statement(x, s);
  end_whole_piece(x, w, &void_type, NULL);
  if (w.runs_once) emit_handing_out_of(x, &p);
  return true;
}

/* The next iteration of the team uses the same memory. */
void emit_team_entry(emitter *x) {
  const program *whole = x->program;
  const unsigned own = hazards_of(x->team, (pointees){.objects = x->team->shared}) * 0x01010101U;
  text_buffer *out = &x->out->functions;
  begin_run_entry(x, ", cx_team *team", "");
  if (whole->merge) text_add(out, "  $_sums own;\n  $_clear(&own);\n");
  if (whole->merge)
    text_printf(out, "  char *accumulators[%zu];\n  team->accumulators = accumulators;\n",
                field_count(whole->kernel->results) + 1);
  text_printf(out, "  team->pending = 0;\n  %s(%steam, (char *)args, plane, row, col, %s);\n",
              whole->run->team->emitted_name, x->has_context ? "&cx, " : "", whole->merge ? "(char *)&own" : "0");
  if (whole->merge) text_add(out, "  if (!team->lane) $_merge(($_sums *)sums, &own);\n");
  text_printf(out, "  if (team->pending & %#xU) cx_sync_lanes(team, %d);\n  return cx.failure;\n}\n", own,
              x->team->lanes);
}
