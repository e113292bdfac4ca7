/* Makes a segment ready to submit. */
#ifndef CEXEC_CUDA_PREPARE_H
#define CEXEC_CUDA_PREPARE_H

#include "backend/cuda/borrowed.h"
#include "backend/cuda/foreign.h"
#include "backend/cuda/graph.h"
#include "backend/gpu/host_driven.h"
#include "backend/gpu/launch_plan.h"

typedef struct prepared {
  arena memory; /* holds this struct too */
  gpu *gpu;
  launch_plan plan;
  CUgraphExec graph;
  graph_origin origin; /* of `graph`, if the segment takes new arguments */
  bool has_built_sequel;
  mutex resuming;     /* makes one waiter at a time look for a pause, and end it */
  CUgraphExec sequel; /* the rest of the graph after its latest pause; or all of it, in place of a straight one */
  CUstream stream;    /* the scheduler's, unless the segment has its own queue */
  side_queue side;    /* if it has, and the scheduler's is borrowed; else all zero */
  host_run host;      /* for BY_HOST; ready once it has its `seg` */
  CUevent finished;
  bool scratch_is_clear;     /* counters return to zero by themselves, unless a loop or a failure leaves them */
  atomic_bool follows_print; /* submits set it: an earlier segment prints, and may never be waited for itself */
  atomic_bool loop_running;  /* the submit sets it, and the first wait that sees the end clears it */
} prepared;

cx_status cuda_prepare(segment *seg, cx_error *err);
void cuda_release(segment *seg);
size_t cuda_show_arguments(segment *seg, argument_viewer *viewer);
bool cuda_resize(segment *seg);
void cuda_explain(const segment *seg, FILE *out);

/* Builds or updates the graph, unless it holds a cx_capture that is not due `now`; or turns to BY_HOST if CUDA refuses
 * it. Between gpu_enter and gpu_leave. */
cx_status complete_graph(segment *seg, foreign_timing now, cx_error *err);

/* Ends what a submit of a loop began. It may be called again. */
void note_finished(prepared *p);

#endif
