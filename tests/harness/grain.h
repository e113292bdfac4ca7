/* Whether the host must leave pinned memory alone while a device has it. */
#ifndef CEXEC_TESTS_GRAIN_H
#define CEXEC_TESTS_GRAIN_H

#include <cexec/cexec.h>

#include <dlfcn.h>
#include <string.h>

/* With the numbers of CL/cl.h, which may be missing. */
static inline cx_status ask_for_coarse_grain(cx_call *call, void *is_coarse) {
  enum { QUEUE_DEVICE = 0x1091, SVM_CAPABILITIES = 0x1053, FINE_GRAIN_BUFFER = 2 };
  int (*ask[2])(void *handle, unsigned query, size_t bytes, void *value, size_t *used) = {NULL};
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW), *device = NULL;
  void *const addresses[] = {dlsym(library, "clGetCommandQueueInfo"), dlsym(library, "clGetDeviceInfo")};
  memcpy(ask, (const void *)addresses, sizeof ask);
  uint64_t sharing = 0;
  if (ask[0](cx_call_stream(call), QUEUE_DEVICE, sizeof device, (void *)&device, NULL) != 0 ||
      ask[1](device, SVM_CAPABILITIES, sizeof sharing, &sharing, NULL) != 0)
    return CX_ERR_DEVICE;
  *(bool *)is_coarse = !(sharing & FINE_GRAIN_BUFFER);
  return CX_OK;
}

/* Also true if the device does not answer, which is the safe side. */
static inline bool has_coarse_memory(cx_scheduler *s) {
  bool is_coarse = strcmp(cx_scheduler_name(s), "opencl") == 0;
  return is_coarse && (cx_run(s, cx_enqueue(ask_for_coarse_grain, &is_coarse), NULL) != CX_OK || is_coarse);
}

#endif
