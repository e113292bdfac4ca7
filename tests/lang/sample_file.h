/* Kernels that exist only as text, so that the front end can be shown what a compiler would warn of or refuse.
 * This part needs no harness, so the fuzzer shares it. */
#ifndef TESTS_LANG_SAMPLE_FILE_H
#define TESTS_LANG_SAMPLE_FILE_H

#include "lang/lang.h"

/* A reduction over `i` into `double sum`, with the parameters
 * `double *x, double *y, int *z, long n, number *numbers, view v`. Its file defines `number` and `view`. */
typedef struct sample {
  const char *body;
  const char *text;   /* the rest of its file, or NULL */
  bool is_whole_file; /* as cexec-cc embeds it, rather than in CX_SHARED */
} sample;

/* Such a kernel, with all that it points to. */
typedef struct sample_file {
  kernel_info kernel;
  kernel_memo memo;
  source_file source;
  source_block blocks[2];
  included_header header;
  text_buffer text;
} sample_file;

/* `header` is NULL, or the text of a CX_INCLUDE("a.h", LISTED, ABSENT) under -DLISTED=3. It and the body must outlast
 * the file. Aborts if there is no memory. */
void sample_open(sample_file *file, sample s, const char *header);
void sample_close(sample_file *file);

#endif
