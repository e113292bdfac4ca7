#include "lang/effects/copies.h"

/* A string literal has no identity in C. */
provenance provenance_of_address(const symbol *s) {
  const bool is_named = (s->kind == SYMBOL_STATIC && !s->bytes) || s->kind == SYMBOL_FUNCTION;
  return is_named ? (provenance){.named = UINT64_C(1) << s->number % 64} : (provenance){.others = FROM_LOCAL};
}

uint64_t named_in_constants(const program *whole) {
  uint64_t named = 0;
  for (const symbol *s = whole->reached; s; s = s->next_reached) {
    if (s->kind != SYMBOL_STATIC || residence_of(s) == RESIDENCE_HOST) continue;
    for (const initial_value *v = s->initial; v; v = v->next) {
      symbol *target = NULL;
      if (v->value && find_static_address(v->value, &target, &(int64_t){0}))
        named |= provenance_of_address(target).named;
    }
  }
  return named;
}

static uint64_t all_named(named_in_memory memory, provenance p) {
  return p.named | (p.others & FROM_MEMORY ? memory.stored : 0);
}

provenance provenance_of_contents(named_in_memory memory, provenance address, bool is_host_variable) {
  if (is_host_variable) return (provenance){.others = FROM_HOST_VARIABLE};
  return (provenance){all_named(memory, address) ? memory.in_constants : 0, address.others ? FROM_MEMORY : 0};
}

const char *check_meeting_of_pointers(job *j, named_in_memory memory, const expr *e, provenance a, provenance b) {
  const bool is_first_named = a.named && !a.others;
  const provenance named = is_first_named ? a : b, other = is_first_named ? b : a;
  const unsigned from_host = other.others & ~(unsigned)FROM_LOCAL;
  if (!named.named || named.others || !from_host || (named.named & all_named(memory, other))) return NULL;
  const expr *own = is_first_named ? e->a : e->b, *foreign = is_first_named ? e->b : e->a;
  const bool is_function = own->type->base->kind == TYPE_FUNCTION;
  const char *cause = job_print(
      j, "may hold an address of the host's, but `%s` %s; compare an index or a number instead",
      lexemes_spell(j, own->first, own->end), is_function ? "is a device's function" : "points into a device's copy");
  if (is_function || from_host != FROM_ARGUMENT) refuse_expr(j, foreign, "%s", cause);
  return job_print(j, "%s:%d: `%s` %s", foreign->first->file, foreign->first->line,
                   lexemes_spell(j, foreign->first, foreign->end), cause);
}
