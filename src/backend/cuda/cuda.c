/* The cuda back end: schedulers, memory, and the table that the rest of the library sees. */
#include "backend/cuda/blocks.h"
#include "backend/cuda/borrowed.h"
#include "backend/cuda/compiler.h"
#include "backend/cuda/describe.h"
#include "backend/cuda/nvrtc_library.h"
#include "backend/cuda/pointer.h"
#include "backend/cuda/prepare.h"
#include "backend/cuda/record.h"
#include "backend/cuda/stream.h"
#include "backend/cuda/submit.h"
#include "backend/gpu/kernel_table.h"
#include "backend/gpu/local_rank.h"
#include "backend/gpu/model.h"
#include "base/error.h"

/* ---- Schedulers ---- */

static cx_status settle_device(int *device, cx_error *err) {
  if (*device != DEVICE_OF_LOCAL_RANK) return CX_OK;
  return choose_device_by_local_rank("cuda", gpu_count, device, err);
}

static cx_status find_stream(const spec *wanted, queue *q, cx_error *err) {
  if (wanted->borrows_stream) {
    q->stream = borrowed_handle(wanted->stream);
    return CX_OK;
  }
  CUresult result = gpu_enter(q->gpu);
  if (result == CUDA_SUCCESS) {
    result = gpu_take_stream(q->gpu, &q->stream);
    gpu_leave();
  }
  if (result == CUDA_SUCCESS) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE, "cuda: no stream can be created: %s", driver_message(result));
}

static cx_status open_queue(spec *wanted, queue *q, cx_error *err) {
  CUcontext context = NULL;
  cx_status status = settle_device(&wanted->device, err);
  if (status == CX_OK && wanted->borrows_stream) status = borrowed_locate(wanted, &context, err);
  if (status == CX_OK) status = gpu_open(wanted->device, &q->gpu, err);
  if (status != CX_OK) return status;
  if (!context || context == q->gpu->context) status = find_stream(wanted, q, err);
  else
    status = error_set(err, CX_ERR_INVALID,
                       "cuda: the stream is not in the primary context of device %d; make it with the CUDA runtime, or "
                       "after cuDevicePrimaryCtxRetain",
                       wanted->device);
  if (status != CX_OK) gpu_close(q->gpu);
  return status;
}

static cx_status cuda_open(cx_scheduler *s, cx_error *err) {
  queue *q = heap_alloc_zero(1, sizeof *q);
  if (!q) return error_no_memory(err);
  const cx_status status = open_queue(&s->spec, q, err);
  if (status == CX_OK) s->state = q;
  else heap_free(q);
  return status;
}

static void cuda_close(cx_scheduler *s) {
  queue *q = s->state;
  const bool entered = gpu_enter(q->gpu) == CUDA_SUCCESS; /* for its capture mode */
  if (!s->spec.borrows_stream) gpu_give_back_stream(q->gpu, q->stream);
  if (entered) gpu_leave();
  gpu_close(q->gpu);
  heap_free(q);
}

static bool cuda_takes_control_flow(const cx_scheduler *s) { return s->spec.mode != MODE_STREAM; }
static bool cuda_reaches_host_memory(const cx_scheduler *s) { return gpu_of(s)->device.traits.reads_pageable_memory; }

/* ---- Memory ---- */

static void *cuda_alloc(cx_scheduler *s, size_t bytes, memory_use use) {
  void *block = NULL;
  blocks_take(gpu_of(s), bytes, use, &block);
  return block;
}

static void cuda_free(cx_scheduler *s, void *p, size_t bytes, memory_use use) {
  blocks_give_back(gpu_of(s), p, bytes, use);
}

static memory_kind cuda_locate(const cx_scheduler *s, const void *p) {
  const pointer_facts facts = pointer_inspect(p);
  if (pointer_is_on_device(&facts)) return facts.ordinal == gpu_of(s)->ordinal ? MEMORY_DEVICE : MEMORY_ELSEWHERE;
  return facts.type ? MEMORY_SHARED : MEMORY_HOST;
}

static bool cuda_holds(const void *p) {
  const pointer_facts facts = pointer_inspect(p);
  return pointer_is_on_device(&facts);
}

static bool cuda_find_allocation(const cx_scheduler *s, const void *p, uintptr_t *begin, uintptr_t *end) {
  (void)s;
  const pointer_facts facts = pointer_inspect(p);
  *begin = facts.begin;
  *end = facts.begin + facts.bytes;
  return facts.bytes > 0;
}

static cx_status cuda_copy_now(const copy_node *copy, cx_error *err) {
  const pointer_facts target = pointer_inspect(copy->dst);
  gpu *g = gpu_find(pointer_is_on_device(&target) ? target.ordinal : pointer_inspect(copy->src).ordinal);
  if (!g) return error_set(err, CX_ERR_UNAVAILABLE, "copying GPU memory needs a cuda scheduler; open one first");
  CUresult result = gpu_enter(g);
  if (result != CUDA_SUCCESS) return driver_status(result, "reaching the GPU", err);
  CUstream stream = NULL;
  result = gpu_take_stream(g, &stream);
  if (result == CUDA_SUCCESS) result = stream_copy(stream, copy);
  if (result == CUDA_SUCCESS) result = cu.StreamSynchronize(stream);
  gpu_give_back_stream(g, stream);
  gpu_leave();
  return driver_status(result, "copying GPU memory", err);
}

/* ---- The back end ---- */

static cx_status cuda_check_kernel(const kernel_info *kernel, cx_error *err) {
  const gpu *g = gpu_find(0);
  const int architecture = g ? g->device.traits.architecture : DEFAULT_ARCHITECTURE;
  const cx_status status = nvrtc_find(architecture, &(nvrtc_library){0}, err);
  return status == CX_OK ? check_kernel_compiles(kernel, &cuda_compiler, architecture, err) : status;
}

static bool cuda_model(const cx_scheduler *s, machine *out) {
  const gpu_traits *traits = &gpu_of(s)->device.traits;
  return traits->has_graphs && model_gpu(s->spec.mode, traits->multiprocessors, traits->bytes_per_ns, out);
}

static const device_ops cuda_device = {
    .submit = cuda_submit,
    .wait = cuda_wait,
    .takes_control_flow = cuda_takes_control_flow,
    .reaches_host_memory = cuda_reaches_host_memory,
    .locate = cuda_locate,
    .holds = cuda_holds,
    .copy_now = cuda_copy_now,
    .is_being_captured = cuda_is_being_captured,
    .record = cuda_record,
    .has_quick_teams = true,
    .show_arguments = cuda_show_arguments,
    .resize = cuda_resize,
};

const backend cuda_backend = {
    .name = "cuda",
    .options = OPTION_DEVICE | OPTION_GPU_MODE | OPTION_FUSE | OPTION_TILE | OPTION_FMA | OPTION_CALLERS_STREAM,
    .open = cuda_open,
    .close = cuda_close,
    .alloc = cuda_alloc,
    .free = cuda_free,
    .find_allocation = cuda_find_allocation,
    .model = cuda_model,
    .prepare = cuda_prepare,
    .release = cuda_release,
    .explain = cuda_explain,
    .device = &cuda_device,
    .is_gpu = true,
    .check_kernel = cuda_check_kernel,
    .describe = cuda_describe,
};
