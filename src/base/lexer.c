#include "base/lexer.h"

#include <stdint.h>
#include <string.h>

/* Not <ctype.h>, which follows the program's locale. */
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static bool is_name_part(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' || c == '\\' ||
         (unsigned char)c >= 0x80;
}

/* C23 allows 1'000. */
static const char *skip_number(const char *p) {
  while (is_name_part(*p) || *p == '.' || (*p == '\'' && is_name_part(p[1])) ||
         ((*p == '+' || *p == '-') && strchr("eEpP", p[-1])))
    ++p;
  return p;
}

static const char *skip_quoted(const char *p) {
  const char quote = *p++;
  while (*p && *p != quote) p += *p == '\\' && p[1] ? 2 : 1;
  return *p ? p + 1 : p;
}

static size_t punctuation_length(const char *p) {
  const char first = p[0];
  const char second = p[1];
  const bool is_digraph =
      (first == '<' && (second == ':' || second == '%')) || ((first == ':' || first == '%') && second == '>');
  if (is_digraph) return 2;
  switch (first) {
  case '<':
  case '>': return second == first ? 2U + (p[2] == '=') : 1U + (second == '=');
  case '#': return 1U + (second == '#');
  case '.': return second == '.' && p[2] == '.' ? 3 : 1;
  case '-': return 1U + (second == '-' || second == '=' || second == '>');
  case '+':
  case '&':
  case '|': return 1U + (second == first || second == '=');
  case '*':
  case '/':
  case '%':
  case '^':
  case '=':
  case '!': return 1U + (second == '=');
  default: return 1;
  }
}

/* The length of L, u, U or u8 before a quote, or 0. */
static size_t prefix_length(const char *p) {
  const size_t length = p[0] == 'u' && p[1] == '8' ? 2 : *p == 'L' || *p == 'u' || *p == 'U';
  return p[length] == '"' || p[length] == '\'' ? length : 0;
}

token next_token(const char **cursor) {
  const char *start = *cursor;
  while (is_space(*start)) ++start;
  const char *end = start;
  token_kind kind = TOKEN_END;
  if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
    kind = TOKEN_NUMBER;
    end = skip_number(start + 1);
  } else if (*start == '"' || *start == '\'' || prefix_length(start)) {
    kind = TOKEN_QUOTED;
    end = skip_quoted(start + prefix_length(start));
  } else if (is_name_part(*start)) {
    kind = TOKEN_NAME;
    while (is_name_part(*end)) ++end;
  } else if (*start) {
    kind = TOKEN_PUNCTUATION;
    end += punctuation_length(start);
  }
  *cursor = end;
  return (token){kind, start, (size_t)(end - start)};
}

/* The length of the \uXXXX or \UXXXXXXXX at `p`, or 0. */
static size_t read_universal_name(const char *p, const char *end, uint32_t *code) {
  const size_t length = *p != '\\' || p + 1 == end ? 0 : p[1] == 'u' ? 6 : p[1] == 'U' ? 10 : 0;
  if (length > (size_t)(end - p)) return 0;
  *code = 0;
  for (size_t k = 2; k < length; ++k) {
    const int letter = p[k] | ('a' - 'A');
    if (!is_digit(p[k]) && (letter < 'a' || letter > 'f')) return 0;
    *code = *code << 4 | (uint32_t)(is_digit(p[k]) ? p[k] - '0' : letter - 'a' + 10);
  }
  return *code == '$' || (*code >= 0xa0 && *code <= 0x10ffff) ? length : 0;
}

static char *put_utf8(char *to, uint32_t code) {
  static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *to++ = (char)(leads[more] | code >> 6 * more);
  while (more-- > 0) *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
  return to;
}

token copy_token_in_utf8(char *to, token t) {
  char *at = to;
  for (const char *from = t.text, *end = from + t.length; from < end;) {
    uint32_t code = 0;
    const size_t length = t.kind == TOKEN_QUOTED ? 0 : read_universal_name(from, end, &code);
    if (length) at = put_utf8(at, code);
    else *at++ = *from;
    from += length ? length : 1;
  }
  return (token){t.kind, to, (size_t)(at - to)};
}

bool token_is(token t, const char *text) { return strncmp(t.text, text, t.length) == 0 && text[t.length] == '\0'; }

bool tokens_equal(token a, token b) { return a.length == b.length && memcmp(a.text, b.text, a.length) == 0; }

bool token_starts_with(token t, const char *prefix) {
  return t.length >= strlen(prefix) && strncmp(t.text, prefix, strlen(prefix)) == 0;
}

bool token_is_among(token t, const char *list) {
  while (*list) {
    const size_t length = strcspn(list, " ");
    if (length > 0 && length == t.length && memcmp(list, t.text, length) == 0) return true;
    list += length + (list[length] == ' ');
  }
  return false;
}

int token_nesting(token t) {
  if (t.kind != TOKEN_PUNCTUATION) return 0;
  const char c = *t.text;
  return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}
