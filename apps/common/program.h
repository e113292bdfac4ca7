/* What every program here does: tell the user, keep time, catch Ctrl-C, and end. */
#ifndef APPS_COMMON_PROGRAM_H
#define APPS_COMMON_PROGRAM_H

#include <cexec/status.h>

enum { EXIT_UNSOLVED = 1, EXIT_CANNOT_RUN = 2, EXIT_INTERRUPTED = 130 };

/** Prints one line on the standard error, after the program's name. */
void program_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** Prints `err`, and returns EXIT_CANNOT_RUN. */
int program_fail(const cx_error *err);

/** Returns `code`, or EXIT_CANNOT_RUN if the standard output could not be written. */
int program_finish(int code);

/** Opens a scheduler that runs by itself, which "loop" does not. The caller closes it, also on failure. */
cx_status program_open_scheduler(const char *spec, cx_scheduler **scheduler, cx_error *err);

/** Makes a stop source that Ctrl-C triggers. The caller destroys `*stop`, also on failure. */
cx_status program_catch_interrupt(cx_stop_source **stop, cx_error *err);

/** Prints the plan of `op` on the standard output, as --explain asks. */
cx_status program_explain(const cx_op *op, const char *format, cx_error *err);

/** A monotonic clock. */
double program_seconds(void);

/** Prints `, "key": value`, which is null for what JSON has no number for. */
void json_number(const char *key, double value);

#endif
