/* What cx_with binds and cx_query finds. A step's environment follows from the text, so it is fixed at connect. */
#ifndef CEXEC_SENDER_ENVIRONMENT_H
#define CEXEC_SENDER_ENVIRONMENT_H

#include <stdbool.h>

/* The innermost binding. NULL is the empty environment. */
typedef struct environment {
  const void *key;
  void *value;
  const struct environment *outer;
} environment;

/* Sets `*copy` to one block for heap_free, or to NULL if `from` is empty. False without memory. */
bool environment_copy(const environment *from, environment **copy);

#endif
