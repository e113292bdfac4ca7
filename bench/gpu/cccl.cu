// All that uses Thrust or CUB, whose headers are slow to compile.
#include "gpu/cg.cuh"
#include "gpu/vectors.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform.h>

namespace {

struct AddScaled {
  double scale;
  __host__ __device__ double operator()(double left, double right) const { return left + scale * right; }
};

struct ProductAt {
  const double *u, *v;
  __host__ __device__ double operator()(int i) const { return u[i] * v[i]; }
};

// By default Thrust calls cudaMalloc and cudaFree in every reduction.
class Scratch {
  static constexpr std::ptrdiff_t capacity = 1 << 20;
  std::shared_ptr<char> memory = device_array<char>(capacity);
  bool taken = false;

public:
  using value_type = char;

  char *allocate(std::ptrdiff_t size) {
    if (taken || size > capacity) throw std::runtime_error("Thrust wants more scratch memory than was set aside");
    taken = true;
    return memory.get();
  }

  void deallocate(char *, size_t) { taken = false; }
};

class ThrustCg : public CgTrial {
  Scratch scratch;

  auto policy() { return thrust::cuda::par_nosync(scratch).on(stream); }

  double dot(const double *u, const double *v) { return thrust::inner_product(policy(), u, u + n, v, 0.0); }

  void add_scaled(double *to, const double *left, double scale, const double *right) {
    thrust::transform(policy(), left, left + n, right, to, AddScaled{scale});
  }

public:
  using CgTrial::CgTrial;

  int64_t solve() override {
    launch_start();
    int64_t iterations = 0;
    for (double rr = dot(r, r); problem.goes_on(iterations, rr); ++iterations) {
      launch_multiply();
      const double alpha = rr / dot(p, ap);
      add_scaled(x, x, alpha, p);
      add_scaled(r, r, -alpha, ap);
      const double next_rr = dot(r, r);
      add_scaled(p, r, next_rr / rr, p);
      rr = next_rr;
    }
    return iterations;
  }
};

class CubTriad : public TriadTrial {
public:
  using TriadTrial::TriadTrial;

  void launch() override {
    CHECK(cub::DeviceTransform::Transform(cuda::std::make_tuple(b, c), a, n, AddScaled{triad_scale}, stream));
  }
};

class CubDot : public DotTrial {
  size_t scratch_size = 0;
  std::shared_ptr<char> scratch;

public:
  explicit CubDot(const Shared<DeviceVectors> &input) : DotTrial(input) {
    CubDot::launch(); // without scratch memory, this only says how much is needed
    scratch = device_array<char>(static_cast<int64_t>(scratch_size));
  }

  void launch() override {
    CHECK(cub::DeviceReduce::TransformReduce(scratch.get(), scratch_size, thrust::counting_iterator<int>(0), sum.get(),
                                             static_cast<int>(n), cuda::std::plus<>{}, ProductAt{b, c}, 0.0, stream));
  }
};

} // namespace

MakeTrial thrust_cg(const CgProblem &problem, const Shared<DeviceSystem> &system) {
  return trial<ThrustCg>(problem, system);
}

MakeTrial cub_triad(const Shared<DeviceVectors> &vectors) { return trial<CubTriad>(vectors); }

MakeTrial cub_dot(const Shared<DeviceVectors> &vectors) { return trial<CubDot>(vectors); }
