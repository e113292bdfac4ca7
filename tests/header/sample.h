/* Headers that exist only as text, so that they can hold what a formatter or a compiler would not leave alone. */
#ifndef TESTS_HEADER_SAMPLE_H
#define TESTS_HEADER_SAMPLE_H

#include "base/kernel.h"
#include "harness/steps.h"

/* A file that embeds "a.h" and then "sub/b.h", and has one kernel with the index `i` and the pointers `x` and `y`. */
typedef struct sample {
  const char *a, *b;          /* their text; `b` may be NULL */
  const char *names, *values; /* the macros listed for a.h, or NULL */
  const char *body;           /* NULL uses the name `probe` */
} sample;

/* Valid until the next call. */
const kernel_info *sample_kernel(sample s);

/* The tokens that the parser gets from the headers, with a space between each two; or the error's message, or the
 * first doubt about a declaration. */
const char *sample_text(sample s);

/* After the text of a.h come any other members of a sample. */
#define CHECK_READS(wanted, ...) CHECK_STR(sample_text((sample){.a = __VA_ARGS__}), wanted)
#define CHECK_COMPLAINS(part, ...) CHECK_CONTAINS(sample_text((sample){.a = __VA_ARGS__}), part)

#endif
