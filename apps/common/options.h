/* Command lines, from a table that also gives the text of --help. */
#ifndef APPS_COMMON_OPTIONS_H
#define APPS_COMMON_OPTIONS_H

#include <cexec/status.h>

/** Exactly one of the four pointers is set. What it points to keeps its default unless the option is given. */
typedef struct option_spec {
  const char *name; /**< without the dashes; NULL ends a table */
  const char *value_name;
  const char *help;
  bool *flag;
  const char **text;
  double *real;   /**< finite, and not negative */
  int64_t *count; /**< at least `least` */
  int64_t least;
  const char *implied; /**< if set, the value may be left out, and is given only as --name=value */
} option_spec;

typedef struct command_spec {
  const char *usage; /**< what --help prints above the options, */
  const char *notes; /**< and below them */
  const option_spec *options;
  const char **operand; /**< receives the one argument that is no option; NULL if none is allowed */
} command_spec;

/** Ends the process after printing --help. */
cx_status options_parse(const command_spec *command, int argc, char **argv, cx_error *err);

#endif
