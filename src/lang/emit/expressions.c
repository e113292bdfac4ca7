/* Values. */
#include "lang/emit/emitter.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* ---- Constants ---- */

static const char *integer_text(emitter *x, const expr *e) {
  const ctype *t = e->type;
  const unsigned long low = (unsigned long)e->integer, high = (unsigned long)(e->integer >> 64);
  if (t->size > sizeof low) return TEXT(x, "((%s)((cx_uint128)%#lxUL << 64 | %#lxUL))", type_text(x, t), high, low);
  if (t->kind != TYPE_INTEGER || t->size < sizeof(int) || e->integer > INT32_MAX)
    return TEXT(x, "((%s)%#lxUL)", type_text(x, t), low);
  return TEXT(x, "%lu%s%s", low, t->is_unsigned ? "U" : "", t->size == sizeof low ? "L" : "");
}

static const char *real_text(emitter *x, const expr *e) {
  const double value = (double)e->real;
  if (is_long_double(e->type) && isfinite(e->real)) {
    if (!isfinite(value))
      refuse_on_target(x, &x->code.refusal_on_gpu, e, "is too large for a double, and a GPU has no long double");
    return TEXT(x, "(CX_LONG_DOUBLE(%La))", e->real);
  }
  if (isfinite(value)) return TEXT(x, "(%a%s)", value, e->type->size == sizeof(float) ? "f" : "");
  unsigned long bits = 0;
  memcpy(&bits, &value, sizeof bits);
  if (e->type->size != sizeof(float)) return TEXT(x, "((%s)cx_double_from_bits(%#lxUL))", type_text(x, e->type), bits);
  return TEXT(x, "cx_float_from_bits(%#xU)",
              (signbit(value) ? 0xff800000U : 0x7f800000U) | (isnan(value) ? 0x400000U : 0));
}

/* ---- Arithmetic ---- */

const char *narrowed(emitter *x, const ctype *t, const char *value) {
  if (t->kind != TYPE_INTEGER || (size_t)t->bits == 8 * t->size) return value;
  const bool is_wide = t->size > sizeof(long);
  const char *whole = type_text(x, integer_type(is_wide ? 16 : 8, t->is_unsigned));
  const int spare = (is_wide ? 128 : 64) - t->bits;
  return TEXT(x, "((%s)((%s)((%s)%s << %d) >> %d))", type_text(x, t), whole, is_wide ? "cx_uint128" : "unsigned long",
              value, spare, spare);
}

static const char *emit_conversion(emitter *x, const expr *e) {
  const ctype *from = e->a->type, *to = e->type;
  if (to->kind == TYPE_VOID) {
    emit_effects(x, e->a);
    return "";
  }
  if (e->op && is_long_double(to))
    refuse_on_target(x, &x->code.refusal_on_gpu, e, "is a long double, which a GPU does not have; use double");
  const char *value = emit_value(x, e->a);
  if (to->kind == TYPE_BOOL) return TEXT(x, "((unsigned char)(%s != 0))", value);
  if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER) return value;
  /* C leaves a real number that does not fit undefined, but programs rely on the wrapping that a CPU gives. */
  const bool wraps = from->kind == TYPE_REAL && to->kind == TYPE_INTEGER &&
                     (to->size < sizeof(int) || (to->size == sizeof(int) && to->is_unsigned));
  const char *by_way_of = from->kind == TYPE_POINTER || to->kind == TYPE_POINTER ? "(long)"
                          : !wraps                                               ? ""
                          : to->size < sizeof(int)                               ? "(int)"
                                                                                 : "(long)";
  return narrowed(x, to, TEXT(x, "((%s)%s%s)", type_text(x, to), by_way_of, value));
}

/* Under -fwrapv. No GPU's compiler has that flag, so the arithmetic is done without the sign. */
static bool must_wrap(const emitter *x, const expr *e) {
  const bool may_overflow = e->op == '+' || e->op == '-' || e->op == '*' || e->op == OP_SHIFT_LEFT;
  return x->program->kernel->compiler.signed_wraps && may_overflow && e->a->type->kind == TYPE_INTEGER &&
         !e->type->is_unsigned;
}

static const char *emit_operation(emitter *x, const expr *e) {
  const char *a = emit_value(x, e->a), *b = e->b ? emit_value(x, e->b) : NULL;
  if (is_guarded(e)) emit_guard(x, e, &a, &b);
  const char op[] = {(char)(e->op & 0xff), (char)(e->op >> 8), '\0'};
  if (must_wrap(x, e)) a = TEXT(x, "((%s)%s)", type_text(x, integer_type(e->type->size, true)), a);
  const char *result = b ? TEXT(x, "(%s %s %s)", a, op, b) : TEXT(x, "(%s%s)", op, a);
  if (is_comparison(e->op) || must_wrap(x, e)) result = TEXT(x, "((%s)%s)", type_text(x, e->type), result);
  return narrowed(x, e->type, result);
}

static const char *emit_offset(emitter *x, const expr *e) {
  const char *pointer = emit_value(x, e->a);
  return TEXT(x, "(%s + %s * %zuL)", pointer, emit_value(x, e->b), size_of(e->stride));
}

static const char *emit_lanes(emitter *x, const expr *e) {
  const char *result = new_local(x, e->type), *lane_type = accessed_type_text(x, e->type->base);
  if (is_long_double(e->type->base) && x->function->from != ORIGIN_LIBRARY)
    refuse_on_target(x, &x->code.refusal_on_gpu, e, "is a long double, which a GPU does not have; use double");
  size_t k = 0;
  for (const expr *lane = e->a; lane; lane = lane->next)
    emit_line(x, "((%s *)&%s)[%zu] = %s;", lane_type, result, k++, emit_value(x, lane));
  return result;
}

/* ---- Order of evaluation ---- */

/* Returns whether it needed no statements. */
static bool emit_branch(emitter *x, const expr *e, const char *result, const char **value) {
  const size_t before = x->out->statements.size;
  ++x->indent;
  *value = emit_value(x, e);
  const bool only_reads = x->out->statements.size == before;
  if (result) emit_line(x, "%s = %s;", result, *value);
  --x->indent;
  return only_reads;
}

static void cut_back(text_buffer *b, size_t size) {
  b->size = size;
  if (b->data) b->data[size] = '\0';
}

static const char *emit_choice(emitter *x, const expr *e) {
  const char *test = emit_value(x, e->a), *first = NULL, *second = NULL;
  const size_t statements = x->out->statements.size, locals = x->out->locals.size;
  const char *result = e->type->kind == TYPE_VOID ? NULL : new_local(x, e->type);
  const size_t locals_with_result = x->out->locals.size;
  emit_line(x, "if (%s) {", test);
  bool only_reads = emit_branch(x, e->b, result, &first);
  emit_line(x, "} else {");
  only_reads &= emit_branch(x, e->c, result, &second);
  emit_line(x, "}");
  if (!only_reads || !is_scalar(e->type)) return result ? result : "";
  cut_back(&x->out->statements, statements);
  if (x->out->locals.size == locals_with_result) cut_back(&x->out->locals, locals);
  return TEXT(x, "((%s)(%s ? %s : %s))", type_text(x, e->type), test, first, second);
}

static const char *emit_assignment(emitter *x, const expr *e, bool is_used) {
  const char *value = emit_value(x, e->b);
  if (is_used) value = kept(x, e->type, value);
  emit_store(x, emit_accessed_place(x, e->a), value);
  return value;
}

static const char *emit_update(emitter *x, const expr *e, bool is_used) {
  if (e->b) emit_effects(x, e->b);
  const place target = pinned(x, emit_access_check(x, emit_accessed_place(x, e->a), true, true));
  const char *old = local_name(x, e->symbol);
  emit_line(x, "%s = %s;", old, emit_load(x, target));
  const char *value = emit_value(x, e->c);
  if (is_used && !e->op) value = kept(x, e->type, value);
  emit_store(x, target, value);
  return e->op ? old : value;
}

static const char *emit_sequence(emitter *x, const expr *list) {
  for (; list && list->next; list = list->next) emit_effects(x, list);
  return list ? emit_value(x, list) : "";
}

static const char *text_of(emitter *x, const expr *e) {
  switch (e->kind) {
  case EXPR_INTEGER: return integer_text(x, e);
  case EXPR_REAL: return real_text(x, e);
  case EXPR_LOAD: return emit_load(x, emit_accessed_place(x, e->a));
  case EXPR_ADDRESS: return emit_address_of(x, e->a);
  case EXPR_CONVERT: return emit_conversion(x, e);
  case EXPR_UNARY:
  case EXPR_BINARY: return emit_operation(x, e);
  case EXPR_OFFSET: return emit_offset(x, e);
  case EXPR_CHOICE: return emit_choice(x, e);
  case EXPR_ASSIGN: return emit_assignment(x, e, true);
  case EXPR_UPDATE: return emit_update(x, e, true);
  case EXPR_SEQUENCE: return emit_sequence(x, e->a);
  case EXPR_BLOCK: emit_statement(x, e->block); return e->b ? kept(x, e->type, emit_value(x, e->b)) : "";
  case EXPR_CALL: return emit_call(x, e);
  case EXPR_LANES: return emit_lanes(x, e);
  case EXPR_FAIL: emit_failure(x, e->message); return "";
  case EXPR_DEVICE_CODE: emit_device_code(x, e); return "";
  default: emit_place(x, e); return "";
  }
}

const char *emit_value(emitter *x, const expr *e) {
  /* Long text goes into a variable, or each level of a deep expression would copy all that lies below it. */
  enum { MAX_TEXT = 400 };
  const char *text = x->is_outer ? emit_outer_expression(x, e, true) : NULL;
  if (!text) text = text_of(x, e);
  return strlen(text) > MAX_TEXT ? kept(x, e->type, text) : text;
}

void emit_effects(emitter *x, const expr *e) {
  if (x->is_outer && emit_outer_expression(x, e, false)) return;
  if (e->kind == EXPR_ASSIGN) emit_assignment(x, e, false);
  else if (e->kind == EXPR_UPDATE) emit_update(x, e, false);
  else if (e->kind != EXPR_SEQUENCE) text_of(x, e);
  else
    for (const expr *part = e->a; part; part = part->next) emit_effects(x, part);
}
