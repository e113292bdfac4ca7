/* Files of arguments, which a compiler reads in place of `@path`. */
#ifndef CEXEC_CC_RESPONSE_FILE_H
#define CEXEC_CC_RESPONSE_FILE_H

#include "support.h"

/* Adds the word, or what it stands for. As for a compiler, an `@path` that names no file is an ordinary word. */
void add_expanded(job *j, word_list *list, const char *word);

/* Writes one argument, on a line of its own. */
void write_quoted(text_buffer *out, const char *word);

#endif
