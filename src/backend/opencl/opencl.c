/* The opencl back end: schedulers, memory, and the table that the rest of the library sees. */
#include "backend/gpu/local_rank.h"
#include "backend/memory.h"
#include "backend/opencl/commands.h"
#include "backend/opencl/prepare.h"
#include "backend/opencl/reach.h"
#include "backend/opencl/submit.h"
#include "backend/opencl/svm.h"
#include "base/error.h"

/* ---- Schedulers ---- */

static cx_status open_state(spec *wanted, opencl_state *state, cx_error *err) {
  cx_status status = wanted->device == DEVICE_OF_LOCAL_RANK
                         ? choose_device_by_local_rank("opencl", opencl_count_devices, &wanted->device, err)
                         : CX_OK;
  if (status == CX_OK) status = opencl_open_device(wanted, &state->device, err);
  if (status != CX_OK) return status;
  status = opencl_status(opencl_take_queue(state->device, &state->queue), "opencl: creating a queue", err);
  if (status != CX_OK) opencl_close_device(state->device);
  return status;
}

static cx_status opencl_open(cx_scheduler *s, cx_error *err) {
  opencl_state *state = heap_alloc_zero(1, sizeof *state);
  if (!state) return error_no_memory(err);
  const cx_status status = open_state(&s->spec, state, err);
  if (status == CX_OK) s->state = state;
  else heap_free(state);
  return status;
}

static void opencl_close(cx_scheduler *s) {
  opencl_state *state = s->state;
  opencl_give_back_queue(state->device, state->queue);
  opencl_close_device(state->device);
  heap_free(state);
}

static bool opencl_takes_control_flow(const cx_scheduler *s) {
  (void)s;
  return true;
}

static bool opencl_reaches_host_memory(const cx_scheduler *s) {
  (void)s;
  return false;
}

/* ---- Memory ---- */

static void *opencl_alloc(cx_scheduler *s, size_t bytes, memory_use use) {
  void *block = NULL;
  block_cache_take(&opencl_device_of(s)->blocks, bytes, use, &block);
  return block;
}

static void opencl_free(cx_scheduler *s, void *p, size_t bytes, memory_use use) {
  if (use == USE_PINNED) settle_loan(opencl_device_of(s), p);
  block_cache_give_back(&opencl_device_of(s)->blocks, p, bytes, use);
}

static memory_kind opencl_locate(const cx_scheduler *s, const void *p) { return svm_locate(opencl_device_of(s), p); }
static bool opencl_holds(const void *p) { return svm_holder(p) != NULL; }

static cx_status opencl_copy_now(const copy_node *copy, cx_error *err) {
  opencl_device *target = svm_holder(copy->dst), *source = svm_holder(copy->src), *d = target ? target : source;
  if (!d) return error_set(err, CX_ERR_UNAVAILABLE, "the memory of an OpenCL device cannot be copied after a fork");
  if (target && source && target != source) return copy_through_host(&opencl_backend, &opencl_backend, copy, err);
  cl_command_queue queue = NULL;
  cl_int result = opencl_take_queue(d, &queue);
  if (result == CL_SUCCESS) result = command_copy(d, queue, copy);
  if (result == CL_SUCCESS) result = take_back_loans(d, queue);
  if (result == CL_SUCCESS) result = cl.Finish(queue);
  if (result != CL_SUCCESS && queue) drain_commands(d, queue);
  opencl_give_back_queue(d, queue);
  return opencl_status(result, "copying device memory", err);
}

/* ---- The back end ---- */

static const device_ops opencl_ops = {
    .submit = opencl_submit,
    .wait = opencl_wait,
    .takes_control_flow = opencl_takes_control_flow,
    .reaches_host_memory = opencl_reaches_host_memory,
    .locate = opencl_locate,
    .holds = opencl_holds,
    .copy_now = opencl_copy_now,
    .show_arguments = opencl_show_arguments,
    .bytes_after_slots = BYTES_AFTER_SLOTS,
    .calls_in_turn = true,
    .is_steered_by_host = true,
};

const backend opencl_backend = {
    .name = "opencl",
    .options = OPTION_DEVICE | OPTION_FUSE | OPTION_TILE | OPTION_FMA,
    .open = opencl_open,
    .close = opencl_close,
    .alloc = opencl_alloc,
    .free = opencl_free,
    .prepare = opencl_prepare,
    .release = opencl_release,
    .explain = opencl_explain,
    .device = &opencl_ops,
    .is_gpu = true,
    .describe = opencl_describe,
};
