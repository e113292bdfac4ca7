// All that calls CUB. Each combination of types costs seconds to compile, so the rarer ones are left to other versions.
#include "cub_module.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <type_traits>

namespace {

template <class T> cudaError_t copy_back(void *home, cub::DoubleBuffer<T> &buffers, int64_t n, cudaStream_t stream) {
  if (buffers.Current() == home) return cudaSuccess;
  return cudaMemcpyAsync(home, buffers.Current(), n * sizeof(T), cudaMemcpyDefault, stream);
}

template <class Key, class Value> cudaError_t sort(cub_job &job, cudaStream_t stream) {
  using Radix = cub::DeviceRadixSort;
  constexpr int bits = 8 * sizeof(Key);
  cub::DoubleBuffer<Key> keys(static_cast<Key *>(job.in), static_cast<Key *>(job.out));
  cudaError_t error = cudaSuccess;
  if constexpr (std::is_void_v<Value>) {
    error = job.task == CUB_SORT
                ? Radix::SortKeys(job.scratch, job.scratch_bytes, keys, job.n, 0, bits, stream)
                : Radix::SortKeysDescending(job.scratch, job.scratch_bytes, keys, job.n, 0, bits, stream);
  } else {
    cub::DoubleBuffer<Value> values(static_cast<Value *>(job.values), static_cast<Value *>(job.spare_values));
    error = job.task == CUB_SORT
                ? Radix::SortPairs(job.scratch, job.scratch_bytes, keys, values, job.n, 0, bits, stream)
                : Radix::SortPairsDescending(job.scratch, job.scratch_bytes, keys, values, job.n, 0, bits, stream);
    if (error == cudaSuccess) error = copy_back(job.values, values, job.n, stream);
  }
  return error == cudaSuccess ? copy_back(job.in, keys, job.n, stream) : error;
}

template <class Key> cudaError_t sort(cub_job &job, cudaStream_t stream) {
  if (job.value_size == 0) return sort<Key, void>(job, stream);
  return job.value_size == 4 ? sort<Key, uint32_t>(job, stream) : sort<Key, uint64_t>(job, stream);
}

// Signed sums have the same bits as unsigned ones.
template <class Unsigned> cudaError_t sum(cub_job &job, cudaStream_t stream) {
  const auto *in = static_cast<const Unsigned *>(job.in);
  auto *out = static_cast<Unsigned *>(job.out);
  if (job.task == CUB_INCLUSIVE_SUM)
    return cub::DeviceScan::InclusiveSum(job.scratch, job.scratch_bytes, in, out, job.n, stream);
  return cub::DeviceScan::ExclusiveSum(job.scratch, job.scratch_bytes, in, out, job.n, stream);
}

template <class Unsigned, class Real> cudaError_t run(cub_job &job, cudaStream_t stream) {
  if (job.task == CUB_INCLUSIVE_SUM || job.task == CUB_EXCLUSIVE_SUM) return sum<Unsigned>(job, stream);
  if (job.type == CX_MAKE_TYPE_(sizeof(Real), CX_CLASS_FLOAT_)) return sort<Real>(job, stream);
  if (job.type == CX_MAKE_TYPE_(sizeof(Unsigned), CX_CLASS_UNSIGNED_)) return sort<Unsigned>(job, stream);
  return sort<std::make_signed_t<Unsigned>>(job, stream);
}

} // namespace

extern "C" __attribute__((visibility("default"))) const char *cexec_cub_run(cub_job *job, void *stream) {
  const auto on = static_cast<cudaStream_t>(stream);
  const bool is_narrow = job->type < CX_MAKE_TYPE_(8, 0);
  const cudaError_t error = is_narrow ? run<uint32_t, float>(*job, on) : run<uint64_t, double>(*job, on);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
