#include "backend/cuda/prepare.h"

#include "backend/cuda/blocks.h"
#include "backend/cuda/stream.h"
#include "backend/gpu/kernel_text.h"
#include "base/error.h"

/* ---- For a segment that the host drives. Between gpu_enter and gpu_leave. ---- */

static const prepared *owner_of(host_run *run) { return CONTAINER_OF(run, prepared, host); }

static int queue_launch(host_run *run, const launch *l) { return (int)stream_launch(owner_of(run)->stream, l); }
static int queue_copy(host_run *run, const copy_node *copy) { return (int)stream_copy(owner_of(run)->stream, copy); }

static int queue_recording(host_run *run, const foreign_work *work) {
  return (int)cu.GraphLaunch(work->alone, owner_of(run)->stream);
}

static int queue_input(host_run *run, const slot_input *input) {
  return (int)stream_fill_slot(owner_of(run)->gpu, owner_of(run)->stream, input);
}

static const queue_ops stream_ops = {queue_launch, queue_copy, queue_recording, queue_input};

/* ---- Preparing ---- */

static CUresult add_scratch(prepared *p) {
  void *block = NULL;
  const size_t bytes = p->plan.scratch_bytes;
  const CUresult result = bytes ? blocks_take(p->gpu, bytes, USE_DEVICE, &block) : CUDA_SUCCESS;
  if (result == CUDA_SUCCESS) launch_plan_bind(&p->plan, block);
  return result;
}

/* Nothing of the segment may be running. */
static void release_scratch(prepared *p) {
  if (p->plan.scratch) blocks_give_back(p->gpu, p->plan.scratch, p->plan.scratch_bytes, USE_DEVICE);
  p->plan.scratch = NULL;
}

static cx_status make_runnable(prepared *p, cx_error *err) {
  const cx_status status = launch_plan_complete(&p->plan, err);
  return status == CX_OK ? driver_status(add_scratch(p), "allocating scratch memory on the GPU", err) : status;
}

/* A cx_capture may record something that a graph cannot hold, such as a host function inside a loop. That shows only at
 * the first start, when the segment is already planned. After a failure, the next start tries again. */
static cx_status prepare_for_host(segment *seg, prepared *p, cx_error *err) {
  p->plan.choice = (choice){BY_HOST, "a cx_capture recorded work that CUDA forbids at its place in a graph"};
  /* The caller's own work would come between the rounds. */
  if (seg->scheduler->spec.borrows_stream && (p->plan.facts.has_loop || p->plan.facts.has_branch))
    return error_set(err, CX_ERR_INVALID,
                     "a cx_capture recorded work that cannot run in a loop or branch on the GPU, such as a host "
                     "function, an event or an allocation; on your own stream, use cx_enqueue for it");
  release_scratch(p);
  cx_status status = make_runnable(p, err);
  if (status == CX_OK) status = driver_status(foreign_instantiate(p->plan.lowering.foreign), "building a graph", err);
  void *conditions = NULL;
  if (status == CX_OK && p->plan.lowering.host_conditions)
    status = driver_status(blocks_take(p->gpu, p->plan.lowering.host_conditions, USE_PINNED, &conditions),
                           "allocating pinned memory", err);
  if (status == CX_OK) p->host = (host_run){.queue = &stream_ops, .seg = seg, .conditions = conditions};
  return status;
}

static void release_graphs(prepared *p) {
  if (p->graph) cu.GraphExecDestroy(p->graph);
  if (p->sequel) cu.GraphExecDestroy(p->sequel);
  p->graph = p->sequel = NULL;
  graph_origin_free(&p->origin);
}

/* A sequel has left its own conditional handles in the parameters. */
static void bring_graph_up_to_date(prepared *p) {
  if (p->has_built_sequel || graph_update(p->gpu, &p->origin, p->graph) != CUDA_SUCCESS) release_graphs(p);
  p->has_built_sequel = false;
}

cx_status complete_graph(segment *seg, foreign_timing now, cx_error *err) {
  prepared *p = seg->prepared;
  if (seg->takes_new_arguments && now == RECORD_AT_CONNECT) return CX_OK;
  if (seg->takes_new_arguments && p->graph) bring_graph_up_to_date(p);
  if (p->plan.choice.method == BY_HOST && !p->host.seg) return prepare_for_host(seg, p, err);
  if (p->plan.choice.method != BY_GRAPH || p->graph) return CX_OK;
  const cx_status status = foreign_record(seg, p->plan.lowering.foreign, now, err);
  if (status != CX_OK || !foreign_all_recorded(p->plan.lowering.foreign)) return status;
  const lowering straight = {.first = p->plan.straight};
  const CUresult result = graph_build(p->gpu, straight.first ? &straight : &p->plan.lowering, 0,
                                      seg->takes_new_arguments ? &p->origin : NULL, &p->graph);
  /* The driver has rules beyond the types of nodes, such as on the memory that a copy touches. */
  if (p->plan.lowering.foreign && (result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_INVALID_VALUE))
    return prepare_for_host(seg, p, err);
  count_event(&seg->scheduler->counters, CX_COUNT_GRAPHS_BUILT, result == CUDA_SUCCESS);
  return driver_status(result, "building a graph", err);
}

static cx_status build(segment *seg, prepared *p, cx_error *err) {
  cx_status status = make_runnable(p, err);
  if (status == CX_OK) status = driver_status(gpu_take_event(p->gpu, &p->finished), "creating an event", err);
  if (status == CX_OK && seg->own_queue)
    status = driver_status(gpu_take_stream(p->gpu, &p->stream), "creating a stream", err);
  if (status == CX_OK && p->side.origin)
    status = driver_status(gpu_take_event(p->gpu, &p->side.began), "creating an event", err);
  return status == CX_OK ? complete_graph(seg, RECORD_AT_CONNECT, err) : status;
}

cx_status cuda_prepare(segment *seg, cx_error *err) {
  const queue *q = seg->scheduler->state;
  cx_status status = kernel_text_check_all(seg->first, err);
  if (status != CX_OK) return status;
  arena memory = {0};
  prepared *p = arena_alloc(&memory, sizeof *p);
  if (!p) return error_no_memory(err);
  *p = (prepared){.memory = memory, .gpu = q->gpu};
  launch_plan_choose(&p->plan, seg, &q->gpu->device, &p->memory);
  p->stream = seg->own_queue ? NULL : q->stream;
  if (seg->own_queue && seg->scheduler->spec.borrows_stream) p->side.origin = q->stream;
  seg->prepared = p;

  status = driver_status(gpu_enter(p->gpu), "reaching the GPU", err);
  if (status == CX_OK) {
    status = build(seg, p, err);
    gpu_leave();
  }
  if (status != CX_OK) cuda_release(seg);
  return status;
}

void note_finished(prepared *p) {
  if (p->plan.facts.has_loop && atomic_exchange(&p->loop_running, false)) block_cache_loop_ended(&p->gpu->blocks);
}

void cuda_release(segment *seg) {
  prepared *p = seg->prepared;
  const bool entered = gpu_enter(p->gpu) == CUDA_SUCCESS; /* for its capture mode */
  note_finished(p);
  release_graphs(p);
  foreign_release(p->plan.lowering.foreign);
  release_scratch(p);
  launch_plan_release(&p->plan);
  if (p->host.conditions) blocks_give_back(p->gpu, p->host.conditions, p->plan.lowering.host_conditions, USE_PINNED);
  if (seg->own_queue) gpu_give_back_stream(p->gpu, p->stream);
  side_queue_release(p->gpu, &p->side);
  gpu_give_back_event(p->gpu, p->finished);
  if (entered) gpu_leave();
  arena memory = p->memory;
  arena_free(&memory);
  seg->prepared = NULL;
}

size_t cuda_show_arguments(segment *seg, argument_viewer *viewer) {
  return launch_plan_show_arguments(&((prepared *)seg->prepared)->plan, viewer);
}

bool cuda_resize(segment *seg) { return launch_plan_resize(&((prepared *)seg->prepared)->plan); }

void cuda_explain(const segment *seg, FILE *out) { launch_plan_explain(&((const prepared *)seg->prepared)->plan, out); }
