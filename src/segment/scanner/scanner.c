#include "segment/scanner/scanner.h"

#include <string.h>

/* About 30 kB of stack, and 60 pairs of parentheses. */
enum { MOST_DEPTH = 128 };

static void advance(scanner *s) {
  if (s->found.doubt) return;
  do s->next = next_token(&s->cursor);
  while (token_is(s->next, "__extension__"));
}

void scan_start(scanner *s, const char *text) {
  s->cursor = text;
  advance(s);
}

token scan_take(scanner *s) {
  const token taken = s->next;
  advance(s);
  return taken;
}

token scan_take_name(scanner *s) {
  if (s->next.kind != TOKEN_NAME) scan_doubt(s, DOUBT_SYNTAX, s->next);
  return scan_take(s);
}

bool scan_at(const scanner *s, const char *text) { return token_is(s->next, text); }

bool scan_accept(scanner *s, const char *text) {
  if (!scan_at(s, text)) return false;
  advance(s);
  return true;
}

void scan_expect(scanner *s, const char *text) {
  if (!scan_accept(s, text)) scan_doubt(s, DOUBT_SYNTAX, s->next);
}

bool scan_before(scanner *s, const char *closer) {
  if (s->next.kind != TOKEN_END) return !scan_accept(s, closer);
  scan_doubt(s, DOUBT_SYNTAX, s->next);
  return false;
}

void scan_doubt(scanner *s, doubt why, token where) {
  if (s->found.doubt) return;
  s->found.doubt = why;
  s->doubted = where.text;
  s->next = (token){TOKEN_END, where.text, 0};
}

void scan_descend(scanner *s) {
  if (++s->depth > MOST_DEPTH) scan_doubt(s, DOUBT_SYNTAX, s->next);
}

void scan_ascend(scanner *s) { --s->depth; }

void scan_declare(scanner *s, operand named) {
  /* With universal character names, two spellings could be one name. */
  if (memchr(named.name.text, '\\', named.name.length)) scan_doubt(s, DOUBT_SYNTAX, s->next);
  symbol *added = arena_alloc(&s->memory, sizeof *added);
  if (!added) {
    scan_doubt(s, DOUBT_NO_MEMORY, s->next);
    return;
  }
  *added = (symbol){s->names, named};
  s->names = added;
}

operand scan_look_up(const scanner *s, token name) {
  for (const symbol *known = s->names; known; known = known->older) {
    const operand *is = &known->is;
    if (tokens_equal(is->name, name)) return (operand){is->means, is->rank, is->param, name};
  }
  return (operand){.means = standard_meaning(name), .name = name};
}
