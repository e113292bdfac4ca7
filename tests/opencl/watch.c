#include "watch.h"

#include "harness/wrapping.h"

#include <stdlib.h>

opencl_driver real;
atomic_long live_blocks, live_events, live_programs;

static bool (*is_due)(opencl_call call);
static cl_device_info changed_query;
static cl_ulong changed_answer;

static bool fails(opencl_call call) { return is_due && is_due(call); }

typedef void build_callback(cl_program, void *);
typedef void context_callback(const char *, const void *, size_t, void *);

/* X(name, what a success counts, number of parameters, their types) */
#define RETURN_A_STATUS(X)                                                                                            \
  X(GetPlatformIDs, 0, 3, cl_uint, cl_platform_id *, cl_uint *)                                                       \
  X(GetDeviceIDs, 0, 5, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)                           \
  X(BuildProgram, 0, 6, cl_program, cl_uint, const cl_device_id *, const char *, build_callback *, void *)            \
  X(GetProgramInfo, 0, 5, cl_program, cl_program_info, size_t, void *, size_t *)                                      \
  X(SetKernelArg, 0, 4, cl_kernel, cl_uint, size_t, const void *)                                                     \
  X(SetKernelArgSVMPointer, 0, 3, cl_kernel, cl_uint, const void *)                                                   \
  X(SetKernelExecInfo, 0, 4, cl_kernel, cl_kernel_exec_info, size_t, const void *)                                    \
  X(EnqueueNDRangeKernel, 0, 9, cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *, \
    cl_uint, const cl_event *, cl_event *)                                                                            \
  X(EnqueueSVMMemcpy, 0, 8, cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint, const cl_event *,       \
    cl_event *)                                                                                                       \
  X(EnqueueSVMMemFill, 0, 8, cl_command_queue, void *, const void *, size_t, size_t, cl_uint, const cl_event *,       \
    cl_event *)                                                                                                       \
  X(EnqueueSVMMap, live_events += p8 != NULL, 8, cl_command_queue, cl_bool, cl_map_flags, void *, size_t, cl_uint,    \
    const cl_event *, cl_event *)                                                                                     \
  X(EnqueueSVMUnmap, 0, 5, cl_command_queue, void *, cl_uint, const cl_event *, cl_event *)                           \
  X(EnqueueMarkerWithWaitList, ++live_events, 4, cl_command_queue, cl_uint, const cl_event *, cl_event *)             \
  X(EnqueueBarrierWithWaitList, 0, 4, cl_command_queue, cl_uint, const cl_event *, cl_event *)                        \
  X(Flush, 0, 1, cl_command_queue)                                                                                    \
  X(Finish, 0, 1, cl_command_queue)                                                                                   \
  X(WaitForEvents, 0, 2, cl_uint, const cl_event *)                                                                   \
  X(RetainEvent, ++live_events, 1, cl_event)                                                                          \
  X(GetEventInfo, 0, 5, cl_event, cl_event_info, size_t, void *, size_t *)

#define DEFINE(name, count, n, ...)                                                         \
  static cl_int watched_##name(PARAMS_##n(__VA_ARGS__)) {                                   \
    const cl_int result = fails(CALL_##name) ? CL_OUT_OF_HOST_MEMORY : real.name(ARGS_##n); \
    if (result == CL_SUCCESS) (void)(count);                                                \
    return result;                                                                          \
  }
RETURN_A_STATUS(DEFINE)

/* The same, with the handle's type, and without the last parameter. */
#define RETURN_A_HANDLE(X)                                                                                             \
  X(CreateContext, cl_context, 0, 5, const cl_context_properties *, cl_uint, const cl_device_id *, context_callback *, \
    void *)                                                                                                            \
  X(CreateCommandQueueWithProperties, cl_command_queue, 0, 3, cl_context, cl_device_id, const cl_queue_properties *)   \
  X(CreateBuffer, cl_mem, 0, 4, cl_context, cl_mem_flags, size_t, void *)                                              \
  X(EnqueueMapBuffer, void *, 0, 9, cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, size_t, cl_uint,          \
    const cl_event *, cl_event *)                                                                                      \
  X(CreateProgramWithSource, cl_program, ++live_programs, 4, cl_context, cl_uint, const char **, const size_t *)       \
  X(CreateProgramWithBinary, cl_program, ++live_programs, 6, cl_context, cl_uint, const cl_device_id *,                \
    const size_t *, const unsigned char **, cl_int *)                                                                  \
  X(CreateKernel, cl_kernel, 0, 2, cl_program, const char *)

#define DEFINE_MAKER(name, type, count, n, ...)                          \
  static type watched_##name(PARAMS_##n(__VA_ARGS__), cl_int *result) {  \
    *result = CL_OUT_OF_RESOURCES;                                       \
    type made = fails(CALL_##name) ? NULL : real.name(ARGS_##n, result); \
    if (made) (void)(count);                                             \
    return made;                                                         \
  }
RETURN_A_HANDLE(DEFINE_MAKER)

static cl_int watched_GetDeviceInfo(cl_device_id id, cl_device_info query, size_t bytes, void *value, size_t *used) {
  if (fails(CALL_GetDeviceInfo)) return CL_OUT_OF_RESOURCES;
  if (query != changed_query) return real.GetDeviceInfo(id, query, bytes, value, used);
  memset(value, 0, bytes);
  memcpy(value, &changed_answer, bytes < sizeof changed_answer ? bytes : sizeof changed_answer);
  return CL_SUCCESS;
}

static void *watched_SVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
  void *block = fails(CALL_SVMAlloc) ? NULL : real.SVMAlloc(context, flags, bytes, alignment);
  live_blocks += block != NULL;
  return block;
}

static void watched_SVMFree(cl_context context, void *block) {
  --live_blocks;
  real.SVMFree(context, block);
}

static cl_int watched_ReleaseEvent(cl_event event) {
  --live_events;
  return real.ReleaseEvent(event);
}

static cl_int watched_ReleaseProgram(cl_program handle) {
  --live_programs;
  return real.ReleaseProgram(handle);
}

void watch_driver(bool (*should_fail)(opencl_call call)) {
  is_due = should_fail;
  if (real.Flush) return;
  CHECK_EQ(opencl_load(NULL), CX_OK);
  real = cl;
#define INSTALL(name, ...) cl.name = watched_##name;
  RETURN_A_STATUS(INSTALL)
  RETURN_A_HANDLE(INSTALL)
  cl.GetDeviceInfo = watched_GetDeviceInfo;
  cl.SVMAlloc = watched_SVMAlloc;
  cl.SVMFree = watched_SVMFree;
  cl.ReleaseEvent = watched_ReleaseEvent;
  cl.ReleaseProgram = watched_ReleaseProgram;
}

void pretend(cl_device_info query, cl_ulong value) {
  watch_driver(is_due);
  changed_query = query;
  changed_answer = value;
}

void forget_disk_cache(void) { setenv("CEXEC_CACHE_DIR", "/dev/null/none", 1); }
