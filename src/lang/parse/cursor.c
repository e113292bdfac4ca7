/* Moving through the lexemes, and refusing them. */
#include "lang/parse/parser.h"

bool take(parser *p, int id) {
  if (p->at->id != id) return false;
  ++p->at;
  return true;
}

const lexeme *expect(parser *p, int id) {
  if (!take(p, id)) refuse_syntax(p);
  return p->at - 1;
}

void skip_argument(parser *p) {
  while (p->at->id != ',' && p->at->id != ')' && p->at->id != '}' && p->at->id != ID_END) p->at = lexeme_skip(p->at);
}

expr *spanning(parser *p, expr *e, const lexeme *first) {
  e->first = first;
  e->end = p->at;
  return e;
}

void refuse_at(parser *p, const lexeme *place, const char *format, ...) {
  char *message = NULL;
  JOB_FORMAT(p->job, format, message);
  job_refuse(p->job, place->file, place->line, message);
}

/* The host's compiler took the text, so a header has probably used a macro that was not captured. */
static const char *macro_hint(const parser *p) {
  return p->frame->from == ORIGIN_HEADER ? "; if a macro from outside the header is near, list it in CX_INCLUDE, or "
                                           "compile with cexec-cc"
                                         : "";
}

void refuse_syntax(parser *p) {
  const lexeme *end = p->at;
  while (end->id != ID_END && end->id != ';' && end - p->at < 8) ++end;
  refuse_at(p, p->at, "the text at `%s` is not C that a kernel can use%s",
            lexemes_spell(p->job, p->at, end == p->at ? lexeme_skip(end) : end), macro_hint(p));
}

void refuse_operand(parser *p, const expr *e) {
  if (e->type->kind == TYPE_OPAQUE)
    refuse_expr(p->job, e, "has a floating type that a kernel cannot compute with; use float or double");
  refuse_expr(p->job, e, "has a type that does not fit here%s", macro_hint(p));
}

void refuse_unknown(parser *p, const lexeme *name) {
  if (token_starts_with(name->t, "__builtin_") || token_starts_with(name->t, "__sync_") ||
      token_starts_with(name->t, "__atomic_") || token_starts_with(name->t, "__c11_atomic_"))
    refuse_at(p, name, "`%.*s` is a builtin that only the host has; write it in plain C, or with cx_atomic_*",
              NAME_OF(name));
  if (p->user.text->is_whole_file) refuse_at(p, name, "`%.*s` is not declared; include its header", NAME_OF(name));
  refuse_at(p, name,
            "`%.*s` is not visible to the kernel; compile the file with cexec-cc, or %s, or pass it as an argument",
            NAME_OF(name),
            p->frame->from == ORIGIN_HEADER
                ? "list it in CX_INCLUDE if it is a macro, or give the header that defines it a CX_INCLUDE"
                : "define it in CX_SHARED or in a header named by CX_INCLUDE");
}
