/* NVRTC, behind the disk cache. Callable from any thread; needs no GPU. */
#ifndef CEXEC_CUDA_COMPILER_H
#define CEXEC_CUDA_COMPILER_H

#include "base/text.h"
#include "jit/digest.h"

#include <cexec/status.h>

typedef struct compilation {
  const char *source; /* may include the files of device/ */
  digest key;         /* stands for the source: it must change with anything that changes the machine code */
  int architecture;   /* 90 for sm_90 */
  text_buffer cubin;  /* the result, which the caller frees */
  bool ran_compiler;
} compilation;

/* CX_ERR_COMPILE carries the compiler's messages. CX_ERR_UNAVAILABLE says why there is no compiler. */
cx_status compile(compilation *job, cx_error *err);

#endif
