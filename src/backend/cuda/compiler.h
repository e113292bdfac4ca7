/* NVRTC, loaded at run time, behind the disk cache. Callable from any thread; needs no GPU. */
#ifndef CEXEC_CUDA_COMPILER_H
#define CEXEC_CUDA_COMPILER_H

#include "backend/cuda/buffer.h"

#include <cexec/status.h>

#include <nvrtc.h>

#define COMPILER_FUNCTIONS(X) \
  X(Version)                  \
  X(GetErrorString)           \
  X(CreateProgram)            \
  X(DestroyProgram)           \
  X(CompileProgram)           \
  X(GetProgramLogSize)        \
  X(GetProgramLog)            \
  X(GetCUBINSize)             \
  X(GetCUBIN)

typedef struct compiler {
#define COMPILER_MEMBER(name) __typeof__(nvrtc##name) *name;
  COMPILER_FUNCTIONS(COMPILER_MEMBER)
#undef COMPILER_MEMBER
  int major, minor;
} compiler;

extern compiler nvrtc;

/* Fills `nvrtc`, once. CX_ERR_UNAVAILABLE says why it cannot. */
cx_status compiler_load(cx_error *err);

typedef struct compilation {
  const char *source; /* may include the files of device/ */
  digest key;         /* stands for the source: it must change with anything that changes the machine code */
  int architecture;   /* 90 for sm_90 */
  buffer cubin;       /* the result, which the caller frees */
  bool ran_compiler;
} compilation;

/* CX_ERR_COMPILE carries the compiler's messages. */
cx_status compile(compilation *job, cx_error *err);

#endif
