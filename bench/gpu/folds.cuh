// Sums and maxima over a warp or a block.
#pragma once

constexpr int warp_threads = 32, max_block_threads = 1024;

// Both take 0 as their identity, so Larger is for numbers that are not negative.
struct Plus {
  __device__ double operator()(double a, double b) const { return a + b; }
};
struct Larger {
  __device__ double operator()(double a, double b) const { return fmax(a, b); }
};

// Blocks have one or two dimensions, and whole warps.
__device__ inline unsigned rank_in_block() { return threadIdx.y * blockDim.x + threadIdx.x; }

// Lane 0 gets the result.
template <class Fold> __device__ double warp_fold(double value) {
  for (int distance = warp_threads / 2; distance > 0; distance /= 2)
    value = Fold{}(value, __shfl_down_sync(~0u, value, distance));
  return value;
}

// Thread 0 gets the result. A barrier must stand between two calls.
template <class Fold> __device__ double block_fold(double value) {
  __shared__ double of_warp[max_block_threads / warp_threads];
  const unsigned rank = rank_in_block(), warps = blockDim.x * blockDim.y / warp_threads;
  value = warp_fold<Fold>(value);
  if (rank % warp_threads == 0) of_warp[rank / warp_threads] = value;
  __syncthreads();
  return rank < warp_threads ? warp_fold<Fold>(rank < warps ? of_warp[rank] : 0) : 0;
}
