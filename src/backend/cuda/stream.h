/* Queues single pieces of work on a stream. Between gpu_enter and gpu_leave. */
#ifndef CEXEC_CUDA_STREAM_H
#define CEXEC_CUDA_STREAM_H

#include "backend/cuda/gpu.h"
#include "backend/gpu/actions.h"

/* An idle launch is left out. */
CUresult stream_launch(CUstream stream, const launch *l);

CUresult stream_copy(CUstream stream, const copy_node *copy);

/* Does not wait, and has read a host value by the time it returns. */
CUresult stream_fill_slot(const gpu *g, CUstream stream, const slot_input *input);

#endif
