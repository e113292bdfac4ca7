/* The builtins that cannot be functions of the library: they take types, or any type, or end the iteration. */
#include "lang/parse/parser.h"

#include <math.h>
#include <string.h>

/* Each function below starts after the opening parenthesis. Whatever it leaves of the arguments is skipped. */
typedef expr *builtin_parser(parser *p, token name);

static expr *first_argument(parser *p) { return value_of(p, parse_assignment(p)); }

static expr *next_argument(parser *p) {
  expect(p, ',');
  return first_argument(p);
}

static void skip_one(parser *p) {
  skip_argument(p);
  expect(p, ',');
}

static expr *integer(parser *p, int value) { return integer_constant(p, &int_type, (wide_bits)value); }

/* ---- Questions to the compiler ---- */

static expr *choose_expr(parser *p, token name) {
  (void)name;
  const bool takes_first = parse_integer_constant(p)->integer;
  expect(p, ',');
  if (!takes_first) skip_one(p);
  return parse_assignment(p);
}

static expr *types_compatible(parser *p, token name) {
  (void)name;
  const ctype *first = parse_type_name(p);
  expect(p, ',');
  return integer(p, host_finds_compatible(p, first, parse_type_name(p)));
}

static expr *offset_of(parser *p, token name) {
  (void)name;
  expr *e = dereference(p, integer_constant(p, pointer_to(p, parse_type_name(p)), 0));
  expect(p, ',');
  for (int count = 0; p->at->id != ')'; ++count) {
    if (count > MAX_NESTING) refuse_syntax(p);
    if (take(p, '[')) {
      e = subscript(p, e, parse_expression(p));
      expect(p, ']');
    } else {
      take(p, '.');
      e = parse_member(p, e);
    }
  }
  return convert(p, address_of(p, e), &size_type);
}

/* An optimiser may answer yes more often, so a correct program gives the same result for either answer. */
static expr *is_constant_value(parser *p, token name) {
  (void)name;
  return integer(p, is_constant(first_argument(p)));
}

static expr *classify_type(parser *p, token name) {
  (void)name;
  static const int classes[] = {[TYPE_BOOL] = 1,   [TYPE_INTEGER] = 1, [TYPE_POINTER] = 5, [TYPE_REAL] = 8,
                                [TYPE_OPAQUE] = 8, [TYPE_COMPLEX] = 9, [TYPE_RECORD] = 12, [TYPE_VECTOR] = -1};
  const ctype *t = first_argument(p)->type;
  return integer(p, classes[t->kind] + (t->kind == TYPE_RECORD && t->record->is_union));
}

static expr *unknown_size(parser *p, token name) {
  (void)name;
  skip_one(p);
  return integer_constant(p, &size_type, parse_integer_constant(p)->integer < 2 ? SIZE_MAX : 0);
}

/* ---- Hints ---- */

static expr *hinted_value(parser *p, token name) {
  expr_list before = {0};
  const ctype *type = token_is(name, "__builtin_assume_aligned") ? pointer_to(p, &void_type) : &long_type;
  expr *value = convert(p, first_argument(p), type), *hint = next_argument(p);
  if (is_constant(hint)) return value;
  append(&before, hint);
  return sequence(p, before, value);
}

static expr *only_a_hint(parser *p, token name) {
  return token_is(name, "__builtin_prefetch") ? convert(p, first_argument(p), &void_type) : nothing(p);
}

/* ---- Numbers ---- */

static expr *special_number(parser *p, token name) {
  const char last = name.text[name.length - 1];
  const bool is_double = token_is_among(name, "__builtin_inf __builtin_huge_val __builtin_nan");
  const bool is_nan = token_starts_with(name, "__builtin_nan");
  if (is_nan && !token_is(p->at->t, "\"\"")) refuse_syntax(p);
  return real_constant(p,
                       is_double     ? &double_type
                       : last == 'f' ? &float_type
                                     : &long_double_type,
                       is_nan ? NAN : INFINITY);
}

static expr *bit_cast(parser *p, token name) {
  (void)name;
  const ctype *type = unqualified(p, sized(p, parse_type_name(p)));
  return reinterpret(p, next_argument(p), type);
}

static expr *make_complex(parser *p, token name) {
  (void)name;
  expr_list parts = {0};
  append(&parts, first_argument(p));
  append(&parts, convert(p, next_argument(p), parts.first->type));
  return from_lanes(p, complex_of(p, parts.first->type), parts);
}

static expr *is_below_zero(parser *p, const expr *held) { return binary(p, '<', again(p, held), integer(p, 0)); }

/* Whether `stored` has less than all of `a op b`, for numbers of any width. */
static expr *differs_beyond_128_bits(parser *p, int op, const expr *a, const expr *b, const expr *stored) {
  const char *name = op == '+' ? "cx_sum_above_128_" : op == '-' ? "cx_difference_above_128_" : "cx_product_above_128_";
  expr_list arguments = {0};
  append(&arguments, again(p, a));
  append(&arguments, is_below_zero(p, a));
  append(&arguments, again(p, b));
  append(&arguments, is_below_zero(p, b));
  expr *above = call(p, variable(p, find_library_symbol(p, (token){TOKEN_NAME, name, strlen(name)})), arguments);
  return binary(p, OP_UNEQUAL, above, unary(p, '-', is_below_zero(p, stored)));
}

/* With operands and a result of up to 64 bits, the low 128 bits tell all. Only the product of two huge unsigned numbers
 * does not fit them, and it wraps to less than -2^64, which no such result equals either. */
static expr *checked_arithmetic(parser *p, token name) {
  const ctype *wide = integer_type(16, true);
  const char *text = job_print(p->job, "%.*s", (int)name.length, name.text);
  const int op = strstr(text, "add") ? '+' : strstr(text, "sub") ? '-' : '*';
  expr_list before = {0};
  expr *a = first_argument(p), *b = next_argument(p), *result = dereference(p, next_argument(p));
  const ctype *t = result->type;
  if (!is_integer(t)) refuse_operand(p, result);
  const bool takes_any = token_is_among(name, "__builtin_add_overflow __builtin_sub_overflow __builtin_mul_overflow");
  a = hold(p, &before, takes_any ? a : convert(p, a, t));
  b = hold(p, &before, takes_any ? b : convert(p, b, t));
  const expr *low = hold(p, &before, binary(p, op, convert(p, again(p, a), wide), convert(p, again(p, b), wide)));
  const expr *stored = hold(p, &before, assign(p, result, again(p, low)));
  expr *differs = binary(p, OP_UNEQUAL, again(p, stored), again(p, low));
  if (t->size > 8 || a->type->size > 8 || b->type->size > 8)
    differs = binary(p, '|', differs, differs_beyond_128_bits(p, op, a, b, stored));
  return sequence(p, before, convert(p, differs, &bool_type));
}

/* ---- Vectors ---- */

static expr *vector_argument(parser *p, expr_list *before, expr *e) {
  if (e->type->kind != TYPE_VECTOR) refuse_operand(p, e);
  return hold(p, before, e);
}

static expr *lane_of_two(parser *p, const expr *a, const expr *b, wide_bits k) {
  const wide_bits first_length = (wide_bits)a->type->length;
  k %= first_length + (wide_bits)b->type->length;
  return convert(p, k < first_length ? lane(p, a, (int64_t)k) : lane(p, b, (int64_t)(k - first_length)), a->type->base);
}

static expr *shuffle_by_constants(parser *p, token name) {
  (void)name;
  expr_list before = {0}, lanes = {0};
  const expr *a = vector_argument(p, &before, first_argument(p)), *b = vector_argument(p, &before, next_argument(p));
  size_t bytes = 0;
  for (; take(p, ','); bytes += a->type->base->size)
    append(&lanes, lane_of_two(p, a, b, parse_integer_constant(p)->integer));
  const ctype *type = vector_of(p, a->type->base, bytes);
  return sequence(p, before, from_lanes(p, type, lanes));
}

static expr *shuffle_by_mask(parser *p, token name) {
  (void)name;
  expr_list before = {0}, lanes = {0};
  const expr *a = vector_argument(p, &before, first_argument(p)), *b = vector_argument(p, &before, next_argument(p));
  const bool has_two = p->at->id == ',';
  const expr *mask = has_two ? vector_argument(p, &before, next_argument(p)) : b;
  const int64_t length = a->type->length;
  if (mask->type->length != length || b->type->length != length) refuse_operand(p, mask);
  for (int64_t k = 0; k < length; ++k) {
    expr *from_a = subscript(p, again(p, a), binary(p, '&', lane(p, mask, k), integer(p, (int)length - 1)));
    expr *from_b =
        subscript(p, again(p, has_two ? b : a), binary(p, '&', lane(p, mask, k), integer(p, (int)length - 1)));
    append(&lanes, convert(p, choice(p, binary(p, '&', lane(p, mask, k), integer(p, (int)length)), from_b, from_a),
                           a->type->base));
  }
  return sequence(p, before, from_lanes(p, a->type, lanes));
}

static expr *convert_vector(parser *p, token name) {
  (void)name;
  expr_list before = {0}, lanes = {0};
  const expr *a = vector_argument(p, &before, first_argument(p));
  expect(p, ',');
  const ctype *type = unqualified(p, parse_type_name(p));
  if (type->kind != TYPE_VECTOR || type->length != a->type->length) refuse_operand(p, a);
  for (int64_t k = 0; k < type->length; ++k) append(&lanes, convert(p, lane(p, a, k), type->base));
  return sequence(p, before, from_lanes(p, type, lanes));
}

/* ---- <stdarg.h>. A va_list starts with a pointer into the array that parse/calls.c makes. ---- */

static expr *next_vararg_of(parser *p, expr *list) {
  if (list->type->kind == TYPE_RECORD) list = address_of(p, list);
  return dereference(p, convert(p, list, pointer_to(p, &byte_pointer_type)));
}

static expr *vararg_start(parser *p, token name) {
  expr *cursor = next_vararg_of(p, parse_assignment(p));
  if (token_is(name, "__builtin_va_copy")) {
    expect(p, ',');
    return assign(p, cursor, next_vararg_of(p, parse_assignment(p)));
  }
  if (!p->frame->function || !p->frame->function->varargs) refuse_syntax(p);
  return assign(p, cursor, variable(p, p->frame->function->varargs));
}

static expr *vararg_next(parser *p, token name) {
  (void)name;
  expr *cursor = next_vararg_of(p, parse_assignment(p));
  expect(p, ',');
  const ctype *type = sized(p, parse_type_name(p));
  expr *step =
      integer_constant(p, &size_type, (size_of(type) + VARARG_ALIGNMENT - 1) / VARARG_ALIGNMENT * VARARG_ALIGNMENT);
  return value_of(p, dereference(p, convert(p, update(p, cursor, '+', step, true), pointer_to(p, type))));
}

/* ---- Output and failure ---- */

/* Returns the library's function that prints to the stream. */
static const char *parse_stream(parser *p) {
  const lexeme *first = p->at, *name = first->id == '(' ? first + 1 : first;
  skip_argument(p);
  if (p->at - first > 3 || !token_is_among(name->t, "stdout stderr"))
    refuse_at(p, first, "`%s` is a file, but a kernel can print only to stdout and stderr",
              lexemes_spell(p->job, first, p->at));
  return token_is(name->t, "stdout") ? "printf" : "cx_print_error";
}

static expr *print_formatted(parser *p, token name) {
  const bool has_stream = !token_is(name, "__printf_chk") && !token_is(name, "__builtin___printf_chk");
  const char *printer = has_stream ? parse_stream(p) : "printf";
  if (has_stream) expect(p, ',');
  if (name.text[name.length - 1] == 'k') skip_one(p); /* the level of _FORTIFY_SOURCE */
  expr *callee = variable(p, find_library_symbol(p, (token){TOKEN_NAME, printer, strlen(printer)}));
  return call(p, callee, parse_arguments(p));
}

static expr *print_plain(parser *p, token name) {
  const char *format = token_is(name, "fputs") ? "%s" : "%c";
  expr *value = first_argument(p);
  expect(p, ',');
  return call_library(p, parse_stream(p), string_literal(p, p->char_type, format, strlen(format)), value);
}

static expr *flush_stream(parser *p, token name) {
  (void)name;
  parse_stream(p);
  return integer(p, 0);
}

static expr *failure(parser *p, const char *what) {
  expr *e = new_expr(p, EXPR_FAIL, &void_type, NULL);
  e->message = job_print(p->job, "%s:%d: %s", p->at->file, p->at->line, what);
  return e;
}

static expr *failed_assertion(parser *p, token name) {
  (void)name;
  const expr *text = p->at->id == ID_STRING ? parse_strings(p) : NULL;
  const bool is_spelled = text && text->type->base->size == 1;
  return failure(p, is_spelled ? job_print(p->job, "the assertion `%s` failed", text->symbol->bytes)
                               : "an assertion failed");
}

static expr *end_of_program(parser *p, token name) {
  expr_list before = {0};
  if (p->at->id != ')') append(&before, first_argument(p));
  return sequence(p, before, failure(p, job_print(p->job, "%.*s was called", (int)name.length, name.text)));
}

/* ---- The library's own kernels ---- */

/* Text for the GPU's compiler. It may name the kernel's parameters, and functions and types that start with cx_. */
static expr *device_code(parser *p, token name) {
  (void)name;
  expr *e = new_expr(p, EXPR_DEVICE_CODE, &void_type, NULL);
  expr_list names = {0};
  for (const lexeme *end = p->at - 1 + p->at[-1].span; p->at != end; ++p->at) {
    symbol *s = p->at->id == ID_NAME ? find_local_symbol(p, p->at->t) : NULL;
    if (!s && token_starts_with(p->at->t, "cx_")) s = find_symbol(p, p->at->t);
    if (!s) continue;
    s->is_addressed = true;
    append(&names, variable(p, s));
  }
  e->a = names.first;
  return e;
}

/* ---- The table ---- */

static builtin_parser *find_builtin(token name) {
  static const struct {
    const char *names;
    builtin_parser *parse;
  } builtins[] = {
      {"__builtin_choose_expr", choose_expr},
      {"__builtin_types_compatible_p", types_compatible},
      {"__builtin_offsetof", offset_of},
      {"__builtin_constant_p", is_constant_value},
      {"__builtin_classify_type", classify_type},
      {"__builtin_object_size __builtin_dynamic_object_size", unknown_size},
      {"__builtin_expect __builtin_expect_with_probability __builtin_assume_aligned", hinted_value},
      {"__builtin_prefetch __builtin_assume __builtin_unreachable __builtin_va_end", only_a_hint},
      {"__builtin_inf __builtin_inff __builtin_infl __builtin_huge_val __builtin_huge_valf __builtin_huge_vall "
       "__builtin_nan __builtin_nanf __builtin_nanl",
       special_number},
      {"__builtin_bit_cast", bit_cast},
      {"__builtin_complex", make_complex},
      {"__builtin_shufflevector", shuffle_by_constants},
      {"__builtin_shuffle", shuffle_by_mask},
      {"__builtin_convertvector", convert_vector},
      {"__builtin_va_start __builtin_va_copy", vararg_start},
      {"__builtin_va_arg", vararg_next},
      {"fprintf __fprintf_chk __printf_chk __builtin___fprintf_chk __builtin___printf_chk", print_formatted},
      {"fputs fputc putc", print_plain},
      {"fflush", flush_stream},
      {"cx_device_code_", device_code},
      {"__assert_fail", failed_assertion},
      {"abort exit _Exit _exit quick_exit __builtin_abort __builtin_exit __builtin_trap", end_of_program}};
  for (size_t k = 0; k < sizeof builtins / sizeof *builtins; ++k)
    if (token_is_among(name, builtins[k].names)) return builtins[k].parse;
  static const char checked[] = "_overflow";
  const bool is_checked = token_starts_with(name, "__builtin_") && name.length > sizeof "__builtin_" + sizeof checked &&
                          memcmp(name.text + name.length - strlen(checked), checked, strlen(checked)) == 0;
  return is_checked ? checked_arithmetic : NULL;
}

expr *parse_builtin(parser *p) {
  const lexeme *name = p->at;
  builtin_parser *parse = find_builtin(name->t);
  if (!parse) return NULL;
  p->at += 2;
  expr *e = parse(p, name->t);
  p->at = lexeme_skip(name + 1);
  return e;
}
