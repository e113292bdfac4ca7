#include "lang/effects/copies.h"

/* A string literal has no identity in C. */
provenance provenance_of_address(const symbol *s) {
  const bool is_named = (s->kind == SYMBOL_STATIC && !s->bytes && !s->is_local_table) || s->kind == SYMBOL_FUNCTION;
  return is_named ? (provenance){.named = UINT64_C(1) << s->number % 64} : (provenance){.others = FROM_LOCAL};
}

void check_host_cannot_change(job *j, const expr *pointer, const symbol *s) {
  if (s->kind == SYMBOL_STATIC && residence_of(s) == RESIDENCE_UNCHANGED && !points_to_const(pointer->type))
    refuse_expr(j, pointer,
                "lets the host change a static object of which a device has only the first value; make that const, or "
                "a variable at file scope");
}

named_objects survey_named_objects(job *j, const program *whole) {
  named_objects all = {0};
  for (const symbol *s = whole->reached; s; s = s->next_reached) {
    if (s->kind != SYMBOL_STATIC) continue;
    if (residence_of(s) != RESIDENCE_CONSTANT) all.variables |= provenance_of_address(s).named;
    if (residence_of(s) == RESIDENCE_HOST) {
      all.of_host |= provenance_of_address(s).named;
      continue;
    }
    all.initialised |= provenance_of_address(s).named;
    for (const initial_value *v = s->initial; v; v = v->next) {
      symbol *target = NULL;
      if (!v->value || !find_static_address(v->value, &target, &(int64_t){0})) continue;
      if (!s->is_local_table) check_host_cannot_change(j, v->value, target);
      all.in_statics |= provenance_of_address(target).named;
      if (s->is_local_table) all.stored |= provenance_of_address(target).named;
    }
  }
  return all;
}

static uint64_t may_name(const named_objects *all, provenance p) {
  return p.named | (p.others & FROM_MEMORY ? all->stored : 0);
}

provenance provenance_of_contents(const named_objects *all, provenance address) {
  const bool may_be_initial = may_name(all, address) & all->initialised;
  const bool may_have_changed = address.others || (address.named & all->variables);
  const bool is_outside = !may_be_initial && !(address.others & (FROM_MEMORY | FROM_LOCAL));
  return (provenance){may_be_initial ? all->in_statics : 0, !may_have_changed ? 0
                                                            : is_outside      ? FROM_OUTSIDE
                                                                              : FROM_MEMORY};
}

/* C orders and subtracts pointers only within one object. A test for equality may just guard against overlap, as it
 * does if `own` can be the host's too, or if `other` could not point to a constant. */
static bool may_be_one_object(const named_objects *all, int op, provenance own, compared_pointer compared) {
  const provenance other = compared.from;
  /* What a helper returns covers all its calls, so `own` may only seem to be a copy's if it can come from there too. */
  if (!own.named || !(from_host(other) & ~from_host(own)) || (own.named & may_name(all, other))) return false;
  if (op != OP_EQUAL && op != OP_UNEQUAL) return true;
  return !from_host(own) && (compared.may_reach_constants || (own.named & all->variables));
}

meeting meeting_of(const named_objects *all, int op, const ctype *own_type, provenance own, compared_pointer other) {
  if (!may_be_one_object(all, op, own, other)) return MEETING_NONE;
  if (own_type->base->kind != TYPE_FUNCTION && from_host(other.from) == FROM_ARGUMENT) return MEETING_ON_A_CPU;
  return own.named & all->of_host ? MEETING_ANYWHERE : MEETING_IN_AN_IMAGE;
}

const char *describe_meeting(job *j, const expr *own) {
  return job_print(j, "may hold an address of the host's, but `%s` %s; compare an index or a number instead",
                   lexemes_spell(j, own->first, own->end),
                   own->type->base->kind == TYPE_FUNCTION ? "is a device's function" : "points into a device's copy");
}
