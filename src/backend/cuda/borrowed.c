#include "backend/cuda/borrowed.h"

#include "base/error.h"

/* Each thread has a per-thread stream of its own, but all of those wait for the legacy stream, and it for them. */
CUstream borrowed_handle(void *given) { return !given || given == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : given; }

static CUresult find_device(CUcontext context, CUdevice *device) {
  CUresult result = cu.CtxPushCurrent(context);
  if (result != CUDA_SUCCESS) return result;
  result = cu.CtxGetDevice(device);
  cu.CtxPopCurrent(&context);
  return result;
}

cx_status borrowed_locate(spec *wanted, CUcontext *context, cx_error *err) {
  const cx_status status = driver_load(err);
  if (status != CX_OK) return status;
  CUstream stream = borrowed_handle(wanted->stream);
  const bool is_default = stream == CU_STREAM_LEGACY;
  CUdevice device = 0;
  CUresult result = is_default ? cu.CtxGetCurrent(context) : cu.StreamGetCtx(stream, context);
  if (result == CUDA_SUCCESS && *context) result = find_device(*context, &device);
  if (result != CUDA_SUCCESS)
    return error_set(err, CX_ERR_INVALID, "cuda: the stream's device cannot be found: %s", driver_message(result));
  if (!wanted->names_device) wanted->device = device;
  if (device == wanted->device) return CX_OK;
  *context = NULL;
  if (is_default) return CX_OK;
  return error_set(err, CX_ERR_INVALID,
                   "cuda: the stream is on device %d, but the spec names device %d; leave that out", device,
                   wanted->device);
}

cx_status borrowed_check(CUstream stream, cx_error *err) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = cu.StreamIsCapturing(stream, &capture);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
    return error_set(err, CX_ERR_INVALID,
                     "a stream that waits for the default stream is being captured; end the capture first");
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
    return error_set(err, CX_ERR_INVALID,
                     "the stream is being captured, and only cx_start records work; use cx_connect and cx_start, with "
                     "this scheduler alone, or end the capture first");
  return driver_status(result, "reaching the stream", err);
}

static const side_queue *find_sibling(const gpu *g, CUstream origin, uint64_t start) {
  for (list_link *link = g->sides; link; link = link->next) {
    const side_queue *side = CONTAINER_OF(link, side_queue, link);
    if (side->start == start && side->origin == origin) return side;
  }
  return NULL;
}

/* Each keeps an event of its own, since any sibling may be released first. */
static CUresult follow_origin(const gpu *g, const side_queue *side, CUstream stream, uint64_t start) {
  const side_queue *sibling = find_sibling(g, side->origin, start);
  CUresult result = sibling ? CUDA_SUCCESS : cu.EventRecord(side->began, side->origin);
  if (result == CUDA_SUCCESS) result = cu.StreamWaitEvent(stream, (sibling ? sibling : side)->began, 0);
  return result == CUDA_SUCCESS && sibling ? cu.EventRecord(side->began, stream) : result;
}

CUresult side_queue_begin(gpu *g, side_queue *side, CUstream stream, uint64_t start) {
  if (side->start == start) return CUDA_SUCCESS;
  mutex_lock(&g->sides_lock);
  list_remove(&side->link);
  const CUresult result = follow_origin(g, side, stream, start);
  if (result == CUDA_SUCCESS) {
    side->start = start;
    list_add(&g->sides, &side->link);
  }
  mutex_unlock(&g->sides_lock);
  return result;
}

void side_queue_release(gpu *g, side_queue *side) {
  if (!side->began) return;
  mutex_lock(&g->sides_lock);
  list_remove(&side->link);
  mutex_unlock(&g->sides_lock);
  gpu_give_back_event(g, side->began);
}
