/* The command line of GCC or Clang: which words are sources, and which steer the output. All others are passed on. */
#ifndef CEXEC_CC_COMMAND_H
#define CEXEC_CC_COMMAND_H

#include "support.h"

/* Each is a bit, so that a set of them is a mask. An option's separate value has the option's role. */
typedef enum word_role {
  WORD_OTHER = 1 << 0, /* the compiler's name, and flags */
  WORD_C_SOURCE = 1 << 1,
  WORD_OTHER_INPUT = 1 << 2,
  WORD_LANGUAGE = 1 << 3,     /* -x */
  WORD_OUTPUT = 1 << 4,       /* -o */
  WORD_STAGE = 1 << 5,        /* -c and its kin, which stop before linking */
  WORD_DEPENDENCIES = 1 << 6, /* -MD and its kin */
  WORD_LISTING = 1 << 7,      /* changes what -E writes, or keeps files beside the output */
  WORD_NO_COMPILING = 1 << 8  /* -M, --version and so on */
} word_role;

typedef struct argument {
  const char *text; /* NULL once it is taken out of the command */
  word_role role;
  const char *language; /* of an input: what the -x before it says, or "none" */
} argument;

typedef struct command {
  argument *arguments; /* with response files expanded */
  size_t count;
  unsigned roles;     /* all that occur */
  const char *output; /* NULL unless it is named */
} command;

/* `words` starts with the compiler and ends with NULL. */
command read_command(job *j, const char *const *words);

/* The words that have any of the roles. */
word_list words_with(job *j, const command *c, unsigned roles);

bool has_word(const command *c, const char *word);

/* Whether `flag` is given, and `opposite` is not given after it. */
bool is_switched_on(const command *c, const char *flag, const char *opposite);

#endif
