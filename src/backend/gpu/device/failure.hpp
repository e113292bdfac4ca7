// The failures of kernels.
#include "failure_report.h"

namespace cx_gpu {

#include "failure_sink.h"

// In a persistent kernel, all threads must leave at the same point, though quick ones may fail in the next kernel
// meanwhile. So they heed only what the leader saw when they had all gathered.
CX_GPU_INLINE void look_for_failure(const gpu_failures &where) {
  if (load_relaxed(&where.state->tie)) store_relaxed(&where.state->was_seen, 1);
}

CX_GPU_INLINE bool failure_was_seen(const gpu_failures &where) { return load_relaxed(&where.state->was_seen); }

} // namespace cx_gpu

CX_ALWAYS_INLINE void cx_kernel_fail(const cx_context *cx, int code, const char *text, long number) {
  cx_gpu::record_call_to_fail((const cx_gpu::failure_sink *)cx->failure_sink, code, text, number);
}
