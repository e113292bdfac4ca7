/* Numbers, characters and strings. */
#include "lang/parse/parser.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* ---- Numbers ---- */

static expr *real_number(parser *p, const char *digits, const char *suffix) {
  const bool is_float = !*suffix ? p->compiler.has_float_constants && p->frame->from != ORIGIN_LIBRARY
                                 : strcasecmp(suffix, "f") == 0 || strcasecmp(suffix, "f32") == 0;
  if (is_float) return real_constant(p, &float_type, strtof(digits, NULL));
  if (!*suffix || strcasecmp(suffix, "f64") == 0 || strcasecmp(suffix, "f32x") == 0 || strcasecmp(suffix, "d") == 0)
    return real_constant(p, &double_type, strtod(digits, NULL));
  if (strcasecmp(suffix, "l") != 0 && strcasecmp(suffix, "f64x") != 0) refuse_syntax(p);
  return real_constant(p, &long_double_type, strtold(digits, NULL));
}

static expr *whole_number(parser *p, const char *digits) {
  const bool is_binary = strncasecmp(digits, "0b", 2) == 0;
  char *suffix = NULL;
  errno = 0;
  const unsigned long long value = strtoull(digits + (is_binary ? 2 : 0), &suffix, is_binary ? 2 : 0);
  if (errno || suffix[strspn(suffix, "uUlL")] || strlen(suffix) > strlen("ull")) refuse_syntax(p);
  const bool says_unsigned = strpbrk(suffix, "uU"), may_be_unsigned = says_unsigned || *digits == '0';
  const size_t longs = strlen(suffix) - says_unsigned;
  if (!longs && value <= (may_be_unsigned ? UINT32_MAX : INT32_MAX))
    return integer_constant(p, integer_type(4, says_unsigned || value > INT32_MAX), value);
  const bool is_unsigned = says_unsigned || value > INT64_MAX;
  if (is_unsigned && !may_be_unsigned && !p->compiler.is_clang)
    return integer_constant(p, integer_type(16, false), value);
  return integer_constant(p, longs > 1 ? long_long_type(is_unsigned) : integer_type(8, is_unsigned), value);
}

expr *parse_number(parser *p) {
  char *digits = job_print(p->job, "%.*s", NAME_OF(p->at));
  char *kept = digits;
  for (const char *at = digits; (*kept = *at) != '\0'; ++at) kept += *at != '\'';
  char *imaginary = strpbrk(digits, "iIjJ");
  if (imaginary) memmove(imaginary, imaginary + 1, strlen(imaginary));
  char *suffix = NULL;
  const bool is_real = strpbrk(digits, strncasecmp(digits, "0x", 2) == 0 ? ".pP" : ".eE");
  if (is_real) (void)strtold(digits, &suffix);
  expr *e = is_real ? real_number(p, digits, suffix) : whole_number(p, digits);
  ++p->at;
  if (!imaginary) return e;
  expr_list parts = {0};
  append(&parts, convert(p, integer_constant(p, &int_type, 0), e->type));
  append(&parts, e);
  return from_lanes(p, complex_of(p, e->type), parts);
}

/* ---- The characters between quotes ---- */

typedef struct units {
  char *bytes;
  size_t count;
  size_t size; /* of each */
} units;

static void add_unit(units *u, uint32_t value) { memcpy(u->bytes + u->count++ * u->size, &value, u->size); }

/* As UTF-8, UTF-16 or UTF-32. */
static void add_code_point(units *u, uint32_t point) {
  if (u->size == 2 && point > 0xffff) {
    add_unit(u, 0xd800 + ((point - 0x10000) >> 10));
    add_unit(u, 0xdc00 + (point & 0x3ff));
  } else if (u->size == 1 && point > 0x7f) {
    int more = point > 0xffff ? 3 : point > 0x7ff ? 2 : 1;
    add_unit(u, 0xff80U >> more | point >> 6 * more);
    while (more--) add_unit(u, 0x80 | (point >> 6 * more & 0x3f));
  } else {
    add_unit(u, point);
  }
}

static uint32_t read_digits(const char **at, const char *end, uint32_t base, size_t most) {
  static const char digits[] = "0123456789abcdef";
  uint32_t value = 0;
  for (const char *digit; most && *at < end && (digit = memchr(digits, **at > '9' ? **at | ' ' : **at, base));
       --most, ++*at)
    value = value * base + (uint32_t)(digit - digits);
  return value;
}

/* From after the backslash. */
static const char *read_escape(units *u, const char *at, const char *end) {
  static const char letters[] = "abefnrtvE", meanings[] = "\a\b\033\f\n\r\t\v\033";
  const char first = *at, *letter = strchr(letters, first);
  if (first < '0' || first > '7') ++at;
  if (first >= '0' && first <= '7') add_unit(u, read_digits(&at, end, 8, 3));
  else if (first == 'x') add_unit(u, read_digits(&at, end, 16, SIZE_MAX));
  else if (first == 'u' || first == 'U') add_code_point(u, read_digits(&at, end, 16, first == 'u' ? 4 : 8));
  else add_unit(u, (unsigned char)(letter ? meanings[letter - letters] : first));
  return at;
}

static const char *read_utf8(units *u, const char *at, const char *end) {
  uint32_t point = (unsigned char)*at++;
  if (point >= 0xc0) point &= point >= 0xf0 ? 0x07 : point >= 0xe0 ? 0x0f : 0x1f;
  while (at < end && ((unsigned char)*at & 0xc0) == 0x80) point = point << 6 | ((unsigned char)*at++ & 0x3f);
  add_code_point(u, point);
  return at;
}

static void read_quoted(units *u, token t) {
  const char *end = t.text + t.length - 1;
  for (const char *at = t.text + strcspn(t.text, "\"'") + 1; at < end;) {
    if (*at == '\\') at = read_escape(u, at + 1, end);
    else if (u->size > 1) at = read_utf8(u, at, end);
    else add_unit(u, (unsigned char)*at++);
  }
}

/* NULL if the prefix does not make it wide. */
static const ctype *wide_type_of(const parser *p, token t) {
  if (*t.text == 'L' && p->compiler.has_short_wchar) return integer_type(2, true);
  if (*t.text == 'L') return integer_type(sizeof(wchar_t), (wchar_t)-1 > 0);
  return *t.text == 'U' ? &unsigned_type : *t.text == 'u' && t.text[1] != '8' ? integer_type(2, true) : NULL;
}

static units room_for(parser *p, const ctype *element, size_t characters) {
  return (units){job_alloc(p->job, (characters + 1) * element->size), 0, element->size};
}

expr *parse_character(parser *p) {
  const token t = p->at++->t;
  const ctype *wide = wide_type_of(p, t);
  units u = room_for(p, wide ? wide : p->char_type, t.length);
  read_quoted(&u, t);
  uint32_t value = 0;
  if (wide) memcpy(&value, u.bytes, u.size);
  for (size_t k = 0; !wide && k < u.count; ++k) value = value << 8 | (unsigned char)u.bytes[k];
  return integer_constant(p, wide ? wide : &int_type, !wide && u.count == 1 ? truncated(p->char_type, value) : value);
}

expr *string_literal(parser *p, const ctype *element, const char *bytes, size_t length) {
  symbol *s = new_symbol(p, SYMBOL_STATIC, p->at, array_of(p, element, (int64_t)length + 1));
  s->bytes = bytes;
  return variable(p, s);
}

expr *parse_strings(parser *p) {
  const ctype *element = p->char_type;
  size_t characters = 0;
  for (const lexeme *l = p->at; l->id == ID_STRING; ++l) {
    if (wide_type_of(p, l->t)) element = wide_type_of(p, l->t);
    characters += l->t.length;
  }
  units u = room_for(p, element, characters);
  while (p->at->id == ID_STRING) read_quoted(&u, p->at++->t);
  return string_literal(p, element, u.bytes, u.count);
}
