#include "backend/cuda/driver.h"

#include "base/error.h"
#include "base/system.h"

#include <dlfcn.h>
#include <string.h>

driver cu;

/* Not a lock that fork takes, since cuInit may itself fork. */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static cx_error outcome;
static atomic_uint started_in; /* 1 + the process generation that called cuInit, unless it failed */
static atomic_bool loaded;

static cx_status find_function(PFN_cuGetProcAddress_v12000 find, const char *name, int version, void *slot) {
  void *address = NULL;
  if (find(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL) != CUDA_SUCCESS || !address)
    return error_set(&outcome, CX_ERR_UNAVAILABLE,
                     "cuda: the NVIDIA driver lacks %s; install one for CUDA 12.4 or later", name);
  memcpy(slot, &address, sizeof address);
  return CX_OK;
}

/* This comes first, since an old driver lacks some of the functions. */
static cx_status check_version(void *library) {
  void *address = dlsym(library, "cuDriverGetVersion");
  PFN_cuDriverGetVersion_v2020 get_version = NULL;
  memcpy(&get_version, &address, sizeof get_version);
  if (!get_version || get_version(&cu.version) != CUDA_SUCCESS)
    return error_set(&outcome, CX_ERR_UNAVAILABLE,
                     "cuda: libcuda.so.1 is not a working NVIDIA driver; it may be the toolkit's stub");
  if (cu.version >= MIN_CUDA_VERSION) return CX_OK;
  return error_set(&outcome, CX_ERR_UNAVAILABLE,
                   "cuda: the NVIDIA driver is too old: it is for CUDA %d.%d, and 12.4 or later is needed",
                   cu.version / 1000, cu.version % 1000 / 10);
}

static cx_status find_functions(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return error_set(&outcome, CX_ERR_UNAVAILABLE, "cuda: no NVIDIA driver was found (%s)", dlerror());
  if (check_version(library) != CX_OK) return outcome.code;
  void *address = dlsym(library, "cuGetProcAddress_v2");
  if (!address) return error_set(&outcome, CX_ERR_UNAVAILABLE, "cuda: the NVIDIA driver lacks cuGetProcAddress");
  PFN_cuGetProcAddress_v12000 find = NULL;
  memcpy(&find, &address, sizeof find);

  cx_status status = CX_OK;
#define FIND(name, version) \
  if (status == CX_OK) status = find_function(find, "cu" #name, version, &cu.name);
  DRIVER_FUNCTIONS(FIND)
#undef FIND
  return status;
}

static cx_status start(void) {
  const CUresult result = cu.Init(0);
  if (result == CUDA_SUCCESS) return CX_OK;
  return error_set(&outcome, CX_ERR_UNAVAILABLE, "cuda: no GPU can be used: %s", driver_message(result));
}

static void load(void) {
  if (find_functions() != CX_OK) return;
  atomic_store(&started_in, process_generation() + 1);
  if (start() == CX_OK) atomic_store(&loaded, true);
  else atomic_store(&started_in, 0);
}

static bool is_inherited(void) {
  const unsigned started = atomic_load(&started_in);
  return started && started != process_generation() + 1;
}

cx_status driver_load(cx_error *err) {
  if (is_inherited())
    return error_set(err, CX_ERR_UNAVAILABLE,
                     "cuda: the GPU cannot be used after a fork from a process that had opened it; fork first");
  pthread_once(&once, load);
  return outcome.code == CX_OK ? CX_OK : error_copy(err, &outcome);
}

bool driver_is_loaded(void) { return atomic_load(&loaded) && !is_inherited(); }

const char *driver_message(CUresult result) {
  const char *message = NULL;
  return cu.GetErrorString(result, &message) == CUDA_SUCCESS && message ? message : "an unknown error";
}

static bool ruins_the_context(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         result == CUDA_ERROR_ECC_UNCORRECTABLE ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

cx_status driver_status(CUresult result, const char *what, cx_error *err) {
  if (result == CUDA_SUCCESS) return CX_OK;
  return error_set(err, result == CUDA_ERROR_OUT_OF_MEMORY ? CX_ERR_NO_MEMORY : CX_ERR_DEVICE,
                   "%s failed: %s (CUDA error %d)%s", what, driver_message(result), (int)result,
                   ruins_the_context(result) ? "; the GPU is lost to this process until it exits" : "");
}
