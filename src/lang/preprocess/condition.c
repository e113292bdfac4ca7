/* The value of an #if. */
#include "lang/preprocess/reader.h"

#include <stdlib.h>
#include <string.h>

typedef struct integer {
  uint64_t bits;
  bool is_unsigned;
} integer;

typedef struct condition {
  reader *r;
  const word *directive, *next;
  bool is_evaluated; /* false on the side of &&, || or ?: that does not count */
} condition;

static integer conditional(condition *c);

static integer truth(bool holds) { return (integer){holds, false}; }

static _Noreturn void refuse_syntax(const condition *c) {
  reader_refuse(c->r, c->directive, "this condition cannot be evaluated for a GPU");
}

static const word *take(condition *c) {
  const word *w = c->next;
  if (!w) refuse_syntax(c);
  c->next = w->next;
  return w;
}

static bool accept(condition *c, const char *text) { return word_is(c->next, text) && take(c); }

static void expect(condition *c, const char *text) {
  if (!accept(c, text)) refuse_syntax(c);
}

static bool is_defined(const condition *c, const word *name) {
  if (!c->is_evaluated) return false;
  if (!word_is_name(name) || token_starts_with(name->t, "__has_")) refuse_syntax(c);
  const macro *m = consult_macro(c->r, name);
  if (!m)
    reader_refuse(c->r, name,
                  "%.*s may be defined outside the header; list it after the path: CX_INCLUDE(\"...\", %.*s)",
                  SPELLING(name), SPELLING(name));
  return m->is_defined;
}

static integer defined_operator(condition *c) {
  const bool has_parentheses = accept(c, "(");
  const bool holds = is_defined(c, take(c));
  if (has_parentheses) expect(c, ")");
  return truth(holds);
}

/* A name that expansion has left is 0, if it is known not to be a macro. In C23, `true` is none. */
static integer leftover_name(condition *c, const word *name) {
  is_defined(c, name);
  if (word_is(c->next, "(")) {
    const word *closer = closer_of(c->next);
    if (c->is_evaluated || !closer) refuse_syntax(c);
    c->next = closer->next;
  }
  return truth(word_is(name, "true"));
}

static integer number(const condition *c, const word *w) {
  const char *text = reader_print(c->r, "%.*s", SPELLING(w));
  const bool is_binary = text[0] == '0' && (text[1] | ' ') == 'b';
  char *suffix = NULL;
  const uint64_t bits = strtoull(is_binary ? text + 2 : text, &suffix, is_binary ? 2 : 0);
  if (suffix[strspn(suffix, "uUlL")]) refuse_syntax(c);
  return (integer){bits, bits > INT64_MAX || strpbrk(suffix, "uU")};
}

static integer primary(condition *c) {
  const word *w = take(c);
  if (word_is(w, "defined")) return defined_operator(c);
  if (word_is_name(w)) return leftover_name(c, w);
  if (w->t.kind == TOKEN_NUMBER) return number(c, w);
  if (w->t.length == strlen("'a'") && *w->t.text == '\'') return (integer){(unsigned char)w->t.text[1], false};
  if (!word_is(w, "(")) refuse_syntax(c);
  const integer inner = conditional(c);
  expect(c, ")");
  return inner;
}

static integer unary(condition *c) {
  reader_descend(c->r, c->directive);
  const word *sign = c->next && token_is_among(c->next->t, "! ~ - +") ? take(c) : NULL;
  integer x = sign ? unary(c) : primary(c);
  if (word_is(sign, "!")) x = truth(!x.bits);
  if (word_is(sign, "~")) x.bits = ~x.bits;
  if (word_is(sign, "-")) x.bits = -x.bits;
  reader_ascend(c->r);
  return x;
}

static bool is_below(integer a, integer b) {
  return a.is_unsigned || b.is_unsigned ? a.bits < b.bits : (int64_t)a.bits < (int64_t)b.bits;
}

static integer shift(const condition *c, const word *op, integer a, integer b) {
  if (b.bits >= 64) refuse_syntax(c);
  if (word_is(op, "<<")) a.bits <<= b.bits;
  else a.bits = a.is_unsigned ? a.bits >> b.bits : (uint64_t)((int64_t)a.bits >> b.bits);
  return a;
}

static uint64_t quotient(const condition *c, integer a, integer b) {
  if (!b.bits) refuse_syntax(c);
  if (a.is_unsigned || b.is_unsigned) return a.bits / b.bits;
  return b.bits == UINT64_MAX ? -a.bits : (uint64_t)((int64_t)a.bits / (int64_t)b.bits);
}

static uint64_t arithmetic(const condition *c, char op, integer a, integer b) {
  switch (op) {
  case '|': return a.bits | b.bits;
  case '^': return a.bits ^ b.bits;
  case '&': return a.bits & b.bits;
  case '+': return a.bits + b.bits;
  case '-': return a.bits - b.bits;
  case '*': return a.bits * b.bits;
  case '/': return quotient(c, a, b);
  default: return a.bits - quotient(c, a, b) * b.bits;
  }
}

static integer apply(const condition *c, const word *op, integer a, integer b) {
  if (!c->is_evaluated) b.bits = 1; /* only the type counts */
  if (word_is(op, "||")) return truth(a.bits || b.bits);
  if (word_is(op, "&&")) return truth(a.bits && b.bits);
  if (token_is_among(op->t, "== !=")) return truth((a.bits == b.bits) == word_is(op, "=="));
  if (token_is_among(op->t, "< >=")) return truth(is_below(a, b) == word_is(op, "<"));
  if (token_is_among(op->t, "> <=")) return truth(is_below(b, a) == word_is(op, ">"));
  if (token_is_among(op->t, "<< >>")) return shift(c, op, a, b);
  return (integer){arithmetic(c, *op->t.text, a, b), a.is_unsigned || b.is_unsigned};
}

static integer binary(condition *c, size_t level) {
  static const char *const operators[] = {"||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
  if (level == sizeof operators / sizeof *operators) return unary(c);
  const bool is_evaluated = c->is_evaluated;
  integer left = binary(c, level + 1);
  while (c->next && token_is_among(c->next->t, operators[level])) {
    const word *op = take(c);
    if (word_is(op, left.bits ? "||" : "&&")) c->is_evaluated = false;
    const integer right = binary(c, level + 1);
    c->is_evaluated = is_evaluated;
    left = apply(c, op, left, right);
  }
  return left;
}

static integer conditional(condition *c) {
  const integer test = binary(c, 0);
  if (!accept(c, "?")) return test;
  reader_descend(c->r, c->directive);
  const bool is_evaluated = c->is_evaluated;
  c->is_evaluated = is_evaluated && test.bits;
  const integer yes = conditional(c);
  expect(c, ":");
  c->is_evaluated = is_evaluated && !test.bits;
  const integer no = conditional(c);
  c->is_evaluated = is_evaluated;
  reader_ascend(c->r);
  return (integer){test.bits ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
}

bool condition_holds(reader *r, const word *directive) {
  condition c = {r, directive, NULL, true};
  if (token_is_among(directive->t, "ifdef ifndef"))
    return is_defined(&c, directive->next) == word_is(directive, "ifdef");
  /* Whether #elifdef is a directive depends on the compiler and its flags. */
  if (!token_is_among(directive->t, "if elif")) refuse_syntax(&c);
  word_list words = {0};
  append_words(r, &words, directive->next, NULL);
  r->in_condition = true;
  c.next = expand_macros(r, words.first);
  r->in_condition = false;
  const integer value = conditional(&c);
  if (c.next) refuse_syntax(&c);
  return value.bits;
}
