/* Moving through the lexemes, and refusing them. */
#include "lang/parse/parser.h"
#include "lang/preprocess/preprocess.h"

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

static _Noreturn void refuse_and_advise(parser *p, const lexeme *place, const char *message) {
  const source *user = p->user.text;
  const refused_kernel kernel = {user->headers, user, p->library.text, p->kernel_text, place};
  refuse_with_advice(p->job, kernel, place->file, place->line, message);
}

void refuse_for_macros(parser *p, const lexeme *place, const char *cause) {
  refuse_and_advise(p, place, job_print(p->job, "%s; compile the file with cexec-cc", cause));
}

/* The host's compiler took the text, so a header has probably used a macro that was not captured. */
static _Noreturn void refuse_invalid(parser *p, const lexeme *place, const char *cause) {
  if (p->frame->from != ORIGIN_HEADER) refuse_at(p, place, "%s", cause);
  refuse_for_macros(p, place, job_print(p->job, "%s, perhaps for want of a macro from outside the header", cause));
}

void refuse_syntax(parser *p) {
  const lexeme *bracket =
      p->at->id == '[' && p->at[1].id != '[' && p->at[p->at->span + 1].id == ']' ? p->at - 1 : p->at;
  if (opens_c23_attributes(bracket))
    refuse_at(p, bracket, "`%s` may change a result in a way that depends on the compiler; write it with __attribute__",
              lexemes_spell(p->job, bracket, lexeme_skip(bracket)));
  const lexeme *end = p->at;
  while (end->id != ID_END && end->id != ';' && end - p->at < 8) ++end;
  const char *text = lexemes_spell(p->job, p->at, end == p->at ? lexeme_skip(end) : end);
  refuse_invalid(p, p->at, job_print(p->job, "the text at `%s` is not C that a kernel can use", text));
}

void refuse_operand(parser *p, const expr *e) {
  if (e->type->kind == TYPE_OPAQUE)
    refuse_expr(p->job, e, "has a floating type that a kernel cannot compute with; use float or double");
  refuse_invalid(p, e->first,
                 job_print(p->job, "`%s` has a type that does not fit here", lexemes_spell(p->job, e->first, e->end)));
}

void refuse_second_definition(parser *p, const lexeme *name, const lexeme *earlier) {
  refuse_at(
      p, name,
      "`%.*s` is defined in another way at %s:%d, and a kernel sees both; rename one, or use cexec-cc if a listed "
      "macro pastes the name",
      NAME_OF(name), earlier->file, earlier->line);
}

void refuse_unknown(parser *p, const lexeme *name) {
  if (token_starts_with(name->t, "__builtin_alloca"))
    refuse_at(p, name, "`alloca` has no bound; use a local array whose length has one, or pass memory from cx_alloc");
  if (token_starts_with(name->t, "__builtin_") || token_starts_with(name->t, "__sync_") ||
      token_starts_with(name->t, "__atomic_") || token_starts_with(name->t, "__c11_atomic_"))
    refuse_at(p, name, "`%.*s` is a builtin that only the host has; write it in plain C, or with cx_atomic_*",
              NAME_OF(name));
  if (p->user.text->is_whole_file) refuse_at(p, name, "`%.*s` is not declared; include its header", NAME_OF(name));
  const char *cause = job_print(p->job, "`%.*s` is not visible to the kernel", NAME_OF(name));
  if (p->frame->from == ORIGIN_HEADER) refuse_for_macros(p, name, cause);
  const char *message =
      job_print(p->job,
                "%s; compile the file with cexec-cc, or define it in CX_SHARED or in a header named by "
                "CX_INCLUDE, or pass it as an argument",
                cause);
  if (p->user.text->has_doubts) refuse_and_advise(p, name, message);
  refuse_at(p, name, "%s", message);
}
