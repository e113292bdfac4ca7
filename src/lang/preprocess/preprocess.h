/* Reads the headers that CX_INCLUDE embeds, as the host's compiler did. */
#ifndef CEXEC_LANG_PREPROCESS_PREPROCESS_H
#define CEXEC_LANG_PREPROCESS_PREPROCESS_H

#include "lang/source.h"

/* A lexeme of which it is not certain that the host's compiler saw it in this form. */
typedef struct doubtful_lexeme {
  struct doubtful_lexeme *next;
  size_t index; /* in the builder's list */
  const header_doubt *doubt;
} doubtful_lexeme;

/* For the headers among `blocks`. It lives in the job's memory. */
preprocessor *preprocessor_start(job *j, const source_block *blocks);

/* Adds the C of one of those headers, and of those that it includes; nothing if an earlier one has included it.
 * Returns its doubtful lexemes, in order. */
doubtful_lexeme *preprocess_header(preprocessor *r, const source_block *block, lexeme_builder *out);

/* After the last header. Refuses the file if a doubt cannot be confined to some of its declarations. */
void preprocessor_finish(preprocessor *r);

/* In capitals, by custom. */
bool is_named_like_a_macro(token name);

/* What a refused kernel has read. Only `headers` is required. */
typedef struct refused_kernel {
  const preprocessor *headers;
  const source *user, *library;
  const lexeme *text;    /* its own */
  const lexeme *unknown; /* where it was refused, which may be a name that was not found */
} refused_kernel;

/* Ends the job with `message`, which ends in a remedy. It adds CX_INCLUDE lines with all the macros that the kernel may
 * lack, and the headers that have no such line. Threads may share `kernel.headers`. */
_Noreturn void refuse_with_advice(job *j, refused_kernel kernel, const char *file, int line, const char *message);

#endif
