/* Follows pointers and indices through locals and calls, to find the memory that a kernel touches.
 *
 * Each scalar variable has one fact, which covers all that is ever assigned to it, and a function's parameters cover
 * all its calls. The program is walked until no fact grows, and then once more to record its accesses. A value that is
 * read from memory could be anything. */
#include "lang/effects/effects.h"

#include "lang/effects/fact.h"

enum {
  MAX_WIDENINGS = 8, /* of a variable's range, after which it counts as unknown, as a loop's counter does */
  MAX_WALKS = 48     /* after which no variable is trusted */
};

/* Inlined into `evaluate`, these would make each level of an expression take the stack that they all need together. */
#define OWN_FRAME __attribute__((noinline))

/* Of a variable, or of what a function returns. */
typedef struct tracked_symbol {
  fact value;
  int widenings;
} tracked_symbol;

typedef struct analysis {
  job *job;
  const program *program;
  symbol *function;
  bool has_grown, trusts_nothing, is_recording;
  form *touched; /* the bytes of each parameter */
  param_access *params;
  kernel_effects found;
  const symbol *escaped;  /* a variable that must not be written, and whose address is in memory */
  const expr *wild_write; /* through a pointer that may be any */
} analysis;

static fact evaluate(analysis *a, const expr *e);
static fact address_of_place(analysis *a, const expr *e, bool is_accessed);
static void walk(analysis *a, const stmt *s);

static void doubt(analysis *a, const char *before, const expr *e, const char *after) {
  if (a->is_recording && !a->found.doubt)
    a->found.doubt = job_print(a->job, "%s `%s`%s", before, lexemes_spell(a->job, e->first, e->end), after);
}

/* ---- Variables ---- */

static bool is_tracked(const analysis *a, const symbol *s) {
  if (a->trusts_nothing) return false;
  return s->kind == SYMBOL_FUNCTION || (s->kind != SYMBOL_STATIC && is_scalar(s->type) && !s->is_addressed);
}

static void lose_sight_of(analysis *a, fact value, const ctype *t) {
  const bool is_read_only = t->kind == TYPE_POINTER && (innermost(t->base)->qualifiers & QUALIFIER_CONST);
  if (value.fixed && !is_read_only) a->escaped = value.fixed;
}

static fact value_in(const analysis *a, const symbol *s) {
  return !is_tracked(a, s) ? any_value() : s->tracked ? s->tracked->value : (fact){0};
}

static void assign_to(analysis *a, symbol *s, fact value) {
  if (!is_tracked(a, s)) {
    lose_sight_of(a, value, s->type);
    return;
  }
  if (!s->tracked) s->tracked = job_alloc(a->job, sizeof *s->tracked);
  value = fact_union(s->tracked->value, value);
  if (facts_equal(value, s->tracked->value)) return;
  if (++s->tracked->widenings > MAX_WIDENINGS) value.number = any_value().number;
  s->tracked->value = value;
  a->has_grown = true;
}

/* ---- Memory ---- */

static fact moved(fact pointer, form bytes) {
  pointer.number = form_sum(pointer.number, bytes);
  return pointer;
}

/* `bytes` is 0 if the size is not known. */
static void touch(analysis *a, const expr *e, fact pointer, size_t bytes, bool writes) {
  if (!a->is_recording) return;
  if (writes && pointer.fixed)
    refuse_expr(a->job, e, "writes `%.*s`, of which a device has only a copy; pass a pointer to memory from cx_alloc",
                NAME_OF(pointer.fixed->name));
  if (writes && pointer.may_be_any) a->wild_write = e;
  if (pointer.may_be_any) doubt(a, "follows a pointer that is not an argument, in", e, "");
  const form range = form_sum(pointer.number, bytes ? form_between(0, (int64_t)bytes) : any_value().number);
  for (uint64_t left = pointer.params; left; left &= left - 1) {
    const int k = __builtin_ctzll(left);
    a->touched[k] = form_union(a->touched[k], range.kind == FORM_LINEAR ? range : any_value().number);
    a->params[k].is_used = true;
    a->params[k].is_written |= writes;
  }
}

static fact address_of_variable(analysis *a, const expr *e) {
  const residence where = e->symbol->kind == SYMBOL_STATIC ? residence_of(e->symbol) : RESIDENCE_CONSTANT;
  if (where != RESIDENCE_CONSTANT)
    doubt(a, "uses the variable", e, ", which is not an argument, a local or a constant");
  return (fact){.fixed = where == RESIDENCE_HOST || where == RESIDENCE_UNCHANGED ? e->symbol : NULL};
}

/* In `p[i].array[k]`, the subscript stays inside the array. With no `i`, the struct may be the head of a longer block.
 */
static fact address_of_element(analysis *a, const expr *sum) {
  const ctype *array = sum->a->kind == EXPR_ADDRESS ? sum->a->a->type : &void_type;
  const bool is_inner_array = array->kind == TYPE_ARRAY && array->length > 1 && array->base == sum->stride;
  const fact pointer = is_inner_array ? address_of_place(a, sum->a->a, true) : evaluate(a, sum->a);
  form index = evaluate(a, sum->b).number;
  if (is_inner_array && pointer.number.scale && index.kind == FORM_UNKNOWN) index = form_between(0, array->length - 1);
  const int64_t size = (int64_t)size_of(sum->stride);
  return moved(pointer, form_product(index, form_between(size, size)));
}

static fact address_of_place(analysis *a, const expr *e, bool is_accessed) {
  switch (e->kind) {
  case EXPR_VARIABLE: return address_of_variable(a, e);
  case EXPR_DEREF: return is_accessed && e->a->kind == EXPR_OFFSET ? address_of_element(a, e->a) : evaluate(a, e->a);
  case EXPR_MEMBER:
    return moved(address_of_place(a, e->a, is_accessed),
                 form_between((int64_t)e->member->offset, (int64_t)e->member->offset));
  case EXPR_LITERAL:
    for (const initial_value *v = e->symbol->initial; v; v = v->next)
      if (v->value) lose_sight_of(a, evaluate(a, v->value), v->type);
    assign_to(a, e->symbol, any_value());
    return (fact){0};
  default: evaluate(a, e); return (fact){0}; /* a struct that a call returned */
  }
}

static size_t bytes_of_place(const expr *e) {
  const member *field = e->kind == EXPR_MEMBER && e->member->is_bit_field ? e->member : NULL;
  return field ? (size_t)(field->first_bit + field->width + 7) / 8 : size_of(e->type);
}

OWN_FRAME static fact load(analysis *a, const expr *place) {
  touch(a, place, address_of_place(a, place, true), bytes_of_place(place), false);
  return place->kind == EXPR_VARIABLE ? value_in(a, place->symbol) : any_value();
}

/* The place has been read too if the store is part of an update, which changes nothing that is recorded. */
OWN_FRAME static fact store(analysis *a, const expr *place, fact value) {
  touch(a, place, address_of_place(a, place, true), bytes_of_place(place), true);
  if (place->kind == EXPR_VARIABLE) assign_to(a, place->symbol, value);
  else lose_sight_of(a, value, place->type);
  return value;
}

/* ---- Calls ---- */

/* A primitive touches one element of each pointer, or as many bytes as its last argument says if they are `void *`. */
static fact call_primitive(analysis *a, const expr *call, const symbol *function, const fact *arguments) {
  const expr *last = call->b;
  while (last && last->next) last = last->next;
  const size_t counted = last && last->kind == EXPR_INTEGER && last->integer < INT32_MAX ? (size_t)last->integer : 0;
  const bool prints = function->type->signature->is_variadic;
  size_t k = 0;
  for (const symbol *param = function->type->signature->params; param && !prints; param = param->next, ++k) {
    const ctype *pointee = param->type->kind == TYPE_POINTER ? param->type->base : NULL;
    if (pointee)
      touch(a, call, arguments[k], pointee->kind == TYPE_VOID ? counted : pointee->size,
            !(pointee->qualifiers & QUALIFIER_CONST));
  }
  a->found.prints |= prints;
  if (prints || !call->b) doubt(a, "calls", call->a, ", whose order matters");
  return call->type->kind == TYPE_POINTER && call->b && call->b->type->kind == TYPE_POINTER ? arguments[0]
                                                                                            : any_value();
}

static fact call_function(analysis *a, const expr *call, symbol *function, const fact *arguments) {
  if (is_primitive(function)) return call_primitive(a, call, function, arguments);
  const expr *argument = call->b;
  for (symbol *param = function->type->signature->params; param && argument;
       param = param->next, argument = argument->next)
    assign_to(a, param, *arguments++);
  return value_in(a, function);
}

static bool holds_pointer_for(const ctype *t, const expr *call, int *steps_left) {
  t = innermost(t);
  if (t->kind == TYPE_POINTER) return t->base->kind == TYPE_FUNCTION && are_compatible(t->base, call->a->type->base);
  for (const member *m = t->kind == TYPE_RECORD ? t->record->members : NULL; m && --*steps_left > 0; m = m->next)
    if (holds_pointer_for(m->type, call, steps_left)) return true;
  return false;
}

/* A pointer that slips through is found when it is called, and fails the step. */
static void check_is_not_from_host(analysis *a, const expr *call, bool has_candidate) {
  int steps_left = 1 << 12;
  bool is_from_host = !has_candidate;
  for (const symbol *param = a->program->iteration->type->signature->params; param; param = param->next)
    is_from_host |= holds_pointer_for(param->type, call, &steps_left);
  for (const symbol *s = a->program->host_variables; s && --steps_left > 0; s = s->next_of_kind)
    is_from_host |= holds_pointer_for(s->type, call, &steps_left);
  if (is_from_host)
    refuse_expr(a->job, call->a,
                "may hold the address of a host function, which a device cannot call; call the function by name, "
                "or pass a number that chooses it");
}

OWN_FRAME static fact evaluate_call(analysis *a, const expr *call) {
  size_t count = 0;
  for (const expr *argument = call->b; argument; argument = argument->next) ++count;
  fact few[4], *arguments = count <= sizeof few / sizeof *few ? few : job_alloc(a->job, count * sizeof *few),
               *end = arguments;
  for (const expr *argument = call->b; argument; argument = argument->next) *end++ = evaluate(a, argument);
  if (direct_callee(call)) return call_function(a, call, direct_callee(call), arguments);
  evaluate(a, call->a);
  fact result = {0};
  bool has_candidate = false;
  for (symbol *s = a->program->pointed_to; s; s = s->next_of_kind) {
    if (!takes_arguments_of(call, s)) continue;
    result = fact_union(result, call_function(a, call, s, arguments));
    has_candidate = true;
  }
  if (a->is_recording) check_is_not_from_host(a, call, has_candidate);
  a->found.can_fail = true;
  doubt(a, "calls a function through the pointer", call->a, "");
  return result;
}

/* ---- Expressions ---- */

/* Arithmetic modulo 2^64 keeps a form. In a narrower type, only a number that is known to fit does. */
static fact number_of_type(const ctype *t, form number) {
  if (!is_integer(t) || t->bits > 64) return any_value();
  if (t->bits == 64 || number.kind != FORM_LINEAR) return (fact){.number = number};
  const int64_t limit = (int64_t)((UINT64_C(1) << (t->bits - !t->is_unsigned)) - 1);
  const bool fits = !number.scale && number.high <= limit && number.low >= (t->is_unsigned ? 0 : -limit - 1);
  return fits ? (fact){.number = number} : any_value();
}

OWN_FRAME static fact evaluate_conversion(analysis *a, const expr *e) {
  const fact value = evaluate(a, e->a);
  const bool from_pointer = e->a->type->kind == TYPE_POINTER, to_pointer = e->type->kind == TYPE_POINTER;
  if (from_pointer && is_integer(e->type)) lose_sight_of(a, value, e->a->type);
  if (from_pointer && to_pointer) return value;
  return is_integer(e->a->type) ? number_of_type(e->type, value.number) : any_value();
}

OWN_FRAME static fact evaluate_binary(analysis *a, const expr *e) {
  const form left = evaluate(a, e->a).number, right = evaluate(a, e->b).number;
  if (!is_integer(e->a->type)) return any_value();
  if (e->op == '+') return number_of_type(e->type, form_sum(left, right));
  if (e->op == '-') return number_of_type(e->type, form_sum(left, form_product(right, form_between(-1, -1))));
  if (e->op == '*') return number_of_type(e->type, form_product(left, right));
  if (e->op != OP_SHIFT_LEFT || e->b->kind != EXPR_INTEGER || e->b->integer > 32) return any_value();
  return number_of_type(e->type,
                        form_product(left, form_between(INT64_C(1) << e->b->integer, INT64_C(1) << e->b->integer)));
}

static fact evaluate_list(analysis *a, const expr *e) {
  fact last = any_value();
  for (; e; e = e->next) last = evaluate(a, e);
  return last;
}

OWN_FRAME static fact evaluate_update(analysis *a, const expr *e) {
  evaluate_list(a, e->b);
  assign_to(a, e->symbol, e->a->kind == EXPR_VARIABLE ? value_in(a, e->a->symbol) : any_value());
  const fact stored = store(a, e->a, evaluate(a, e->c));
  return e->op ? value_in(a, e->symbol) : stored;
}

OWN_FRAME static fact evaluate_constant(const expr *e) {
  if (e->type->kind == TYPE_POINTER) return e->integer ? any_value() : (fact){0};
  return number_of_type(e->type, form_between((int64_t)e->integer, (int64_t)e->integer));
}

OWN_FRAME static fact evaluate_offset(analysis *a, const expr *e) {
  const fact pointer = evaluate(a, e->a);
  const int64_t size = (int64_t)size_of(e->stride);
  return moved(pointer, form_product(evaluate(a, e->b).number, form_between(size, size)));
}

OWN_FRAME static fact evaluate_choice(analysis *a, const expr *e) {
  evaluate(a, e->a);
  const fact first = evaluate(a, e->b);
  return fact_union(first, evaluate(a, e->c));
}

static fact evaluate(analysis *a, const expr *e) {
  switch (e->kind) {
  case EXPR_INTEGER: return evaluate_constant(e);
  case EXPR_LOAD: return load(a, e->a);
  case EXPR_ADDRESS: return address_of_place(a, e->a, false);
  case EXPR_CONVERT: return evaluate_conversion(a, e);
  case EXPR_BINARY: return evaluate_binary(a, e);
  case EXPR_OFFSET: return evaluate_offset(a, e);
  case EXPR_ASSIGN: return store(a, e->a, evaluate(a, e->b));
  case EXPR_UPDATE: return evaluate_update(a, e);
  case EXPR_SEQUENCE: return evaluate_list(a, e->a);
  case EXPR_CALL: return evaluate_call(a, e);
  case EXPR_CHOICE: return evaluate_choice(a, e);
  case EXPR_BLOCK: walk(a, e->block); return evaluate_list(a, e->b);
  case EXPR_FAIL:
    a->found.can_fail = true;
    doubt(a, "may fail at", e, ", after which nothing else may run");
    break;
  case EXPR_DEVICE_CODE:
    a->found.has_device_code = true;
    doubt(a, "is written for the GPU:", e, "");
    break;
  default: is_place(e) ? address_of_place(a, e, false) : evaluate_list(a, e->a);
  }
  return any_value();
}

static void walk(analysis *a, const stmt *s) {
  for (; s; s = s->otherwise) {
    const fact value = evaluate_list(a, s->value);
    if (s->kind == STMT_RETURN && s->value) assign_to(a, a->function, value);
    for (const stmt *inner = s->body; inner; inner = inner->next) walk(a, inner);
  }
}

/* ---- The whole kernel ---- */

static void assign_arguments(analysis *a) {
  const kernel_info *kernel = a->program->kernel;
  symbol *param = a->program->iteration->type->signature->params;
  for (int k = 0; k < kernel->rank && param; ++k, param = param->next)
    assign_to(a, param, kernel->rank == 1 ? (fact){.number = {FORM_LINEAR, 1, 0, 0}} : any_value());
  for (size_t k = 0; kernel->params[k].name && param; ++k, param = param->next) {
    const bool is_copied_array = param->type_as_declared->kind == TYPE_ARRAY && !kernel->params[k].shape;
    if (param->type->kind != TYPE_POINTER) assign_to(a, param, any_value());
    else if (!is_copied_array) assign_to(a, param, (fact){form_between(0, 0), .params = UINT64_C(1) << k});
  }
}

static void walk_program(analysis *a) {
  a->has_grown = false;
  for (a->function = a->program->reached; a->function; a->function = a->function->next_reached) {
    const symbol *s = a->function;
    const bool is_entry = s == a->program->run || s == a->program->store;
    if (s->body && !is_entry) walk(a, s->body);
  }
}

kernel_effects find_effects(job *j, const program *whole) {
  const size_t count = field_count(whole->kernel->params);
  analysis a = {j, whole, .touched = job_alloc(j, (count + 1) * sizeof(form)),
                .params = job_alloc(j, (count + 1) * sizeof(param_access))};
  assign_arguments(&a);
  for (int walks = 0; (!walks || a.has_grown) && walks < MAX_WALKS; ++walks) walk_program(&a);
  a.trusts_nothing = a.has_grown;
  a.is_recording = true;
  walk_program(&a);
  if (a.escaped && a.wild_write)
    refuse_expr(j, a.wild_write,
                "may write `%.*s`, of which a device has only a copy; point to that variable only as const",
                NAME_OF(a.escaped->name));
  for (size_t k = 0; k < count; ++k) {
    const form bytes = a.touched[k];
    a.params[k] = (param_access){
        a.params[k].is_used, a.params[k].is_written, bytes.kind == FORM_UNKNOWN, bytes.scale, bytes.low, bytes.high};
  }
  a.found.params = a.params;
  a.found.cost = estimate_cost(j, whole);
  return a.found;
}
