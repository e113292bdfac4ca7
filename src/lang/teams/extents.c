/* How many rounds a CX_EACH has, in terms of the kernel's arguments. Roughly, since it only guides a choice. */
#include "lang/teams/teams.h"

enum { MAX_PRODUCTS = 6, MAX_STEPS_OF_A_BOUND = 48 };

/* A variable, or a member of one. With no symbol it stands for 1. */
typedef struct operand {
  const symbol *symbol;
  size_t offset;
  const ctype *type;
} operand;

typedef struct product {
  double factor;
  operand operands[OPERANDS_OF_A_TERM];
} product;

typedef struct polynomial {
  product products[MAX_PRODUCTS];
  int count;
} polynomial;

static bool are_one(operand a, operand b) { return a.symbol == b.symbol && a.offset == b.offset; }

static bool are_alike(const operand *a, const operand *b) {
  return (are_one(a[0], b[0]) && are_one(a[1], b[1])) || (are_one(a[0], b[1]) && are_one(a[1], b[0]));
}

/* False if there is no room. */
static bool add_product(polynomial *sum, product added) {
  int k = 0;
  while (k < sum->count && !are_alike(sum->products[k].operands, added.operands)) ++k;
  if (k == MAX_PRODUCTS) return false;
  if (k < sum->count) sum->products[k].factor += added.factor;
  else sum->products[sum->count++] = added;
  return true;
}

static bool add_multiple(polynomial *sum, const polynomial *p, product by) {
  for (const product *from = p->products; from < p->products + p->count; ++from) {
    product added = by;
    added.factor *= from->factor;
    for (int k = 0; k < OPERANDS_OF_A_TERM && from->operands[k].symbol; ++k) {
      if (added.operands[1].symbol) return false;
      added.operands[added.operands[0].symbol != NULL] = from->operands[k];
    }
    if (!add_product(sum, added)) return false;
  }
  return true;
}

/* NULL unless `s` is a parameter of the function that is called. */
static const expr *argument_for(const expr *call, const symbol *s) {
  const expr *argument = call->b;
  const symbol *param = direct_callee(call)->type->signature->params;
  for (; param && argument && param != s; param = param->next) argument = argument->next;
  return param ? argument : NULL;
}

static bool expand(const call_chain *calls, const expr *e, polynomial *value, int *steps_left);

static bool expand_load(const call_chain *calls, const expr *load, polynomial *value, int *steps_left) {
  size_t offset = 0;
  const expr *place = load->a;
  for (; place->kind == EXPR_MEMBER; place = place->a) offset += place->member->offset;
  if (place->kind != EXPR_VARIABLE) return false;
  const expr *argument = calls && place == load->a ? argument_for(calls->call, place->symbol) : NULL;
  if (!argument || !expand(calls->caller, argument, value, steps_left))
    *value = (polynomial){{{1, {{place->symbol, offset, load->type}}}}, 1};
  return true;
}

/* False if `e` is no small polynomial. */
static bool expand(const call_chain *calls, const expr *e, polynomial *value, int *steps_left) {
  polynomial a, b;
  *value = (polynomial){0};
  if (--*steps_left < 0) return false;
  if (e->kind == EXPR_INTEGER) return add_product(value, (product){.factor = (double)(wide_signed)e->integer});
  if (e->kind == EXPR_CONVERT) return expand(calls, e->a, value, steps_left);
  if (e->kind == EXPR_LOAD) return expand_load(calls, e, value, steps_left);
  if ((e->kind != EXPR_UNARY && e->kind != EXPR_BINARY) || (e->op != '+' && e->op != '-' && e->op != '*')) return false;
  if (!expand(calls, e->a, &a, steps_left)) return false;
  if (e->kind == EXPR_UNARY) return add_multiple(value, &a, (product){.factor = -1});
  if (!expand(calls, e->b, &b, steps_left)) return false;
  if (e->op != '*') *value = a;
  if (e->op != '*') return add_multiple(value, &b, (product){.factor = e->op == '+' ? 1 : -1});
  for (int k = 0; k < b.count; ++k)
    if (!add_multiple(value, &a, b.products[k])) return false;
  return true;
}

static bool find_argument(const program *whole, operand wanted, integer_argument *found) {
  const field_info *field = whole->kernel->params;
  for (const symbol *param = symbol_of_param(whole, 0); field->name && param != wanted.symbol; param = param->next)
    ++field;
  if (!field->name || !is_integer(wanted.type) || (wanted.type->size != 4 && wanted.type->size != 8)) return false;
  *found = (integer_argument){field->offset + wanted.offset, wanted.type->size};
  return true;
}

/* Known if all its variables are the kernel's arguments. */
static team_extent extent_of(const program *whole, const polynomial *p) {
  team_extent extent = {.is_known = true};
  int count = 0;
  for (const product *from = p->products; from < p->products + p->count; ++from) {
    if (from->factor == 0) continue;
    if (count == EXTENT_TERMS) return (team_extent){0};
    extent_term *to = &extent.terms[count++];
    to->factor = from->factor;
    for (int k = 0; k < OPERANDS_OF_A_TERM && from->operands[k].symbol; ++k)
      if (!find_argument(whole, from->operands[k], &to->arguments[k])) return (team_extent){0};
  }
  return extent;
}

/* Where the beginning varies, as in a triangle, the end stands in for the length. */
team_extent extent_of_loop(const program *whole, const call_chain *calls, const each_loop *each) {
  polynomial begin, end;
  if (!expand(calls, each->end, &end, &(int){MAX_STEPS_OF_A_BOUND})) return (team_extent){0};
  polynomial length = end;
  const bool has_length = expand(calls, each->start->b, &begin, &(int){MAX_STEPS_OF_A_BOUND}) &&
                          add_multiple(&length, &begin, (product){.factor = -1});
  const team_extent exact = has_length ? extent_of(whole, &length) : (team_extent){0};
  return exact.is_known ? exact : extent_of(whole, &end);
}
