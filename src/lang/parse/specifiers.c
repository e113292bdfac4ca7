/* The start of a declaration: its type, storage class and attributes. */
#include "lang/parse/parser.h"

/* ---- Attributes ---- */

enum { LARGEST_ALIGNMENT_OF_A_TYPE = 16, MAX_ALIGNMENT = 1 << 16 };

/* These change what a program does. The rest only steer warnings, the optimiser or the linker. */
static const char refused_attributes[] =
    "cleanup scalar_storage_order ms_struct alias ifunc weak weakref ext_vector_type matrix_type address_space";

static void raise_alignment(parser *p, attributes *a, wide_bits align) {
  if (align > MAX_ALIGNMENT || (align & (align - 1)))
    refuse_at(p, p->at, "an alignment in a kernel is a power of two up to %d", MAX_ALIGNMENT);
  if (a->has_c23_form && align && a->align && align != a->align)
    refuse_at(p, p->at, "which of two alignments counts depends on the compiler if one is in `[[ ]]`; give just one");
  if (align > a->align) a->align = (size_t)align;
  if (align) a->last_align = (size_t)align;
}

/* `copy` takes the attributes of its operand. A function has none that would change a layout. */
static bool names_function(parser *p, const lexeme *operand) {
  const symbol *s = operand->id == ID_NAME && operand[1].id == ')' ? find_symbol(p, operand->t) : NULL;
  return s && s->kind == SYMBOL_FUNCTION;
}

static void parse_attribute(parser *p, attributes *a) {
  const lexeme *at = p->at++;
  const token name = without_underscores(at->t);
  const lexeme *after = p->at->id == '(' ? lexeme_skip(p->at) : p->at;
  const bool has_operand = take(p, '(') && p->at->id != ')';
  if (token_is_among(name, refused_attributes) || (token_is(name, "copy") && !names_function(p, p->at)))
    refuse_at(p, at, "the attribute or pragma `%.*s` is not available in a kernel; write the declaration without it",
              NAME_OF(at));
  if (token_is(name, "aligned"))
    raise_alignment(p, a, has_operand ? parse_integer_constant(p)->integer : LARGEST_ALIGNMENT_OF_A_TYPE);
  if (token_is(name, "vector_size")) a->vector_bytes = (size_t)parse_integer_constant(p)->integer;
  if (token_is(name, "mode")) a->mode = expect(p, ID_NAME);
  if (token_is(name, "packed")) a->is_packed = true;
  if (token_is(name, "section")) a->has_section = true;
  if (token_is(name, "overloadable")) a->is_overloadable = p->compiler.is_clang;
  if (token_is(name, "transparent_union")) p->has_transparent_union = true;
  if (token_is(name, "enable_if")) a->has_enable_if = true;
  if (token_is(name, "always_inline")) a->inlining = INLINE_ALWAYS;
  if (token_is(name, "noinline")) a->inlining = INLINE_NEVER;
  p->at = after;
}

/* attributes: ( __attribute__ (( attribute, ... )) )* */
void parse_attributes(parser *p, attributes *a) {
  while (take(p, KW_ATTRIBUTE)) {
    expect(p, '(');
    expect(p, '(');
    while (!take(p, ')'))
      if (!take(p, ',')) p->at->t.kind == TOKEN_NAME ? parse_attribute(p, a) : refuse_syntax(p);
    expect(p, ')');
  }
}

/* c23-attributes: ( [[ ( ( prefix :: )? attribute ), ... ]] )*. One with no prefix changes no result. */
void parse_c23_attributes(parser *p, attributes *a) {
  while (opens_c23_attributes(p->at)) {
    const lexeme *opener = p->at;
    a->has_c23_form = true;
    for (p->at += 2; !take(p, ']');) {
      if (take(p, ',')) continue;
      const lexeme *prefix = p->at;
      p->at = lexeme_skip(p->at);
      if (!take(p, ':')) continue;
      if (!take(p, ':') || !token_is(without_underscores(prefix->t), "gnu") || p->at->t.kind != TOKEN_NAME) {
        p->at = opener;
        refuse_syntax(p);
      }
      parse_attribute(p, a);
    }
    expect(p, ']');
  }
}

static const ctype *in_mode(parser *p, const ctype *t, const lexeme *mode) {
  static const ctype half_type = {TYPE_OPAQUE, .size = 2, .align = 2},
                     quad_type = {TYPE_OPAQUE, .size = 16, .align = 16};
  static const char *const integer_modes[] = {"QI byte", "HI", "SI", "DI word pointer", "TI"};
  const token name = without_underscores(mode->t);
  for (size_t k = 0; k < sizeof integer_modes / sizeof *integer_modes; ++k)
    if (token_is_among(name, integer_modes[k])) return integer_type((size_t)1 << k, t->is_unsigned);
  if (token_is(name, "HF")) return &half_type;
  if (token_is(name, "SF")) return &float_type;
  if (token_is(name, "DF")) return &double_type;
  if (token_is(name, "TF")) return &quad_type;
  refuse_at(p, mode, "the mode `%.*s` is not available in a kernel; use a standard type", NAME_OF(mode));
}

const ctype *apply_type_attributes(parser *p, const ctype *t, attributes *a) {
  if (a->mode && !is_number(t)) refuse_syntax(p);
  if (a->mode) t = qualified(p, in_mode(p, t, a->mode), t->qualifiers);
  if (a->vector_bytes) t = vector_of(p, t, a->vector_bytes);
  a->mode = NULL;
  a->vector_bytes = 0;
  return t;
}

/* ---- Types ---- */

typedef struct type_words {
  uint8_t count[KW_COMPLEX - KW_VOID + 1];
  bool has_any;
  const ctype *named; /* by a typedef, a tag or typeof */
} type_words;

static int count_of(const type_words *w, int keyword) { return w->count[keyword - KW_VOID]; }

static const ctype *real_part_of_words(const parser *p, const type_words *w) {
  const bool is_unsigned = count_of(w, KW_UNSIGNED);
  if (w->named) return w->named;
  if (count_of(w, KW_VOID)) return &void_type;
  if (count_of(w, KW_BOOL)) return &bool_type;
  if (count_of(w, KW_FLOAT)) return &float_type;
  if (count_of(w, KW_DOUBLE)) return count_of(w, KW_LONG) ? &long_double_type : &double_type;
  if (count_of(w, KW_CHAR)) return is_unsigned || count_of(w, KW_SIGNED) ? integer_type(1, is_unsigned) : p->char_type;
  if (count_of(w, KW_SHORT)) return integer_type(2, is_unsigned);
  if (count_of(w, KW_INT128)) return integer_type(16, is_unsigned);
  if (count_of(w, KW_LONG))
    return count_of(w, KW_LONG) > 1 ? long_long_type(is_unsigned) : integer_type(8, is_unsigned);
  return w->has_any || !count_of(w, KW_COMPLEX) ? integer_type(4, is_unsigned) : &double_type;
}

static const ctype *typedef_named(parser *p, const lexeme *l) {
  return l->id == ID_NAME ? find_typedef(p, l->t) : NULL;
}

bool starts_type(parser *p, const lexeme *l) { return is_specifier_keyword(l->id) || typedef_named(p, l); }

/* ( type-name ) | ( expression ) */
static const ctype *parse_typeof(parser *p) {
  expect(p, '(');
  const ctype *t = starts_type(p, p->at) ? parse_type_name(p) : parse_expression(p)->type;
  expect(p, ')');
  return t;
}

static void parse_alignas(parser *p, attributes *a) {
  const lexeme *keyword = expect(p, '(') - 1;
  raise_alignment(p, a,
                  starts_type(p, p->at) ? standard_alignment(p, parse_type_name(p), keyword)
                                        : parse_integer_constant(p)->integer);
  expect(p, ')');
}

unsigned qualifier_of(int id) {
  return id == KW_CONST      ? QUALIFIER_CONST
         : id == KW_VOLATILE ? QUALIFIER_VOLATILE
         : id == KW_ATOMIC   ? QUALIFIER_ATOMIC
                             : 0;
}

static void parse_keyword(parser *p, specifiers *s, type_words *w) {
  const int id = p->at++->id;
  s->qualifiers |= qualifier_of(id);
  if (id <= KW_COMPLEX) w->count[id - KW_VOID] += count_of(w, id) < 2;
  w->has_any |= is_type_keyword(id) && id != KW_COMPLEX;
  if (id == KW_STRUCT || id == KW_UNION) w->named = parse_record(p, id == KW_UNION);
  if (id == KW_ENUM) w->named = parse_enum(p);
  if (id == KW_TYPEOF || (id == KW_ATOMIC && p->at->id == '(')) w->named = parse_typeof(p);
  if (id == KW_TYPEDEF || id == KW_EXTERN || id == KW_STATIC) s->storage = id;
  if (id == KW_THREAD_LOCAL) s->is_thread_local = true;
  if (id == KW_ALIGNAS) parse_alignas(p, &s->attributes);
}

/* specifiers: ( storage-class | qualifier | type-specifier | _Alignas | attributes )+ */
specifiers parse_specifiers(parser *p) {
  specifiers s = {0};
  type_words w = {0};
  bool is_auto = false;
  descend(p);
  parse_c23_attributes(p, &s.attributes);
  for (;;) {
    is_auto |= p->at->id == KW_AUTO_TYPE;
    const bool may_be_named = !w.has_any && !w.named && p->at->id == ID_NAME &&
                              (!count_of(&w, KW_COMPLEX) || token_starts_with(p->at->t, "_Float"));
    if (p->at->id == KW_ATTRIBUTE) parse_attributes(p, &s.attributes);
    else if (is_specifier_keyword(p->at->id)) parse_keyword(p, &s, &w);
    else if (!may_be_named) break;
    else if ((w.named = typedef_named(p, p->at))) ++p->at;
    else refuse_unknown(p, p->at); /* Not C89's implicit int: in a header it may be a type that we cannot see. */
  }
  ascend(p);
  if (!w.has_any && !w.named && !count_of(&w, KW_COMPLEX)) refuse_syntax(p);
  s.says_signed = count_of(&w, KW_SIGNED);
  if (is_auto) return s;
  const ctype *t = real_part_of_words(p, &w);
  if (count_of(&w, KW_COMPLEX)) t = complex_of(p, t);
  s.type = qualified(p, apply_type_attributes(p, t, &s.attributes), s.qualifiers);
  return s;
}
