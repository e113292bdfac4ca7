#include "backend/cuda/submit.h"

#include "backend/cuda/blocks.h"
#include "backend/cuda/graph.h"
#include "backend/cuda/prepare.h"
#include "backend/cuda/stream.h"
#include "backend/gpu/tuning.h"

static cx_status launch_status(CUresult result, cx_error *err) {
  return driver_status(result, "launching on the GPU", err);
}

cx_status queue_actions(segment *seg, const action *a, CUstream stream, cx_error *err) {
  cx_status status = CX_OK;
  for (; a && status == CX_OK; a = a->next) {
    if (a->kind == DO_LAUNCH) status = launch_status(stream_launch(stream, a->launch), err);
    if (a->kind == DO_COPY) status = launch_status(stream_copy(stream, a->copy), err);
    if (a->kind == DO_FOREIGN) status = foreign_queue(seg, a->foreign, stream, err);
    for (size_t k = 0; a->kind == DO_FORK && k < a->count && status == CX_OK; ++k)
      status = queue_actions(seg, a->branches[k], stream, err);
  }
  return status;
}

static CUresult clear_scratch(prepared *p) {
  if (!p->plan.scratch || p->scratch_is_clear) return CUDA_SUCCESS;
  const CUresult result = cu.MemsetD8Async((CUdeviceptr)p->plan.scratch, 0, p->plan.scratch_bytes, p->stream);
  p->scratch_is_clear =
      result == CUDA_SUCCESS && (p->plan.straight || (!p->plan.facts.has_loop && !p->plan.seg->failure));
  return result;
}

static bool has_printed(const prepared *p) { return p->plan.facts.prints || atomic_load(&p->follows_print); }

static CUresult queue_preliminaries(segment *seg, const submission *order) {
  prepared *p = seg->prepared;
  CUresult result = p->side.origin ? side_queue_begin(p->gpu, &p->side, p->stream, order->start) : CUDA_SUCCESS;
  for (size_t k = 0; k < order->after_count && result == CUDA_SUCCESS; ++k) {
    const prepared *earlier = order->after[k]->prepared;
    if (has_printed(earlier)) atomic_store(&p->follows_print, true);
    if (earlier->stream == p->stream) continue;
    result = cu.StreamWaitEvent(p->stream, earlier->finished, 0);
    count_event(&seg->scheduler->counters, CX_COUNT_QUEUE_WAITS, 1);
  }
  for (size_t k = 0; k < order->input_count && result == CUDA_SUCCESS; ++k)
    result = stream_fill_slot(p->gpu, p->stream, &order->inputs[k]);
  return result == CUDA_SUCCESS ? clear_scratch(p) : result;
}

/* After a failure: ends whatever of the segment may be running. */
static void drain(segment *seg) {
  prepared *p = seg->prepared;
  if (seg->signals) atomic_store(&seg->signals->stop, 1);
  cu.StreamSynchronize(p->stream);
  note_finished(p);
}

static CUresult queue_ending(segment *seg) {
  const prepared *p = seg->prepared;
  const CUresult result = cu.EventRecord(p->finished, p->stream);
  if (result != CUDA_SUCCESS || !p->side.origin) return result;
  count_event(&seg->scheduler->counters, CX_COUNT_QUEUE_WAITS, 1);
  return cu.StreamWaitEvent(p->side.origin, p->finished, 0);
}

/* A wait goes on with a loop. But other work is queued straight behind a segment that has none, so its branches must be
 * decided here. */
static CUresult begin_host_run(prepared *p) {
  host_run_begin(&p->host, p->plan.lowering.first);
  CUresult result = (CUresult)host_run_advance(&p->host);
  while (result == CUDA_SUCCESS && p->host.cursor && !p->plan.facts.has_loop) {
    result = cu.StreamSynchronize(p->stream);
    if (result == CUDA_SUCCESS) result = (CUresult)host_run_advance(&p->host);
  }
  return result;
}

static CUresult launch_graph_from(prepared *p, unsigned point) {
  if (p->sequel) cu.GraphExecDestroy(p->sequel);
  p->sequel = NULL;
  p->has_built_sequel = true;
  const CUresult result = graph_build(p->gpu, &p->plan.lowering, point, NULL, &p->sequel);
  return result == CUDA_SUCCESS ? cu.GraphLaunch(p->sequel, p->stream) : result;
}

static cx_status queue_work(segment *seg, cx_error *err) {
  prepared *p = seg->prepared;
  if (p->plan.choice.method == BY_HOST) return launch_status(begin_host_run(p), err);
  if (p->plan.straight && atomic_load(&seg->signals->stop)) {
    p->scratch_is_clear = false;
    return launch_status(launch_graph_from(p, 0), err);
  }
  return p->graph ? launch_status(cu.GraphLaunch(p->graph, p->stream), err)
                  : queue_actions(seg, p->plan.lowering.first, p->stream, err);
}

static cx_status queue_segment(segment *seg, const submission *order, cx_error *err) {
  prepared *p = seg->prepared;
  if (p->plan.facts.has_loop && !atomic_exchange(&p->loop_running, true)) block_cache_loop_starts(&p->gpu->blocks);
  cx_status status = launch_status(queue_preliminaries(seg, order), err);
  const bool is_ordered = status == CX_OK;
  if (is_ordered) status = queue_work(seg, err);
  if (status == CX_OK) status = launch_status(queue_ending(seg), err);
  if (status == CX_OK) {
    count_event(&seg->scheduler->counters, CX_COUNT_LAUNCHES, p->plan.lowering.user_launches);
    count_event(&seg->scheduler->counters, CX_COUNT_GRAPH_SUBMITS, p->graph != NULL);
  } else if (is_ordered && order->left_running && queue_ending(seg) == CUDA_SUCCESS) {
    *order->left_running = true;
  } else {
    drain(seg);
  }
  return status;
}

cx_status cuda_submit(segment *seg, const submission *order, cx_error *err) {
  const queue *q = seg->scheduler->state;
  const CUresult result = gpu_enter(q->gpu);
  if (result != CUDA_SUCCESS) return driver_status(result, "reaching the GPU", err);
  cx_status status = seg->scheduler->spec.borrows_stream ? borrowed_check(q->stream, err) : CX_OK;
  if (status == CX_OK) status = complete_graph(seg, RECORD_AT_START, err);
  /* A late waiter for the start before must not advance this one meanwhile. */
  prepared *p = seg->prepared;
  const bool waits_advance = p->plan.choice.method == BY_HOST && p->plan.facts.has_loop;
  if (waits_advance) mutex_lock(&p->resuming);
  if (status == CX_OK) status = queue_segment(seg, order, err);
  if (waits_advance) mutex_unlock(&p->resuming);
  gpu_leave();
  return status;
}

/* ---- Waiting, and going on after a pause ---- */

static CUresult resume_persistent_kernel(prepared *p, unsigned point) {
  CUresult result = clear_scratch(p);
  header_of(&p->plan.persistent_launch)->resume_point = point;
  if (result == CUDA_SUCCESS) result = stream_launch(p->stream, &p->plan.persistent_launch);
  header_of(&p->plan.persistent_launch)->resume_point = 0;
  return result;
}

/* A loop that pauses on leaving has ended before the request. But the rest cannot follow it on a borrowed stream, where
 * the caller's work has come between. */
static bool stops_at(const segment *seg, unsigned point) {
  const bool between_rounds = (point - FIRST_PAUSE_POINT) % POINTS_PER_LOOP == 0;
  return atomic_load(&seg->signals->stop) && (between_rounds || seg->scheduler->spec.borrows_stream);
}

/* After an attempt to queue more of a segment whose event had fired. */
static CUresult wait_anew(segment *seg, CUresult result) {
  const prepared *p = seg->prepared;
  if (result == CUDA_SUCCESS) result = cu.EventRecord(p->finished, p->stream);
  if (result == CUDA_SUCCESS) return CUDA_ERROR_NOT_READY;
  /* Another waiter must not take the half-done segment for finished. */
  drain(seg);
  atomic_store(&seg->signals->halted, HALTED_BY_STOP);
  return result;
}

/* For a segment whose event has fired. */
static CUresult resume_if_paused(segment *seg) {
  prepared *p = seg->prepared;
  if (p->host.cursor) return wait_anew(seg, (CUresult)host_run_advance(&p->host));
  const unsigned point = atomic_load(&seg->signals->halted);
  if (point < FIRST_PAUSE_POINT) return CUDA_SUCCESS;
  if (stops_at(seg, point)) {
    atomic_store(&seg->signals->halted, HALTED_BY_STOP);
    return CUDA_SUCCESS;
  }
  if (atomic_load(p->gpu->device.pause)) return CUDA_ERROR_NOT_READY;
  atomic_store(&seg->signals->halted, 0);
  return wait_anew(seg, p->graph ? launch_graph_from(p, point) : resume_persistent_kernel(p, point));
}

static CUresult query(segment *seg) {
  prepared *p = seg->prepared;
  if (!p->plan.facts.has_loop) return cu.EventQuery(p->finished);
  mutex_lock(&p->resuming);
  CUresult result = cu.EventQuery(p->finished);
  if (result == CUDA_SUCCESS) result = resume_if_paused(seg);
  mutex_unlock(&p->resuming);
  return result;
}

/* Spins at first. Later it sleeps for a small share of the time so far, so that a long wait costs little of either. */
static CUresult poll_segment(segment *seg, int64_t patience_ns) {
  const int64_t start = now_ns();
  for (;;) {
    const CUresult result = query(seg);
    if (result != CUDA_ERROR_NOT_READY) return result;
    const int64_t waited = now_ns() - start, share = waited / SLEEP_FRACTION;
    if (patience_ns >= 0 && waited >= patience_ns) return result;
    if (waited < SPIN_NS) cpu_relax();
    else sleep_ns(share < MAX_SLEEP_NS ? share : MAX_SLEEP_NS);
  }
}

cx_status cuda_wait(segment *seg, int64_t patience_ns, bool *finished, cx_error *err) {
  prepared *p = seg->prepared;
  CUresult result = gpu_enter(p->gpu);
  const bool entered = result == CUDA_SUCCESS;
  if (entered) result = poll_segment(seg, patience_ns);
  /* Only a synchronising call makes the driver print what kernels have printed. */
  if (result == CUDA_SUCCESS && has_printed(p)) result = cu.EventSynchronize(p->finished);
  *finished = result != CUDA_ERROR_NOT_READY;
  if (result == CUDA_SUCCESS) note_finished(p);
  else if (*finished) drain(seg);
  if (entered) gpu_leave();
  return *finished ? driver_status(result, "running on the GPU", err) : CX_OK;
}
