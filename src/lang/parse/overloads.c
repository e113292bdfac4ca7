/* Clang's `overloadable` functions.
 *
 * The host's compiler may have seen more of one name than a kernel does. So only a call whose arguments have exactly
 * the types of the parameters is taken, since no other function could suit it better. */
#include "lang/parse/parser.h"

#include <string.h>

static bool is_same_type(const ctype *a, const ctype *b) {
  while (a->kind == TYPE_POINTER && b->kind == TYPE_POINTER && are_compatible(a, b)) a = a->base, b = b->base;
  return are_compatible(a, b) && a->enumeration == b->enumeration;
}

static bool have_same_params(const signature *a, const signature *b) {
  const symbol *of_a = a->params, *of_b = b->params;
  for (; of_a && of_b && is_same_type(of_a->type, of_b->type); of_a = of_a->next) of_b = of_b->next;
  return !of_a && !of_b && a->is_variadic == b->is_variadic;
}

symbol *declare_overload(parser *p, symbol *first, declarator d) {
  if (p->frame->block_depth || d.attributes.has_enable_if)
    refuse_at(p, d.name, "`%.*s` is overloaded in a block or with `enable_if`; give it a name of its own",
              NAME_OF(d.name));
  first->is_overloaded = true;
  symbol *s = first;
  for (int count = 1; !have_same_params(s->type->signature, d.type->signature); ++count) {
    if (count == MAX_OVERLOADS)
      refuse_at(p, d.name, "`%.*s` has more than %d overloads", NAME_OF(d.name), MAX_OVERLOADS);
    if (!s->next_overload) s->next_overload = new_symbol(p, SYMBOL_FUNCTION, d.name, d.type);
    s = s->next_overload;
  }
  s->is_overloaded = s->is_at_file_scope = true;
  return s;
}

static bool takes_exactly(const symbol *function, const expr *argument) {
  const symbol *param = function->type->signature->params;
  for (; param && argument && is_same_type(param->type, argument->type); param = param->next) argument = argument->next;
  return !param && !argument && !function->type->signature->is_variadic;
}

static bool are_in_one_file(const symbol *s) {
  while (s->next_overload && !strcmp(s->first_name->file, s->next_overload->first_name->file)) s = s->next_overload;
  return !s->next_overload;
}

/* Whether the host's compiler had seen `chosen` when it met the call. Under cexec-cc the text is in the order in which
 * it did. Otherwise that holds only within a file, and a kernel's body is never part of that text. */
static bool was_surely_seen(const parser *p, const symbol *chosen, const symbol *first, const lexeme *use) {
  const lexeme *name = chosen->first_name;
  const bool is_in_kernel = p->frame->return_target != NULL, is_in_same_file = !strcmp(name->file, use->file);
  if (is_in_same_file) return is_in_kernel ? name->line < use->line : name < use;
  if (is_in_kernel || p->frame->from == ORIGIN_SHARED) return are_in_one_file(first);
  return name < use && (chosen->from == ORIGIN_COMPILER || (chosen->from == ORIGIN_HEADER && are_in_one_file(first)));
}

expr *parse_overloaded_call(parser *p, symbol *first) {
  const lexeme *name = p->at - 1;
  const bool is_call = take(p, '(');
  const expr_list arguments = is_call ? parse_arguments(p) : (expr_list){0};
  symbol *chosen = is_call ? first : NULL;
  while (chosen && !takes_exactly(chosen, arguments.first)) chosen = chosen->next_overload;
  if (!chosen || !was_surely_seen(p, chosen, first, name))
    refuse_at(p, name,
              "`%.*s` is overloaded, and it is not certain which one is meant; declare them all before it in one file, "
              "and call one by its bare name, with arguments cast to exactly its types",
              NAME_OF(name));
  expr *callee = variable(p, chosen);
  callee->first = name;
  callee->end = name + 1;
  return call(p, callee, arguments);
}
