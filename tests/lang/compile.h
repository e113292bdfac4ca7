/* Builds C with the system's compiler, without optimising, and with -fwrapv and -fno-strict-aliasing.
 * These skip the test if there is no compiler, and fail it if anything else goes wrong. */
#ifndef TESTS_LANG_COMPILE_H
#define TESTS_LANG_COMPILE_H

#include "base/text.h"

/* Runs it too. The caller frees what it printed. */
text_buffer output_of_program(const text_buffer *source);

/* Returns a handle for dlsym. */
void *load_as_library(const text_buffer *source);

#endif
