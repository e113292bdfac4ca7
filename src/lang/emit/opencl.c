/* Where OpenCL C falls short of C. It has no recursion, no heap and no Bessel functions, and its printf takes only
 * literal text. */
#include "lang/emit/emitter.h"

#include <string.h>

typedef struct emitted_call {
  const expr *call;
  emitted_symbol *caller, *callee;
  struct emitted_call *next_of_caller, *next_of_callee;
} emitted_call;

static void refuse(emitter *x, const expr *e, const char *why) {
  refuse_on_target(x, &x->code.refusal_in_opencl, e, why);
}

/* ---- Calls ---- */

static void check_primitive(emitter *x, const expr *call, token name) {
  static const char *const bessel[] = {"j0", "j1", "jn", "y0", "y1", "yn", "j0f", "j1f", "jnf", "y0f", "y1f", "ynf"};
  if (token_is(name, "malloc") || token_is(name, "free"))
    refuse(x, call, "needs a heap, which OpenCL C does not have; pass memory from cx_alloc");
  for (size_t k = 0; k < sizeof bessel / sizeof *bessel && name.length <= strlen("j0f"); ++k)
    if (token_is(name, bessel[k])) refuse(x, call, "is a Bessel function, which OpenCL C does not have");
}

void note_call_for_opencl(emitter *x, const expr *call, const symbol *function) {
  if (is_primitive(function)) {
    check_primitive(x, call, function->name->t);
    if (function->type->signature->is_variadic && !direct_callee(call))
      refuse(x, call, "may print through a pointer, which OpenCL C cannot; call printf by name");
    return;
  }
  emitted_symbol *caller = x->function->emitted, *callee = function->emitted;
  emitted_call *c = job_alloc(x->job, sizeof *c);
  *c = (emitted_call){call, caller, callee, caller->calls, callee->callers};
  caller->calls = callee->callers = c;
  ++caller->open_calls;
}

/* Closes the calls of functions that call nothing, then of those that call only such functions, and so on. */
static void close_calls(emitter *x, size_t symbol_count) {
  emitted_symbol **closed = job_alloc(x->job, symbol_count * sizeof(emitted_symbol *));
  size_t count = 0;
  for (const symbol *s = x->program->reached; s; s = s->next_reached)
    if (s->kind == SYMBOL_FUNCTION && !s->emitted->open_calls) closed[count++] = s->emitted;
  while (count > 0)
    for (const emitted_call *c = closed[--count]->callers; c; c = c->next_of_callee)
      if (--c->caller->open_calls == 0) closed[count++] = c->caller;
}

static const emitted_call *first_open_call(emitted_symbol *function) {
  while (!function->calls->callee->open_calls) function->calls = function->calls->next_of_caller;
  return function->calls;
}

void refuse_recursion_in_opencl(emitter *x) {
  size_t symbol_count = 0;
  for (const symbol *s = x->program->reached; s; s = s->next_reached) ++symbol_count;
  close_calls(x, symbol_count);
  const symbol *s = x->program->reached;
  while (s && !(s->kind == SYMBOL_FUNCTION && s->emitted->open_calls)) s = s->next_reached;
  if (!s) return;
  /* A path of open calls that is this long has entered a cycle. */
  const emitted_call *c = first_open_call(s->emitted);
  for (size_t k = 0; k < symbol_count; ++k) c = first_open_call(c->callee);
  refuse(x, c->call,
         direct_callee(c->call) ? "is a recursive call, which OpenCL C forbids; write it as a loop"
                                : "may be a recursive call, which OpenCL C forbids; call the function by name");
}

/* ---- printf ---- */

/* The characters of a string literal, or NULL if `e` is anything else. */
static const char *literal_of(emitter *x, const expr *e) {
  symbol *object = NULL;
  int64_t offset = 0;
  while (e && e->kind == EXPR_CONVERT && e->a->type->kind == TYPE_POINTER) e = e->a;
  if (!e || !find_static_address(e, &object, &offset) || !object->bytes || offset || object->type->base->size != 1)
    return NULL;
  return TEXT(x, "%.*s", (int)size_of(object->type) - 1, object->bytes);
}

/* A `$` would be taken for the prefix. */
static const char *quoted(emitter *x, const char *text) {
  char *all = job_alloc(x->job, strlen("\\000") * strlen(text) + sizeof "\"\""), *end = all;
  *end++ = '"';
  for (const unsigned char *c = (const unsigned char *)text; *c; ++c) {
    if (*c >= ' ' && *c <= '~' && !strchr("\"\\$?", *c)) *end++ = (char)*c;
    else end += snprintf(end, sizeof "\\000", "\\%03o", *c);
  }
  *end = '"';
  return all;
}

/* Copies the conversion after a `%` as OpenCL C spells it, and returns its letter; or 0 if it has no such conversion.
 */
static char copy_conversion(const char **from, char **to) {
  const size_t plain = strspn(*from, "-+ #0123456789."), length = strspn(*from + plain, "hljztq");
  const char *modifier = *from + plain, letter = modifier[length];
  if (!letter || !strchr("diouxXfFeEgGaAcsp%", letter) || (length && strchr("cs", letter))) return 0;
  *to = mempcpy(*to, *from, plain);
  if (length && *modifier == 'h') *to = mempcpy(*to, modifier, length);
  else if (length && strchr("diouxX", letter)) *(*to)++ = 'l';
  *(*to)++ = letter;
  *from = modifier + length + 1;
  return letter;
}

static const char *translated_print(emitter *x, const expr *call, const char *const *arguments) {
  const char *from = literal_of(x, call->b), *rest = "";
  if (!from) return NULL;
  char *format = job_alloc(x->job, strlen(from) + 1), *to = format;
  for (const expr *e = call->b; *from;) {
    if ((*to++ = *from++) != '%') continue;
    const char letter = copy_conversion(&from, &to);
    if (letter == '%') continue;
    if (!letter || !(e = e->next) || (letter == 's' && !literal_of(x, e))) return NULL;
    ++arguments;
    rest = TEXT(x, "%s, %s", rest, letter == 's' ? quoted(x, literal_of(x, e)) : *arguments);
  }
  return TEXT(x, "printf(%s%s)", quoted(x, format), rest);
}

const char *print_call_for_opencl(emitter *x, const expr *call, const char *const *arguments) {
  enum { MAX_PRINTED_VALUES = 64 };
  int count = 0;
  for (const expr *e = call->b; e; e = e->next) ++count;
  const char *text = count <= 1 + MAX_PRINTED_VALUES ? translated_print(x, call, arguments) : NULL;
  if (!text)
    refuse(x, call, "is more than OpenCL C can print; call printf with a literal format, literals for %s, and no `*`");
  return text;
}
