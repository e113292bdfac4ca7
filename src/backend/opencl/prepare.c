#include "backend/opencl/prepare.h"

#include "backend/gpu/kernel_text.h"
#include "backend/opencl/gate_copies.h"
#include "backend/opencl/strays.h"
#include "base/error.h"

enum { PARAMS_ALIGNMENT = 128 }; /* of any type in OpenCL C */

static cx_status take_memory(opencl_segment *p, size_t bytes, void **block, cx_error *err) {
  const cl_int result = bytes ? block_cache_take(&p->device->blocks, bytes, USE_DEVICE, block) : CL_SUCCESS;
  return opencl_status(result, "allocating scratch memory on the device", err);
}

static size_t room_for_params(const launch *l) {
  return l->reads_params_from_memory ? round_up(l->param_bytes, PARAMS_ALIGNMENT) : 0;
}

static cx_status place_params(opencl_segment *p, cx_error *err) {
  size_t bytes = 0;
  for (const launch *l = p->plan.lowering.launches; l; l = l->next) bytes += room_for_params(l);
  if (bytes == 0) return CX_OK;
  char *all = arena_alloc_zero(&p->memory, bytes);
  if (!all) return error_no_memory(err);
  p->params = (copy_node){.src = all, .bytes = bytes};
  const cx_status status = take_memory(p, bytes, &p->params.dst, err);
  size_t at = 0;
  for (launch *l = p->plan.lowering.launches; l && status == CX_OK; l = l->next) {
    if (room_for_params(l) == 0) continue;
    memcpy(all + at, l->params, l->param_bytes);
    l->params_on_device = (char *)p->params.dst + at;
    at += room_for_params(l);
  }
  return status;
}

/* NULL if it needs a block of its own, or none. */
static void *scratch_after_slots(const launch_plan *plan) {
  const segment *seg = plan->seg;
  const size_t offset = round_up(seg->slot_bytes, SCRATCH_HEADER_BYTES);
  const bool fits = offset + plan->scratch_bytes <= seg->slot_bytes + BYTES_AFTER_SLOTS;
  return seg->slots && plan->scratch_bytes && fits ? seg->slots + offset : NULL;
}

static cx_status build(const segment *seg, opencl_segment *p, cx_error *err) {
  cx_status status = launch_plan_complete(&p->plan, err);
  if (status != CX_OK) return status;
  void *scratch = scratch_after_slots(&p->plan);
  if (!scratch) status = take_memory(p, p->plan.scratch_bytes, &scratch, err);
  if (status != CX_OK) return status;
  find_strays(&p->plan);
  launch_plan_bind(&p->plan, scratch);
  status = place_params(p, err);
  if (status == CX_OK && seg->own_queue)
    status = opencl_status(opencl_take_queue(p->device, &p->queue), "creating a queue", err);
  if (status != CX_OK || !p->plan.gates) return status;
  p->gates = take_gate_copy(p->device, p->plan.lowering.gate_count);
  if (!p->gates) p->gates = arena_alloc(&p->memory, p->plan.lowering.gate_count * sizeof *p->gates);
  return p->gates ? CX_OK : error_no_memory(err);
}

cx_status opencl_prepare(segment *seg, cx_error *err) {
  const opencl_state *state = seg->scheduler->state;
  cx_status status = kernel_text_check_plain(seg->first, state->device->gpu.traits.most_plain_lanes, err);
  if (status != CX_OK) return status;
  arena memory = {0};
  opencl_segment *p = seg->prepared = arena_alloc(&memory, sizeof *p);
  if (!p) return error_no_memory(err);
  *p = (opencl_segment){.memory = memory, .device = state->device, .queue = seg->own_queue ? NULL : state->queue};
  launch_plan_choose(&p->plan, seg, &p->device->gpu, &p->memory);
  status = build(seg, p, err);
  if (status != CX_OK) opencl_release(seg);
  return status;
}

void opencl_release(segment *seg) {
  opencl_segment *p = seg->prepared;
  block_cache *blocks = &p->device->blocks;
  if (p->finished) cl.ReleaseEvent(p->finished);
  if (p->plan.scratch && !scratch_after_slots(&p->plan))
    block_cache_give_back(blocks, p->plan.scratch, p->plan.scratch_bytes, USE_DEVICE);
  if (p->params.dst) block_cache_give_back(blocks, p->params.dst, p->params.bytes, USE_DEVICE);
  give_back_gate_copy(p->device, p->gates);
  launch_plan_release(&p->plan);
  if (seg->own_queue) opencl_give_back_queue(p->device, p->queue);
  arena memory = p->memory;
  arena_free(&memory);
  seg->prepared = NULL;
}

size_t opencl_show_arguments(segment *seg, argument_viewer *viewer) {
  opencl_segment *p = seg->prepared;
  return launch_plan_show_arguments(&p->plan, viewer) + p->params.bytes + (seg->slots ? BYTES_AFTER_SLOTS : 0);
}

bool refresh_params(opencl_segment *p) {
  bool has_changed = false;
  for (const launch *l = p->plan.lowering.launches; l; l = l->next) {
    if (!l->params_on_device) continue;
    char *kept = (char *)p->params.src + ((const char *)l->params_on_device - (char *)p->params.dst);
    if (memcmp(kept, l->params, l->param_bytes) == 0) continue;
    memcpy(kept, l->params, l->param_bytes);
    has_changed = true;
  }
  return has_changed;
}

void opencl_explain(const segment *seg, FILE *out) {
  launch_plan_explain(&((const opencl_segment *)seg->prepared)->plan, out);
}
