/* In code for a team: the outer objects that are not in every lane. */
#include "lang/emit/emitter.h"

static place shared_place(emitter *x, const expr *named, const symbol *s) {
  return (place){named, s->type, NULL, TEXT(x, "(team->memory + %zu)", s->team->offset), .align = align_of(s->type)};
}

static size_t spread_bytes(const emitter *x, const symbol *array) {
  return (size_t)rounds_of_lane(x->team, &array->team->spread_over) * array->team->element_bytes;
}

static const char *spread_address(emitter *x, symbol *array) {
  return TEXT(x, "((char *)&%s)", local_name_of_part(x, array, spread_bytes(x, array)));
}

static void emit_shared_literal(emitter *x, place whole, const symbol *s) {
  const deeds filling = {.writes.objects = s->object_bit};
  const size_t word =
      (whole.align | size_of(s->type) | sizeof(long)) & -(whole.align | size_of(s->type) | sizeof(long));
  const char *at = new_local(x, &unsigned_type);
  emit_ordering(x, &filling, false);
  emit_line(x, "for (%s = team->lane; %s < %zu; %s += %d) ((%s *)%s)[%s] = 0;", at, at, size_of(s->type) / word, at,
            x->team->lanes, accessed_type_text(x, integer_type(word, true)), whole.address, at);
  for (const initial_value *v = s->initial; v; v = v->next) {
    const place part = part_of(x, whole, v->type, v->offset, v->bit_field);
    if (v->value) {
      emit_ordered_store(x, part, kept(x, v->value->type, emit_value(x, v->value)), &filling);
      continue;
    }
    const whole_piece w = begin_whole_piece(x, &filling);
    emit_line(x, "memset(%s, 0, %zu);", part.address, size_of(v->type));
    end_whole_piece(x, w, &void_type, NULL);
  }
}

bool emit_place_of_team(emitter *x, const expr *e, place *found) {
  symbol *array = x->nest ? array_at_own_indices(x->nest, e) : NULL;
  if (array && home_of(array) == HOME_SPREAD) {
    const char *address = TEXT(x, "(%s + %s * %zu)", spread_address(x, array), x->slot, size_of(e->type));
    *found = (place){e, e->type, NULL, address, .align = align_of(e->type)};
    return true;
  }
  if ((e->kind != EXPR_VARIABLE && e->kind != EXPR_LITERAL) || home_of(e->symbol) == HOME_IN_EVERY_LANE) return false;
  if (home_of(e->symbol) == HOME_SPREAD) {
    *found = (place){e, e->type, NULL, spread_address(x, e->symbol), .align = align_of(e->type)};
    emit_line(x, "memset(%s, 0, %zu);", found->address, spread_bytes(x, e->symbol));
    return true;
  }
  *found = shared_place(x, e, e->symbol);
  if (e->kind == EXPR_LITERAL) emit_shared_literal(x, *found, e->symbol);
  return true;
}

void emit_shared_parameter(emitter *x, symbol *param) {
  if (home_of(param) != HOME_IN_TEAM_MEMORY) return;
  const expr named = {EXPR_VARIABLE, .type = param->type, .first = param->name, .end = param->name, .symbol = param};
  emit_ordered_store(x, shared_place(x, &named, param), local_name(x, param),
                     &(deeds){.writes.objects = param->object_bit});
}
