/* Starting the compiler, without a shell, and the files that it is handed. A failure here ends the program. */
#ifndef CEXEC_CC_PROCESS_H
#define CEXEC_CC_PROCESS_H

#include "support.h"

/* A file that has no name and that the compiler inherits, so nothing is left behind. Returns its descriptor, which is
 * the same in every build: ccache hashes the path. */
int memory_file(const char *contents);

/* All that is left to read. */
char *read_rest(job *j, int descriptor);

/* Lets the standard input be read by more than one compiler. */
void keep_standard_input(job *j);

/* The compiler would find a pipe empty after its first reading. */
void refuse_pipe(const char *path);

/* Makes an empty file whose path is `start`, a dot and six letters. It is removed when the program ends, also by a
 * signal. NULL if it cannot be made. */
const char *temporary_file(job *j, const char *start);

/* Both return the exit status. */
int run(const word_list *command);
int run_for_output(job *j, const word_list *command, char **output, char **errors);

_Noreturn void become(const char *const *command);

#endif
