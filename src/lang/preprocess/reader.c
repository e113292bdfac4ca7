#include "lang/preprocess/reader.h"

#include "lang/limits.h"

#include <stdio.h>
#include <string.h>

void reader_refuse(reader *r, const word *place, const char *format, ...) {
  char *message = NULL;
  JOB_FORMAT(r->job, format, message);
  job_refuse(r->job, place->file, place->line, message);
}

void reader_descend(reader *r, const word *place) { job_descend(r->job, MAX_NESTING, place->file, place->line); }
void reader_ascend(reader *r) { job_ascend(r->job); }

identifier *identifier_of(reader *r, token t) {
  identifier *id = token_map_enter(r->job, &r->identifiers, t, sizeof *id);
  id->t = t;
  return id;
}

char *path_beside(reader *r, const char *file, const char *name) {
  const char *slash = strrchr(file, '/');
  return reader_print(r, "%.*s%s", slash && *name != '/' ? (int)(slash + 1 - file) : 0, file, name);
}

bool word_is(const word *w, const char *text) { return w && token_is(w->t, text); }
bool word_is_name(const word *w) { return w && w->t.kind == TOKEN_NAME; }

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
