/* Initialisers become a flat list of values at offsets, which are applied in order to an object of zeros. */
#include "lang/parse/parser.h"

#include <string.h>

/* A position inside one aggregate. Without braces or with designators, several are open at once. */
typedef struct position {
  struct position *outer;
  const ctype *type;
  size_t offset;
  int64_t index;        /* in an array */
  const member *member; /* in anything else */
} position;

/* One object or part of one. */
typedef struct part {
  const ctype *type;
  size_t offset;
  const member *bit_field;
} part;

/* A struct or union that was given a value as a whole. */
typedef struct copied_part {
  const struct copied_part *earlier;
  part target;
} copied_part;

typedef struct part_state {
  const member *held; /* by a union */
  bool is_copied;
} part_state;

typedef struct initialiser {
  parser *p;
  bool is_static;
  initial_value **end;
  size_t extent;    /* nothing at or after this offset has been named yet */
  token_map states; /* of part_state, by a record's offset and type */
  const copied_part *copied;
} initialiser;

static void parse_braced(initialiser *in, part whole);

static bool is_aggregate(const ctype *t) {
  return t->kind == TYPE_ARRAY || t->kind == TYPE_RECORD || t->kind == TYPE_VECTOR;
}

static void note_extent(initialiser *in, part target) {
  const size_t end = target.offset + size_of(target.type);
  if (end > MAX_OBJECT_BYTES) refuse_at(in->p, in->p->at, "this array is too large");
  if (end > in->extent) in->extent = end;
}

static void add(initialiser *in, part target, expr *value) {
  parser *p = in->p;
  enum { BYTES_CLEARED_PER_VALUE = 1024 }; /* a part may be cleared again and again */
  p->initialised_count += 1 + (value ? 0 : size_of(target.type) / BYTES_CLEARED_PER_VALUE);
  if (p->initialised_count > MAX_INITIALISED)
    refuse_at(p, p->at, "the kernel reaches more than %d initial values; pass the table as an argument",
              MAX_INITIALISED);
  *in->end = NEW(p, initial_value);
  **in->end = (initial_value){NULL, target.offset, target.type, target.bit_field, value};
  in->end = &(*in->end)->next;
  if (!target.bit_field) note_extent(in, target);
  else if (target.offset >= in->extent) in->extent = target.offset + 1;
}

/* A later initialiser for a part replaces all of an earlier one. */
static void clear_if_named_before(initialiser *in, part target) {
  if (target.offset < in->extent && size_of(target.type)) add(in, target, NULL);
}

static part_state *state_of(initialiser *in, const ctype *type, size_t offset) {
  uintptr_t *key = job_alloc(in->p->job, 2 * sizeof *key);
  key[0] = offset;
  key[1] = (uintptr_t)type->record;
  const token name = {TOKEN_NAME, (const char *)key, 2 * sizeof *key};
  return token_map_enter(in->p->job, &in->states, name, sizeof(part_state));
}

static void note_copied(initialiser *in, part target) {
  state_of(in, target.type, target.offset)->is_copied = true;
  in->copied = job_keep(in->p->job, in->p->job->memory, &(copied_part){in->copied, target}, sizeof *in->copied);
}

/* In `{.p = a, .p.y = 9}`, GCC forgets all of `a`. Clang keeps its other members. */
static void forget_copy(initialiser *in, part target) {
  if (!in->copied || target.type->kind != TYPE_RECORD) return;
  part_state *state = state_of(in, target.type, target.offset);
  if (state->is_copied) clear_if_named_before(in, target);
  state->is_copied = false;
}

/* ---- Positions ---- */

static const member *skip_padding(const member *m) {
  while (m && m->is_bit_field && !m->name) m = m->next;
  return m;
}

static position *enter(initialiser *in, position *outer, part aggregate) {
  if (!is_aggregate(aggregate.type)) refuse_syntax(in->p);
  forget_copy(in, aggregate);
  position *at = NEW(in->p, position);
  *at = (position){outer, aggregate.type, aggregate.offset, 0, NULL};
  if (aggregate.type->kind != TYPE_ARRAY) at->member = skip_padding(aggregate.type->record->members);
  return at;
}

static bool is_past_end(const position *at) {
  return at->type->kind == TYPE_ARRAY ? at->type->length != UNKNOWN_LENGTH && at->index >= at->type->length
                                      : !at->member;
}

static void advance(position *at) {
  if (at->type->kind == TYPE_ARRAY) ++at->index;
  else if (at->member) at->member = at->type->record->is_union ? NULL : skip_padding(at->member->next);
}

static void switch_union_member(initialiser *in, const position *at) {
  part_state *state = state_of(in, at->type, at->offset);
  if (state->held && state->held != at->member) add(in, (part){at->type, at->offset, NULL}, NULL);
  state->held = at->member;
}

/* The part at a position, which is about to be initialised. */
static part select_part(initialiser *in, const position *at) {
  if (is_past_end(at)) refuse_syntax(in->p);
  if (at->type->kind != TYPE_ARRAY) {
    if (at->type->record->is_union) switch_union_member(in, at);
    return (part){at->member->type, at->offset + at->member->offset, at->member->is_bit_field ? at->member : NULL};
  }
  size_t offset = 0;
  if (__builtin_mul_overflow(at->index, size_of(at->type->base), &offset) || offset > MAX_OBJECT_BYTES)
    refuse_at(in->p, in->p->at, "this array is too large");
  return (part){at->type->base, at->offset + offset, NULL};
}

/* ---- Designators ---- */

/* GNU C's [first ... last]. */
typedef struct index_range {
  position *at;
  int64_t more; /* elements after the first */
} index_range;

static int64_t parse_index(parser *p, const ctype *array) {
  const expr *index = parse_integer_constant(p);
  if (array->kind != TYPE_ARRAY ||
      index->integer >= (array->length == UNKNOWN_LENGTH ? MAX_OBJECT_BYTES : (size_t)array->length))
    refuse_operand(p, index);
  return (int64_t)index->integer;
}

static position *parse_member_designator(initialiser *in, position *at) {
  const lexeme *name = expect(in->p, ID_NAME);
  for (;; at = enter(in, at, select_part(in, at))) {
    at->member = at->type->kind == TYPE_RECORD ? member_towards(in->p, at->type->record, name->t) : NULL;
    if (!at->member) refuse_unknown(in->p, name);
    if (at->member->name) return at;
  }
}

/* designation: ( . name | [ index ( ... index )? ] )+ = | name : */
static position *parse_designation(initialiser *in, position *at, index_range *range) {
  parser *p = in->p;
  for (;; at = enter(in, at, select_part(in, at))) {
    if (take(p, '[')) {
      at->index = parse_index(p, at->type);
      if (!range->at && take(p, OP_ELLIPSIS)) *range = (index_range){at, parse_index(p, at->type) - at->index};
      if (range->more < 0) refuse_syntax(p);
      expect(p, ']');
    } else {
      take(p, '.');
      at = parse_member_designator(in, at);
    }
    if (p->at->id == '.' || p->at->id == '[') continue;
    if (!take(p, '=')) take(p, ':');
    return at;
  }
}

/* A value for a range is computed once. Returns what the elements after the first get. */
static expr *value_to_repeat(parser *p, initial_value *first) {
  if (is_static_initialiser(&(initial_value){.value = first->value})) return first->value;
  expr_list before = {0};
  expr *held = hold(p, &before, first->value);
  first->value = sequence(p, before, again(p, held));
  return held;
}

static void repeat_over_range(initialiser *in, index_range range, initial_value **first,
                              const copied_part *copied_before, position *at) {
  initial_value **end = in->end;
  const size_t stride = size_of(range.at->type->base);
  for (initial_value **v = first; v != end; v = &(*v)->next) {
    expr *value = value_to_repeat(in->p, *v);
    for (int64_t k = 1; k <= range.more; ++k)
      add(in, (part){(*v)->type, (*v)->offset + (size_t)k * stride, (*v)->bit_field}, value);
  }
  for (const copied_part *c = in->copied; c != copied_before; c = c->earlier)
    for (int64_t k = 1; k <= range.more; ++k)
      note_copied(in, (part){c->target.type, c->target.offset + (size_t)k * stride, NULL});
  for (; at != range.at; at = at->outer) at->offset += (size_t)range.more * stride;
  range.at->index += range.more;
}

/* ---- Values ---- */

static bool is_string_for(const expr *e, const ctype *t) {
  return e->kind == EXPR_VARIABLE && e->symbol->bytes && t->kind == TYPE_ARRAY && is_integer(t->base) &&
         t->base->size == e->type->base->size;
}

static void add_string(initialiser *in, part target, const expr *string) {
  const ctype *element = target.type->base;
  clear_if_named_before(in, target);
  for (int64_t k = 0; k < string->type->length && k != target.type->length; ++k) {
    uint32_t unit = 0;
    memcpy(&unit, string->symbol->bytes + (size_t)k * element->size, element->size);
    add(in, (part){element, target.offset + (size_t)k * element->size, NULL}, integer_constant(in->p, element, unit));
  }
}

static bool is_compound_literal(const expr *e) {
  if (e->kind == EXPR_LOAD) e = e->a;
  return e->kind == EXPR_LITERAL ||
         (e->kind == EXPR_VARIABLE && e->symbol->kind == SYMBOL_STATIC && e->symbol->name->id == '(');
}

/* The object that `e` copies, if its initial values can stand in for it. */
static const symbol *constant_object_in(const expr *e) {
  if (e->kind == EXPR_LOAD) e = e->a;
  if (e->kind != EXPR_LITERAL && e->kind != EXPR_VARIABLE) return NULL;
  const symbol *s = e->symbol;
  const bool is_const = s->kind == SYMBOL_STATIC && s->has_initialiser && s->type->qualifiers == QUALIFIER_CONST;
  return (is_compound_literal(e) || is_const) && s->initial && !s->extra_bytes && !s->has_computed_value ? s : NULL;
}

static void add_value(initialiser *in, part target, expr *e) {
  const symbol *copied =
      is_aggregate(target.type) && are_compatible(e->type, target.type) ? constant_object_in(e) : NULL;
  if (is_string_for(e, target.type)) {
    add_string(in, target, e);
  } else if (copied) {
    clear_if_named_before(in, target);
    for (const initial_value *v = copied->initial; v; v = v->next)
      add(in, (part){v->type, target.offset + v->offset, v->bit_field}, v->value);
    note_extent(in, target);
  } else {
    add(in, target, convert(in->p, e, target.type));
  }
  /* In a static object, GCC takes a compound literal for its braces. */
  const bool is_braces = in->is_static && is_compound_literal(e);
  if (target.type->kind == TYPE_RECORD && size_of(target.type) && !is_braces && !in->p->compiler.is_clang)
    note_copied(in, target);
}

static bool takes_whole(const ctype *t, const expr *e) {
  if (t->kind == TYPE_ARRAY) return is_string_for(e, t);
  return t->kind == TYPE_VECTOR ? e->type->kind == TYPE_VECTOR : !is_aggregate(t) || are_compatible(t, e->type);
}

/* Returns the position that it filled, which is inside `at` where braces were left out. */
static position *parse_element(initialiser *in, position *at) {
  part target = select_part(in, at);
  if (in->p->at->id == '{') {
    parse_braced(in, target);
    return at;
  }
  expr *e = parse_assignment(in->p);
  for (; !takes_whole(target.type, e); target = select_part(in, at)) at = enter(in, at, target);
  add_value(in, target, e);
  return at;
}

static void parse_elements(initialiser *in, part whole) {
  parser *p = in->p;
  position *const top = enter(in, NULL, whole);
  for (position *at = top; p->at->id != '}';) {
    index_range range = {0};
    if (p->at->id == '.' || p->at->id == '[' || (p->at->id == ID_NAME && p->at[1].id == ':'))
      at = parse_designation(in, top, &range);
    while (at != top && is_past_end(at)) advance(at = at->outer);
    initial_value **first = in->end;
    const copied_part *copied_before = in->copied;
    if (is_past_end(at)) skip_argument(p); /* compilers only warn of too many */
    else at = parse_element(in, at);
    if (range.at) repeat_over_range(in, range, first, copied_before, at);
    advance(at);
    if (!take(p, ',')) break;
  }
}

static bool is_braced_string(const parser *p, const ctype *t) {
  const lexeme *after = p->at;
  while (after->id == ID_STRING) ++after;
  return after != p->at && (after->id == '}' || after->id == ',') && t->kind == TYPE_ARRAY && is_integer(t->base);
}

/* braced: { ( designation? ( braced | expression ) ), ... } */
static void parse_braced(initialiser *in, part whole) {
  parser *p = in->p;
  descend(p);
  expect(p, '{');
  if (!whole.bit_field) clear_if_named_before(in, whole);
  if (is_aggregate(whole.type) && !is_braced_string(p, whole.type)) {
    parse_elements(in, whole);
  } else {
    if (p->at->id == '{') parse_braced(in, whole);
    else add_value(in, whole, p->at->id == '}' ? integer_constant(p, &int_type, 0) : parse_assignment(p));
    take(p, ',');
  }
  if (!whole.bit_field) note_extent(in, whole);
  expect(p, '}');
  ascend(p);
}

void parse_initialiser(parser *p, symbol *s) {
  initial_value *list = NULL;
  initialiser in = {.p = p, .is_static = s->kind == SYMBOL_STATIC, .end = &list};
  const part whole = {sized(p, s->type), 0, NULL};
  if (has_variable_size(s->type) || s->type->kind == TYPE_FUNCTION || s->type->kind == TYPE_VOID) refuse_syntax(p);
  if (p->at->id == '{') parse_braced(&in, whole);
  else add_value(&in, whole, parse_assignment(p));
  s->initial = list;
  s->has_computed_value = !is_static_initialiser(list);
  const size_t element_size = s->type->kind == TYPE_ARRAY ? size_of(s->type->base) : 0;
  if (element_size && s->type->length == UNKNOWN_LENGTH)
    s->type = array_of(p, s->type->base, (int64_t)((in.extent + element_size - 1) / element_size));
  if (in.extent > size_of(s->type)) s->extra_bytes = in.extent - size_of(s->type);
}
