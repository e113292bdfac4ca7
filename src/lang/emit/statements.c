/* Statements and functions. */
#include "lang/emit/emitter.h"

static void emit_inside(emitter *x, const stmt *s) {
  ++x->indent;
  emit_statement(x, s);
  --x->indent;
}

/* The tests of a chain of `else if` need statements of their own, so each branch jumps past the rest. */
static void emit_if(emitter *x, const stmt *s) {
  const int end = s->otherwise && s->otherwise->kind == STMT_IF ? ++x->name_count : 0;
  for (; s->otherwise && s->otherwise->kind == STMT_IF; s = s->otherwise) {
    emit_line(x, "if (%s) {", emit_value(x, s->value));
    emit_inside(x, s->body);
    emit_line(x, "  goto after%d;", end);
    emit_line(x, "}");
  }
  emit_line(x, "if (%s) {", emit_value(x, s->value));
  emit_inside(x, s->body);
  if (s->otherwise) {
    emit_line(x, "} else {");
    emit_inside(x, s->otherwise);
  }
  emit_line(x, "}");
  if (end) emit_line(x, "after%d:;", end);
}

static void emit_switch(emitter *x, const stmt *s) {
  const char *value = kept(x, s->value->type, emit_value(x, s->value));
  const bool is_wide = s->value->type->size > sizeof(long);
  for (const switch_case *c = s->cases; c; c = c->next)
    if (c->high || is_wide)
      emit_line(x, "if (%s >= %s && %s <= %s) goto l%d;", value, emit_value(x, c->low), value,
                emit_value(x, c->high ? c->high : c->low), c->target->number);
  if (!is_wide) {
    emit_line(x, "switch (%s) {", value);
    for (const switch_case *c = s->cases; c; c = c->next)
      if (!c->high) emit_line(x, "case %s: goto l%d;", emit_value(x, c->low), c->target->number);
    emit_line(x, "}");
  }
  emit_line(x, "goto l%d;", s->target->number);
}

static void emit_list(emitter *x, const stmt *s) {
  for (; s; s = s->next) emit_statement(x, s);
}

static void emit_loop(emitter *x, const stmt *s) {
  const char *outer_route = x->route;
  if (x->is_outer) emit_hint_for_outer_loop(x, s);
  emit_line(x, "for (%s) {", emit_route_of_loop(x, s));
  ++x->indent;
  emit_route_of_round(x, s);
  emit_list(x, s->body);
  --x->indent;
  emit_line(x, "}");
  x->route = outer_route;
}

void emit_statement(emitter *x, const stmt *s) {
  if (x->is_outer && emit_outer_statement(x, s)) return;
  switch (s->kind) {
  case STMT_EXPRESSION: emit_effects(x, s->value); break;
  case STMT_BLOCK: emit_list(x, s->body); break;
  case STMT_IF: emit_if(x, s); break;
  case STMT_SWITCH: emit_switch(x, s); break;
  case STMT_GOTO: emit_line(x, "goto l%d;", s->target->number); break;
  case STMT_LABEL:
    if (s->target->is_used) emit_line(x, "l%d:;", s->target->number);
    break;
  case STMT_LOOP:
    if (x->checks && s->each) emit_checked_each(x, s->each);
    else emit_loop(x, s);
    break;
  case STMT_RETURN:
    if (s->value) emit_line(x, "return %s;", emit_value(x, s->value));
    else emit_line(x, "goto end;");
    break;
  }
}

/* ---- Functions ---- */

static void emit_parameter(emitter *x, symbol *param, bool is_first) {
  param->emitted = job_alloc(x->job, sizeof *param->emitted);
  param->emitted->version = x->version;
  param->emitted->name = TEXT(x, "p%d", ++x->name_count);
  text_printf(&x->out->functions, "%s%s %s", is_first ? "" : ", ", type_text(x, param->type), param->emitted->name);
}

static void emit_head(emitter *x, const symbol *function) {
  static const char *const markers[] = {
      [INLINE_IF_WORTHWHILE] = "CX_FUNCTION", [INLINE_ALWAYS] = "CX_ALWAYS_INLINE", [INLINE_NEVER] = "CX_NEVER_INLINE"};
  text_buffer *out = &x->out->functions;
  const size_t start = out->size;
  /* A call through a pointer becomes a direct one, which may be recursive. */
  const bool must_inline = x->is_team_version || (x->map && function->from != ORIGIN_LIBRARY);
  const inlining wish = must_inline ? INLINE_ALWAYS : function->inlining;
  const bool may_recurse = function->is_pointed_to && wish == INLINE_ALWAYS && !x->is_team_version;
  text_printf(out, "%s %s %s(%s", markers[may_recurse ? INLINE_IF_WORTHWHILE : wish],
              type_text(x, function->type->base),
              x->is_team_version ? function->team->emitted_name : function->emitted->name,
              x->has_context ? "cx_context *cx" : "");
  if (x->is_team_version) text_add(out, x->has_context ? ", cx_team *team" : "cx_team *team");
  bool is_first = !x->has_context && !x->is_team_version;
  for (symbol *param = function->type->signature->params; param; param = param->next, is_first = false)
    emit_parameter(x, param, is_first);
  if (function->varargs) emit_parameter(x, function->varargs, false);
  text_add(out, is_first ? "void)" : ")");
  if (!out->failed) text_printf(&x->out->prototypes, "%s;\n", out->data + start);
}

static bool is_entry(const program *whole, const symbol *function) {
  return function == whole->run || function == whole->clear || function == whole->merge || function == whole->store ||
         function == whole->clear_element || function == whole->merge_element;
}

void emit_function(emitter *x, const symbol *function, bool for_team) {
  emitter_buffers *b = x->out;
  b->locals.size = b->statements.size = 0;
  x->function = function;
  x->indent = 1;
  x->failure_label = "end";
  x->is_outer = x->is_team_version = for_team;
  ++x->version;
  emit_head(x, function);
  if (b->late_pointers.size && is_entry(x->program, function)) emit_line(x, "$_link();");
  emit_route_of_function(x);
  for (symbol *param = function->type->signature->params; param && for_team; param = param->next)
    emit_shared_parameter(x, param);
  if (for_team && function == x->program->iteration) emit_lending_of_accumulators(x);
  emit_checks_of_function(x);
  emit_statement(x, function->body);
  emit_line(x, "end:;");
  /* C lets a function end without its value, and C++ does not. */
  if (function->type->base->kind != TYPE_VOID) {
    const char *none = new_local(x, function->type->base);
    emit_line(x, "memset(&%s, 0, sizeof %s);", none, none);
    emit_line(x, "return %s;", none);
  }
  text_add(&b->functions, " {\n");
  if (b->locals.size) text_add_bytes(&b->functions, b->locals.data, b->locals.size);
  if (b->statements.size) text_add_bytes(&b->functions, b->statements.data, b->statements.size);
  text_add(&b->functions, "}\n");
}
