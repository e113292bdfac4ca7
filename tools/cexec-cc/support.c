#include "support.h"

#include "base/lexer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void give_up(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("cexec-cc: error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\n", stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

char *finish_text(job *j, text_buffer *text) {
  if (text->failed) job_out_of_memory(j);
  char *kept = job_keep(j, j->memory, text->data, text->size);
  kept[text->size] = '\0';
  text_free(text);
  *text = (text_buffer){0};
  return kept;
}

const char *after_prefix(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool is_among(const char *word, const char *list) {
  return token_is_among((token){TOKEN_NAME, word, strlen(word)}, list);
}

/* Line by line, since a directive may hold a lone quote. */
void respell_names_in_utf8(char *text) {
  char *to = text;
  for (char *line = text, *end = NULL; line; line = end ? end + 1 : NULL) {
    if ((end = strchr(line, '\n'))) *end = '\0';
    const char *rest = line;
    for (const char *last = strrchr(line, '\\'); last && rest <= last;) {
      const char *before = rest;
      const token t = next_token(&rest);
      to = (char *)memmove(to, before, (size_t)(t.text - before)) + (t.text - before);
      to += copy_token_in_utf8(to, t).length;
    }
    const size_t length = strlen(rest);
    to = (char *)memmove(to, rest, length + 1) + length;
    if (end) *to++ = '\n';
  }
}

void add_word(job *j, word_list *list, const char *word) {
  if (list->count + 1 >= list->capacity) {
    list->capacity = 2 * list->capacity + 16;
    const char **larger = job_alloc(j, list->capacity * sizeof *larger);
    if (list->count) memcpy(larger, list->words, list->count * sizeof *larger);
    list->words = larger;
  }
  list->words[list->count++] = word;
}
