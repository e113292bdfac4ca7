/* The OpenCL loader, opened at run time. Every call goes through `cl`, so that tests can fail each one in turn. */
#ifndef CEXEC_OPENCL_DRIVER_H
#define CEXEC_OPENCL_DRIVER_H

#include <cexec/status.h>

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#define OPENCL_FUNCTIONS(X)           \
  X(GetPlatformIDs)                   \
  X(GetDeviceIDs)                     \
  X(GetDeviceInfo)                    \
  X(CreateContext)                    \
  X(CreateCommandQueueWithProperties) \
  X(ReleaseCommandQueue)              \
  X(SVMAlloc)                         \
  X(SVMFree)                          \
  X(CreateBuffer)                     \
  X(EnqueueMapBuffer)                 \
  X(CreateProgramWithSource)          \
  X(CreateProgramWithBinary)          \
  X(BuildProgram)                     \
  X(GetProgramInfo)                   \
  X(GetProgramBuildInfo)              \
  X(ReleaseProgram)                   \
  X(CreateKernel)                     \
  X(ReleaseKernel)                    \
  X(GetKernelWorkGroupInfo)           \
  X(SetKernelArg)                     \
  X(SetKernelArgSVMPointer)           \
  X(SetKernelExecInfo)                \
  X(EnqueueNDRangeKernel)             \
  X(EnqueueSVMMemcpy)                 \
  X(EnqueueSVMMemFill)                \
  X(EnqueueSVMMap)                    \
  X(EnqueueSVMUnmap)                  \
  X(EnqueueMarkerWithWaitList)        \
  X(EnqueueBarrierWithWaitList)       \
  X(Flush)                            \
  X(Finish)                           \
  X(GetEventInfo)                     \
  X(WaitForEvents)                    \
  X(RetainEvent)                      \
  X(ReleaseEvent)

typedef struct opencl_driver {
#define OPENCL_MEMBER(name) __typeof__(cl##name) *name;
  OPENCL_FUNCTIONS(OPENCL_MEMBER)
#undef OPENCL_MEMBER
} opencl_driver;

extern opencl_driver cl;

/* Fills `cl`, once. CX_ERR_UNAVAILABLE says why OpenCL cannot work in this process. */
cx_status opencl_load(cx_error *err);

/* Whether opencl_load has succeeded in this very process. */
bool opencl_is_loaded(void);

/* CX_OK, or an error that reads "`what` failed: cause". */
cx_status opencl_status(cl_int result, const char *what, cx_error *err);

#endif
