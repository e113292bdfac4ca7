#include "backend/cuda/foreign.h"

/* A library loads each of its kernels at the first launch, which needs device loops to pause. */
cx_status foreign_queue(segment *seg, const foreign_work *work, CUstream stream, cx_error *err) {
  atomic_uint *pause = gpu_of(seg->scheduler)->device.pause;
  atomic_fetch_add(pause, 1);
  const cx_status status = work->node->call(work->node, seg, stream, err);
  atomic_fetch_sub(pause, 1);
  return status;
}

/* Clears `*fits` if `graph` has a node that the body of a conditional node must not hold. */
static CUresult inspect_nodes(CUgraph graph, bool *fits) {
  size_t count = 0;
  CUresult result = cu.GraphGetNodes(graph, NULL, &count);
  if (result != CUDA_SUCCESS || count == 0) return result;
  CUgraphNode *nodes = heap_alloc_zero(count, sizeof(CUgraphNode));
  result = nodes ? cu.GraphGetNodes(graph, nodes, &count) : CUDA_ERROR_OUT_OF_MEMORY;
  for (size_t k = 0; k < count && *fits && result == CUDA_SUCCESS; ++k) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    result = cu.GraphNodeGetType(nodes[k], &type);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) result = cu.GraphChildGraphNodeGetGraph(nodes[k], &child);
    if (child) result = inspect_nodes(child, fits);
    else
      *fits = type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
              type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_EMPTY;
  }
  heap_free((void *)nodes);
  return result;
}

static cx_status record_on(CUstream stream, segment *seg, foreign_work *work, cx_error *err) {
  static const char what[] = "recording the work of cx_capture";
  cx_status status = driver_status(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), what, err);
  if (status != CX_OK) return status;
  status = foreign_queue(seg, work, stream, err);
  CUgraph recording = NULL;
  const CUresult result = cu.StreamEndCapture(stream, &recording);
  if (status == CX_OK) status = driver_status(result, what, err);
  work->fits_conditional = true;
  if (status == CX_OK) status = driver_status(inspect_nodes(recording, &work->fits_conditional), what, err);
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

CUresult foreign_instantiate(foreign_work *first) {
  CUresult result = CUDA_SUCCESS;
  for (foreign_work *work = first; work && result == CUDA_SUCCESS; work = work->next) {
    if (work->alone) continue;
    CUgraphExec executable = NULL;
    result = cu.GraphInstantiateWithFlags(&executable, work->recording, 0);
    if (result == CUDA_SUCCESS) work->alone = executable;
  }
  return result;
}

void foreign_release(const foreign_work *first) {
  for (; first; first = first->next) {
    if (first->alone) cu.GraphExecDestroy(first->alone);
    if (first->recording) cu.GraphDestroy(first->recording);
  }
}
