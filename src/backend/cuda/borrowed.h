/* A stream of the caller's, under cx_scheduler_from_stream. */
#ifndef CEXEC_CUDA_BORROWED_H
#define CEXEC_CUDA_BORROWED_H

#include "backend/cuda/gpu.h"
#include "base/list.h"

/* The handle that means the same stream, or one ordered with it, on every thread. It is never NULL. */
CUstream borrowed_handle(void *given);

/* Settles `wanted->device`. Sets `*context` to the stream's, or to NULL if any of that device will do. */
cx_status borrowed_locate(spec *wanted, CUcontext *context, cx_error *err);

/* The rest is between gpu_enter and gpu_leave. */

/* For work that is to run: CX_ERR_INVALID while the stream is being captured. */
cx_status borrowed_check(CUstream stream, cx_error *err);

/* A segment's own queue beside the caller's stream, which waits for that segment. So its siblings cannot start after
 * the stream as it is by then: all that one start submits share the point of the stream at which the first began. */
typedef struct side_queue {
  list_link link; /* in the gpu's `sides`, under whose lock `start` is written and `began` recorded */
  CUstream origin;
  CUevent began; /* that point, or one just after it */
  uint64_t start;
} side_queue;

/* Orders `stream` after what was queued on the origin before `start`. */
CUresult side_queue_begin(gpu *g, side_queue *side, CUstream stream, uint64_t start);

/* Anywhere. All zero is ignored. */
void side_queue_release(gpu *g, side_queue *side);

#endif
