#include "gpu/baselines.hpp"
#include "gpu/device.cuh"

#include <cstdio>

bool introduce_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) {
    std::printf("No GPU, so its benchmarks are skipped: %s\n", cudaGetErrorString(status));
    return false;
  }
  cudaDeviceProp gpu{};
  CHECK(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%s, %d multiprocessors, CUDA %d.%d\n", gpu.name, gpu.multiProcessorCount, CUDART_VERSION / 1000,
              CUDART_VERSION % 1000 / 10);
  return true;
}
