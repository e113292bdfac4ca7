/* Stands between the library and the OpenCL runtime, to count what is made, to fail calls and to change answers. */
#ifndef CEXEC_TESTS_OPENCL_WATCH_H
#define CEXEC_TESTS_OPENCL_WATCH_H

#include "backend/opencl/device.h"
#include "harness/kernels.h"

enum { WATCHED = NEEDS_OPENCL | OWN_PROCESS };

#define LIST_CALL(name) CALL_##name,
typedef enum opencl_call { OPENCL_FUNCTIONS(LIST_CALL) CALL_KINDS } opencl_call;
#undef LIST_CALL

extern opencl_driver real;
extern atomic_long live_blocks, live_events, live_programs;

/* `should_fail` may be NULL. It is asked about each call but those that only release something. */
void watch_driver(bool (*should_fail)(opencl_call call));

/* Before the device is opened. The answer to that query of clGetDeviceInfo is then `value`, followed by zeros. */
void pretend(cl_device_info query, cl_ulong value);

static inline void pretend_coarse_memory(void) {
  pretend(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
}

/* Makes the library compile all that it needs. */
void forget_disk_cache(void);

#endif
