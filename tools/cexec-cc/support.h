/* Lists of words, and giving up. All of the program's memory is in the arena of one job. */
#ifndef CEXEC_CC_SUPPORT_H
#define CEXEC_CC_SUPPORT_H

#include "base/text.h"
#include "lang/job.h"

/* Prints "cexec-cc: error: ..." and exits with 1. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Moves the text into the arena, and leaves the buffer empty. Never NULL. */
char *finish_text(job *j, text_buffer *text);

/* What follows `prefix` in `text`, or NULL if it starts otherwise. */
const char *after_prefix(const char *text, const char *prefix);

/* Whether `word` is in `list`, whose words are separated by spaces. */
bool is_among(const char *word, const char *list);

/* Gives each identifier of preprocessed C one spelling, the one that the library will find in the descriptors. */
void respell_names_in_utf8(char *text);

/* All zero is empty. */
typedef struct word_list {
  const char **words; /* followed by NULL, once anything was added */
  size_t count, capacity;
} word_list;

void add_word(job *j, word_list *list, const char *word);

#endif
