#include "backend/cuda/foreign.h"

/* A library loads each of its kernels at the first launch, which needs device loops to pause. */
cx_status foreign_queue(segment *seg, const foreign_work *work, CUstream stream, cx_error *err) {
  atomic_uint *pause = gpu_of(seg->scheduler)->pause;
  atomic_fetch_add(pause, 1);
  const cx_status status = work->node->call(work->node, seg, stream, err);
  atomic_fetch_sub(pause, 1);
  return status;
}

static cx_status record_on(CUstream stream, segment *seg, foreign_work *work, cx_error *err) {
  static const char what[] = "recording the work of cx_capture";
  cx_status status = driver_status(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), what, err);
  if (status != CX_OK) return status;
  status = foreign_queue(seg, work, stream, err);
  CUgraph recording = NULL;
  const CUresult result = cu.StreamEndCapture(stream, &recording);
  if (status == CX_OK) status = driver_status(result, what, err);
  if (status == CX_OK) work->recording = recording;
  else if (recording) cu.GraphDestroy(recording);
  return status;
}

/* Not on the scheduler's stream, where other threads may be launching. */
static cx_status record(segment *seg, foreign_work *work, cx_error *err) {
  gpu *g = gpu_of(seg->scheduler);
  CUstream stream = NULL;
  cx_status status = driver_status(gpu_take_stream(g, &stream), "creating a stream", err);
  if (status == CX_OK) status = record_on(stream, seg, work, err);
  gpu_give_back_stream(g, stream);
  return status;
}

cx_status foreign_record(segment *seg, foreign_work *first, foreign_timing now, cx_error *err) {
  cx_status status = CX_OK;
  for (foreign_work *work = first; work && status == CX_OK; work = work->next)
    if (!work->recording && work->node->timing == now) status = record(seg, work, err);
  return status;
}

bool foreign_all_recorded(const foreign_work *first) {
  while (first && first->recording) first = first->next;
  return !first;
}

void foreign_release(const foreign_work *first) {
  for (; first; first = first->next)
    if (first->recording) cu.GraphDestroy(first->recording);
}
