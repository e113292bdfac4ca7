/* Follows expressions. */
#include "lang/effects/follower.h"

static formula number(term_id id) { return (formula){.whole.number = id}; }

/* An operand that C may evaluate before or after its neighbours. */
static formula follow_operand(follower *f, const expr *e) {
  const int outer = f->open_depth;
  f->open_depth = f->call_depth;
  const formula value = follow(f, e);
  f->open_depth = outer;
  return value;
}

/* ---- Memory ---- */

typedef struct touch {
  const expr *source;
  const ctype *type; /* NULL if the bytes are not a value that can be followed */
  int64_t size;
  bool writes, is_atomic;
  formula stored;
  int site;
  bool is_exact;
} touch;

static size_t struct_alignment(const expr *e) {
  size_t most = 1;
  for (; e->kind == EXPR_MEMBER || e->kind == EXPR_DEREF || e->kind == EXPR_OFFSET || e->kind == EXPR_ADDRESS; e = e->a)
    if (e->kind == EXPR_MEMBER && align_of(e->a->type) > most) most = align_of(e->a->type);
  return most;
}

static void note_access(follower *f, const touch *t, term_id pointer, term_id offset) {
  const named_pointer named = f->terms[pointer].pointer;
  const kernel_access access = {named.param,
                                (size_t)term_at(f, pointer).value,
                                offset,
                                t->size,
                                t->writes,
                                t->is_atomic,
                                named.name,
                                .site = t->site,
                                .struct_alignment = struct_alignment(t->source),
                                .is_exact = t->is_exact};
  take_steps(f, f->access_count / 8);
  for (kernel_access *known = f->accesses; known < f->accesses + f->access_count; ++known) {
    if (known->pointer_at != access.pointer_at || known->offset != offset || known->size != access.size ||
        known->site != access.site)
      continue;
    known->writes |= access.writes;
    known->is_atomic |= access.is_atomic;
    known->is_exact |= access.is_exact;
    if (access.struct_alignment > known->struct_alignment) known->struct_alignment = access.struct_alignment;
    return;
  }
  if (f->access_count == MAX_ACCESSES) stop_following(f);
  f->sources[f->access_count] = t->source;
  f->accesses[f->access_count++] = access;
}

/* In `x[k] + next(&k)` and in `{k++, k++}`, the compiler chooses which comes first. */
static void distrust_if_unordered(follower *f, term_id object) {
  const own_object own = f->terms[object].object;
  const bool is_unordered = !own.variable || own.variable->is_addressed
                                ? own.call_depth <= f->open_depth
                                : own.call_depth == f->list_depth && own.variable->kind == SYMBOL_LOCAL;
  if (!is_unordered || is_untrusted(f, object)) return;
  untrusted_object *added = job_alloc(f->job, sizeof *added);
  *added = (untrusted_object){f->untrusted, object};
  f->untrusted = added;
}

/* Through a pointer that may have several targets, no value is followed. */
static void touch_each_target(follower *f, const touch *t, term_id base, term_id offset, term_id guard) {
  const term target = term_at(f, base);
  if (guard == NO_TERM || base == NO_TERM || offset == NO_TERM) return;
  take_steps(f, 1);
  if (++f->job->depth > MAX_DEPTH) stop_following(f);
  if (target.kind == TERM_POINTER) {
    note_access(f, t, base, combine(f, TERM_WHEN, guard, offset));
  } else if (target.kind == TERM_WHEN) {
    touch_each_target(f, t, target.b, offset, combine(f, TERM_WHEN, target.a, guard));
  } else if (target.kind == TERM_EITHER) {
    touch_each_target(f, t, target.a, offset, guard);
    touch_each_target(f, t, target.b, offset, guard);
  } else if (target.kind != TERM_OBJECT) {
    stop_following(f);
  } else if (t->writes) {
    distrust_if_unordered(f, base);
    write_object(f, base, offset, t->size, NULL, (formula){0});
  }
  if (f->map && target.kind == TERM_OBJECT) f->map->sites[t->site].can_move = false;
  --f->job->depth;
}

static formula touch_memory(follower *f, touch *t, scalar address) {
  if (term_at(f, address.base).kind != TERM_OBJECT || !t->type) {
    t->site = note_site(f, t->source, t->writes);
    t->is_exact = !f->here.is_inexact && term_at(f, address.base).kind == TERM_POINTER;
    touch_each_target(f, t, address.base, address.number, f->here.guard);
    return (formula){0};
  }
  if (!t->writes) return read_object(f, address.base, address.number, t->type);
  distrust_if_unordered(f, address.base);
  write_object(f, address.base, address.number, t->size, t->type, t->stored);
  return t->stored;
}

static touch touch_of_place(const expr *place) {
  const member *field = place->kind == EXPR_MEMBER && place->member->is_bit_field ? place->member : NULL;
  return field ? (touch){place, .size = (field->first_bit + field->width + 7) / 8}
               : (touch){place, place->type, .size = (int64_t)size_of(place->type)};
}

static formula load(follower *f, const expr *place, scalar address) {
  touch t = touch_of_place(place);
  return touch_memory(f, &t, address);
}

/* A bit-field may not keep the value that it is given. */
static formula store(follower *f, const expr *place, scalar address, formula value) {
  touch t = touch_of_place(place);
  t.writes = true;
  t.stored = value;
  touch_memory(f, &t, address);
  return t.type ? value : (formula){0};
}

/* ---- Places ---- */

static scalar start_of(follower *f, term_id object) { return (scalar){object, constant_term(f, 0)}; }

static void hold(follower *f, term_id object, const ctype *type, formula value) {
  write_object(f, object, constant_term(f, 0), (int64_t)size_of(type), type, value);
}

static scalar address_of_literal(follower *f, const expr *e) {
  const term_id object = object_of(f, e->symbol, e->symbol);
  write_object(f, object, ANY_TERM, 0, NULL, (formula){0});
  const int outer = f->list_depth;
  f->list_depth = f->call_depth;
  for (const initial_value *v = e->symbol->initial; v; v = v->next) {
    const formula value = v->value ? follow_operand(f, v->value) : (formula){0};
    write_object(f, object, constant_term(f, (int64_t)v->offset), v->bit_field ? 0 : (int64_t)size_of(v->type), v->type,
                 value);
  }
  f->list_depth = outer;
  return start_of(f, object);
}

static scalar address_of(follower *f, const expr *e, bool is_accessed);

/* Only a subscript that is applied at once is taken to stay inside its array. */
static scalar moved_pointer(follower *f, const expr *sum, bool is_accessed) {
  const ctype *array = is_accessed && sum->a->kind == EXPR_ADDRESS ? sum->a->a->type : &void_type;
  const bool is_inner_array = array->kind == TYPE_ARRAY && array->length > 1 && array->base == sum->stride;
  const int outer = f->open_depth;
  f->open_depth = f->call_depth;
  scalar pointer = is_inner_array ? address_of(f, sum->a->a, true) : follow(f, sum->a).whole;
  const term_id index = follow(f, sum->b).whole.number;
  f->open_depth = outer;
  const int64_t size = (int64_t)size_of(sum->stride);
  pointer.number = make_term(f, (term){is_inner_array ? TERM_ELEMENT : TERM_SUM, .a = pointer.number,
                                       .b = combine(f, TERM_PRODUCT, index, constant_term(f, size)),
                                       .value = is_inner_array ? (array->length - 1) * size : 0});
  return pointer;
}

static scalar address_of(follower *f, const expr *e, bool is_accessed) {
  take_steps(f, 1);
  if (++f->job->depth > MAX_DEPTH) stop_following(f);
  scalar address;
  if (e->kind == EXPR_VARIABLE) {
    address = start_of(f, object_of(f, e->symbol, e->symbol));
  } else if (e->kind == EXPR_DEREF) {
    address = e->a->kind == EXPR_OFFSET ? moved_pointer(f, e->a, is_accessed) : follow(f, e->a).whole;
  } else if (e->kind == EXPR_MEMBER) {
    address = address_of(f, e->a, is_accessed);
    address.number = plus(f, address.number, (int64_t)e->member->offset);
  } else if (e->kind == EXPR_LITERAL) {
    address = address_of_literal(f, e);
  } else { /* a struct that a call returned */
    const formula value = follow(f, e);
    address = start_of(f, object_of(f, e, NULL));
    hold(f, address.base, e->type, value);
  }
  --f->job->depth;
  return address;
}

static scalar address_of_operand(follower *f, const expr *place) {
  const int outer = f->open_depth;
  f->open_depth = f->call_depth;
  const scalar address = address_of(f, place, true);
  f->open_depth = outer;
  return address;
}

static formula follow_assignment(follower *f, const expr *e) {
  const formula value = e->a->kind == EXPR_VARIABLE ? follow(f, e->b) : follow_operand(f, e->b);
  return store(f, e->a, address_of_operand(f, e->a), value);
}

static formula follow_update(follower *f, const expr *e) {
  if (e->b) follow_operand(f, e->b);
  const scalar address = address_of_operand(f, e->a);
  const formula old = load(f, e->a, address);
  const term_id held = object_of(f, e->symbol, e->symbol);
  hold(f, held, e->type, old);
  const formula stored = store(f, e->a, address, follow_operand(f, e->c));
  hold(f, held, e->type, (formula){0});
  return e->op ? old : stored;
}

/* ---- Calls ---- */

/* A primitive touches one element of each pointer, or as many bytes as its last argument says if they are `void *`. */
static formula call_primitive(follower *f, const expr *call, const symbol *function, const formula *arguments) {
  note_cost(f, call);
  term_id count = ANY_TERM;
  size_t k = 0;
  for (const expr *e = call->b; e; e = e->next, ++k) count = is_integer(e->type) ? arguments[k].whole.number : ANY_TERM;
  const term_id bytes =
      make_term(f, (term){TERM_BETWEEN, 64, true, constant_term(f, 0), plus(f, count, -1), INT64_MAX});
  k = 0;
  for (const symbol *param = function->type->signature->params; param; param = param->next, ++k) {
    if (param->type->kind != TYPE_POINTER) continue;
    const ctype *pointee = param->type->base;
    scalar address = arguments[k].whole;
    if (pointee->kind == TYPE_VOID) address.number = combine(f, TERM_SUM, address.number, bytes);
    touch_memory(f,
                 &(touch){call, .size = pointee->kind == TYPE_VOID ? 1 : (int64_t)pointee->size,
                          .writes = !(pointee->qualifiers & QUALIFIER_CONST),
                          .is_atomic = token_starts_with(function->name->t, "cx_atomic_")},
                 address);
  }
  const bool returns_first = call->type->kind == TYPE_POINTER && call->b && call->b->type->kind == TYPE_POINTER;
  return returns_first ? arguments[0] : (formula){0};
}

static formula follow_call(follower *f, const expr *call) {
  const symbol *function = direct_callee(call);
  if (!function || !takes_arguments_of(call, function)) stop_following(f);
  size_t count = 0;
  for (const expr *e = call->b; e; e = e->next) ++count;
  formula *arguments = job_alloc(f->job, (count + 1) * sizeof *arguments), *argument = arguments;
  for (const expr *e = call->b; e; e = e->next) *argument++ = follow_operand(f, e);
  if (is_primitive(function)) return call_primitive(f, call, function, arguments);
  ++f->call_depth;
  argument = arguments;
  for (const symbol *param = function->type->signature->params; param; param = param->next)
    hold(f, object_of(f, param, param), param->type, *argument++);
  const int route = f->route;
  take_turn(f, call, 0);
  const formula result = follow_body(f, function);
  f->route = route;
  --f->call_depth;
  forget_objects_of_calls(f);
  return result;
}

/* ---- Arithmetic ---- */

static term_id times(follower *f, term_id a, int64_t factor) {
  return combine(f, TERM_PRODUCT, a, constant_term(f, factor));
}

static term_id shifted_left(follower *f, term_id a, term_id count) {
  const term by = term_at(f, count);
  return by.kind == TERM_CONSTANT && by.value >= 0 && by.value < 63 ? times(f, a, INT64_C(1) << by.value) : ANY_TERM;
}

static term_id operate(follower *f, int op, bool is_unsigned, term_id a, term_id b) {
  const bool is_reversed = op == '>' || op == OP_AT_MOST;
  term t = {.is_unsigned = is_unsigned, .a = is_reversed ? b : a, .b = is_reversed ? a : b};
  switch (op) {
  case '+': return combine(f, TERM_SUM, a, b);
  case '-': return combine(f, TERM_SUM, a, times(f, b, -1));
  case '*': return combine(f, TERM_PRODUCT, a, b);
  case '&': return combine(f, TERM_AND, a, b);
  case OP_SHIFT_LEFT: return shifted_left(f, a, b);
  case OP_EQUAL: return combine(f, TERM_EQUAL, a, b);
  case OP_UNEQUAL: return negation(f, combine(f, TERM_EQUAL, a, b));
  case '/': t.kind = TERM_QUOTIENT; break;
  case '%': t.kind = TERM_REMAINDER; break;
  case OP_SHIFT_RIGHT: t.kind = TERM_SHIFT_RIGHT; break;
  default: t.kind = is_comparison(op) ? TERM_LESS : TERM_ANY;
  }
  if (t.kind == TERM_ANY) return ANY_TERM;
  return op == OP_AT_MOST || op == OP_AT_LEAST ? negation(f, make_term(f, t)) : make_term(f, t);
}

static bool is_followed_integer(const ctype *t) { return is_integer(t) && t->bits <= 64; }

static formula follow_binary(follower *f, const expr *e) {
  const term_id a = follow_operand(f, e->a).whole.number, b = follow_operand(f, e->b).whole.number;
  if (!is_followed_integer(e->a->type)) return (formula){0};
  const term_id result = operate(f, e->op, e->a->type->is_unsigned, a, b);
  return number(is_comparison(e->op) ? result : converted(f, result, e->type));
}

static formula follow_unary(follower *f, const expr *e) {
  const term_id negated = times(f, follow(f, e->a).whole.number, -1);
  return number(converted(f, e->op == '~' ? plus(f, negated, -1) : negated, e->type));
}

static formula follow_conversion(follower *f, const expr *e) {
  const formula value = follow(f, e->a);
  const ctype *from = e->a->type, *to = e->type;
  if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER) return value;
  return is_followed_integer(from) ? number(converted(f, value.whole.number, to)) : (formula){0};
}

static formula follow_constant(follower *f, const expr *e) {
  if (e->type->kind == TYPE_POINTER) return e->integer ? (formula){0} : (formula){.whole = {NO_TERM, NO_TERM}};
  return number(is_followed_integer(e->type) ? constant_term(f, (int64_t)e->integer) : ANY_TERM);
}

/* ---- Order ---- */

static formula follow_choice(follower *f, const expr *e) {
  const path second = split_path(f, follow(f, e->a).whole.number);
  const term_id result = object_of(f, e, NULL);
  ++f->open_choices;
  hold(f, result, e->type, follow(f, e->b));
  const path first = f->here;
  f->here = second;
  hold(f, result, e->type, follow(f, e->c));
  --f->open_choices;
  join_path(f, first);
  const formula value = read_object(f, result, constant_term(f, 0), e->type);
  hold(f, result, e->type, (formula){0});
  return value;
}

static formula follow_list(follower *f, const expr *e, formula (*each)(follower *, const expr *)) {
  formula last = {0};
  for (; e; e = e->next) last = each(f, e);
  return last;
}

/* A jump out of an operand may come before or after the other operands, so it is not followed. */
static formula follow_block(follower *f, const expr *e) {
  const int outer = f->list_depth;
  const int64_t began = f->steps;
  f->list_depth = 0;
  follow_statement(f, e->block);
  const formula value = follow_list(f, e->b, follow);
  f->list_depth = outer;
  for (const jump *j = f->open_depth == f->call_depth ? f->jumps : NULL; j; j = j->next) {
    take_steps(f, 1);
    if (j->time > began) stop_following(f);
  }
  return value;
}

static formula follow_by_kind(follower *f, const expr *e) {
  switch (e->kind) {
  case EXPR_INTEGER: return follow_constant(f, e);
  case EXPR_REAL: break;
  case EXPR_LOAD: return load(f, e->a, address_of(f, e->a, true));
  case EXPR_ADDRESS: return (formula){.whole = address_of(f, e->a, false)};
  case EXPR_CONVERT: return follow_conversion(f, e);
  case EXPR_UNARY: return follow_unary(f, e);
  case EXPR_BINARY: return follow_binary(f, e);
  case EXPR_OFFSET: return (formula){.whole = moved_pointer(f, e, false)};
  case EXPR_CHOICE: return follow_choice(f, e);
  case EXPR_ASSIGN: return follow_assignment(f, e);
  case EXPR_UPDATE: return follow_update(f, e);
  case EXPR_SEQUENCE: return follow_list(f, e->a, follow);
  case EXPR_BLOCK: return follow_block(f, e);
  case EXPR_CALL: return follow_call(f, e);
  case EXPR_LANES: follow_list(f, e->a, follow_operand); break;
  case EXPR_FAIL:
  case EXPR_DEVICE_CODE: stop_following(f);
  default: address_of(f, e, false);
  }
  return (formula){0};
}

formula follow(follower *f, const expr *e) {
  if (f->here.guard == NO_TERM) return (formula){0};
  take_steps(f, 1);
  if (++f->job->depth > MAX_DEPTH) stop_following(f);
  const formula value = follow_by_kind(f, e);
  if ((e->kind == EXPR_BINARY || e->kind == EXPR_UNARY) && value.whole.number == ANY_TERM) note_cost(f, e);
  --f->job->depth;
  return value;
}
