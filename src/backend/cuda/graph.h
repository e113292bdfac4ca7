/* Builds executable graphs. */
#ifndef CEXEC_CUDA_GRAPH_H
#define CEXEC_CUDA_GRAPH_H

#include "backend/cuda/gpu.h"
#include "backend/gpu/actions.h"

/* A graph of all that follows `pause_point`; 0 is the start. The launches must be complete but for their conditions'
 * handles. CUDA_ERROR_NOT_SUPPORTED if a conditional body would get a node that it forbids. Between gpu_enter and
 * gpu_leave. */
CUresult graph_build(const gpu *g, const lowering *work, unsigned pause_point, CUgraphExec *executable);

#endif
