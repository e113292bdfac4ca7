/* Statements. Control flow is of no interest, since every access counts whether it is reached or not; scopes are. */
#include "segment/scanner/scanner.h"

static void statement(scanner *s);

static void optional_expression(scanner *s, const char *closer) {
  if (!scan_at(s, closer)) scan_expression(s);
  scan_expect(s, closer);
}

static void controlled_statement(scanner *s) {
  scan_expect(s, "(");
  optional_expression(s, ")");
  statement(s);
}

/* A chain of `else if` is a loop here, so that its length is not limited. */
static void if_statement(scanner *s) {
  do {
    controlled_statement(s);
    if (!scan_accept(s, "else")) return;
  } while (scan_accept(s, "if"));
  statement(s);
}

static void for_statement(scanner *s) {
  const symbol *outside = s->names;
  scan_expect(s, "(");
  if (scan_at_declaration(s)) scan_local_declaration(s);
  else optional_expression(s, ";");
  optional_expression(s, ";");
  optional_expression(s, ")");
  statement(s);
  s->names = outside;
}

static void do_statement(scanner *s) {
  statement(s);
  scan_expect(s, "while");
  optional_expression(s, ";");
}

static void goto_statement(scanner *s) {
  scan_take_name(s);
  scan_expect(s, ";");
}

/* A label or a pragma. */
static bool statement_prefix(scanner *s) {
  if (scan_accept(s, "_Pragma")) {
    scan_expect(s, "(");
    scan_take(s);
    scan_expect(s, ")");
    return true;
  }
  const char *ahead = s->cursor;
  if (scan_accept(s, "case")) scan_value(s);
  else if (s->next.kind == TOKEN_NAME && token_is(next_token(&ahead), ":")) scan_take(s);
  else return false;
  scan_expect(s, ":");
  return true;
}

static void statement(scanner *s) {
  scan_descend(s);
  while (statement_prefix(s)) continue;
  if (scan_accept(s, "{")) scan_block(s);
  else if (scan_accept(s, "if")) if_statement(s);
  else if (scan_accept(s, "for")) for_statement(s);
  else if (scan_accept(s, "while") || scan_accept(s, "switch")) controlled_statement(s);
  else if (scan_accept(s, "do")) do_statement(s);
  else if (scan_accept(s, "goto")) goto_statement(s);
  else {
    if (token_is_among(s->next, "return break continue")) scan_take(s);
    optional_expression(s, ";");
  }
  scan_ascend(s);
}

void scan_block_item(scanner *s) {
  if (scan_at_declaration(s)) scan_local_declaration(s);
  else statement(s);
}

void scan_block(scanner *s) {
  const symbol *outside = s->names;
  while (scan_before(s, "}")) scan_block_item(s);
  s->names = outside;
}
