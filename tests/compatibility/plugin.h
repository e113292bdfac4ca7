#ifndef TESTS_COMPATIBILITY_PLUGIN_H
#define TESTS_COMPATIBILITY_PLUGIN_H

#include <cexec/cexec.h>

enum { PLUGIN_ELEMENTS = 1000 };

/* What plugin.c exports as `the_plugin`. */
typedef struct plugin {
  /* Fills `x` with VALUE, and then counts the twos and adds up the squares. */
  cx_sender *(*work)(int *x, int64_t *twos, int64_t *total);
  const cx_kernel_ *kernel;
  cx_sender *(*kernels_alone)(int *x, int64_t *total);
} plugin;

#endif
