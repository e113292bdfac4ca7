#include "backend/cuda/graph.h"

#include "backend/cuda/pointer.h"

/* The driver ties a copy's node to the allocations at its two ends, and not just to their addresses. */
typedef struct copy_ends {
  const void *dst, *src;
  unsigned long long dst_id, src_id;
} copy_ends;

/* A node whose arguments may change. */
typedef struct updatable_node {
  CUgraphNode node;
  const action *action;       /* a launch or a copy */
  digest arguments;           /* as the executable graph has them */
  copy_ends original, latest; /* of a copy: in the graph, and in the executable one */
} updatable_node;

/* The end of a chain of nodes. */
typedef struct chain {
  const gpu *gpu;
  text_buffer *updatable; /* NULL, or the list that its nodes are added to */
  CUgraph graph;
  CUgraphNode last; /* NULL at the start of a graph */
  bool ends_in_kernel;
  bool is_conditional; /* the graph is the body of a conditional node */

  /* In a step of a cx_dag, or a capture, that has no node yet: what its first node follows, in place of `last`. */
  const CUgraphNode *inlets;
  size_t inlet_count;
} chain;

static CUresult add_list(chain *c, const action *a);

/* A kernel that follows a kernel starts early and waits on the device, which hides part of the gap between them. */
static bool overlaps_launches(const gpu *g) { return g->device.traits.architecture >= HOPPER && cu.version >= 13000; }

static CUresult add_node(chain *c, CUgraphNodeParams *params) {
  const bool is_kernel = params->type == CU_GRAPH_NODE_TYPE_KERNEL;
  const CUgraphEdgeData early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                 .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
  const bool starts_early = is_kernel && c->ends_in_kernel && overlaps_launches(c->gpu);
  CUgraphNode previous = c->last;
  c->ends_in_kernel = is_kernel;
  const CUgraphNode *inlets = c->inlets;
  c->inlets = NULL;
  if (inlets) return cu.GraphAddNode(&c->last, c->graph, c->inlet_count ? inlets : NULL, NULL, c->inlet_count, params);
  return cu.GraphAddNode(&c->last, c->graph, previous ? &previous : NULL, starts_early ? &early : NULL,
                         previous != NULL, params);
}

/* A condition is first named by a kernel in the same graph as its node. */
static CUresult find_handle(const chain *c, graph_condition *g, unsigned long long *handle) {
  if (!g) return CUDA_SUCCESS;
  const CUresult result =
      g->has_handle ? CUDA_SUCCESS : cu.GraphConditionalHandleCreate(&g->handle, c->graph, c->gpu->context, 0, 0);
  g->has_handle = true;
  *handle = g->handle;
  return result;
}

/* Of a launch or a copy. The result may point into `list`. */
static CUgraphNodeParams describe_work(const gpu *g, const action *a, void *list[1 + MAX_UNCHANGED_ARRAYS]) {
  CUgraphNodeParams params = {.type = a->kind == DO_LAUNCH ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_MEMCPY};
  if (a->kind == DO_LAUNCH) {
    const launch *l = a->launch;
    params.kernel = (CUDA_KERNEL_NODE_PARAMS_v3){.func = l->kernel->function,
                                                 l->blocks,
                                                 1,
                                                 1,
                                                 l->threads,
                                                 1,
                                                 1,
                                                 l->block_memory_bytes,
                                                 list_parameters(l, list)};
    return params;
  }
  params.memcpy.copyCtx = g->context;
  params.memcpy.copyParams = (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                             .srcDevice = (CUdeviceptr)a->copy->src,
                                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                             .dstDevice = (CUdeviceptr)a->copy->dst,
                                             .WidthInBytes = a->copy->bytes,
                                             .Height = 1,
                                             .Depth = 1};
  return params;
}

/* A launch's unchanged arrays are among its parameters too, and so is the count that its blocks follow. */
static digest arguments_of(const action *a) {
  if (a->kind == DO_LAUNCH) return digest_add(EMPTY_DIGEST, a->launch->params, a->launch->param_bytes);
  return (digest){(uintptr_t)a->copy->dst, (uintptr_t)a->copy->src};
}

static copy_ends ends_of(const action *a) {
  if (a->kind != DO_COPY) return (copy_ends){0};
  return (copy_ends){a->copy->dst, a->copy->src, pointer_allocation_id(a->copy->dst),
                     pointer_allocation_id(a->copy->src)};
}

static bool are_allocated(const copy_ends *ends) {
  return !ends->dst ||
         (pointer_allocation_id(ends->dst) == ends->dst_id && pointer_allocation_id(ends->src) == ends->src_id);
}

static CUresult add_work(chain *c, const action *a) {
  void *list[1 + MAX_UNCHANGED_ARRAYS];
  CUgraphNodeParams params = describe_work(c->gpu, a, list);
  const CUresult result = add_node(c, &params);
  if (!c->updatable || result != CUDA_SUCCESS) return result;
  const copy_ends ends = ends_of(a);
  text_add_bytes(c->updatable, &(updatable_node){c->last, a, arguments_of(a), ends, ends}, sizeof(updatable_node));
  return c->updatable->failed ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

static CUresult add_launch(chain *c, const action *a) {
  const launch *l = a->launch;
  if (launch_is_idle(l)) return CUDA_SUCCESS;
  if (launch_steers(l)) {
    gpu_steering *steering = (gpu_steering *)(void *)(l->params + l->steering_offset);
    CUresult result = find_handle(c, l->conditions[0], &steering->first);
    if (result == CUDA_SUCCESS) result = find_handle(c, l->conditions[1], &steering->second);
    if (result != CUDA_SUCCESS) return result;
  }
  return add_work(c, a);
}

static CUresult add_foreign(chain *c, const foreign_work *work) {
  if (c->is_conditional && !work->fits_conditional) return CUDA_ERROR_NOT_SUPPORTED;
  CUgraphNodeParams params = {.type = CU_GRAPH_NODE_TYPE_GRAPH};
  params.graph.graph = work->recording;
  return add_node(c, &params);
}

/* Makes `last` stand for the inlets, if no node has taken them. */
static CUresult gather_inlets(chain *c) {
  return c->inlets ? add_node(c, &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EMPTY}) : CUDA_SUCCESS;
}

/* Each step gets a node of its own, if only an empty one, so that no dependency is named twice. */
static CUresult add_dag(chain *c, const action *fork) {
  CUgraphNode *ends = heap_alloc_zero(2 * fork->count, sizeof *ends);
  if (!ends) return CUDA_ERROR_OUT_OF_MEMORY;
  CUgraphNode *inlets = ends + fork->count;
  CUresult result = CUDA_SUCCESS;
  for (size_t k = 0; k < fork->count && result == CUDA_SUCCESS; ++k) {
    chain branch = {.gpu = c->gpu,
                    .updatable = c->updatable,
                    .graph = c->graph,
                    .is_conditional = c->is_conditional,
                    .inlets = inlets};
    const dag_steps before = dag_before(fork->edges, k);
    for (const uint32_t *from = before.begin; from < before.end; ++from) inlets[branch.inlet_count++] = ends[*from];
    if (branch.inlet_count == 0 && c->last) inlets[branch.inlet_count++] = c->last;
    result = add_list(&branch, fork->branches[k]);
    if (result == CUDA_SUCCESS) result = gather_inlets(&branch);
    ends[k] = branch.last;
  }
  chain join = {.gpu = c->gpu,
                .updatable = c->updatable,
                .graph = c->graph,
                .is_conditional = c->is_conditional,
                .inlets = inlets};
  for (size_t k = 0; k < fork->count; ++k)
    if (dag_steps_count(dag_after(fork->edges, k)) == 0) inlets[join.inlet_count++] = ends[k];
  if (result == CUDA_SUCCESS) result = gather_inlets(&join);
  c->last = join.last;
  c->ends_in_kernel = false;
  heap_free(ends);
  return result;
}

static CUresult add_fork(chain *c, const action *fork) {
  CUgraphNode *ends = heap_alloc_zero(fork->count, sizeof *ends);
  if (!ends) return CUDA_ERROR_OUT_OF_MEMORY;
  size_t count = 0;
  CUresult result = CUDA_SUCCESS;
  for (size_t k = 0; k < fork->count && result == CUDA_SUCCESS; ++k) {
    chain branch = {.gpu = c->gpu,
                    .updatable = c->updatable,
                    .graph = c->graph,
                    .last = c->last,
                    .is_conditional = c->is_conditional};
    result = add_list(&branch, fork->branches[k]);
    if (branch.last != c->last) ends[count++] = branch.last;
  }
  if (result == CUDA_SUCCESS && count) {
    CUgraphNodeParams join = {.type = CU_GRAPH_NODE_TYPE_EMPTY};
    result = cu.GraphAddNode(&c->last, c->graph, ends, NULL, count, &join);
    c->ends_in_kernel = false;
  }
  heap_free(ends);
  return result;
}

static CUresult add_conditional(chain *c, const action *a) {
  CUgraphNodeParams params = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
  params.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){
      .handle = a->condition->handle,
      .type = a->kind == DO_WHILE ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF,
      .size = 1,
      .ctx = c->gpu->context,
  };
  const CUresult result = add_node(c, &params);
  if (result != CUDA_SUCCESS) return result;
  chain body = {
      .gpu = c->gpu, .updatable = c->updatable, .graph = params.conditional.phGraph_out[0], .is_conditional = true};
  return add_list(&body, a->body);
}

static CUresult add_unrolled(chain *c, const action *a) {
  CUresult result = CUDA_SUCCESS;
  for (size_t round = 0; round < a->count && result == CUDA_SUCCESS; ++round) result = add_list(c, a->body);
  return result;
}

static CUresult add_list(chain *c, const action *a) {
  CUresult result = CUDA_SUCCESS;
  for (; a && result == CUDA_SUCCESS; a = a->next) {
    switch (a->kind) {
    case DO_LAUNCH: result = add_launch(c, a); break;
    case DO_COPY: result = add_work(c, a); break;
    case DO_FOREIGN: result = add_foreign(c, a->foreign); break;
    case DO_FORK:
      result = gather_inlets(c);
      if (result == CUDA_SUCCESS) result = a->edges ? add_dag(c, a) : add_fork(c, a);
      break;
    case DO_WHILE:
    case DO_IF: result = add_conditional(c, a); break;
    case DO_UNROLLED: result = add_unrolled(c, a); break;
    case DO_HOST_MARK:
    case DO_HOST_GUARD:
    case DO_HOST_LOOP:
    case DO_HOST_BRANCH: break; /* never in a graph */
    }
  }
  return result;
}

static CUresult add_from(chain *c, const lowering *work, unsigned pause_point) {
  for (const launch *l = work->launches; l; l = l->next)
    for (int k = 0; k < 2; ++k)
      if (l->conditions[k]) l->conditions[k]->has_handle = false;
  const resumption *r = work->resumptions;
  while (r && r->point != pause_point) r = r->next;
  const CUresult result = add_list(c, r ? r->entry : work->first);
  return result == CUDA_SUCCESS && r && r->around ? add_list(c, r->around->next) : result;
}

CUresult graph_build(const gpu *g, const lowering *work, unsigned pause_point, graph_origin *origin,
                     CUgraphExec *executable) {
  chain root = {.gpu = g, .updatable = origin ? &origin->nodes : NULL};
  CUresult result = cu.GraphCreate(&root.graph, 0);
  if (result != CUDA_SUCCESS) return result;
  result = add_from(&root, work, pause_point);
  if (result == CUDA_SUCCESS) result = cu.GraphInstantiateWithFlags(executable, root.graph, 0);
  if (origin) origin->graph = root.graph;
  else cu.GraphDestroy(root.graph);
  if (origin && result != CUDA_SUCCESS) graph_origin_free(origin);
  return result;
}

/* Edges that the stream would have made early become full ones, which is only stricter. */
CUresult graph_add_to_capture(const gpu *g, const lowering *work, CUstream stream) {
  chain c = {.gpu = g};
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphEdgeData *edges = NULL;
  CUresult result = cu.StreamGetCaptureInfo(stream, &status, NULL, &c.graph, &c.inlets, &edges, &c.inlet_count);
  if (result != CUDA_SUCCESS) return result;
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  result = add_from(&c, work, 0);
  if (result != CUDA_SUCCESS || !c.last) return result;
  return cu.StreamUpdateCaptureDependencies(stream, &c.last, NULL, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

CUresult graph_update(const gpu *g, const graph_origin *origin, CUgraphExec executable) {
  updatable_node *nodes = (updatable_node *)(void *)origin->nodes.data;
  const size_t count = origin->nodes.size / sizeof *nodes;
  for (size_t k = 0; k < count; ++k)
    if (!are_allocated(&nodes[k].original) || !are_allocated(&nodes[k].latest)) return CUDA_ERROR_INVALID_VALUE;
  CUresult result = CUDA_SUCCESS;
  for (size_t k = 0; k < count && result == CUDA_SUCCESS; ++k) {
    const digest arguments = arguments_of(nodes[k].action);
    if (digests_equal(arguments, nodes[k].arguments)) continue;
    nodes[k].arguments = arguments;
    nodes[k].latest = ends_of(nodes[k].action);
    void *list[1 + MAX_UNCHANGED_ARRAYS];
    CUgraphNodeParams params = describe_work(g, nodes[k].action, list);
    result = cu.GraphExecNodeSetParams(executable, nodes[k].node, &params);
  }
  return result;
}

void graph_origin_free(graph_origin *origin) {
  if (origin->graph) cu.GraphDestroy(origin->graph);
  origin->graph = NULL;
  text_free(&origin->nodes);
}
