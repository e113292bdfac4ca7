#include "gpu/dot.cuh"

#include "gpu/folds.cuh"

#include <algorithm>

namespace {

constexpr int dot_threads = 512;

// Each block writes its part, and the last to arrive adds them. The counter wraps to 0 for the next launch.
__global__ void __launch_bounds__(dot_threads)
    dot_kernel(int64_t pairs, const double2 *__restrict__ u, const double2 *__restrict__ v, volatile double *parts,
               unsigned *arrivals, double *result) {
  double sum = 0;
#pragma unroll 4
  for (int64_t i = blockIdx.x * dot_threads + threadIdx.x; i < pairs; i += gridDim.x * dot_threads) {
    const double2 a = u[i], b = v[i];
    sum += a.x * b.x + a.y * b.y;
  }
  sum = block_fold<Plus>(sum);
  if (gridDim.x > 1) {
    bool last = false;
    if (threadIdx.x == 0) {
      parts[blockIdx.x] = sum;
      __threadfence();
      last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
      if (last) __threadfence();
    }
    if (!__syncthreads_or(last)) return;
    sum = 0;
    for (unsigned k = threadIdx.x; k < gridDim.x; k += dot_threads) sum += parts[k];
    sum = block_fold<Plus>(sum);
  }
  if (threadIdx.x == 0) *result = sum;
}

} // namespace

Dot::Dot(int64_t n)
    : pairs(pairs_in(n)), blocks(std::min(blocks_for(pairs, dot_threads), resident_blocks(dot_kernel, dot_threads))),
      parts(device_array<double>(blocks)), arrivals(device_array<unsigned>(1)) {}

void Dot::launch(const Stream &stream, const double *u, const double *v, double *result) const {
  dot_kernel<<<blocks, dot_threads, 0, stream>>>(pairs, as_pairs(u), as_pairs(v), parts.get(), arrivals.get(), result);
}
