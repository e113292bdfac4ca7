/* Runs the programs as a user does, in a scratch folder that lasts until the test ends. */
#ifndef CEXEC_TESTS_APPS_SHELL_H
#define CEXEC_TESTS_APPS_SHELL_H

#include "harness/harness.h"

/* Every scheduler that a command line can use. */
#define ON_SELF_SERVING (ON_ALL & ~ON_LOOP)

typedef struct outcome {
  int status;
  char out[4096], err[4096];
} outcome;

/* Runs a command line. The programs are found beside the test, or else in the build folder.
 * The result is valid until the next command. */
const outcome *shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs one program with its standard error on a terminal, and sends it Ctrl-C's signal once that shows
 * a match of the regular expression `cue`. */
const outcome *shell_interrupted(const char *cue, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The command must have ended with `wanted`, and with `part` on its standard error. */
#define CHECK_EXIT(result, wanted, part) check_exit(__FILE__, __LINE__, result, wanted, part)
const outcome *check_exit(const char *file, int line, const outcome *result, int wanted, const char *part);

/* The number under `key` in the JSON object that the command printed. */
double json_value(const outcome *result, const char *key);

/* The full path of a scratch file, valid until the next call. */
const char *scratch_path(const char *name);

/* Writes a scratch file, and returns its full path. */
const char *scratch_file(const char *name, const char *text);

/* Reads up to `size` - 1 bytes of a scratch file, ends them with a zero, and returns their number. */
size_t scratch_read(const char *name, char *bytes, size_t size);

#endif
