/* Calls the functions of cx_enqueue and cx_capture. Between gpu_enter and gpu_leave. */
#ifndef CEXEC_CUDA_FOREIGN_H
#define CEXEC_CUDA_FOREIGN_H

#include "backend/cuda/gpu.h"
#include "backend/gpu/actions.h"

cx_status foreign_queue(segment *seg, const foreign_work *work, CUstream stream, cx_error *err);

/* Records those of the list that are due `now` and have no recording yet. */
cx_status foreign_record(segment *seg, foreign_work *first, foreign_timing now, cx_error *err);

bool foreign_all_recorded(const foreign_work *first);

/* Sets each `alone` that is missing. */
CUresult foreign_instantiate(foreign_work *first);

/* Anywhere. */
void foreign_release(const foreign_work *first);

#endif
