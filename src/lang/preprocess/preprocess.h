/* Reads the headers that CX_INCLUDE embeds, as the host's compiler did. */
#ifndef CEXEC_LANG_PREPROCESS_PREPROCESS_H
#define CEXEC_LANG_PREPROCESS_PREPROCESS_H

#include "base/kernel.h"
#include "lang/lexeme.h"

typedef struct reader preprocessor;

/* For the headers among `blocks`. It lives in the job's memory. */
preprocessor *preprocessor_start(job *j, const source_block *blocks);

/* Adds the C of one of those headers, and of those that it includes; nothing if an earlier one has included it.
 * Refuses any place where it is not certain how the host's compiler read the text. */
void preprocess_header(preprocessor *r, const included_header *header, lexeme_builder *out);

#endif
