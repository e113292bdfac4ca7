#include "lang/preprocess/reader.h"

#include "lang/limits.h"

#include <stdio.h>
#include <string.h>

void reader_refuse(reader *r, const word *place, const char *format, ...) {
  char *message = NULL;
  JOB_FORMAT(r->job, format, message);
  refuse_with_advice(r->job, (refused_kernel){.headers = r}, place->file, place->line,
                     reader_print(r, "%s; compile the file with cexec-cc", message));
}

void reader_descend(reader *r, const word *place) { job_descend(r->job, MAX_NESTING, place->file, place->line); }
void reader_ascend(reader *r) { job_ascend(r->job); }

void count_expanded(reader *r, const word *place, size_t tokens) {
  if ((r->expanded_count += tokens) > MAX_EXPANDED)
    reader_refuse(r, place, "macros and repeated includes make more than %d tokens", MAX_EXPANDED);
}

identifier *identifier_of(reader *r, token t) {
  return token_map_enter(r->job, &r->identifiers, t, sizeof(identifier));
}

const header_doubt *new_doubt(reader *r, const word *place, bool is_lasting, const char *cause) {
  header_doubt *doubt = reader_alloc(r, sizeof *doubt);
  *doubt = (header_doubt){place->file, place->line, cause, is_lasting};
  return doubt;
}

void append_doubt(reader *r, word_list *list, const word *place, const header_doubt *doubt) {
  append_word(r, list, words_of(r, "__extension__", place))->doubt = doubt;
}

bool is_named_like_a_macro(token name) {
  for (size_t k = 0; k < name.length; ++k)
    if (name.text[k] >= 'a' && name.text[k] <= 'z') return false;
  return true;
}

char *path_beside(reader *r, const char *file, const char *name) {
  const char *slash = strrchr(file, '/');
  return reader_print(r, "%.*s%s", slash && *name != '/' ? (int)(slash + 1 - file) : 0, file, name);
}

bool word_is(const word *w, const char *text) { return w && token_is(w->t, text); }
bool word_is_name(const word *w) { return w && w->t.kind == TOKEN_NAME; }

bool same_words(const word *a, const word *b) {
  for (; a && b; a = a->next, b = b->next)
    if (!tokens_equal(a->t, b->t)) return false;
  return a == b;
}

word *closer_of(const word *opener) {
  word *w = opener->next;
  for (long depth = 1; w && (depth += token_nesting(w->t)) > 0;) w = w->next;
  return w;
}

word *append_word(reader *r, word_list *list, const word *w) {
  word *copy = reader_alloc(r, sizeof *copy);
  *copy = *w;
  copy->next = NULL;
  *(list->last ? &list->last->next : &list->first) = copy;
  return list->last = copy;
}

void append_words(reader *r, word_list *list, const word *first, const word *end) {
  for (; first && first != end; first = first->next) append_word(r, list, first);
}

word *words_of(reader *r, const char *text, const word *place) {
  word_list list = {0};
  for (;;) {
    const char *before = text;
    const token t = next_token(&text);
    if (t.kind == TOKEN_END) return list.first;
    append_word(r, &list, &(word){.t = t, .file = place->file, .line = place->line, .after_space = t.text != before});
  }
}
