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
  bool is_evaluated;         /* false on the side of &&, || or ?: that does not count */
  const header_doubt *doubt; /* once it is set, nothing more is read and the value means nothing */
} condition;

static integer conditional(condition *c);

static integer truth(bool holds) { return (integer){holds, false}; }

static void give_up(condition *c, const header_doubt *doubt) {
  if (!c->doubt) c->doubt = doubt;
  c->next = NULL;
}

static void give_up_on_syntax(condition *c) {
  if (!c->doubt)
    give_up(c, new_doubt(c->r, c->directive, true, "this condition cannot be evaluated without the compiler"));
}

static const word *take(condition *c) {
  static const word zero = {.t = {TOKEN_NUMBER, "0", 1}};
  const word *w = c->next;
  if (w) c->next = w->next;
  else give_up_on_syntax(c);
  return w ? w : &zero;
}

static bool accept(condition *c, const char *text) { return word_is(c->next, text) && take(c); }

static void expect(condition *c, const char *text) {
  if (!accept(c, text)) give_up_on_syntax(c);
}

static bool is_defined(condition *c, const word *name) {
  if (!c->is_evaluated || c->doubt) return false;
  const bool can_be_listed = word_is_name(name) && !token_starts_with(name->t, "__has_");
  const macro_state state = can_be_listed ? consult_macro(c->r, name) : (macro_state){0};
  if (state.certain && !name->doubt) return state.certain->is_defined;
  if (!can_be_listed) give_up_on_syntax(c);
  else if (name->doubt || state.doubt) give_up(c, name->doubt ? name->doubt : state.doubt);
  else
    give_up(c,
            new_doubt(c->r, name, false, reader_print(c->r, "%.*s may be defined outside the header", SPELLING(name))));
  return false;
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
    if (c->is_evaluated || !closer) give_up_on_syntax(c);
    else c->next = closer->next;
  }
  return truth(word_is(name, "true"));
}

static integer number(condition *c, const word *w) {
  const char *text = reader_print(c->r, "%.*s", SPELLING(w));
  const bool is_binary = text[0] == '0' && (text[1] | ' ') == 'b';
  char *suffix = NULL;
  const uint64_t bits = strtoull(is_binary ? text + 2 : text, &suffix, is_binary ? 2 : 0);
  if (suffix[strspn(suffix, "uUlL")]) give_up_on_syntax(c);
  return (integer){bits, bits > INT64_MAX || strpbrk(suffix, "uU")};
}

static integer primary(condition *c) {
  const word *w = take(c);
  if (word_is(w, "defined")) return defined_operator(c);
  if (word_is_name(w)) return leftover_name(c, w);
  if (w->t.kind == TOKEN_NUMBER) return number(c, w);
  if (w->t.length == strlen("'a'") && *w->t.text == '\'') return (integer){(unsigned char)w->t.text[1], false};
  if (!word_is(w, "(")) {
    give_up_on_syntax(c);
    return truth(false);
  }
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

static integer shift(condition *c, const word *op, integer a, integer b) {
  if (b.bits >= 64) give_up_on_syntax(c);
  else if (word_is(op, "<<")) a.bits <<= b.bits;
  else a.bits = a.is_unsigned ? a.bits >> b.bits : (uint64_t)((int64_t)a.bits >> b.bits);
  return a;
}

static uint64_t quotient(condition *c, integer a, integer b) {
  if (!b.bits) {
    give_up_on_syntax(c);
    return 0;
  }
  if (a.is_unsigned || b.is_unsigned) return a.bits / b.bits;
  return b.bits == UINT64_MAX ? -a.bits : (uint64_t)((int64_t)a.bits / (int64_t)b.bits);
}

static uint64_t arithmetic(condition *c, char op, integer a, integer b) {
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

static integer apply(condition *c, const word *op, integer a, integer b) {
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

/* Notes all the macros that the condition lacks. Returns whether listing them would leave it in doubt. */
static bool note_undecided(reader *r, const word *words, bool tests_name) {
  bool is_lasting = false, is_after_defined = tests_name;
  for (const word *w = words; w; w = w->next) {
    if (!word_is_name(w)) continue;
    const bool needs_value = !is_after_defined;
    is_after_defined = word_is(w, "defined");
    if (is_after_defined) continue;
    if (token_starts_with(w->t, "__has_")) {
      is_lasting = true;
      for (const bool has_operand = word_is(w->next, "("); has_operand && w->next && !word_is(w, ")");) w = w->next;
      continue;
    }
    const macro_state state = consult_macro(r, w);
    if (state.certain) continue;
    const identifier *id = identifier_of(r, w->t);
    is_lasting |= id->defines_ahead || id->undefs_ahead;
    append_word(r, &r->outermost->undecided, w)->is_final = !needs_value;
  }
  return is_lasting;
}

bool condition_may_hold(reader *r, const word *directive, const header_doubt **doubt) {
  const bool tests_name = token_is_among(directive->t, "ifdef ifndef");
  word_list copy = {0};
  append_words(r, &copy, directive->next, NULL);
  r->in_condition = true;
  const word *words = tests_name ? copy.first : expand_macros(r, copy.first);
  r->in_condition = false;
  condition c = {r, directive, words, true, NULL};
  /* Whether #elifdef is a directive depends on the compiler and its flags. */
  if (!tests_name && !token_is_among(directive->t, "if elif")) give_up_on_syntax(&c);
  const bool holds = tests_name ? is_defined(&c, words) == word_is(directive, "ifdef") : conditional(&c).bits != 0;
  if (c.next && !tests_name) give_up_on_syntax(&c);
  /* A doubtful macro may have been pasted into a number. */
  for (const word *w = words; w; w = w->next)
    if (w->doubt && !word_is_name(w)) give_up(&c, w->doubt);
  const bool is_lasting = c.doubt && note_undecided(r, words, tests_name);
  *doubt =
      is_lasting ? new_doubt(r, &(word){.file = c.doubt->file, .line = c.doubt->line}, true, c.doubt->cause) : c.doubt;
  return holds || c.doubt;
}
