#include "common/options.h"

#include "common/error.h"
#include "common/program.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_OPTIONS = 16, FIRST_CODE = 256, HELP_COLUMN = 26 };

static void print_help(const command_spec *command) {
  printf("%s\n\n", command->usage);
  for (const option_spec *o = command->options; o->name; ++o) {
    int width = printf(o->implied ? "  --%s[=%s]" : "  --%s %s", o->name, o->flag ? "" : o->value_name);
    printf("%*s%s\n", HELP_COLUMN - width, "", o->help);
  }
  printf("\n%s\n", command->notes);
}

static cx_status store(const option_spec *o, const char *value, cx_error *err) {
  if (o->flag) {
    *o->flag = true;
    return CX_OK;
  }
  if (!value) value = o->implied;
  if (!*value) return FAIL(err, CX_ERR_INVALID, "--%s has an empty value", o->name);
  if (o->text) {
    *o->text = value;
    return CX_OK;
  }
  char *end;
  double number = strtod(value, &end);
  if (o->real) {
    *o->real = number;
    if (!*end && isfinite(number) && number >= 0) return CX_OK;
    return FAIL(err, CX_ERR_INVALID, "--%s needs a finite number of at least 0, not '%s'", o->name, value);
  }
  if (*end || number != floor(number) || number < (double)o->least || number > 1e15)
    return FAIL(err, CX_ERR_INVALID, "--%s needs a whole number from %" PRId64 " to 1e15, not '%s'", o->name, o->least,
                value);
  *o->count = (int64_t)number;
  return CX_OK;
}

static cx_status refuse(const command_spec *command, char **argv, cx_error *err) {
  if (optopt >= FIRST_CODE) {
    const option_spec *o = &command->options[optopt - FIRST_CODE];
    if (o->flag) return FAIL(err, CX_ERR_INVALID, "--%s takes no value", o->name);
    return FAIL(err, CX_ERR_INVALID, "--%s needs a value: %s", o->name, o->value_name);
  }
  if (optopt && optopt != 'h') return FAIL(err, CX_ERR_INVALID, "unknown option '-%c'; --help lists them", optopt);
  return FAIL(err, CX_ERR_INVALID, "unknown option '%s'; --help lists them", argv[optind - 1]);
}

cx_status options_parse(const command_spec *command, int argc, char **argv, cx_error *err) {
  struct option table[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
  for (int k = 0; k < MOST_OPTIONS && command->options[k].name; ++k) {
    const option_spec *o = &command->options[k];
    table[k + 1] = (struct option){o->name,
                                   o->flag      ? no_argument
                                   : o->implied ? optional_argument
                                                : required_argument,
                                   NULL, FIRST_CODE + k};
  }

  opterr = 0;
  for (int code; (code = getopt_long(argc, argv, "h", table, NULL)) != -1;) {
    if (code == 'h') {
      print_help(command);
      exit(program_finish(EXIT_SUCCESS));
    }
    if (code < FIRST_CODE) return refuse(command, argv, err);
    cx_status status = store(&command->options[code - FIRST_CODE], optarg, err);
    if (status != CX_OK) return status;
  }

  if (command->operand && optind < argc) *command->operand = argv[optind++];
  if (optind < argc) return FAIL(err, CX_ERR_INVALID, "unexpected argument '%s'; see --help", argv[optind]);
  return CX_OK;
}
