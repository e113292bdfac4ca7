/* From a kernel's text to its typed tree. */
#ifndef CEXEC_LANG_PARSE_PARSE_H
#define CEXEC_LANG_PARSE_PARSE_H

#include "lang/tree.h"

typedef struct parser_input {
  const kernel_info *kernel;
  const source *user, *library;
  text_buffer lexemes; /* empty at first. The tree points into it, and the caller frees it, also if the job fails */
  text_buffer spare_lexemes; /* likewise empty, and freed by the caller */
  bool *is_parsed; /* NULL, or false for each of the user's declarations; those that the kernel needs become true */
} parser_input;

program parse_kernel(job *j, parser_input *input);

#endif
