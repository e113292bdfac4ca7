/* A GPU with graphs, as the planner sees it when it asks whether steps should overlap. */
#ifndef CEXEC_GPU_MODEL_H
#define CEXEC_GPU_MODEL_H

#include "backend/spec.h"
#include "segment/overlap/machine.h"

/* False in a mode that would run the steps in turn anyway. */
bool model_gpu(launch_mode mode, int multiprocessors, int64_t bytes_per_ns, machine *out);

#endif
