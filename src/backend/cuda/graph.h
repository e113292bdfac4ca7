/* Builds executable graphs. */
#ifndef CEXEC_CUDA_GRAPH_H
#define CEXEC_CUDA_GRAPH_H

#include "backend/cuda/gpu.h"
#include "backend/gpu/actions.h"

/* What an executable graph was made from, kept so that it can be given new arguments. All zero is none. */
typedef struct graph_origin {
  CUgraph graph;
  text_buffer nodes;
} graph_origin;

/* A graph of all that follows `pause_point`; 0 is the start. The launches must be complete but for their conditions'
 * handles. CUDA_ERROR_NOT_SUPPORTED if a conditional body would get a node that it forbids. `origin` may be NULL.
 * Between gpu_enter and gpu_leave, like the rest. */
CUresult graph_build(const gpu *g, const lowering *work, unsigned pause_point, graph_origin *origin,
                     CUgraphExec *executable);

/* Adds the same nodes to the graph that `stream` is capturing, as if they were queued there. */
CUresult graph_add_to_capture(const gpu *g, const lowering *work, CUstream stream);

/* Passes on the parameters and the copies' addresses that have changed. It fails if memory that a copy had has been
 * freed, also where other memory now has its address. After a failure the graph must not be launched. */
CUresult graph_update(const gpu *g, const graph_origin *origin, CUgraphExec executable);

void graph_origin_free(graph_origin *origin);

#endif
