/* What every phase of the front end works with: memory, a way to give up, and a bound on recursion.
 *
 * All that a job makes lives in its arena, so a phase that refuses its input just jumps back to job_run. */
#ifndef CEXEC_LANG_JOB_H
#define CEXEC_LANG_JOB_H

#include "base/arena.h"

#include <cexec/status.h>

#include <setjmp.h>
#include <stdarg.h>

typedef struct job {
  arena *memory;
  cx_error *err;
  cx_status status;
  jmp_buf failed;
  int depth;
} job;

/* Calls `work`, and returns CX_OK or why it gave up. `err` may be NULL. */
cx_status job_run(arena *memory, cx_error *err, void (*work)(job *j, void *context), void *context);

/* Cleared, and never NULL. */
void *job_alloc(job *j, size_t bytes);
char *job_print(job *j, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These copy into memory that outlasts the job. `text` may be NULL. */
void *job_keep(job *j, arena *memory, const void *data, size_t bytes);
const char *job_keep_text(job *j, arena *memory, const char *text);

_Noreturn void job_out_of_memory(job *j);

/* Ends the job with CX_ERR_COMPILE and "file:line: message". */
_Noreturn void job_refuse(job *j, const char *file, int line, const char *message);

/* Every cycle of calls passes through these two, which bound the stack. */
void job_descend(job *j, int limit, const char *file, int line);
static inline void job_ascend(job *j) { --j->depth; }

/* Formats the arguments after `format`, in a function that takes them as printf does. */
#define JOB_FORMAT(j, format, result)                                       \
  do {                                                                      \
    va_list arguments;                                                      \
    va_start(arguments, format);                                            \
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1; \
    va_end(arguments);                                                      \
    (result) = job_alloc(j, bytes);                                         \
    va_start(arguments, format);                                            \
    vsnprintf(result, bytes, format, arguments);                            \
    va_end(arguments);                                                      \
  } while (0)

#endif
