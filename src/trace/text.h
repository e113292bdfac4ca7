/* Writing names, which are the user's text, so that they stay text. Bytes that are not UTF-8 become U+FFFD. */
#ifndef CEXEC_TRACE_TEXT_H
#define CEXEC_TRACE_TEXT_H

#include <stdio.h>

typedef enum text_format {
  TEXT_JSON,    /* between the quotes of a string */
  TEXT_DOT,     /* between the quotes of a label */
  TEXT_ONE_LINE /* for a terminal */
} text_format;

void write_text(FILE *out, const char *text, text_format format);

#endif
