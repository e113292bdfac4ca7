// The library's own small kernels.
#include "launch.hpp"

using namespace cx_gpu;

CX_GPU_KERNEL cexec_copy(const gpu_copy job) {
  follow_previous_kernel();
  copy_together(job);
}

CX_GPU_KERNEL cexec_deliver(const CX_GPU_IN_PLACE gpu_inline_copy job) {
  for (u32 at = thread_index(); at < job.bytes; at += block_threads()) job.dst[at] = job.data[at];
}
