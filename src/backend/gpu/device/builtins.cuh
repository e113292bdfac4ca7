// The library's own small kernels.
#include "launch.cuh"

using namespace cx_gpu;

extern "C" __global__ void cexec_copy(const gpu_copy job) {
  follow_previous_kernel();
  copy_together(job);
}

extern "C" __global__ void cexec_deliver(const __grid_constant__ gpu_parcel parcel) {
  for (u32 at = threadIdx.x; at < parcel.bytes; at += blockDim.x) parcel.dst[at] = parcel.data[at];
}
