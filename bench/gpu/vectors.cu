// Memory bandwidth: the copy, and the hand-written triad and dot product.
#include "gpu/vectors.cuh"

#include "gpu/dot.cuh"
#include "inputs/noise.hpp"

#include <algorithm>

namespace {

__device__ int64_t element_index() { return int64_t{blockIdx.x} * block_threads + threadIdx.x; }

__global__ void fill(int64_t n, double *v, uint64_t sequence) {
  const int64_t i = element_index();
  if (i < n) v[i] = noise(sequence, i);
}

std::shared_ptr<double> device_noise(int64_t n, uint64_t sequence) {
  const std::shared_ptr<double> v = device_array<double>(n);
  const Stream stream;
  fill<<<blocks_for(n), block_threads, 0, stream>>>(n, v.get(), sequence);
  stream.wait();
  return v;
}

__global__ void triad(int64_t pairs, double2 *__restrict__ a, const double2 *__restrict__ b, double scale,
                      const double2 *__restrict__ c) {
  const int64_t i = element_index();
  if (i >= pairs) return;
  const double2 left = b[i], right = c[i];
  a[i] = {left.x + scale * right.x, left.y + scale * right.y};
}

class KernelTriad : public TriadTrial {
  const int64_t pairs = pairs_in(n);

public:
  using TriadTrial::TriadTrial;

  void launch() override {
    triad<<<blocks_for(pairs), block_threads, 0, stream>>>(pairs, as_pairs(a), as_pairs(b), triad_scale, as_pairs(c));
  }
};

class KernelDot : public DotTrial {
  const Dot dot{n};

public:
  using DotTrial::DotTrial;

  void launch() override { dot.launch(stream, b, c, sum.get()); }
};

class Copy : public Trial {
  static constexpr int64_t min_count = 1 << 26; // so that the cache plays no part
  int64_t wanted, count, repeats = (wanted + count - 1) / count;
  std::shared_ptr<double> from = device_noise(count, 0), to = device_array<double>(count);
  Stream stream;

public:
  Copy(int64_t doubles, int64_t times) : wanted(doubles * times), count(std::max(doubles, min_count)) {}

  double sample() override {
    const double seconds = seconds_of([&] {
      for (int64_t k = 0; k < repeats; ++k)
        CHECK(cudaMemcpyAsync(to.get(), from.get(), count * sizeof(double), cudaMemcpyDeviceToDevice, stream));
      stream.wait();
    });
    return seconds * wanted / (count * repeats);
  }
};

} // namespace

DeviceNoise::DeviceNoise(int64_t count) : values(device_noise(count, 0)) {}

Result device_digest(const double *values, int64_t count) {
  std::vector<double> on_host(count);
  copy_and_wait(on_host.data(), values, count);
  return digest(on_host.data(), count);
}

DeviceVectors::DeviceVectors(int64_t count)
    : n(count), a(device_array<double>(n)), b(device_noise(n, 1)), c(device_noise(n, 2)) {}

Result DeviceVectors::triad_result(const std::function<void()> &run_triad) const {
  const Stream stream;
  CHECK(cudaMemsetAsync(a.get(), 0xff, n * sizeof(double), stream));
  stream.wait();
  run_triad();

  const Dot dot(n);
  const std::shared_ptr<double> sum = mapped_value<double>();
  Result sums;
  for (const double *other : {b.get(), c.get()}) {
    dot.launch(stream, a.get(), other, sum.get());
    stream.wait();
    sums.push_back(*sum);
  }
  return sums;
}

std::vector<Contender> triad_baselines(const Shared<DeviceVectors> &vectors) {
  return {{"kernel", trial<KernelTriad>(vectors)}, {"CUB", cub_triad(vectors)}};
}

std::vector<Contender> dot_baselines(const Shared<DeviceVectors> &vectors) {
  return {{"kernel", trial<KernelDot>(vectors)}, {"CUB", cub_dot(vectors)}};
}

Contender copy_baseline(const Row &row) {
  return {"copy of as many bytes",
          trial<Copy>(static_cast<int64_t>(row.bytes_per_item / 2 / sizeof(double)), row.items)};
}
