/* A listed macro was expanded with its parameters' names as arguments, which used up its # and ##. This puts back what
 * it can, and doubts a macro or a use that may have had more. */
#include "lang/preprocess/reader.h"

#include <string.h>

static bool is_string_of(const word *w, const word *param) {
  return w->t.length == param->t.length + 2 && *w->t.text == '"' &&
         memcmp(w->t.text + 1, param->t.text, param->t.length) == 0;
}

/* No value would spell such a name by chance. */
static bool is_distinct(const word *param) {
  return token_starts_with(param->t, "cx_") || param->t.text[param->t.length - 1] == '_';
}

void restore_operators(reader *r, const word *head, word *value) {
  for (word *w = value; w; w = w->next) {
    const word *last = NULL;
    for (const word *param = head->next->next; param->next; last = param, param = param->next) {
      if (!word_is_name(param) || !is_distinct(param) || !is_string_of(w, param)) continue;
      word *operand = append_word(r, &(word_list){0}, param);
      operand->next = w->next;
      w->t = words_of(r, "#", w)->t;
      w->next = operand;
    }
    if (word_is(w, "...") && word_is(last, "...")) w->t = words_of(r, "__VA_ARGS__", w)->t;
  }
}

static const header_doubt *doubt_operators(reader *r, const macro *m, const word *param) {
  return new_doubt(r, m->name, true,
                   reader_print(r, "%.*s may use # or ## on `%.*s`, which CX_INCLUDE cannot record", SPELLING(m->name),
                                SPELLING(param)));
}

static bool is_inside(const word *w, const word *param) {
  return w->t.length > param->t.length && memmem(w->t.text, w->t.length, param->t.text, param->t.length);
}

static bool stands_alone_in(const macro *m, const word *param) {
  for (const word *w = m->body; w; w = w->next)
    if (tokens_equal(w->t, param->t)) return true;
  return false;
}

void survey_listed_macro(reader *r, macro *m) {
  bool *stands_alone = m->stands_alone = reader_alloc(r, m->param_count + 1);
  for (const word *param = m->params; param; param = param->next, ++stands_alone) {
    *stands_alone = stands_alone_in(m, param);
    const bool must_be_joined = is_distinct(param) && !*stands_alone;
    for (const word *w = m->body; w && !m->doubt; w = w->next) {
      if (is_string_of(w, param) || (must_be_joined && is_inside(w, param))) m->doubt = doubt_operators(r, m, param);
      m->may_join |= (is_distinct(param) || !*stands_alone) && is_inside(w, param);
    }
  }
}

/* ---- Most often a parameter is inside a word by chance, as `v` is in `void`. That is believed if the word is known,
 * and an argument in the parameter's place makes neither a number nor another known name. ---- */

typedef struct joining {
  reader *r;
  const macro *macro;
  const word *const *arguments;
  const char *text; /* of one word of the macro */
  bool follows_attribute;
} joining;

static void note_written(reader *r, token t) {
  if (t.kind == TOKEN_NAME) identifier_of(r, t);
}

static void note_written_names(reader *r) {
  if (r->has_met_all) return;
  r->has_met_all = true;
  for (const source_block *block = r->blocks; block; block = block->next)
    for (const char *text = block->text; *text;) note_written(r, next_token(&text));
  for (const header_file *file = r->files; file; file = file->next)
    for (const source_line *line = file->lines; line; line = line->next)
      for (const word *w = line->words; w; w = w->next) note_written(r, w->t);
}

static bool is_known_name(const joining *j, const char *text) {
  const token name = {TOKEN_NAME, text, strlen(text)};
  const source *library = source_of_library();
  if (!library) job_out_of_memory(j->r->job);
  count_expanded(j->r, j->macro->name, name.length);
  note_written_names(j->r);
  return token_map_find(&j->r->identifiers, name) || is_keyword(name) ||
         token_map_find(&library->names, without_builtin(name));
}

static bool is_another_name(const joining *j, const char *name) {
  return strcmp(name, j->text) != 0 && is_known_name(j, name);
}

/* Of an argument with several tokens, only one is joined. */
static token joined_token(const word *argument, bool starts_word) {
  while (starts_word && argument && argument->next) argument = argument->next;
  return argument ? argument->t : (token){TOKEN_NAME, "", 0};
}

static bool starts_with(const char *text, const word *param) { return !strncmp(text, param->t.text, param->t.length); }

static bool makes_sense_alone(const joining *j, const char *at, const word *param, const word *argument) {
  const token t = joined_token(argument, at == j->text);
  const char *rest = at + param->t.length;
  if (!argument || (at == j->text && t.kind == TOKEN_NUMBER && !rest[strspn(rest, "fFlLuU")])) return true;
  return is_another_name(j,
                         reader_print(j->r, "%.*s%.*s%s", (int)(at - j->text), j->text, (int)t.length, t.text, rest));
}

/* The names of builtins and attributes are not listed anywhere. In those, only a whole part counts, as in `__a__`. */
static bool makes_new_name(const joining *j, const char *at, const word *param) {
  const char after = at[param->t.length];
  const bool is_whole_part = (at == j->text || at[-1] == '_') && (!after || after == '_');
  const bool is_the_compilers = *j->text == '_' || j->follows_attribute;
  return (is_whole_part || !is_the_compilers) && !is_known_name(j, j->text);
}

/* Returns a parameter that may have been joined into the word, by itself or with all the others; or NULL. */
static const word *find_joined(const joining *j) {
  const word *found = NULL;
  const char *with_all = "", *copied = j->text;
  for (const char *at = j->text; *at; ++at) {
    count_expanded(j->r, j->macro->name, j->macro->param_count);
    size_t k = 0;
    for (const word *param = j->macro->params; param; param = param->next, ++k) {
      const bool is_unused = !j->macro->stands_alone[k];
      if (!(is_unused || is_distinct(param)) || !starts_with(at, param)) continue;
      if (is_unused && makes_new_name(j, at, param)) return param;
      if (makes_sense_alone(j, at, param, j->arguments[k])) return param;
      if (at < copied) continue;
      const token t = joined_token(j->arguments[k], at == j->text);
      with_all = reader_print(j->r, "%s%.*s%.*s", with_all, (int)(at - copied), copied, (int)t.length, t.text);
      count_expanded(j->r, j->macro->name, strlen(with_all));
      copied = at + param->t.length;
      found = param;
    }
  }
  return found && is_another_name(j, reader_print(j->r, "%s%s", with_all, copied)) ? found : NULL;
}

const header_doubt *doubt_if_joined(reader *r, const macro *m, const word *const *arguments) {
  joining j = {r, m, arguments, NULL, false};
  for (const word *w = m->body; w; w = w->next) {
    if (!word_is_name(w) || parameter_number(m, w) >= 0) continue;
    j.text = reader_print(r, "%.*s", SPELLING(w));
    j.follows_attribute |= token_starts_with(w->t, "__attribute");
    const word *param = find_joined(&j);
    if (param) return doubt_operators(r, m, param);
  }
  return NULL;
}
