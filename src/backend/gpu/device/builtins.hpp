// The library's own small kernels.
#include "launch.hpp"

using namespace cx_gpu;

CX_GPU_KERNEL cexec_copy(const gpu_copy job) {
  follow_previous_kernel();
  if (job.row_bytes) copy_together<true>(job);
  else copy_together<false>(job);
}

CX_GPU_KERNEL cexec_deliver(const CX_GPU_IN_PLACE gpu_inline_copy job) {
  for (u32 at = thread_index(); at < job.bytes; at += block_threads()) job.dst[at] = job.data[at];
}
