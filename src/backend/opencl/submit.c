#include "backend/opencl/submit.h"

#include "backend/gpu/tuning.h"
#include "backend/opencl/commands.h"
#include "backend/opencl/prepare.h"
#include "backend/opencl/reach.h"
#include "base/error.h"

/* Beside OpenCL's errors, which are negative. */
enum { FOREIGN_FUNCTION_FAILED = 1, NOT_FINISHED };

/* ---- Queueing, under the segment's lock ---- */

static opencl_segment *owner_of(host_run *run) { return CONTAINER_OF(run, opencl_segment, host); }

static int queue_launch(host_run *run, const launch *l) {
  opencl_segment *p = owner_of(run);
  const cl_int result = command_launch(p->device, p->queue, l);
  return result == CL_SUCCESS && ++p->unflushed_launches % LAUNCHES_BETWEEN_FLUSHES == 0 ? cl.Flush(p->queue) : result;
}

static int queue_copy(host_run *run, const copy_node *copy) {
  return command_copy(owner_of(run)->device, owner_of(run)->queue, copy);
}

static int call_function(host_run *run, const foreign_work *work) {
  opencl_segment *p = owner_of(run);
  const cl_int result = take_back_loans(p->device, p->queue);
  if (result != CL_SUCCESS) return result;
  const cx_status status = work->node->call(work->node, (segment *)run->seg, p->queue, &p->foreign_error);
  return status == CX_OK ? CL_SUCCESS : FOREIGN_FUNCTION_FAILED;
}

static const queue_ops commands = {.launch = queue_launch, .copy = queue_copy, .foreign = call_function};

/* Counters return to zero by themselves, so later submits clear only what a failure leaves. */
static cl_int set_up_memory(opencl_segment *p) {
  static const cl_uint zero = 0;
  const size_t bytes = !p->is_set_up ? p->plan.scratch_bytes : p->plan.seg->failure ? sizeof(gpu_failure_state) : 0;
  cl_int result =
      bytes ? cl.EnqueueSVMMemFill(p->queue, p->plan.scratch, &zero, sizeof zero, bytes, 0, NULL, NULL) : CL_SUCCESS;
  const bool has_changed = p->plan.seg->takes_new_arguments && refresh_params(p);
  if (result == CL_SUCCESS && (has_changed || !p->is_set_up) && p->params.bytes)
    result = command_copy(p->device, p->queue, &p->params);
  p->is_set_up = result == CL_SUCCESS;
  return result;
}

static cl_int mark_the_end(opencl_segment *p) {
  cl_event event = NULL;
  cl_int result = take_back_loans(p->device, p->queue);
  if (result == CL_SUCCESS) result = cl.EnqueueMarkerWithWaitList(p->queue, 0, NULL, &event);
  if (result != CL_SUCCESS) return result;
  if (p->finished) cl.ReleaseEvent(p->finished);
  p->finished = event;
  p->unflushed_launches = 0;
  return cl.Flush(p->queue);
}

/* Up to the next decision. */
static cl_int queue_further(opencl_segment *p) {
  cl_int result = host_run_advance(&p->host);
  if (result == CL_SUCCESS && p->host.cursor && p->gates)
    result = command_copy(
        p->device, p->queue,
        &(copy_node){.dst = p->gates, .src = p->plan.gates, .bytes = p->plan.lowering.gate_count * sizeof *p->gates});
  return result == CL_SUCCESS ? mark_the_end(p) : result;
}

/* When the queue has done all that was queued before a decision. */
static cl_int go_on(opencl_segment *p) {
  count_event(&p->plan.seg->scheduler->counters, CX_COUNT_HOST_WAITS, p->host.awaits_decision);
  return queue_further(p);
}

static void abandon(opencl_segment *p) {
  drain_commands(p->device, p->queue);
  p->host.cursor = NULL;
  p->is_set_up = false;
}

/* ---- Submitting ---- */

static cl_int follow(const opencl_segment *p, opencl_segment *earlier) {
  if (earlier->queue == p->queue) return CL_SUCCESS;
  count_event(&p->plan.seg->scheduler->counters, CX_COUNT_QUEUE_WAITS, 1);
  mutex_lock(&earlier->lock);
  const cl_int result = cl.EnqueueBarrierWithWaitList(p->queue, 1, &earlier->finished, NULL);
  mutex_unlock(&earlier->lock);
  return result;
}

/* Nothing is queued behind a segment with signals until it has been waited for, so the wait can go on with it. But only
 * a submit can report how a foreign function ends. */
static cl_int queue_segment(const segment *seg, opencl_segment *p, const submission *order) {
  cl_int result = set_up_memory(p);
  for (size_t k = 0; k < order->input_count && result == CL_SUCCESS; ++k)
    result = command_fill_slot(p->device, p->queue, &order->inputs[k]);
  if (result != CL_SUCCESS) return result;
  p->host = (host_run){.queue = &commands, .seg = seg, .gates = p->gates};
  host_run_begin(&p->host, p->plan.lowering.first);
  result = queue_further(p);
  while (result == CL_SUCCESS && p->host.cursor && (!seg->signals || seg->has_foreign)) {
    result = cl.WaitForEvents(1, &p->finished);
    if (result == CL_SUCCESS) result = go_on(p);
  }
  return result;
}

cx_status opencl_submit(segment *seg, const submission *order, cx_error *err) {
  opencl_segment *p = seg->prepared;
  cl_int result = CL_SUCCESS;
  for (size_t k = 0; k < order->after_count && result == CL_SUCCESS; ++k) result = follow(p, order->after[k]->prepared);
  mutex_lock(&p->lock);
  if (result == CL_SUCCESS) result = queue_segment(seg, p, order);
  if (result == CL_SUCCESS) count_event(&seg->scheduler->counters, CX_COUNT_LAUNCHES, p->plan.lowering.user_launches);
  else abandon(p);
  const cx_status status = result == FOREIGN_FUNCTION_FAILED ? error_copy(err, &p->foreign_error)
                                                             : opencl_status(result, "launching on the device", err);
  mutex_unlock(&p->lock);
  return status;
}

/* ---- Waiting ---- */

/* `deadline_ns` is negative if there is none. */
static cl_int await_event(cl_event event, int64_t deadline_ns) {
  if (deadline_ns < 0) return cl.WaitForEvents(1, &event);
  for (;; cpu_relax()) {
    cl_int state = CL_QUEUED;
    const cl_int result = cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (result != CL_SUCCESS) return result;
    if (state <= CL_COMPLETE) return cl.WaitForEvents(1, &event); /* the query does not synchronise memory */
    if (now_ns() >= deadline_ns) return NOT_FINISHED;
  }
}

/* Called under the lock, which it gives up while it waits. Another waiter may go on with the segment meanwhile. */
static cl_int wait_once(opencl_segment *p, int64_t deadline_ns) {
  cl_event event = p->finished;
  cl_int result = cl.RetainEvent(event);
  if (result != CL_SUCCESS) return result;
  mutex_unlock(&p->lock);
  result = await_event(event, deadline_ns);
  mutex_lock(&p->lock);
  if (result == CL_SUCCESS && p->finished == event && p->host.cursor) result = go_on(p);
  if (result == CL_SUCCESS && p->finished != event && p->plan.seg->signals) result = NOT_FINISHED;
  cl.ReleaseEvent(event);
  return result;
}

cx_status opencl_wait(segment *seg, int64_t patience_ns, bool *finished, cx_error *err) {
  opencl_segment *p = seg->prepared;
  const int64_t deadline_ns = patience_ns < 0 ? -1 : now_ns() + patience_ns;
  cl_int result = NOT_FINISHED;
  mutex_lock(&p->lock);
  do result = wait_once(p, deadline_ns);
  while (result == NOT_FINISHED && (deadline_ns < 0 || now_ns() < deadline_ns));
  if (result < CL_SUCCESS) {
    /* Another waiter must not take the half-done segment for finished. */
    if (seg->signals) atomic_store(&seg->signals->halted, HALTED_BY_STOP);
    abandon(p);
  }
  mutex_unlock(&p->lock);
  *finished = result != NOT_FINISHED;
  return *finished ? opencl_status(result, "running on the device", err) : CX_OK;
}
