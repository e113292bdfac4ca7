/* Making types from other types. */
#include "lang/parse/parser.h"

ctype *copy_type(parser *p, const ctype *t) {
  ctype *copy = NEW(p, ctype);
  *copy = *t;
  return copy;
}

const ctype *qualified(parser *p, const ctype *t, unsigned qualifiers) {
  if ((innermost(t)->qualifiers & qualifiers) == qualifiers) return t;
  ctype *copy = copy_type(p, t);
  if (t->kind == TYPE_ARRAY) copy->base = qualified(p, t->base, qualifiers);
  else copy->qualifiers |= qualifiers;
  return copy;
}

const ctype *unqualified(parser *p, const ctype *t) {
  if (!t->qualifiers) return t;
  ctype *copy = copy_type(p, t);
  copy->qualifiers = 0;
  return copy;
}

static ctype *derived_from(parser *p, const ctype *base, ctype shape) {
  if (base->depth >= MAX_NESTING) refuse_at(p, p->at, "this type is nested more than %d deep", MAX_NESTING);
  shape.base = base;
  shape.depth = base->depth + 1;
  shape.parts = base->parts;
  return copy_type(p, &shape);
}

const ctype *pointer_to(parser *p, const ctype *t) { return derived_from(p, t, byte_pointer_type); }

const ctype *sized(parser *p, const ctype *t) {
  if (completed(p, t)->kind != TYPE_RECORD || t->record->is_complete) return t;
  const lexeme *tag = t->record->tag;
  if (!tag) refuse_syntax(p);
  refuse_at(p, p->at, "the members of `%s %.*s` are not visible to the kernel%s",
            t->record->is_union ? "union" : "struct", NAME_OF(tag),
            p->user.text->is_whole_file
                ? ""
                : "; compile the file with cexec-cc, or define it in CX_SHARED or in a header named by CX_INCLUDE");
}

size_t standard_alignment(parser *p, const ctype *t, const lexeme *keyword) {
  const record *r = innermost(sized(p, t))->record;
  if (!p->compiler.is_clang && r && r->has_wide_vector && align_of(t) > 16)
    refuse_at(p, keyword, "`%s` depends on GCC's flags for AVX, since the type has a wide vector; use __alignof__",
              lexemes_spell(p->job, keyword, lexeme_skip(keyword + 1)));
  return align_of(t);
}

ctype *array_of(parser *p, const ctype *t, int64_t length) {
  size_t bytes = 0;
  if (t->kind == TYPE_VOID || t->kind == TYPE_FUNCTION) refuse_syntax(p);
  sized(p, t);
  if (length != UNKNOWN_LENGTH && (__builtin_mul_overflow(size_of(t), length, &bytes) || bytes > MAX_OBJECT_BYTES))
    refuse_at(p, p->at, "this array is too large");
  return derived_from(p, t, (ctype){TYPE_ARRAY, .size = bytes, .align = align_of(t), .length = length});
}

const ctype *function_returning(parser *p, const ctype *t, const signature *s) {
  if (t->kind == TYPE_ARRAY || t->kind == TYPE_FUNCTION) refuse_syntax(p);
  ctype *f = derived_from(p, unqualified(p, t), (ctype){TYPE_FUNCTION, .size = 1, .align = 1, .signature = s});
  for (const symbol *param = s->params; param; param = param->next) {
    if (param->type->depth >= f->depth) f->depth = param->type->depth + 1;
    f->parts += 1 + param->type->parts;
  }
  if (f->parts > MAX_TYPE_PARTS) refuse_at(p, p->at, "this type has more than %d parameters in all", MAX_TYPE_PARTS);
  return f;
}

static const ctype *with_lanes(parser *p, type_kind kind, const ctype *t, size_t count, size_t align) {
  record *r = NEW(p, record);
  *r = (record){.is_complete = true, .has_wide_vector = align > 16, .size = count * t->size, .align = align};
  r->members = job_alloc(p->job, count * sizeof *r->members);
  t = unqualified(p, t);
  for (size_t k = 0; k < count; ++k)
    r->members[k] = (member){.next = k + 1 < count ? &r->members[k + 1] : NULL, .type = t, .offset = k * t->size};
  return derived_from(p, t, (ctype){kind, .size = r->size, .align = align, .length = (int64_t)count, .record = r});
}

const ctype *complex_of(parser *p, const ctype *t) {
  if (!is_number(t) && t->kind != TYPE_OPAQUE) refuse_syntax(p);
  return with_lanes(p, TYPE_COMPLEX, t, 2, t->size);
}

const ctype *vector_of(parser *p, const ctype *t, size_t bytes) {
  if ((!is_number(t) && t->kind != TYPE_OPAQUE) || bytes < t->size || (bytes & (bytes - 1)) || bytes > MAX_VECTOR_BYTES)
    refuse_at(p, p->at, "a vector in a kernel holds numbers, and a power of two of bytes up to %d", MAX_VECTOR_BYTES);
  return qualified(p, with_lanes(p, TYPE_VECTOR, t, bytes / t->size, bytes), t->qualifiers);
}

const ctype *long_long_type(bool is_unsigned) {
  static const ctype types[] = {{TYPE_INTEGER, .size = 8, .align = 8, .rank = 17, .bits = 64},
                                {TYPE_INTEGER, .size = 8, .align = 8, .is_unsigned = true, .rank = 17, .bits = 64}};
  return &types[is_unsigned];
}

bool host_finds_compatible(parser *p, const ctype *a, const ctype *b) {
  if (are_compatible(a, b)) return true;
  while (a->kind == b->kind && (a->kind == TYPE_POINTER || a->kind == TYPE_ARRAY)) a = a->base, b = b->base;
  if (p->has_transparent_union && a->kind == TYPE_FUNCTION && b->kind == TYPE_FUNCTION)
    refuse_at(p, p->at, "`transparent_union` may make these types of function the same; write the union without it");
  return false;
}

const ctype *promoted(parser *p, const ctype *t) {
  if (!is_integer(t)) return t;
  if (t->bits < int_type.bits) return &int_type;
  /* GCC computes with a wide bit-field in its own width, and Clang in that of its declared type. */
  const bool is_narrowed = (size_t)t->bits < 8 * t->size;
  if (t->bits == int_type.bits) return integer_type(sizeof(int), t->is_unsigned);
  return t->enumeration || (is_narrowed && p->compiler.is_clang) ? integer_type(t->size, t->is_unsigned) : t;
}

const ctype *common_type(parser *p, const ctype *a, const ctype *b) {
  if (a->kind == TYPE_REAL || b->kind == TYPE_REAL)
    return a->kind != TYPE_REAL || (b->kind == TYPE_REAL && b->size > a->size) ? b : a;
  a = promoted(p, a);
  b = promoted(p, b);
  if (a->bits != b->bits) return a->bits > b->bits ? a : b;
  const ctype *higher = a->rank >= b->rank ? a : b;
  if (higher->is_unsigned || a->is_unsigned == b->is_unsigned) return higher;
  ctype *made_unsigned = copy_type(p, higher);
  made_unsigned->is_unsigned = true;
  return made_unsigned;
}
