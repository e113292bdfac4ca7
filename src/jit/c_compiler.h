/* The system's C compiler, which makes shared objects for this CPU. */
#ifndef CEXEC_JIT_C_COMPILER_H
#define CEXEC_JIT_C_COMPILER_H

#include "jit/digest.h"
#include "jit/process.h"

enum { COMPILER_VERSION_BYTES = 128 };

typedef struct c_compiler {
  char command[PATH_MAX];
  char version[COMPILER_VERSION_BYTES];
  digest identity; /* of its version, and of the CPU that it finds */
} c_compiler;

/* CEXEC_JIT_COMPILER, or else `cc`. The first one that works is kept for the life of the process.
 * NULL, with CX_ERR_UNAVAILABLE or CX_ERR_NO_MEMORY, if it cannot be run. */
const c_compiler *c_compiler_find(cx_error *err);

/* Names the shared object that `source` becomes, for the disk cache. */
digest c_compiler_key(const c_compiler *compiler, const text_buffer *source, bool fma);

/* A compiler that has been started. */
typedef struct compiler_run {
  const char *command;
  temp_folder folder;
  pid_t process;
} compiler_run;

/* After a success, and only then, call compiler_run_finish. */
cx_status compiler_run_start(compiler_run *run, const c_compiler *compiler, const text_buffer *source, bool fma,
                             cx_error *err);

/* Waits, and fills the empty `output`. CX_ERR_COMPILE quotes the compiler. */
cx_status compiler_run_finish(compiler_run *run, text_buffer *output, cx_error *err);

#endif
