/* The CUDA driver, loaded at run time. Every call goes through `cu`, so that tests can fail each one in turn. */
#ifndef CEXEC_CUDA_DRIVER_H
#define CEXEC_CUDA_DRIVER_H

#include <cexec/status.h>

#include <cuda.h>
#include <cudaTypedefs.h>

/* Of the driver and of NVRTC. 12.4 brought conditional graph nodes. */
enum { MIN_CUDA_VERSION = 12040 };

/* Each function is asked for at the version of its signature. */
#define DRIVER_FUNCTIONS(X)                          \
  X(Init, 2000)                                      \
  X(GetErrorString, 6000)                            \
  X(DeviceGet, 2000)                                 \
  X(DeviceGetCount, 2000)                            \
  X(DeviceGetAttribute, 2000)                        \
  X(DevicePrimaryCtxRetain, 7000)                    \
  X(CtxGetCurrent, 4000)                             \
  X(CtxGetDevice, 2000)                              \
  X(CtxGetId, 12000)                                 \
  X(CtxPushCurrent, 4000)                            \
  X(CtxPopCurrent, 4000)                             \
  X(MemAlloc, 3020)                                  \
  X(MemFree, 3020)                                   \
  X(MemHostAlloc, 2020)                              \
  X(MemFreeHost, 2000)                               \
  X(MemcpyAsync, 4000)                               \
  X(Memcpy2DAsync, 3020)                             \
  X(MemsetD8Async, 3020)                             \
  X(PointerGetAttributes, 7000)                      \
  X(StreamCreate, 2000)                              \
  X(StreamDestroy, 4000)                             \
  X(StreamWaitEvent, 3020)                           \
  X(StreamSynchronize, 2000)                         \
  X(StreamGetCtx, 9020)                              \
  X(StreamIsCapturing, 10000)                        \
  X(ThreadExchangeStreamCaptureMode, 10010)          \
  X(StreamGetCaptureInfo, 12030)                     \
  X(StreamUpdateCaptureDependencies, 12030)          \
  X(StreamBeginCapture, 10010)                       \
  X(StreamEndCapture, 10000)                         \
  X(EventCreate, 2000)                               \
  X(EventDestroy, 4000)                              \
  X(EventRecord, 2000)                               \
  X(EventQuery, 2000)                                \
  X(EventSynchronize, 2000)                          \
  X(ModuleLoadData, 2000)                            \
  X(ModuleUnload, 2000)                              \
  X(ModuleGetFunction, 2000)                         \
  X(FuncGetAttribute, 2020)                          \
  X(FuncSetAttribute, 9000)                          \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
  X(OccupancyMaxPotentialClusterSize, 11070)         \
  X(LaunchKernelEx, 11060)                           \
  X(GraphCreate, 10000)                              \
  X(GraphDestroy, 10000)                             \
  X(GraphGetNodes, 10000)                            \
  X(GraphNodeGetType, 10000)                         \
  X(GraphChildGraphNodeGetGraph, 10000)              \
  X(GraphAddNode, 12030)                             \
  X(GraphConditionalHandleCreate, 12030)             \
  X(GraphInstantiateWithFlags, 11040)                \
  X(GraphExecNodeSetParams, 12020)                   \
  X(GraphExecDestroy, 10000)                         \
  X(GraphLaunch, 10000)

typedef struct driver {
#define DRIVER_MEMBER(name, version) PFN_cu##name##_v##version name;
  DRIVER_FUNCTIONS(DRIVER_MEMBER)
#undef DRIVER_MEMBER
  int version; /* 13000 is CUDA 13.0 */
} driver;

extern driver cu;

/* Fills `cu` and starts CUDA, once. CX_ERR_UNAVAILABLE says why it cannot work in this process. */
cx_status driver_load(cx_error *err);

/* Whether driver_load has succeeded in this very process. */
bool driver_is_loaded(void);

const char *driver_message(CUresult result);

/* CX_OK, or an error that reads "`what` failed: cause". */
cx_status driver_status(CUresult result, const char *what, cx_error *err);

#endif
