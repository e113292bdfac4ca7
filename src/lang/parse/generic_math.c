/* What the macros of <math.h> and <tgmath.h> expand to: the library's function that suits the arguments. */
#include "lang/parse/parser.h"

#include <string.h>

typedef struct candidate {
  struct candidate *next;
  symbol *function;
} candidate;

static void add_candidate(parser *p, candidate **list, token name) {
  symbol *function = find_library_symbol(p, name);
  if (!function || function->kind != SYMBOL_FUNCTION) return;
  candidate *added = NEW(p, candidate);
  *added = (candidate){*list, function};
  *list = added;
}

/* For `sin`, these are sinf, sin and sinl. */
static void add_family(parser *p, candidate **list, const char *prefix, token stem) {
  static const char *const suffixes[] = {"f", "", "l"};
  for (size_t k = 0; k < sizeof suffixes / sizeof *suffixes; ++k) {
    const char *name = job_print(p->job, "%s%.*s%s", prefix, (int)stem.length, stem.text, suffixes[k]);
    add_candidate(p, list, (token){TOKEN_NAME, name, strlen(name)});
  }
}

static const ctype *param_type(const candidate *c, size_t k) {
  const symbol *param = c->function->type->signature->params;
  for (; param && k; --k) param = param->next;
  return param ? param->type : &void_type;
}

static bool is_generic_param(const candidate *list, size_t k) {
  for (const candidate *c = list->next; c; c = c->next)
    if (!are_compatible(param_type(c, k), param_type(list, k))) return true;
  return false;
}

static const ctype *real_type_for(const ctype *t) {
  if (t->kind == TYPE_COMPLEX) t = t->base;
  return t->kind == TYPE_REAL ? t : &double_type;
}

static expr *call_best(parser *p, const lexeme *name, const candidate *list, expr_list arguments) {
  if (!list) refuse_unknown(p, name);
  const ctype *real = &float_type;
  bool is_complex = false;
  size_t k = 0, deciding = 0;
  for (const expr *argument = arguments.first; argument; argument = argument->next, ++k) {
    if (!is_generic_param(list, k)) continue;
    real = common_type(p, real, real_type_for(argument->type));
    is_complex |= argument->type->kind == TYPE_COMPLEX;
    deciding = k;
  }
  symbol *best = NULL;
  for (const candidate *c = list; c; c = c->next) {
    const ctype *t = param_type(c, deciding);
    if (real_type_for(t)->size == real->size && (t->kind == TYPE_COMPLEX ? is_complex || !best : !is_complex))
      best = c->function;
  }
  if (!best) refuse_unknown(p, name);
  return call(p, spanning(p, variable(p, best), name), arguments);
}

/* GCC's: __builtin_tgmath ( function, ..., argument, ... ), where each argument is in parentheses. */
static expr *parse_listed_functions(parser *p, const lexeme *name) {
  candidate *list = NULL;
  for (; p->at->id == ID_NAME && p->at[1].id == ','; p->at += 2) add_candidate(p, &list, p->at->t);
  return call_best(p, name, list, parse_arguments(p));
}

/* Clang's: __tg_sin and its kin are overloaded, and __tg_promote gives only a type. */
static expr *parse_overloaded(parser *p, const lexeme *name, token stem) {
  const expr_list arguments = parse_arguments(p);
  if (token_is(stem, "promote") && arguments.first) {
    const ctype *t = arguments.first->type;
    return is_integer(t) ? convert(p, arguments.first, &double_type) : arguments.first;
  }
  candidate *list = NULL;
  add_family(p, &list, "", stem);
  add_family(p, &list, "c", token_is(stem, "fabs") ? (token){TOKEN_NAME, stem.text + 1, stem.length - 1} : stem);
  return call_best(p, name, list, arguments);
}

static token after_prefix(token name, const char *prefix) {
  const size_t length = token_starts_with(name, prefix) ? strlen(prefix) : 0;
  return (token){TOKEN_NAME, name.text + length, name.length - length};
}

expr *parse_generic_math(parser *p) {
  static const char tests[] = "isnan isinf isinf_sign isfinite isnormal signbit fpclassify isgreater isgreaterequal "
                              "isless islessequal islessgreater isunordered";
  const lexeme *name = p->at;
  const bool is_test = token_is_among(after_prefix(name->t, "__builtin_"), tests);
  if (!is_test && !token_starts_with(name->t, "__tg_") && !token_is(name->t, "__builtin_tgmath")) return NULL;
  p->at += 2;
  if (token_starts_with(name->t, "__tg_")) return parse_overloaded(p, name, after_prefix(name->t, "__tg_"));
  if (!is_test) return parse_listed_functions(p, name);
  candidate *list = NULL;
  add_family(p, &list, "cx_", after_prefix(name->t, "__builtin_"));
  return call_best(p, name, list, parse_arguments(p));
}
