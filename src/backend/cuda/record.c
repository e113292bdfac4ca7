/* All goes on the caller's stream, also for a segment that has a queue of its own, and no event is touched. So nothing
 * here can invalidate the capture, or leave a stream that it would have to join. */
#include "backend/cuda/record.h"

#include "backend/cuda/prepare.h"
#include "backend/cuda/stream.h"
#include "backend/cuda/submit.h"
#include "base/error.h"

static const char recording[] = "adding to the graph that the stream is capturing";

static CUstreamCaptureStatus capture_status(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return cu.StreamIsCapturing(stream, &status) == CUDA_SUCCESS ? status : CU_STREAM_CAPTURE_STATUS_NONE;
}

bool cuda_is_being_captured(const cx_scheduler *s) {
  const queue *q = s->state;
  if (gpu_enter(q->gpu) != CUDA_SUCCESS) return false;
  const bool is_captured = capture_status(q->stream) != CU_STREAM_CAPTURE_STATUS_NONE;
  gpu_leave();
  return is_captured;
}

/* The operation may be started, and stopped, between two launches of the graph. */
static CUresult record_preliminaries(const segment *seg, const submission *order, CUstream stream) {
  static const gpu_signals no_signals;
  const prepared *p = seg->prepared;
  CUresult result = CUDA_SUCCESS;
  if (seg->signals)
    result = stream_fill_slot(p->gpu, stream, &(slot_input){seg->signals, &no_signals, sizeof no_signals, false});
  for (size_t k = 0; k < order->input_count && result == CUDA_SUCCESS; ++k)
    result = stream_fill_slot(p->gpu, stream, &order->inputs[k]);
  if (result != CUDA_SUCCESS || !p->plan.scratch) return result;
  return cu.MemsetD8Async((CUdeviceptr)p->plan.scratch, 0, p->plan.scratch_bytes, stream);
}

/* A graph of our own is built first, so that the caller's gets nothing of one that the driver refuses. It cannot be
 * added whole, since a child graph may hold no conditional node. */
static cx_status record_segment(segment *seg, const submission *order, CUstream stream, cx_error *err) {
  const prepared *p = seg->prepared;
  if (capture_status(stream) != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return error_set(err, CX_ERR_INVALID, "the stream's capture has ended, or an earlier call has invalidated it");
  cx_status status = complete_graph(seg, RECORD_AT_START, err);
  if (status == CX_OK && p->plan.choice.method == BY_HOST)
    status = error_set(err, CX_ERR_INVALID,
                       "the stream is being captured, and a cx_capture recorded work that another graph cannot hold; "
                       "use cx_enqueue for it");
  if (status == CX_OK) status = driver_status(record_preliminaries(seg, order, stream), recording, err);
  if (status != CX_OK) return status;
  if (!p->graph) return queue_actions(seg, p->plan.lowering.first, stream, err);
  const lowering straight = {.first = p->plan.straight};
  return driver_status(graph_add_to_capture(p->gpu, straight.first ? &straight : &p->plan.lowering, stream), recording,
                       err);
}

cx_status cuda_record(segment *seg, const submission *order, cx_error *err) {
  const queue *q = seg->scheduler->state;
  const CUresult result = gpu_enter(q->gpu);
  if (result != CUDA_SUCCESS) return driver_status(result, "reaching the GPU", err);
  const cx_status status = record_segment(seg, order, q->stream, err);
  gpu_leave();
  return status;
}
