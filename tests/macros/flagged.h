#ifndef TESTS_MACROS_FLAGGED_H
#define TESTS_MACROS_FLAGGED_H

#include <cexec/cexec.h>

/* What flagged.c exports as `the_plugin`. */
typedef struct flagged_plugin {
  const cx_kernel_ *kernel;
  const cx_function_ *predicate, *reducer;
  bool (*computes_correctly)(cx_scheduler *s);
} flagged_plugin;

#endif
