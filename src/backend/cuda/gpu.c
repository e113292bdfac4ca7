#include "backend/cuda/gpu.h"

#include "backend/cuda/blocks.h"
#include "backend/cuda/compiler.h"
#include "backend/cuda/loader.h"
#include "backend/cuda/nvrtc_library.h"
#include "backend/gpu/kernel_table.h"
#include "base/error.h"

enum { MOST_GPUS = 64, WARP_THREADS = 32 };

static mutex opening;
static gpu *unfinished[MOST_GPUS]; /* under `opening`: a failed set-up is resumed by the next open */
static _Atomic(gpu *) gpus[MOST_GPUS];

static CUresult read_traits(CUdevice device, gpu_traits *traits) {
  enum { MAJOR, MINOR, MULTIPROCESSORS, MEMORY_KHZ, BUS_BITS, COOPERATES, WATCHDOG, PAGEABLE, BLOCK_MEMORY, COUNT };
  static const CUdevice_attribute attributes[COUNT] = {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                                       CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                                       CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                                       CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
                                                       CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
                                                       CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
                                                       CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
                                                       CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                                                       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN};
  int values[COUNT] = {0};
  CUresult result = CUDA_SUCCESS;
  for (int k = 0; k < COUNT && result == CUDA_SUCCESS; ++k)
    result = cu.DeviceGetAttribute(&values[k], attributes[k], device);
  const int architecture = 10 * values[MAJOR] + values[MINOR];
  *traits = (gpu_traits){.architecture = architecture,
                         .multiprocessors = values[MULTIPROCESSORS],
                         .warp_threads = WARP_THREADS,
                         .bytes_per_ns = 2 * (int64_t)values[MEMORY_KHZ] * (values[BUS_BITS] / 8) / 1000000,
                         .block_memory_bytes = values[BLOCK_MEMORY],
                         .has_graphs = true,
                         .has_persistent_kernels = true,
                         .has_clusters = architecture >= HOPPER,
                         .cooperates = values[COOPERATES],
                         .has_watchdog = values[WATCHDOG],
                         .reads_pageable_memory = values[PAGEABLE]};
  return result;
}

static CUresult add_pause_words(gpu *g) {
  void *words = NULL;
  const CUresult result = blocks_take(g, 2 * sizeof *g->device.pause, USE_PINNED, &words);
  if (result != CUDA_SUCCESS) return result;
  g->device.pause = words;
  g->device.no_pause = g->device.pause + 1;
  atomic_init(&g->device.pause[0], 0);
  atomic_init(&g->device.pause[1], 0);
  return result;
}

static cx_status set_up(gpu *g, cx_error *err) {
  CUdevice device = 0;
  CUresult result = cu.DeviceGet(&device, g->ordinal);
  if (result == CUDA_SUCCESS) result = read_traits(device, &g->device.traits);
  if (result == CUDA_SUCCESS) {
    const cx_status status = nvrtc_find(g->device.traits.architecture, &(nvrtc_library){0}, err);
    if (status != CX_OK) return status;
  }
  if (result == CUDA_SUCCESS && !g->context) result = cu.DevicePrimaryCtxRetain(&g->context, device);
  if (result == CUDA_SUCCESS) result = cu.CtxGetId(g->context, &g->context_id);
  if (result == CUDA_SUCCESS) result = gpu_enter(g);
  if (result != CUDA_SUCCESS) return driver_status(result, "opening the GPU", err);
  cx_status status = g->device.pause ? CX_OK : driver_status(add_pause_words(g), "allocating pinned memory", err);
  /* This also shows that NVRTC, the driver and the GPU suit each other. */
  if (status == CX_OK) status = load_builtin_kernels(&g->device, err);
  gpu_leave();
  return status;
}

/* cudaDeviceReset takes the kernels, the streams and the memory that `g` knows. */
static bool was_reset(const gpu *g) {
  unsigned long long id = 0;
  const CUresult result = cu.CtxGetId(g->context, &id);
  return result == CUDA_SUCCESS ? id != g->context_id : result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static cx_status create(int ordinal, cx_error *err) {
  const gpu *known = atomic_load(&gpus[ordinal]);
  if (known && !was_reset(known)) return CX_OK;
  if (!unfinished[ordinal]) unfinished[ordinal] = heap_alloc_zero(1, sizeof(gpu));
  gpu *g = unfinished[ordinal];
  if (!g) return error_no_memory(err);
  g->ordinal = ordinal;
  g->replaced = known;
  g->device.compiler = &cuda_compiler;
  g->device.driver = &cuda_loader;
  g->blocks.source = &cuda_block_source;
  const cx_status status = set_up(g, err);
  if (status == CX_OK) {
    atomic_store(&gpus[ordinal], g);
    unfinished[ordinal] = NULL;
  }
  if (status == CX_OK || status == CX_ERR_NO_MEMORY || status == CX_ERR_UNAVAILABLE) return status;
  error_prefix(err, "cuda");
  if (err) err->code = CX_ERR_UNAVAILABLE;
  return CX_ERR_UNAVAILABLE;
}

cx_status gpu_count(int *count, cx_error *err) {
  const cx_status status = driver_load(err);
  if (status != CX_OK) return status;
  const CUresult result = cu.DeviceGetCount(count);
  if (result == CUDA_SUCCESS) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE, "cuda: the GPUs cannot be counted: %s", driver_message(result));
}

static cx_status check_ordinal(int ordinal, cx_error *err) {
  int count = 0;
  const cx_status status = gpu_count(&count, err);
  if (status != CX_OK) return status;
  if (ordinal >= 0 && ordinal < count && ordinal < MOST_GPUS) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE, "cuda: there is no device %d; this process sees %d, numbered from 0",
                   ordinal, count);
}

cx_status gpu_open(int ordinal, gpu **out, cx_error *err) {
  cx_status status = check_ordinal(ordinal, err);
  if (status != CX_OK) return status;
  mutex_lock(&opening);
  status = create(ordinal, err);
  mutex_unlock(&opening);
  if (status != CX_OK) return status;

  *out = atomic_load(&gpus[ordinal]);
  atomic_fetch_add(&(*out)->schedulers, 1);
  return CX_OK;
}

void gpu_close(gpu *g) {
  if (atomic_fetch_sub(&g->schedulers, 1) == 1) block_cache_empty(&g->blocks);
}

gpu *gpu_find(int ordinal) {
  if (!driver_is_loaded()) return NULL;
  gpu *g = ordinal >= 0 && ordinal < MOST_GPUS ? atomic_load(&gpus[ordinal]) : NULL;
  for (int k = 0; k < MOST_GPUS && !g; ++k) g = atomic_load(&gpus[k]);
  return g;
}

/* While any thread captures a stream in the global mode, as PyTorch does, a wait or an allocation on another would fail
 * and ruin that capture, unless its own mode is relaxed. */
static THREAD_LOCAL unsigned entries;
static THREAD_LOCAL CUstreamCaptureMode outer_mode;

CUresult gpu_enter(const gpu *g) {
  const CUresult result = cu.CtxPushCurrent(g->context);
  if (result == CUDA_SUCCESS && entries++ == 0) {
    outer_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cu.ThreadExchangeStreamCaptureMode(&outer_mode);
  }
  return result;
}

void gpu_leave(void) {
  if (--entries == 0) cu.ThreadExchangeStreamCaptureMode(&outer_mode);
  cu.CtxPopCurrent(&(CUcontext){NULL});
}

/* ---- Streams and events ---- */

CUresult gpu_take_stream(gpu *g, CUstream *stream) {
  *stream = take_spare(&g->streams);
  return *stream ? CUDA_SUCCESS : cu.StreamCreate(stream, CU_STREAM_NON_BLOCKING);
}

CUresult gpu_take_event(gpu *g, CUevent *event) {
  *event = take_spare(&g->events);
  return *event ? CUDA_SUCCESS : cu.EventCreate(event, CU_EVENT_DISABLE_TIMING);
}

void gpu_give_back_stream(gpu *g, CUstream stream) {
  if (stream && !keep_spare(&g->streams, stream)) cu.StreamDestroy(stream);
}

void gpu_give_back_event(gpu *g, CUevent event) {
  if (event && !keep_spare(&g->events, event)) cu.EventDestroy(event);
}
