/* Calls. A pointer to a function is a number, so a call through one is a choice among the functions that it may be. */
#include "lang/emit/emitter.h"

#include <string.h>

/* C leaves the order open, and programs depend on it all the same, as in pair(next(&s), next(&s)). */
static bool goes_right_to_left(const emitter *x) {
#ifdef __x86_64__
  return !x->program->kernel->compiler.is_clang;
#else
  (void)x;
  return false;
#endif
}

static bool prints(const symbol *function) {
  return function && is_primitive(function) && function->type->signature->is_variadic;
}

/* Returns ", first, second". */
static const char *emit_arguments(emitter *x, const expr *call) {
  size_t count = 0, length = 0;
  for (const expr *e = call->b; e; e = e->next) ++count;
  const expr **all = job_alloc(x->job, (count + 1) * sizeof(expr *));
  const char **texts = job_alloc(x->job, (count + 1) * sizeof *texts);
  count = 0;
  for (const expr *e = call->b; e; e = e->next) all[count++] = e;
  for (size_t n = 0; n < count; ++n) {
    const size_t k = goes_right_to_left(x) ? count - 1 - n : n;
    const ctype *t = all[k]->type;
    if (is_long_double(has_lanes(t) ? t->base : t))
      refuse_on_target(x, &x->code.refusal_on_gpu, all[k],
                       "is passed as a long double, which a GPU does not have; use double");
    texts[k] = emit_argument(x, call, all[k]);
    length += strlen(", ") + strlen(texts[k]);
  }
  x->opencl_print = prints(direct_callee(call)) ? print_call_for_opencl(x, call, texts) : NULL;
  char *text = job_alloc(x->job, length + 1), *end = text;
  for (size_t k = 0; k < count; ++k) end = stpcpy(stpcpy(end, ", "), texts[k]);
  return text;
}

static const char *call_text(emitter *x, const expr *call, const symbol *function, const char *arguments) {
  note_call_for_opencl(x, call, function);
  if (x->is_outer)
    return TEXT(x, "%s(%steam%s)", function->team->emitted_name, x->has_context ? "cx, " : "", arguments);
  if (x->has_context && (!is_primitive(function) || is_kernel_fail(function)))
    return TEXT(x, "%s(cx%s)", function->emitted->name, arguments);
  const char *text = TEXT(x, "%s(%s)", function->emitted->name, arguments + (*arguments ? strlen(", ") : 0));
  return is_primitive(function) ? TEXT(x, "((%s)%s)", type_text(x, call->type), text) : text;
}

static void emit_call_to(emitter *x, const expr *call, const symbol *function, const char *arguments,
                         const char *result) {
  emit_site_of_call(x, call, function);
  const bool has_two_forms = prints(function) && x->opencl_print;
  if (has_two_forms) emit_line(x, "#ifdef __OPENCL_C_VERSION__\n%s = %s;\n#else", result, x->opencl_print);
  emit_line(x, "%s%s%s;", result, *result ? " = " : "", call_text(x, call, function, arguments));
  if (has_two_forms) emit_line(x, "#endif");
  if (x->can_fail && function->from != ORIGIN_LIBRARY) emit_line(x, "if (cx->failure) goto %s;", x->failure_label);
}

static void emit_call_through_pointer(emitter *x, const expr *call, const char *pointer, const char *arguments,
                                      const char *result) {
  emit_line(x, "switch ((unsigned long)%s) {", pointer);
  for (const symbol *s = x->program->pointed_to; s; s = s->next_of_kind) {
    if (!takes_arguments_of(call, s)) continue;
    emit_line(x, "case %#lxUL:", (unsigned long)function_number(s));
    emit_call_to(x, call, s, arguments, result);
    emit_line(x, "break;");
  }
  emit_line(x, "default:");
  emit_failure(
      x, TEXT(x,
              "%s:%d: `%s` points to no function that the kernel names, and a device cannot call one of the host's; "
              "call it by name, or pass a number that chooses it",
              call->first->file, call->first->line, lexemes_spell(x->job, call->a->first, call->a->end)));
  emit_line(x, "}");
}

static bool only_computes(const expr *call, const symbol *function) {
  for (const expr *e = call->b; e; e = e->next)
    if (!is_number(e->type)) return false;
  return is_primitive(function) && call->b && is_number(call->type);
}

static const char *emit_call_with(emitter *x, const expr *call, const char *pointer, const char *arguments) {
  const symbol *function = direct_callee(call);
  if (function && only_computes(call, function)) return call_text(x, call, function, arguments);
  const char *result = call->type->kind == TYPE_VOID ? "" : new_local(x, call->type);
  emit_route_of_call(x, call);
  if (function) emit_call_to(x, call, function, arguments, result);
  else emit_call_through_pointer(x, call, pointer, arguments, result);
  return result;
}

const char *emit_call(emitter *x, const expr *call) {
  const symbol *function = direct_callee(call);
  if (function && !is_primitive(function) && !takes_arguments_of(call, function))
    refuse_expr(x->job, call, "does not match the function's definition; give the function a prototype");
  const char *pointer = function ? NULL : emit_value(x, call->a);
  const char *arguments = emit_arguments(x, call);
  if (!x->is_outer || is_team_call(call)) return emit_call_with(x, call, pointer, arguments);
  const deeds d = own_deeds(x->team, call);
  const whole_piece w = begin_whole_piece(x, &d);
  return end_whole_piece(x, w, call->type, emit_call_with(x, call, pointer, arguments));
}

static const char *name_in_device_code(emitter *x, symbol *s) {
  if (s->kind == SYMBOL_TYPEDEF) return type_text(x, s->type);
  if (s->kind != SYMBOL_FUNCTION) return local_name(x, s);
  return TEXT(x, "[&](auto... arguments) { return %s(%scx_argument(arguments)...); }", s->emitted->name,
              x->has_context ? "cx, " : "");
}

void emit_device_code(emitter *x, const expr *e) {
  refuse_on_target(x, &x->code.refusal_on_cpu, e, "is written for a GPU");
  const expr *name = e->a;
  for (const lexeme *l = e->first + 2; l < e->end - 1; ++l) {
    if (l->after_space) text_add(&x->out->statements, " ");
    if (name && name->first == l) {
      text_add(&x->out->statements, name_in_device_code(x, name->symbol));
      name = name->next;
    } else {
      text_add_bytes(&x->out->statements, l->t.text, l->t.length);
    }
  }
  text_add(&x->out->statements, ";\n");
}
