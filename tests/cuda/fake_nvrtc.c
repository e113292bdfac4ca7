/* A stand-in for an NVRTC 12 that compiles nothing. It knows only sm_71, which no real one does, so tests can tell when
 * it was chosen. */
#include <nvrtc.h>
#include <stdlib.h>

static nvrtcResult answer(int *out, int value) {
  *out = value;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
  *major = 12;
  return answer(minor, getenv("FAKE_NVRTC_IS_OLD") ? 2 : 6);
}

nvrtcResult nvrtcGetNumSupportedArchs(int *numArchs) { return answer(numArchs, 1); }
nvrtcResult nvrtcGetSupportedArchs(int *supportedArchs) { return answer(supportedArchs, 71); }

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet) {
  (void)prog;
  *cubinSizeRet = 1;
  return NVRTC_SUCCESS;
}

/* The callers' arguments are ignored. */
#define SUCCEEDS(name)                          \
  nvrtcResult fake_##name(void) __asm__(#name); \
  nvrtcResult fake_##name(void) { return NVRTC_SUCCESS; }

SUCCEEDS(nvrtcGetErrorString)
SUCCEEDS(nvrtcCreateProgram)
SUCCEEDS(nvrtcDestroyProgram)
SUCCEEDS(nvrtcCompileProgram)
SUCCEEDS(nvrtcGetProgramLogSize)
SUCCEEDS(nvrtcGetProgramLog)
SUCCEEDS(nvrtcGetCUBIN)
