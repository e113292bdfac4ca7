/* Calls into the library that compilers allow in a constant, as in `enum { SHIFT = __builtin_ctz(WIDTH) }`. Only those
 * with an exact result are here, since a compiler rounds the others better than the C library does. */
#include "lang/parse/parser.h"

#include <math.h>
#include <string.h>

/* Whether the name is `stem`, or that with a suffix for another type. */
static bool is_of_family(const char *name, const char *stem) {
  return strncmp(name, stem, strlen(stem)) == 0 && !name[strlen(stem) + strspn(name + strlen(stem), "fl")];
}

static expr *fold_integer_call(parser *p, expr *call, const char *name) {
  const int spare = 64 - call->b->type->bits;
  if (spare < 0) return call;
  const uint64_t bits = (uint64_t)call->b->integer << spare >> spare;
  uint64_t result = 0;
  if (is_of_family(name, "__builtin_popcount")) result = (uint64_t)__builtin_popcountl(bits);
  else if (is_of_family(name, "__builtin_parity")) result = (uint64_t)__builtin_parityl(bits);
  else if (is_of_family(name, "__builtin_clz") && bits) result = (uint64_t)__builtin_clzl(bits << spare);
  else if (is_of_family(name, "__builtin_ctz") && bits) result = (uint64_t)__builtin_ctzl(bits);
  else if (is_of_family(name, "__builtin_clrsb")) result = (uint64_t)(__builtin_clrsbl((long)call->b->integer) - spare);
  else if (is_of_family(name, "ffs")) result = (uint64_t)__builtin_ffsl((long)bits);
  else if (strstr(name, "bswap")) result = __builtin_bswap64(bits) >> spare;
  else if (strcmp(name + strspn(name, "l"), "abs") == 0) result = is_negative(call->b) ? -bits : bits;
  else return call;
  return integer_constant(p, call->type, result);
}

static expr *fold_real_call(parser *p, expr *call, const char *name) {
  const long double x = call->b->real, y = call->b->next ? call->b->next->real : 0;
  long double result = 0;
  if (is_of_family(name, "fabs")) result = fabsl(x);
  else if (is_of_family(name, "copysign")) result = copysignl(x, y);
  else if (is_of_family(name, "floor")) result = floorl(x);
  else if (is_of_family(name, "ceil")) result = ceill(x);
  else if (strcmp(name, "sqrt") == 0 && x >= 0) result = sqrt((double)x);
  else if (strcmp(name, "sqrtf") == 0 && x >= 0) result = sqrtf((float)x);
  else return call;
  return real_constant(p, call->type, result);
}

static expr *fold_length(parser *p, expr *call) {
  symbol *string = NULL;
  int64_t offset = 0;
  if (!find_static_address(call->b, &string, &offset) || !string->bytes || offset) return call;
  return integer_constant(p, call->type, strnlen(string->bytes, size_of(string->type) - 1));
}

expr *folded_call(parser *p, expr *call) {
  const symbol *function = direct_callee(call);
  if (!function || function->from != ORIGIN_LIBRARY || !call->b) return call;
  if (token_is(function->name->t, "strlen")) return fold_length(p, call);
  for (const expr *argument = call->b; argument; argument = argument->next)
    if (!is_constant(argument) || argument->kind != call->b->kind) return call;
  const char *name = job_print(p->job, "%.*s", NAME_OF(function->name));
  return call->b->kind == EXPR_REAL ? fold_real_call(p, call, name) : fold_integer_call(p, call, name);
}
