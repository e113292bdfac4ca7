/* The whole text of a kernel. */
#include "lang/emit/emitter.h"

#include <string.h>

void emit_line(emitter *x, const char *format, ...) {
  enum { MAX_INDENT = 16 };
  text_printf(&x->out->statements, "%*s", 2 * (x->indent < MAX_INDENT ? x->indent : MAX_INDENT), "");
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&x->out->statements, format, arguments);
  va_end(arguments);
  text_add(&x->out->statements, "\n");
}

void refuse_on_target(emitter *x, const char **refusal, const expr *e, const char *why) {
  if (!*refusal) *refusal = describe_expr(x->job, e, why);
}

/* Failures with the same message share a number. */
static size_t add_failure(emitter *x, const char *message) {
  const token key = {TOKEN_NAME, message, strlen(message)};
  size_t *number = token_map_enter(x->job, &x->failure_numbers, key, sizeof *number);
  if (*number) return *number;
  text_add_bytes(&x->out->failures, (const void *)&message, sizeof message);
  return *number = ++x->code.failure_count;
}

void emit_failure(emitter *x, const char *message) {
  emit_line(x, "cx->failure = %zu;", add_failure(x, message));
  emit_line(x, "goto %s;", x->failure_label);
  x->code.can_fail = true;
}

static void emit_entries_for_elements(emitter *x, const char *start, const char *context) {
  const program *whole = x->program;
  text_buffer *out = &x->out->functions;
  for (int k = 0; whole->kernel->params[k].name; ++k)
    if (whole->kernel->params[k].reducer)
      text_printf(out, "typedef %s $_element%d;\n", type_text(x, innermost(symbol_of_param(whole, k)->type->base)), k);
  text_printf(out, "CX_ALWAYS_INLINE void $_clear_element(int k, void *at) { %s%s(%sk, (char *)at); }\n", start,
              whole->clear_element->emitted->name, context);
  text_printf(out,
              "CX_ALWAYS_INLINE void $_merge_element(int k, void *at, const void *later) { %s%s(%sk, (char *)at, (char "
              "*)later); }\n",
              start, whole->merge_element->emitted->name, context);
}

void begin_run_entry(emitter *x, const char *parameters, const char *members) {
  text_buffer *out = &x->out->functions;
  text_printf(out,
              "CX_ALWAYS_INLINE int $_run(const void *args, const void *globals, long plane, long row, long col, void "
              "*sums%s%s) {\n"
              "  cx_context cx = {(char *)globals, 0%s};\n",
              parameters, x->code.can_fail ? ", const void *failure_sink" : "", members);
  if (x->code.can_fail) text_add(out, "  cx.failure_sink = failure_sink;\n");
}

static void emit_run_entry(emitter *x) {
  begin_run_entry(x, x->map ? ", char *cells" : "", x->map ? ", 0, cells" : "");
  text_printf(&x->out->functions, "  %s(%s(char *)args, plane, row, col, (char *)sums);\n  return cx.failure;\n}\n",
              x->program->run->emitted->name, x->has_context ? "&cx, " : "");
}

static void emit_reducing_entries(emitter *x) {
  const program *whole = x->program;
  text_buffer *out = &x->out->functions;
  const char *context = x->has_context ? "&cx, " : "";
  const char *start = x->has_context ? "cx_context cx = {0, 0}; " : "";
  text_printf(out, "typedef %s $_sums;\n", type_text(x, whole->sums_type));
  text_printf(out, "CX_ALWAYS_INLINE void $_clear($_sums *sums) { %s%s(%s(char *)sums); }\n", start,
              whole->clear->emitted->name, context);
  text_printf(
      out,
      "CX_ALWAYS_INLINE void $_merge($_sums *sums, const $_sums *later) { %s%s(%s(char *)sums, (char *)later); }\n",
      start, whole->merge->emitted->name, context);
  text_printf(out,
              "CX_ALWAYS_INLINE void $_store(const $_sums *sums, void *const *slots) { %s%s(%s(char *)sums, (char "
              "*)slots); }\n",
              start, whole->store->emitted->name, context);
  if (whole->merge_element) emit_entries_for_elements(x, start, context);
}

static void name_functions(emitter *x) {
  for (symbol *s = x->program->reached; s; s = s->next_reached) {
    if (s->kind != SYMBOL_FUNCTION) continue;
    x->code.can_fail |= is_kernel_fail(s);
    s->emitted = job_alloc(x->job, sizeof *s->emitted);
    s->emitted->name = is_primitive(s) ? primitive_name(x, s) : TEXT(x, "$_f%d", ++x->name_count);
    if (is_run_by_team(s)) s->team->emitted_name = TEXT(x, "%s_team", s->emitted->name);
  }
}

static kernel_code keep_code(emitter *x, arena *memory) {
  emitter_buffers *b = x->out;
  const text_buffer *const parts[] = {&b->data, &b->prototypes, &b->functions};
  bool failed = b->locals.failed || b->statements.failed || b->failures.failed || b->late_pointers.failed;
  for (size_t k = 0; k < sizeof parts / sizeof *parts; ++k) {
    if (parts[k]->size) text_add_bytes(&b->types, parts[k]->data, parts[k]->size);
    failed |= parts[k]->failed;
  }
  if (failed || b->types.failed) job_out_of_memory(x->job);
  kernel_code code = x->code;
  code.text = job_keep_text(x->job, memory, b->types.data);
  code.length = b->types.size;
  const char **failures = job_keep(x->job, memory, b->failures.data, b->failures.size);
  for (size_t k = 0; k < code.failure_count; ++k) failures[k] = job_keep_text(x->job, memory, failures[k]);
  code.failures = failures;
  copied_variable *variables = job_keep(x->job, memory, code.variables, code.variable_count * sizeof *variables);
  for (copied_variable *v = variables; v < variables + code.variable_count; ++v) {
    if (!v->name) v->address = job_keep(x->job, memory, v->address, v->size);
    v->name = job_keep_text(x->job, memory, v->name);
  }
  code.variables = variables;
  code.refusal_on_gpu = job_keep_text(x->job, memory, code.refusal_on_gpu);
  code.refusal_in_opencl = job_keep_text(x->job, memory, code.refusal_in_opencl);
  code.refusal_on_cpu = job_keep_text(x->job, memory, code.refusal_on_cpu);
  return code;
}

static kernel_code emit_whole(emitter *x, arena *memory) {
  const program *whole = x->program;
  x->code.refusal_on_gpu = whole->misused_each;
  x->trusts_pointers = !passes_misaligned_pointers(x);
  note_accumulator_types(whole);
  name_functions(x);
  emit_static_objects(x);
  x->has_context = x->can_fail || x->code.can_fail || x->code.variable_count || x->map;
  for (const symbol *s = whole->reached; s; s = s->next_reached) {
    if (is_run_by_team(s)) emit_function(x, s, true);
    if (s->body && !(x->team && (s == whole->run || s == whole->iteration))) emit_function(x, s, false);
  }
  refuse_recursion_in_opencl(x);
  if (whole->merge) emit_reducing_entries(x);
  if (x->team) emit_team_entry(x);
  else emit_run_entry(x);
  if (x->checks) emit_check_entry(x);
  if (x->checks) keep_sites(x, memory);
  /* cexec-cc lists no variables for a kernel that it refuses, so any other cause comes first. */
  if (x->unlisted)
    refuse_expr(x->job, &(expr){.first = x->unlisted->name, .end = lexeme_skip(x->unlisted->name)},
                "is a variable that cexec-cc did not list; build the file again");
  return keep_code(x, memory);
}

kernel_code emit_program(job *j, const program *whole, bool can_fail, const route_map *map, emitter_buffers *buffers,
                         arena *memory) {
  return emit_whole(&(emitter){j, whole, buffers, .can_fail = can_fail, .map = map}, memory);
}

team_code emit_team_program(team_plan *plan, const kernel_code *plain, bool can_fail, emitter_buffers *buffers,
                            arena *memory) {
  emitter x = {plan->job, plan->program, buffers, .can_fail = can_fail, .team = plan};
  for (size_t k = 0; k < plain->failure_count; ++k) add_failure(&x, plain->failures[k]);
  const kernel_code code = emit_whole(&x, memory);
  return (team_code){code, plan->lanes, plan->memory_bytes, plan->memory_align, x.exchanged_bytes};
}

instrumented_code emit_checked_program(job *j, const program *whole, bool can_fail, emitter_buffers *buffers,
                                       arena *memory) {
  instrumented_code checked = {0};
  checked.code = emit_whole(&(emitter){j, whole, buffers, .can_fail = can_fail, .checks = &checked}, memory);
  return checked;
}

void emitter_buffers_free(emitter_buffers *b) {
  text_buffer *const all[] = {&b->types,      &b->data,     &b->prototypes,    &b->functions, &b->locals,
                              &b->statements, &b->failures, &b->late_pointers, &b->sites};
  for (size_t k = 0; k < sizeof all / sizeof *all; ++k) text_free(all[k]);
}
