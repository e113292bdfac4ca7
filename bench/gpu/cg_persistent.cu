// Conjugate gradients fused by hand into one kernel. An iteration is three passes with a barrier after each:
//
//   q = A·p, and p·q        r -= αq, and r·r        x += αp and p = r + βp
//
// Only p is read by other threads than its owner. So x, r and q stay in registers or shared memory where they fit, and
// if one block can hold the whole system, p does too. Every shape that the GPU can keep resident is tried.
#include "gpu/cg.cuh"

#include "gpu/dot.cuh"
#include "gpu/folds.cuh"
#include "harness/fastest.hpp"

#include <cooperative_groups.h>

#include <algorithm>

namespace {

constexpr int max_block_registers = 65536;

struct Solve {
  int n;
  const int32_t *row_start, *columns;
  const double *values, *b;
  double *x, *r, *p, *q;
  double *pq_parts, *rr_parts; // one for each block
  double target;
  int max_iterations;
  int *iterations; // the host's
};

// Where the vectors are kept.
enum class Home {
  one_block, // in registers, and p also in shared memory
  registers, // in registers, and p also in global memory
  shared,    // in shared memory, but p in global memory
  global,
};

template <Home home> __device__ void barrier() {
  if constexpr (home == Home::one_block) __syncthreads();
  else cooperative_groups::this_grid().sync();
}

// The first warp's lane 0 gets the sum. The loads of a batch overlap.
__device__ double sum_of_parts(const double *parts) {
  constexpr unsigned batch = 8;
  double sum = 0;
  for (unsigned first = threadIdx.x; first < gridDim.x; first += batch * warp_threads) {
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) {
      const unsigned block = first + k * warp_threads;
      sum += block < gridDim.x ? __ldcg(parts + block) : 0;
    }
  }
  return warp_fold<Plus>(sum);
}

// Also a barrier. Every block adds the same parts in the same order, so all leave the loop in the same iteration.
// Two calls in a row must have different `parts`.
template <Home home> __device__ double sum_over_all(double value, double *parts) {
  __shared__ double total;
  value = block_fold<Plus>(value);
  if constexpr (home != Home::one_block) {
    if (threadIdx.x == 0) parts[blockIdx.x] = value;
    barrier<home>();
    if (threadIdx.x < warp_threads) value = sum_of_parts(parts);
  }
  if (threadIdx.x == 0) total = value;
  __syncthreads();
  return total;
}

__device__ double row_times(const Solve &s, int i, const double *p) {
  double sum = 0;
#pragma unroll 4
  for (int32_t k = __ldg(s.row_start + i), end = __ldg(s.row_start + i + 1); k < end; ++k)
    sum += __ldg(s.values + k) * p[__ldg(s.columns + k)];
  return sum;
}

// A thread's `count` unknowns. Each pass returns the thread's share of its sum.
template <Home home, int count> struct OnChip {
  static constexpr int shared_doubles = home == Home::one_block ? count : home == Home::shared ? 3 * count : 0;

  const Solve &s;
  double *shared;
  double own_x[count]{}, own_r[count]{}, own_p[count]{}, own_q[count]{};

  __device__ double *all_of_p() const { return home == Home::one_block ? shared : s.p; }
  __device__ double &slot(int k) const { return shared[k * blockDim.x + threadIdx.x]; }
  __device__ double &x(int k) { return home == Home::shared ? slot(k) : own_x[k]; }
  __device__ double &r(int k) { return home == Home::shared ? slot(count + k) : own_r[k]; }
  __device__ double &q(int k) { return home == Home::shared ? slot(2 * count + k) : own_q[k]; }
  __device__ double p(int k, int i) const { return home == Home::shared ? s.p[i] : own_p[k]; }

  __device__ void set_p(int k, int i, double value) {
    all_of_p()[i] = value;
    if constexpr (home != Home::shared) own_p[k] = value;
  }

  // Registers can be indexed only in a loop that is wholly unrolled. Otherwise that just makes the compiler spill.
  static constexpr int unrolled = home == Home::shared ? 2 : count;

  template <class Visit> __device__ void each(Visit visit) const {
#pragma unroll unrolled
    for (int k = 0; k < count; ++k)
      if (const int i = (blockIdx.x * count + k) * blockDim.x + threadIdx.x; i < s.n) visit(k, i);
  }

  __device__ double start() {
    double rr = 0;
    each([&](int k, int i) {
      x(k) = 0;
      r(k) = s.b[i];
      set_p(k, i, r(k));
      rr += r(k) * r(k);
    });
    return rr;
  }

  __device__ double multiply() {
    double pq = 0;
    each([&](int k, int i) {
      const double own = p(k, i), product = row_times(s, i, all_of_p());
      q(k) = product;
      pq += own * product;
    });
    return pq;
  }

  __device__ double update_r(double alpha) {
    double rr = 0;
    each([&](int k, int) {
      r(k) -= alpha * q(k);
      rr += r(k) * r(k);
    });
    return rr;
  }

  __device__ void update_x_and_p(double alpha, double beta) {
    each([&](int k, int i) {
      const double old = p(k, i);
      x(k) += alpha * old;
      set_p(k, i, r(k) + beta * old);
    });
  }

  __device__ void finish() {
    each([&](int k, int i) { s.x[i] = x(k); });
  }
};

// The same passes for vectors of any even length, in global memory. The updates move 16 bytes at a time.
struct Streamed {
  const Solve &s;
  double *shared; // unused

  template <class Visit> __device__ static void each(int count, Visit visit) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) visit(i);
  }

  __device__ double start() const {
    double rr = 0;
    each(s.n, [&](int i) {
      const double b = s.b[i];
      s.x[i] = 0;
      s.r[i] = s.p[i] = b;
      rr += b * b;
    });
    return rr;
  }

  __device__ double multiply() const {
    double pq = 0;
    each(s.n, [&](int i) {
      const double p = s.p[i], q = row_times(s, i, s.p);
      s.q[i] = q;
      pq += p * q;
    });
    return pq;
  }

  __device__ double update_r(double alpha) const {
    double rr = 0;
    each(s.n / 2, [&](int i) {
      const double2 old = as_pairs(s.r)[i], q = as_pairs(s.q)[i], r = {old.x - alpha * q.x, old.y - alpha * q.y};
      as_pairs(s.r)[i] = r;
      rr += r.x * r.x + r.y * r.y;
    });
    return rr;
  }

  __device__ void update_x_and_p(double alpha, double beta) const {
    each(s.n / 2, [&](int i) {
      const double2 x = as_pairs(s.x)[i], p = as_pairs(s.p)[i], r = as_pairs(s.r)[i];
      as_pairs(s.x)[i] = {x.x + alpha * p.x, x.y + alpha * p.y};
      as_pairs(s.p)[i] = {r.x + beta * p.x, r.y + beta * p.y};
    });
  }

  __device__ void finish() const {}
};

// Fewer registers let more threads be resident.
template <Home home, class Vectors, int registers>
__global__ void __maxnreg__(registers) solve_kernel(const __grid_constant__ Solve s) {
  extern __shared__ double shared[];
  Vectors vectors{s, shared};
  double rr = sum_over_all<home>(vectors.start(), s.rr_parts);
  int iterations = 0;
  do {
    const double alpha = rr / sum_over_all<home>(vectors.multiply(), s.pq_parts);
    const double next_rr = sum_over_all<home>(vectors.update_r(alpha), s.rr_parts);
    vectors.update_x_and_p(alpha, next_rr / rr);
    rr = next_rr;
    barrier<home>();
  } while (++iterations < s.max_iterations && rr >= s.target);
  vectors.finish();
  if (blockIdx.x == 0 && threadIdx.x == 0) *s.iterations = iterations;
}

struct Shape {
  void (*kernel)(Solve);
  int blocks, threads;
  size_t shared_bytes;
};

class Persistent : public CgTrial {
  Shape shape;
  const std::shared_ptr<double> parts = device_array<double>(2 * shape.blocks);
  const std::shared_ptr<int> iterations = mapped_value<int>();

public:
  Persistent(const CgProblem &given, const Shared<DeviceSystem> &input, Shape given_shape)
      : CgTrial(given, input), shape(given_shape) {}

  // A cooperative launch is refused, and does not hang, if its blocks cannot all be resident.
  int64_t solve() override {
    Solve s{n,
            system->row_start.get(),
            system->columns.get(),
            system->values.get(),
            system->b.get(),
            x,
            r,
            p,
            ap,
            parts.get(),
            parts.get() + shape.blocks,
            problem.target,
            static_cast<int>(problem.iterations),
            iterations.get()};
    void *arguments[] = {&s};
    CHECK(cudaLaunchCooperativeKernel(shape.kernel, dim3(shape.blocks), dim3(shape.threads), arguments,
                                      shape.shared_bytes, stream));
    stream.wait();
    return *iterations;
  }
};

// Lists the shapes that suit a system and this GPU.
struct Variants {
  const CgProblem &problem;
  const Shared<DeviceSystem> &input;
  std::shared_ptr<DeviceSystem> system = input();
  std::vector<Contender> list{};

  void add(const char *home, Shape shape) {
    list.push_back({std::string(home) + ", " + std::to_string(shape.blocks) + " x " + std::to_string(shape.threads),
                    trial<Persistent>(problem, input, shape)});
  }

  template <Home home, int count, int registers = 64> void add_on_chip(const char *name) {
    using Vectors = OnChip<home, count>;
    const auto kernel = solve_kernel<home, Vectors, registers>;
    for (int threads = 128; threads * registers <= max_block_registers; threads *= 2) {
      const int blocks = blocks_for(system->n, count * threads);
      const size_t bytes = sizeof(double) * Vectors::shared_doubles * threads;
      if (!allow_shared_memory(kernel, bytes)) break;
      if (blocks <= (home == Home::one_block ? 1 : resident_blocks(kernel, threads, bytes)))
        add(name, {kernel, blocks, threads, bytes});
    }
  }

  template <int registers> void add_streamed(int threads) {
    const auto kernel = solve_kernel<Home::global, Streamed, registers>;
    const int blocks = std::min(blocks_for(pairs_in(system->n), threads), resident_blocks(kernel, threads));
    if (blocks > 0) add("global memory", {kernel, blocks, threads, 0});
  }
};

} // namespace

MakeTrial persistent_cg(const CgProblem &problem, const Shared<DeviceSystem> &system) {
  return [=] {
    Variants variants{problem, system};
    variants.add_on_chip<Home::one_block, 1>("one block");
    variants.add_on_chip<Home::one_block, 2>("one block");
    variants.add_on_chip<Home::registers, 1>("registers");
    variants.add_on_chip<Home::registers, 2>("registers");
    variants.add_on_chip<Home::registers, 4, 128>("registers");
    variants.add_on_chip<Home::shared, 8>("shared memory");
    variants.add_streamed<64>(1024);
    variants.add_streamed<40>(512);
    variants.add_streamed<32>(1024);
    return fastest_of(variants.list);
  };
}
