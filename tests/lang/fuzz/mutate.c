#include "input.h"

#include "base/lexer.h"

#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {
    "+ - * / % << >> < > <= == != & | ^ && || , = += /= <<= &= . -> ? : ! ~ ++ -- # ## ... ;",
    "0 1 -1 2 7 31 32 63 64 65 128 4096 0x7fffffff 0x8000000000000000 -1UL 1e308 1e-999 0.5f 2.0L 1.0i 'a' L'\\xffff'",
    "void _Bool char short int long __int128 unsigned float double _Complex _Float128 __auto_type number view",
    "const volatile _Atomic static extern typedef inline _Thread_local struct union enum",
    "if while switch sizeof _Alignof __typeof__ __real__ __imag__ return goto case break continue default do else",
    "define undef if ifdef ifndef elif else endif include pragma defined LISTED ABSENT UNKNOWN __VA_ARGS__ __LINE__"};

/* Bytes of a text. */
typedef struct span {
  const char *text;
  size_t length;
} span;

static size_t below(unsigned *state, size_t bound) { return bound ? (size_t)rand_r(state) % bound : 0; }

static span any_word(unsigned *state, const char *list) {
  const char *at = list + below(state, strlen(list));
  while (at != list && at[-1] != ' ') --at;
  return (span){at, strcspn(at, " ")};
}

static token any_token(unsigned *state, const char *text) {
  token t = next_token(&text);
  const char *wanted = text + below(state, strlen(text));
  while (text < wanted && t.kind != TOKEN_END) t = next_token(&text);
  return t;
}

/* `first` and up to `more` items after it, with whole brackets. */
static span run_from(token first, size_t more) {
  const char *end = first.text + first.length;
  for (long depth = token_nesting(first); depth > 0 || more-- > 0;) {
    const char *after = end;
    const token t = next_token(&after);
    depth += token_nesting(t);
    if (t.kind == TOKEN_END || depth < 0) break;
    end = after;
  }
  return (span){first.text, (size_t)(end - first.text)};
}

/* Another token that may well fit where `t` stands. */
static span one_like(unsigned *state, token t, const char *text) {
  if (t.kind == TOKEN_NUMBER) return any_word(state, kinds[1]);
  for (size_t k = 0; k < sizeof kinds / sizeof *kinds; ++k)
    if (token_is_among(t, kinds[k])) return any_word(state, kinds[k]);
  token other = any_token(state, text);
  for (int tries = 0; tries < 8 && other.kind != t.kind && token_nesting(other) <= 0; ++tries)
    other = any_token(state, text);
  return run_from(other, 0);
}

static void replace(char *input, size_t capacity, span old, span new) {
  char piece[256];
  const size_t offset = (size_t)(old.text - input), rest = strlen(old.text + old.length) + 1;
  if (new.length + 2 > sizeof piece || offset + new.length + 2 + rest > capacity) return;
  piece[0] = piece[new.length + 1] = ' ';
  memcpy(piece + 1, new.text, new.length);
  memmove(input + offset + new.length + 2, old.text + old.length, rest);
  memcpy(input + offset, piece, new.length + 2);
}

void mutate_input(char *input, size_t capacity, const char *donor, uint64_t seed) {
  unsigned state = (unsigned)(seed * 0x9e3779b97f4a7c15 >> 32);
  if (!*input) return;
  do {
    token t = any_token(&state, input + 1);
    while (token_nesting(t) < 0 && below(&state, 16)) t = any_token(&state, input + 1);
    const span few = run_from(t, below(&state, 4)), none = {t.text, 0};
    switch (below(&state, 10)) {
    case 0: replace(input, capacity, few, none); break;
    case 1: replace(input, capacity, few, run_from(any_token(&state, donor), below(&state, 4))); break;
    case 2: replace(input, capacity, none, run_from(any_token(&state, donor), below(&state, 12))); break;
    case 3: replace(input, capacity, none, any_word(&state, kinds[below(&state, sizeof kinds / sizeof *kinds)])); break;
    default: replace(input, capacity, run_from(t, 0), one_like(&state, t, input + 1));
    }
  } while (below(&state, 3) == 0);
}
