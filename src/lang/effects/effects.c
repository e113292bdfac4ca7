/* Finds what a kernel does besides touching its arguments' memory, and which arguments each pointer may come from.
 *
 * It copes with any program, so it decides what is refused, and it stands in where the follower gives up. Each scalar
 * variable has one fact, which covers all that is ever assigned to it, and a function's parameters cover all its calls.
 * The program is walked until no fact grows, and then once more to record its accesses. */
#include "lang/effects/effects.h"

#include "lang/arrays/arrays.h"
#include "lang/effects/copies.h"

enum { MAX_WALKS = 48 }; /* after which no variable is trusted */

/* All zero is a value that has not been seen yet, or a pointer to memory that no other kernel can change. */
typedef struct fact {
  uint64_t params;     /* bit k: it may point into the allocation of parameter k */
  bool may_be_any;     /* pointer, as one that is read from memory may */
  bool has_lost_const; /* by a cast, as in strchr */
  const symbol *fixed; /* a variable that it may point into, and that no kernel may write */
  uint64_t objects;    /* as in `pointees` */
  provenance from;
} fact;

static fact any_value(void) { return (fact){.may_be_any = true, .from.others = FROM_MEMORY}; }

static fact fact_union(fact a, fact b) {
  /* A static local is the one to remember, since its address must not leave either. */
  if (a.fixed && b.fixed && a.fixed->is_at_file_scope && !b.fixed->is_at_file_scope) a.fixed = b.fixed;
  return (fact){a.params | b.params,
                a.may_be_any || b.may_be_any,
                a.has_lost_const || b.has_lost_const,
                a.fixed ? a.fixed : b.fixed,
                a.objects | b.objects,
                {a.from.named | b.from.named, a.from.others | b.from.others}};
}

/* Inlined into `evaluate`, these would make each level of an expression take the stack that they all need together. */
#define OWN_FRAME __attribute__((noinline))

/* Of a variable, or of what a function returns. */
typedef struct tracked_symbol {
  fact value;
} tracked_symbol;

typedef struct analysis {
  job *job;
  const program *program;
  symbol *function;
  bool has_grown, trusts_nothing, is_recording;
  bool is_certain; /* the kernel gets here by way of no choice, other than to enter a loop */
  bool has_guards;
  bool may_end_early;           /* by a failure, as that of an assertion */
  bool disguises_pointers;      /* by a cast, so that a type which shows none may hold some */
  bool reducer_forges_pointers; /* by a cast or a union, in what a reducer reaches */
  kernel_effects found;
  uint64_t used_params;
  uint64_t params_to_const;
  const expr *wild_access; /* through a pointer that may be any */
  const symbol *escaped;   /* a variable that must not be written, and whose address is in memory */
  const expr *wild_write;  /* likewise */
  uint64_t escaped_objects;
  named_objects named;
  const char *refusal_on_cpu;
} analysis;

static fact evaluate(analysis *a, const expr *e);
static fact address_of_place(analysis *a, const expr *e);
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

static void note_stored(analysis *a, uint64_t named) {
  a->has_grown |= (named & ~a->named.stored) != 0;
  a->named.stored |= named;
}

static void lose_sight_of(analysis *a, fact value, const ctype *t) {
  if (!is_number(t)) note_stored(a, value.from.named);
  if (value.fixed && !points_to_const(t)) a->escaped = value.fixed;
  a->escaped_objects |= value.objects;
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
  const fact old = s->tracked->value, grown = s->tracked->value = fact_union(old, value);
  a->has_grown |= grown.params != old.params || grown.may_be_any != old.may_be_any || grown.fixed != old.fixed ||
                  grown.objects != old.objects || grown.from.named != old.from.named ||
                  grown.from.others != old.from.others || grown.has_lost_const != old.has_lost_const;
}

/* ---- Memory ---- */

static void touch(analysis *a, const expr *e, fact pointer, bool writes) {
  if (!a->is_recording) return;
  if (writes && pointer.fixed && e->kind == EXPR_VARIABLE)
    refuse_expr(a->job, e, "is written, but a device has only a copy of it; pass a pointer to memory from cx_alloc");
  if (writes && pointer.fixed)
    refuse_expr(a->job, e, "writes `%.*s`, of which a device has only a copy; pass a pointer to memory from cx_alloc",
                NAME_OF(pointer.fixed->name));
  if (writes && pointer.may_be_any) a->wild_write = e;
  if (pointer.may_be_any && !a->wild_access) a->wild_access = e;
  a->used_params |= pointer.params;
  if (writes) a->found.written_params |= pointer.params;
}

/* A type with more members than this, nested ones included, is taken to hold a pointer. */
enum { MAX_MEMBERS_SEARCHED = 256 };

static bool search_for_pointer(const ctype *t, int *steps_left) {
  t = innermost(t);
  for (const member *m = t->kind == TYPE_RECORD ? t->record->members : NULL; m; m = m->next)
    if (--*steps_left < 0 || search_for_pointer(m->type, steps_left)) return true;
  return t->kind == TYPE_POINTER;
}

static bool holds_pointer(const ctype *t) { return search_for_pointer(t, &(int){MAX_MEMBERS_SEARCHED}); }

/* The bits of a value of this type may be seen as something else, or may outlast the iteration. */
static void reveal(analysis *a, const ctype *t) {
  if (a->is_recording && !a->found.reveals_addresses) a->found.reveals_addresses = holds_pointer(t);
}

/* Other bits may be taken for a value of this type. */
static void note_if_forged(analysis *a, const ctype *t) {
  if (a->function->is_in_reducer && !a->reducer_forges_pointers) a->reducer_forges_pointers = holds_pointer(t);
}

static bool can_give_pointers(const symbol *function) {
  int steps_left = MAX_MEMBERS_SEARCHED;
  bool can = search_for_pointer(function->type->base, &steps_left);
  for (const symbol *param = function->type->signature->params; param && !can; param = param->next) {
    const ctype *t = param->type->kind == TYPE_POINTER ? param->type->base : param->type;
    can = t->kind == TYPE_VOID || t->kind == TYPE_FUNCTION || search_for_pointer(t, &steps_left);
  }
  return can;
}

/* The host calls the same functions, and may write through a pointer that one of them returns or stores. */
static void hand_out(analysis *a, const expr *pointer, fact value) {
  if (!a->is_recording || !value.fixed || a->function == a->program->iteration) return;
  if (a->disguises_pointers || can_give_pointers(a->function)) check_host_cannot_change(a->job, pointer, value.fixed);
}

static bool is_declared_in(const symbol *s, const symbol *function) {
  return function->body_text && s->name > function->body_text && s->name < lexeme_skip(function->body_text);
}

static fact address_of_variable(analysis *a, const expr *e) {
  const residence where = e->symbol->kind == SYMBOL_STATIC ? residence_of(e->symbol) : RESIDENCE_CONSTANT;
  if (where != RESIDENCE_CONSTANT)
    doubt(a, "uses the variable", e, ", which is not an argument, a local or a constant");
  return (fact){.fixed = where == RESIDENCE_HOST || where == RESIDENCE_UNCHANGED ? e->symbol : NULL,
                .objects = where == RESIDENCE_OWN_COPY ? STATIC_OBJECTS : e->symbol->object_bit,
                .from = provenance_of_address(e->symbol)};
}

static fact address_of_place(analysis *a, const expr *e) {
  switch (e->kind) {
  case EXPR_VARIABLE: return address_of_variable(a, e);
  case EXPR_DEREF: return evaluate(a, e->a);
  case EXPR_MEMBER:
    if (e->a->type->kind == TYPE_RECORD && e->a->type->record->is_union) {
      reveal(a, e->a->type);
      note_if_forged(a, e->a->type);
    }
    return address_of_place(a, e->a);
  case EXPR_LITERAL:
    for (const initial_value *v = e->symbol->initial; v; v = v->next) {
      if (!v->value) continue;
      const fact value = evaluate(a, v->value);
      hand_out(a, v->value, value);
      lose_sight_of(a, value, v->type);
    }
    assign_to(a, e->symbol, any_value());
    return (fact){.objects = e->symbol->object_bit, .from.others = FROM_LOCAL};
  default: /* a struct that a call returned */
    note_stored(a, evaluate(a, e).from.named);
    return (fact){.from.others = FROM_LOCAL};
  }
}

OWN_FRAME static fact load(analysis *a, const expr *place) {
  const fact address = address_of_place(a, place);
  touch(a, place, address, false);
  if (place->kind == EXPR_VARIABLE && is_tracked(a, place->symbol)) return value_in(a, place->symbol);
  return (fact){.may_be_any = true, .from = provenance_of_contents(&a->named, address.from)};
}

/* The place has been read too if the store is part of an update, which changes nothing that is recorded. */
OWN_FRAME static fact store(analysis *a, const expr *place, fact value) {
  const fact address = address_of_place(a, place);
  touch(a, place, address, true);
  if (place->kind != EXPR_VARIABLE || place->symbol->is_addressed) hand_out(a, place, value);
  if (address.params || address.may_be_any) reveal(a, place->type);
  const bool is_copy = value.fixed && residence_of(value.fixed) == RESIDENCE_HOST && !value.from.others;
  if (a->is_recording && is_copy && address.from.others == FROM_ARGUMENT)
    refuse_expr(a->job, place,
                "would keep the address of `%.*s`, of which a device has only a passing copy; store an index instead",
                NAME_OF(value.fixed->name));
  if (place->kind == EXPR_VARIABLE) assign_to(a, place->symbol, value);
  else lose_sight_of(a, value, place->type);
  return value;
}

/* ---- Calls ---- */

static fact call_primitive(analysis *a, const expr *call, const symbol *function, const fact *arguments) {
  const bool prints = function->type->signature->is_variadic;
  size_t k = 0;
  for (const symbol *param = function->type->signature->params; param && !prints; param = param->next, ++k) {
    const ctype *pointee = param->type->kind == TYPE_POINTER ? param->type->base : NULL;
    if (!pointee) continue;
    touch(a, call, arguments[k], !(pointee->qualifiers & QUALIFIER_CONST));
    note_stored(a, provenance_of_contents(&a->named, arguments[k].from).named); /* as memcpy may */
  }
  if (is_kernel_fail(function)) {
    a->found.can_fail = true;
    doubt(a, "may fail at", call, ", after which nothing else may run");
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
       param = param->next, argument = argument->next, ++arguments) {
    if (param->is_addressed) hand_out(a, argument, *arguments);
    assign_to(a, param, *arguments);
  }
  return value_in(a, function);
}

/* It reads no variable. So unless its values can hold a pointer, it has only those that it made from names. */
static bool reducer_may_get_pointers(const analysis *a) {
  const program *whole = a->program;
  bool may = a->reducer_forges_pointers || holds_pointer(whole->sums_type);
  for (int k = 0; whole->kernel->params[k].name; ++k)
    may |= whole->kernel->params[k].reducer && holds_pointer(symbol_of_param(whole, k)->type->base);
  return may;
}

/* Other calls may never happen, as that of an optional callback. If one does, it fails the step. */
static void check_call_through_pointer(analysis *a, const expr *call, fact pointer, bool has_candidate) {
  if (!has_candidate && a->is_certain)
    refuse_expr(a->job, call->a,
                "may hold the address of a host function, which a device cannot call; call the function by name, "
                "or pass a number that chooses it");
  if (a->function->is_in_reducer && from_host(pointer.from) && reducer_may_get_pointers(a))
    refuse_expr(a->job, call, "may fail, which a reducer cannot do; check that in the kernel");
}

OWN_FRAME static fact evaluate_call(analysis *a, const expr *call) {
  size_t count = 0;
  for (const expr *argument = call->b; argument; argument = argument->next) ++count;
  fact few[4] = {0}, *arguments = count <= sizeof few / sizeof *few ? few : job_alloc(a->job, count * sizeof *few),
       *end = arguments;
  for (const expr *argument = call->b; argument; argument = argument->next) *end++ = evaluate(a, argument);
  symbol *callee = direct_callee(call);
  if (callee) {
    callee->is_certainly_called |= a->is_certain;
    return call_function(a, call, callee, arguments);
  }
  const fact pointer = evaluate(a, call->a);
  fact result = {0};
  bool has_candidate = false;
  for (symbol *s = a->program->pointed_to; s; s = s->next_of_kind) {
    if (!takes_arguments_of(call, s)) continue;
    result = fact_union(result, call_function(a, call, s, arguments));
    has_candidate = true;
  }
  if (a->is_recording) check_call_through_pointer(a, call, pointer, has_candidate);
  a->found.can_fail = a->may_end_early = true;
  doubt(a, "calls a function through the pointer", call->a, "");
  return result;
}

/* ---- Expressions ---- */

OWN_FRAME static fact evaluate_conversion(analysis *a, const expr *e) {
  fact value = evaluate(a, e->a);
  const bool from_pointer = e->a->type->kind == TYPE_POINTER, to_pointer = e->type->kind == TYPE_POINTER;
  if (from_pointer && is_integer(e->type)) lose_sight_of(a, value, e->a->type);
  if (from_pointer && is_integer(e->type) && e->type->kind != TYPE_BOOL) reveal(a, e->a->type);
  if (from_pointer && to_pointer && !are_compatible(e->a->type->base, e->type->base)) {
    reveal(a, e->a->type->base);
    a->disguises_pointers |= holds_pointer(e->a->type->base) || holds_pointer(e->type->base);
    note_if_forged(a, e->a->type->base);
    note_if_forged(a, e->type->base);
  }
  if (!from_pointer) note_if_forged(a, e->type);
  value.has_lost_const |= points_to_const(e->a->type) && !points_to_const(e->type);
  return from_pointer && to_pointer ? value : any_value();
}

static compared_pointer as_compared(const analysis *a, fact value, const ctype *t) {
  const bool is_argument = from_host(value.from) == FROM_ARGUMENT;
  const bool was_const = points_to_const(t) || value.has_lost_const;
  const bool is_writable = !was_const || (is_argument && !(value.params & a->params_to_const));
  return (compared_pointer){value.from, t->base->kind == TYPE_FUNCTION || !is_writable};
}

/* A guard sleeps while a reducer merges, since nothing can fail there. Only code that version 0.1 ran on a GPU gets
 * away with that. */
static void check_meeting(analysis *a, const expr *e, const expr *own, fact own_value, const expr *other,
                          fact other_value) {
  const meeting m = meeting_of(&a->named, e->op, own->type, own_value.from, as_compared(a, other_value, other->type));
  if (m == MEETING_NONE) return;
  if (m == MEETING_IN_AN_IMAGE) {
    ((expr *)e)->is_guarded = a->has_guards = a->found.can_fail = a->may_end_early = true;
    doubt(a, "may fail at", e, ", if that compares an address of the host's with one of a copy");
    if (!a->function->is_in_reducer) return;
  }
  const char *cause = describe_meeting(a->job, own);
  if (m != MEETING_ON_A_CPU && a->program->kernel->source->preprocessed) refuse_expr(a->job, other, "%s", cause);
  if (!a->refusal_on_cpu) a->refusal_on_cpu = describe_expr(a->job, other, cause);
}

OWN_FRAME static fact evaluate_binary(analysis *a, const expr *e) {
  const fact first = evaluate(a, e->a), second = evaluate(a, e->b);
  if (is_constant(e->a) || is_constant(e->b)) return any_value();
  reveal(a, e->a->type);
  /* memmove compares pointers, but is right whichever comes first. */
  if (a->is_recording && e->a->type->kind == TYPE_POINTER && a->function->from != ORIGIN_LIBRARY) {
    check_meeting(a, e, e->a, first, e->b, second);
    check_meeting(a, e, e->b, second, e->a, first);
  }
  return any_value();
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

OWN_FRAME static fact evaluate_offset(analysis *a, const expr *e) {
  const fact pointer = evaluate(a, e->a);
  evaluate(a, e->b);
  return pointer;
}

OWN_FRAME static fact evaluate_choice(analysis *a, const expr *e) {
  evaluate(a, e->a);
  a->is_certain = false;
  const fact first = evaluate(a, e->b);
  return fact_union(first, evaluate(a, e->c));
}

static fact evaluate(analysis *a, const expr *e) {
  switch (e->kind) {
  case EXPR_INTEGER:
    if (!e->integer) return (fact){0};
    note_if_forged(a, e->type);
    break;
  case EXPR_LOAD: return load(a, e->a);
  case EXPR_ADDRESS: return address_of_place(a, e->a);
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
    a->found.can_fail = a->may_end_early = true;
    doubt(a, "may fail at", e, ", after which nothing else may run");
    break;
  case EXPR_DEVICE_CODE:
    a->found.has_device_code = true;
    doubt(a, "is written for the GPU:", e, "");
    break;
  default: is_place(e) ? address_of_place(a, e) : evaluate_list(a, e->a);
  }
  return any_value();
}

static bool is_exit(const stmt *s) { return s->kind == STMT_IF && s->body && s->body->kind == STMT_GOTO; }

static void walk(analysis *a, const stmt *s) {
  for (; s; s = s->otherwise) {
    const fact value = evaluate_list(a, s->value);
    if (s->kind == STMT_RETURN && s->value) assign_to(a, a->function, value);
    if (s->kind == STMT_RETURN && value.fixed && is_declared_in(value.fixed, a->function)) hand_out(a, s->value, value);
    if (s->kind == STMT_IF || s->kind == STMT_SWITCH) a->is_certain = false;
    for (const stmt *inner = s->body; inner; inner = inner->next) {
      const bool enters_loop = a->is_certain && s->kind == STMT_LOOP && inner == s->body && is_exit(inner);
      walk(a, inner);
      a->is_certain |= enters_loop;
    }
  }
}

/* ---- The whole kernel ---- */

static void assign_arguments(analysis *a) {
  const kernel_info *kernel = a->program->kernel;
  symbol *param = a->program->iteration->type->signature->params;
  for (int k = 0; k < kernel->rank && param; ++k, param = param->next) assign_to(a, param, any_value());
  for (size_t k = 0; kernel->params[k].name && param; ++k, param = param->next) {
    a->params_to_const |= (uint64_t)points_to_const(param->type) << k;
    if (param->type->kind != TYPE_POINTER) assign_to(a, param, any_value());
    else if (is_copied_array(param, &kernel->params[k]))
      assign_to(a, param, (fact){.objects = COPIED_ARGUMENTS, .from.others = FROM_LOCAL});
    else assign_to(a, param, (fact){.params = UINT64_C(1) << k, .from.others = FROM_ARGUMENT});
  }
}

static void walk_program(analysis *a) {
  a->has_grown = false;
  for (a->function = a->program->reached; a->function; a->function = a->function->next_reached) {
    const symbol *s = a->function;
    const bool is_entry = s == a->program->run || s == a->program->store;
    a->is_certain = s == a->program->iteration || s->is_certainly_called;
    if (s->body && !is_entry) walk(a, s->body);
  }
}

static analysis analyse(job *j, const program *whole) {
  analysis a = {.job = j, .program = whole, .named = survey_named_objects(j, whole)};
  assign_arguments(&a);
  for (int walks = 0; (!walks || a.has_grown) && walks < MAX_WALKS; ++walks) walk_program(&a);
  a.trusts_nothing = a.has_grown;
  if (a.trusts_nothing) a.named.stored = UINT64_MAX;
  a.is_recording = true;
  walk_program(&a);
  if (a.escaped && a.wild_write)
    refuse_expr(j, a.wild_write,
                "may write `%.*s`, of which a device has only a copy; point to that variable only as const",
                NAME_OF(a.escaped->name));
  return a;
}

checked_effects effects_checked_by(const analysis *a) { return (checked_effects){a->may_end_early, a->refusal_on_cpu}; }

checked_effects check_effects(job *j, const program *whole) {
  const analysis a = analyse(j, whole);
  return effects_checked_by(&a);
}

/* The facts are complete by then, so evaluating again changes none. A `return` is credited to no real function. */
analysis *analyse_pointers(job *j, const program *whole) {
  analysis *a = job_alloc(j, sizeof *a);
  *a = analyse(j, whole);
  a->is_recording = false;
  a->function = job_alloc(j, sizeof *a->function);
  *a->function = (symbol){.kind = SYMBOL_FUNCTION, .type = &void_type};
  return a;
}

static pointees pointees_of(fact f) { return (pointees){f.params, f.objects, f.may_be_any}; }
pointees pointees_of_value(analysis *a, const expr *e) { return pointees_of(evaluate(a, e)); }
pointees pointees_of_place(analysis *a, const expr *e) { return pointees_of(address_of_place(a, e)); }
uint64_t escaped_objects(const analysis *a) { return a->escaped_objects; }

/* Each parameter that is used, anywhere in its allocation. */
static kernel_accesses rough_accesses(const analysis *a) {
  static const term anywhere = {.kind = TERM_ANY};
  kernel_access *list = job_alloc(a->job, MAX_PARAMS * sizeof *list), *end = list;
  for (uint64_t left = a->used_params; left; left &= left - 1) {
    const int k = __builtin_ctzll(left);
    const field_info *param = &a->program->kernel->params[k];
    *end++ = (kernel_access){
        k, param->offset, 0, 1, a->found.written_params >> k & 1, false, param->name, param->name, 0, 1, false};
  }
  return (kernel_accesses){list, (size_t)(end - list), &anywhere, 1};
}

kernel_effects find_effects(job *j, const program *whole) {
  analysis a = analyse(j, whole);
  a.found.reads_variables = whole->host_variables || a.has_guards;
  a.found.has_each = whole->has_each;
  a.found.misused_each = whole->misused_each;
  a.found.cost = cost_of_statement(j, whole->iteration->body);
  find_hazards(j, whole, &a.found);
  if (whole->merge_element) {
    a.found.folds = survey_folds(j, whole);
    a.found.written_params |= whole->kernel->array_accumulators;
    a.found.doubt = "stores the totals of an array accumulator"; /* in no iteration, and even if there is none */
  }
  const bool is_followed = !a.found.doubt && follow_accesses(j, whole, &a.found.accesses, NULL);
  a.found.keeps_to_arguments = is_followed || !a.wild_access;
  if (a.found.doubt || is_followed) return a.found;
  if (a.wild_access) doubt(&a, "follows a pointer that is not an argument, in", a.wild_access, "");
  else a.found.accesses = rough_accesses(&a);
  return a.found;
}
