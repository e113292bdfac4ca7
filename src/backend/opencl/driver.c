#include "backend/opencl/driver.h"

#include "base/error.h"
#include "base/system.h"

#include <dlfcn.h>
#include <string.h>

opencl_driver cl;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static cx_error outcome;
static atomic_uint loaded_in; /* 1 + the process generation, or 0 */

static void find_function(void *library, const char *name, void *slot) {
  void *address = dlsym(library, name);
  memcpy(slot, (const void *)&address, sizeof address);
  if (!address)
    error_set(&outcome, CX_ERR_UNAVAILABLE, "opencl: libOpenCL.so.1 lacks %s; install a loader for OpenCL 2.0 or later",
              name);
}

static void load(void) {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    error_set(&outcome, CX_ERR_UNAVAILABLE, "opencl: no OpenCL loader was found (%s)", dlerror());
    return;
  }
#define FIND(name) find_function(library, "cl" #name, (void *)&cl.name);
  OPENCL_FUNCTIONS(FIND)
#undef FIND
  if (outcome.code == CX_OK) atomic_store(&loaded_in, process_generation() + 1);
}

bool opencl_is_loaded(void) { return atomic_load(&loaded_in) == process_generation() + 1; }

cx_status opencl_load(cx_error *err) {
  pthread_once(&once, load);
  if (outcome.code != CX_OK) return error_copy(err, &outcome);
  if (opencl_is_loaded()) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "opencl: it cannot be used after a fork from a process that had opened it; fork first");
}

static const char *message_of(cl_int result) {
  switch (result) {
  case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
  case CL_COMPILER_NOT_AVAILABLE: return "the runtime has no compiler";
  case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
  case CL_OUT_OF_HOST_MEMORY: return "the runtime is out of memory";
  case CL_OUT_OF_RESOURCES: return "the device is out of resources, or a kernel has faulted";
  case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "a command ended with an error";
  case CL_INVALID_WORK_GROUP_SIZE: return "the device cannot run a work-group of this size";
  case CL_INVALID_BINARY: return "the runtime refuses its own compiled code; run cexec-info --clear-cache";
  default: return "the runtime refused it";
  }
}

cx_status opencl_status(cl_int result, const char *what, cx_error *err) {
  if (result == CL_SUCCESS) return CX_OK;
  const bool lacks_memory = result == CL_OUT_OF_HOST_MEMORY || result == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return error_set(err, lacks_memory ? CX_ERR_NO_MEMORY : CX_ERR_DEVICE, "%s failed: %s (OpenCL error %d)", what,
                   message_of(result), (int)result);
}
