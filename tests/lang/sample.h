/* Kernels that exist only as text, so that the front end can be shown what a compiler would warn of or refuse. */
#ifndef TESTS_LANG_SAMPLE_H
#define TESTS_LANG_SAMPLE_H

#include "harness/harness.h"
#include "lang/lang.h"

/* A reduction over `i` into `double sum`, with the parameters
 * `double *x, double *y, int *z, long n, number *numbers, view v`. Its file defines `number` and `view`. */
typedef struct sample {
  const char *body;
  const char *text;   /* the rest of its file, or NULL */
  bool is_whole_file; /* as cexec-cc embeds it, rather than in CX_SHARED */
} sample;

/* These are valid until the next call. */

/* The doubt, or else what it does through each pointer, as in "x[8i+0:8] y[any]!", where `!` marks a write. */
const char *sample_effects(sample s);

/* Why a GPU cannot run it, or "". */
const char *sample_refusal(sample s);

/* The same as sample_effects, for a real kernel. */
const char *effects_text(const kernel_info *kernel);

#endif
