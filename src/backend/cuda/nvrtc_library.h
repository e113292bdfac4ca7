/* Finds and loads an NVRTC that suits a GPU. Callable from any thread; needs no GPU. */
#ifndef CEXEC_CUDA_NVRTC_LIBRARY_H
#define CEXEC_CUDA_NVRTC_LIBRARY_H

#include <cexec/status.h>

#include <nvrtc.h>

enum {
  MIN_ARCHITECTURE = 70,    /* Volta has the first acquire and release instructions, and __grid_constant__ */
  DEFAULT_ARCHITECTURE = 90 /* what kernels are checked for where no GPU is open */
};

#define NVRTC_FUNCTIONS(X) \
  X(Version)               \
  X(GetNumSupportedArchs)  \
  X(GetSupportedArchs)     \
  X(GetErrorString)        \
  X(CreateProgram)         \
  X(DestroyProgram)        \
  X(CompileProgram)        \
  X(GetProgramLogSize)     \
  X(GetProgramLog)         \
  X(GetCUBINSize)          \
  X(GetCUBIN)

typedef struct nvrtc_library {
#define NVRTC_MEMBER(name) __typeof__(nvrtc##name) *name;
  NVRTC_FUNCTIONS(NVRTC_MEMBER)
#undef NVRTC_MEMBER
  int major, minor;
} nvrtc_library;

/* Fills `found` with an NVRTC that compiles for `architecture`, such as 90 for sm_90, and whose code the driver can
 * load. It stays loaded. CX_ERR_UNAVAILABLE says what is wrong with those that were found. */
cx_status nvrtc_find(int architecture, nvrtc_library *found, cx_error *err);

#endif
