/* Runs a segment whose graph CUDA cannot hold, because a cx_capture has recorded something that is forbidden there,
 * such as a host function inside a loop. That shows only at the first start, when the segment is already planned. So
 * the back end itself queues the steps on the stream, and waits wherever a loop or a branch must be decided. */
#ifndef CEXEC_CUDA_HOST_DRIVEN_H
#define CEXEC_CUDA_HOST_DRIVEN_H

#include "backend/cuda/gpu.h"
#include "backend/gpu/actions.h"

/* Where a run of such a segment stands. The actions hold the rest of that. */
typedef struct host_run {
  const gpu *gpu;
  CUstream stream;
  const segment *seg;
  loop_signals *signals;
  bool *conditions; /* pinned: one for each DO_HOST_LOOP and DO_HOST_BRANCH */
  action *cursor;   /* NULL when all is queued, or the run has halted or failed */
  CUresult result;
} host_run;

void host_run_begin(host_run *run, action *first);

/* Queues work up to the next decision. Unless `cursor` is then NULL, call it again when the stream has done that work.
 * Between gpu_enter and gpu_leave. */
CUresult host_run_advance(host_run *run);

#endif
