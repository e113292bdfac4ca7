#include "gpu/algorithms/trial.hpp"
#include "gpu/device.cuh"
#include "inputs/noise.hpp"

namespace {

__device__ int64_t own_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ int32_t noisy_bits(uint64_t stream, int64_t i) { return static_cast<int32_t>(noise(stream, i) * 0x1p31); }

__global__ void fill_inputs(arrays a) {
  constexpr int64_t prime = 2654435761; // near no power of two, so that it scatters neighbours at every size
  const int64_t i = own_index();
  if (i >= a.n) return;
  a.noise[i] = noisy_bits(0, i);
  a.runs[i] = static_cast<int32_t>((i + (noisy_bits(1, i / 8) & 7)) / 8);
  a.order[i] = static_cast<int32_t>(i * prime % a.n);
  const double part = fmin(1.0, static_cast<double>(i) / static_cast<double>(a.n / MEAN_SEGMENT));
  a.offsets[i] = static_cast<int32_t>(static_cast<double>(a.n) * (part * part) * (part * part));
  a.values[i] = rintf(static_cast<float>(noise(2, i)));
}

__global__ void fill_outputs(arrays a) {
  const int64_t i = own_index();
  if (i >= a.n) return;
  const int32_t bits = a.out[i] = a.noise[i];
  a.out_real[i] = __int_as_float(bits % 16 == 0 ? bits & INT32_MIN : bits);
}

__global__ void add_checksums(arrays a, unsigned *sums) {
  unsigned integers = 0, reals = 0;
  for (int64_t i = own_index(); i < a.n; i += int64_t{gridDim.x} * blockDim.x) {
    // A sum that is zero may have either sign. How zeros sort shows in the values that move with them.
    const float real = a.out_real[i];
    const unsigned weight = noisy_bits(3, i) | 1;
    integers += weight * __funnelshift_l(a.out[i], a.out[i], weight >> 8);
    reals += real == 0 ? 0 : weight * __funnelshift_l(__float_as_uint(real), __float_as_uint(real), weight >> 8);
  }
  atomicAdd(&sums[0], integers);
  atomicAdd(&sums[1], reals);
}

void finish() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

} // namespace

template <class T> void DeviceArrays::allocate(T *&array) {
  owned.push_back(device_array<T>(a.n));
  array = static_cast<T *>(owned.back().get());
}

DeviceArrays::DeviceArrays(int64_t n) {
  a.n = n;
  for (int32_t **array : {&a.noise, &a.runs, &a.order, &a.offsets, &a.out}) allocate(*array);
  for (float **array : {&a.values, &a.out_real}) allocate(*array);
  fill_inputs<<<blocks_for(n), block_threads>>>(a);
  reset_outputs();
}

void DeviceArrays::reset_outputs() const {
  fill_outputs<<<blocks_for(a.n), block_threads>>>(a);
  finish();
}

Result DeviceArrays::checksum() const {
  const std::shared_ptr<unsigned> on_device = device_array<unsigned>(2);
  add_checksums<<<resident_blocks(add_checksums, block_threads), block_threads>>>(a, on_device.get());
  finish();
  unsigned sums[2];
  copy_and_wait(sums, on_device.get(), 2);
  return {static_cast<double>(sums[0]), static_cast<double>(sums[1])};
}
