/* Reading and writing memory. A GPU faults where an address is not aligned, so each place knows its alignment. */
#include "lang/emit/emitter.h"

static size_t alignment_after(size_t align, size_t offset) { return offset % align ? offset & -offset : align; }

static size_t alignment_of_place(const expr *e);

/* An array inside a packed struct is less aligned than its type says. */
static size_t alignment_of_pointer(const expr *e) {
  const size_t promised = align_of(e->type->base);
  const size_t known = e->kind == EXPR_ADDRESS  ? alignment_of_place(e->a)
                       : e->kind == EXPR_OFFSET ? alignment_after(alignment_of_pointer(e->a), size_of(e->stride))
                                                : promised;
  return known < promised ? known : promised;
}

static size_t alignment_of_place(const expr *e) {
  if (e->kind == EXPR_DEREF) return alignment_of_pointer(e->a);
  if (e->kind == EXPR_MEMBER) return alignment_after(alignment_of_place(e->a), e->member->offset);
  return align_of(e->type);
}

/* ---- Pointers to packed members. C does not allow them, but a CPU follows them, so programs have them. ---- */

static bool is_misaligned_address(const expr *pointer) {
  while (pointer->kind == EXPR_OFFSET) pointer = pointer->a;
  return pointer->kind == EXPR_ADDRESS && alignment_of_pointer(pointer) < align_of(pointer->type->base);
}

static bool copies_bytes(const expr *e) {
  const symbol *function = e->kind == EXPR_CALL ? direct_callee(e) : NULL;
  return function && function->from == ORIGIN_LIBRARY && token_starts_with(function->name->t, "mem");
}

/* Counts those that are made, less those that are used on the spot. */
static void count_loose_pointers(expr *e, void *count) {
  if (e->kind == EXPR_ADDRESS) *(long *)count += is_misaligned_address(e);
  if (e->kind == EXPR_DEREF) *(long *)count -= is_misaligned_address(e->a);
  for (const expr *argument = copies_bytes(e) ? e->b : NULL; argument; argument = argument->next)
    *(long *)count -= argument->kind == EXPR_CONVERT && is_misaligned_address(argument->a);
}

bool passes_misaligned_pointers(emitter *x) {
  long count = 0;
  for (const symbol *s = x->program->reached; s; s = s->next_reached) {
    if (s->body) visit_expressions(x->job, s->body, count_loose_pointers, &count);
    for (const initial_value *v = s->initial; v; v = v->next)
      if (v->value && !is_constant(v->value))
        visit_expressions(x->job, &(stmt){STMT_EXPRESSION, .first = s->name, .value = v->value}, count_loose_pointers,
                          &count);
  }
  return count > 0;
}

/* ---- Places ---- */

static place local_place(emitter *x, const expr *e, const char *name) {
  return (place){e, e->type, name, TEXT(x, "((char *)&%s)", name), .align = emitted_alignment(e->type)};
}

place part_of(emitter *x, place whole, const ctype *type, size_t offset, const member *bit_field) {
  const char *address = offset ? TEXT(x, "(%s + %zu)", whole.address, offset) : whole.address;
  return (place){whole.source,      type, NULL, address, alignment_after(whole.align, offset), bit_field,
                 .root = whole.root};
}

place member_place(emitter *x, place whole, const expr *e) {
  whole.source = e;
  return part_of(x, whole, e->type, e->member->offset, e->member->is_bit_field ? e->member : NULL);
}

place pointed_place(emitter *x, const expr *e, const char *address) {
  return (place){e, e->type, NULL, address, .align = x->trusts_pointers ? alignment_of_pointer(e->a) : 1};
}

static place emit_literal(emitter *x, const expr *e) {
  const place whole = local_place(x, e, local_name(x, e->symbol));
  emit_line(x, "memset(%s, 0, %zu);", whole.address, size_of(e->type));
  for (const initial_value *v = e->symbol->initial; v; v = v->next) {
    const place part = part_of(x, whole, v->type, v->offset, v->bit_field);
    if (v->value) emit_store(x, part, emit_value(x, v->value));
    else emit_line(x, "memset(%s, 0, %zu);", part.address, size_of(v->type));
  }
  return whole;
}

place emit_place(emitter *x, const expr *e) {
  place of_team;
  if (x->is_team_version && emit_place_of_team(x, e, &of_team)) return of_team;
  if (e->kind == EXPR_LITERAL) return emit_literal(x, e);
  if (e->kind == EXPR_DEREF) return pointed_place(x, e, emit_value(x, e->a));
  if (e->kind == EXPR_MEMBER) return member_place(x, emit_place(x, e->a), e);
  if (e->kind != EXPR_VARIABLE) return local_place(x, e, kept(x, e->type, emit_value(x, e)));
  if (e->symbol->kind == SYMBOL_FUNCTION)
    return (place){e, e->type, NULL, TEXT(x, "((char *)%#lxUL)", (unsigned long)function_number(e->symbol)),
                   .align = 1};
  if (e->symbol->kind == SYMBOL_STATIC)
    return (place){e, e->type, NULL, e->symbol->emitted->address, .align = align_of(e->type)};
  return local_place(x, e, local_name(x, e->symbol));
}

place pinned(emitter *x, place p) {
  if (!p.variable) p.address = kept(x, &byte_pointer_type, p.address);
  return p;
}

/* ---- Bit-fields, a byte at a time, so that nothing beside them is touched ---- */

static int bytes_of(emitter *x, place field) {
  if (field.bit_field->width > 64) refuse_expr(x->job, field.source, "is a bit-field of more than 64 bits; split it");
  return (field.bit_field->first_bit + field.bit_field->width + 7) / 8;
}

static const char *load_bits(emitter *x, place from) {
  const int first = from.bit_field->first_bit, count = bytes_of(x, from);
  const char *bytes = TEXT(x, "((unsigned char *)%s)", pinned(x, from).address);
  const char *bits = kept(x, &size_type, TEXT(x, "(unsigned long)%s[0] >> %d", bytes, first));
  for (int k = 1; k < count; ++k) emit_line(x, "%s |= (unsigned long)%s[%d] << %d;", bits, bytes, k, 8 * k - first);
  if (from.type->kind == TYPE_BOOL) return TEXT(x, "((unsigned char)(%s & 1))", bits);
  return narrowed(x, from.type, TEXT(x, "((%s)%s)", type_text(x, from.type), bits));
}

static void store_bits(emitter *x, place to, const char *value) {
  const int first = to.bit_field->first_bit, count = bytes_of(x, to);
  const wide_bits mask = (((wide_bits)1 << to.bit_field->width) - 1) << first;
  const char *bits = kept(x, &size_type, TEXT(x, "(unsigned long)%s", value));
  const char *bytes = TEXT(x, "((unsigned char *)%s)", pinned(x, to).address);
  for (int k = 0; k < count; ++k) {
    const unsigned own = (unsigned)(mask >> 8 * k) & 0xff;
    emit_line(x, "%s[%d] = (unsigned char)((%s[%d] & %#x) | (%s %s %d & %#x));", bytes, k, bytes, k, ~own & 0xff, bits,
              k ? ">>" : "<<", k ? 8 * k - first : first, own);
  }
}

/* ---- Everything else ---- */

static void check_can_be_held(emitter *x, place p) {
  const ctype *t = has_lanes(p.type) ? p.type->base : p.type;
  if (t->kind == TYPE_OPAQUE)
    refuse_expr(x->job, p.source, "has a floating type that a kernel cannot compute with; use float or double");
  const bool is_intermediate =
      p.variable && t == p.type && p.source->kind == EXPR_VARIABLE && p.source->symbol->kind == SYMBOL_TEMPORARY;
  if (is_long_double(t) && !is_intermediate && x->function->from != ORIGIN_LIBRARY)
    refuse_on_target(x, &x->code.refusal_on_gpu, p.source, "is a long double, which a GPU does not have; use double");
}

static bool is_volatile_scalar(const ctype *t) { return is_scalar(t) && (t->qualifiers & QUALIFIER_VOLATILE); }

static const char *object_at(emitter *x, place p) {
  return TEXT(x, "(*(%s%s *)%s)", accessed_type_text(x, p.type), is_volatile_scalar(p.type) ? " volatile" : "",
              p.address);
}

const char *emit_load(emitter *x, place from) {
  check_can_be_held(x, from);
  from = emit_access_check(x, from, true, false);
  if (from.variable) return from.variable;
  if (from.bit_field) return load_bits(x, from);
  if (from.align >= emitted_alignment(from.type) && size_of(from.type))
    return is_volatile_scalar(from.type) ? kept(x, from.type, object_at(x, from)) : object_at(x, from);
  const char *copy = new_local(x, from.type);
  emit_line(x, "memcpy(&%s, %s, %zu);", copy, from.address, size_of(from.type));
  return copy;
}

void emit_store(emitter *x, place to, const char *value) {
  check_can_be_held(x, to);
  if (!size_of(to.type)) return;
  to = emit_access_check(x, to, false, true);
  if (to.variable) emit_line(x, "%s = %s;", to.variable, value);
  else if (to.bit_field) store_bits(x, to, value);
  else if (to.align >= emitted_alignment(to.type)) emit_line(x, "%s = %s;", object_at(x, to), value);
  else emit_line(x, "memcpy(%s, &%s, %zu);", to.address, kept(x, to.type, value), size_of(to.type));
}
