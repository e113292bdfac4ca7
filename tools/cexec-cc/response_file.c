#include "response_file.h"

#include "process.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NESTED_FILES = 32 };

static const char spaces[] = " \t\n\v\f\r";

/* Takes the quotes and backslashes out of the word at `*cursor`, in place, and moves past it. */
static const char *take_word(char **cursor) {
  char *const word = *cursor;
  char *from = word, *to = word;
  for (char quote = '\0'; *from && (quote || !strchr(spaces, *from)); ++from) {
    if (*from == '\\' && from[1]) *to++ = *++from;
    else if (*from == quote) quote = '\0';
    else if (!quote && (*from == '"' || *from == '\'')) quote = *from;
    else *to++ = *from;
  }
  *cursor = *from ? from + 1 : from;
  *to = '\0';
  return word;
}

static void expand(job *j, word_list *list, const char *word, int depth) {
  if (word[0] == '@') refuse_pipe(word + 1);
  const int file = word[0] == '@' ? open(word + 1, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) {
    add_word(j, list, word);
    return;
  }
  if (depth == MAX_NESTED_FILES) give_up("the response file %s includes itself", word + 1);
  char *cursor = read_rest(j, file);
  close(file);
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  if (after_prefix(cursor, byte_order_mark)) cursor += strlen(byte_order_mark);
  while (*(cursor += strspn(cursor, spaces))) expand(j, list, take_word(&cursor), depth + 1);
}

void add_expanded(job *j, word_list *list, const char *word) { expand(j, list, word, 0); }

void write_quoted(text_buffer *out, const char *word) {
  text_add(out, "\"");
  for (; *word; ++word) {
    if (*word == '"' || *word == '\\') text_add(out, "\\");
    text_add_bytes(out, word, 1);
  }
  text_add(out, "\"\n");
}
