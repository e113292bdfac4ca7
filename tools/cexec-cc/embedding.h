/* What a source file must hold so that its kernels can run on a device, and which of them cannot. */
#ifndef CEXEC_CC_EMBEDDING_H
#define CEXEC_CC_EMBEDDING_H

#include "command.h"

typedef struct embedding {
  const char *definitions; /* a response file of -D options for cexec/detail/shared.h; NULL if none are needed */
  const char *diagnostics; /* lines; empty if every kernel can run */
  bool is_clang;
} embedding;

/* `preprocessed` is the compiler's output under `-E -dD`, and is changed. `severity` is "warning" or "error". */
embedding find_embedding(job *j, const command *c, char *preprocessed, const char *severity);

#endif
