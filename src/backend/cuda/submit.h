/* Queues prepared segments and waits for them, as device_ops describes. */
#ifndef CEXEC_CUDA_SUBMIT_H
#define CEXEC_CUDA_SUBMIT_H

#include "backend/cuda/gpu.h"
#include "backend/gpu/actions.h"

cx_status cuda_submit(segment *seg, const submission *order, cx_error *err);
cx_status cuda_wait(segment *seg, int64_t patience_ns, bool *finished, cx_error *err);

/* For actions with no conditional one. The branches of a fork run in turn. Between gpu_enter and gpu_leave. */
cx_status queue_actions(segment *seg, const action *a, CUstream stream, cx_error *err);

#endif
