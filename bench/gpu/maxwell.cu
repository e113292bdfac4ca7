// The two kernels of cexec-maxwell by hand: launched on a stream, unrolled into a graph, and as one persistent kernel.
#include "gpu/baselines.hpp"
#include "gpu/device.cuh"
#include "inputs/noise.hpp"

#include <cooperative_groups.h>

#include <algorithm>
#include <numeric>

namespace {

struct Grid {
  unsigned n;
  float *ez, *hx, *hy;
  const float *ez_decay, *ez_gain, *h_gain;
};

// A thread takes `width` neighbours of one row, and moves them with one instruction.
template <int width> struct alignas(width * sizeof(float)) Cells { float at[width]; };

template <int width> __device__ Cells<width> load(const float *field, unsigned i) {
  return *reinterpret_cast<const Cells<width> *>(field + i);
}

template <int width> __device__ void store(float *field, unsigned i, Cells<width> cells) {
  *reinterpret_cast<Cells<width> *>(field + i) = cells;
}

template <int width> __device__ void update_h(const Grid &g, unsigned i) {
  const unsigned col = i % g.n;
  const Cells<width> ez = load<width>(g.ez, i), gain = load<width>(g.h_gain, i);
  const Cells<width> above = load<width>(g.ez, i + g.n < g.n * g.n ? i + g.n : col);
  const float right = g.ez[col + width < g.n ? i + width : i - col];
  Cells<width> hx = load<width>(g.hx, i), hy = load<width>(g.hy, i);
#pragma unroll
  for (int k = 0; k < width; ++k) {
    hx.at[k] -= gain.at[k] * (above.at[k] - ez.at[k]);
    hy.at[k] += gain.at[k] * ((k + 1 < width ? ez.at[(k + 1) % width] : right) - ez.at[k]);
  }
  store(g.hx, i, hx);
  store(g.hy, i, hy);
}

template <int width> __device__ void update_e(const Grid &g, unsigned i) {
  const Cells<width> hx = load<width>(g.hx, i), hy = load<width>(g.hy, i);
  const Cells<width> below = load<width>(g.hx, i >= g.n ? i - g.n : i + g.n * (g.n - 1));
  const float left = g.hy[i % g.n > 0 ? i - 1 : i + g.n - 1];
  const Cells<width> decay = load<width>(g.ez_decay, i), gain = load<width>(g.ez_gain, i);
  Cells<width> ez = load<width>(g.ez, i);
#pragma unroll
  for (int k = 0; k < width; ++k) {
    const float curl = (hy.at[k] - (k > 0 ? hy.at[(k + width - 1) % width] : left)) - (hx.at[k] - below.at[k]);
    ez.at[k] = decay.at[k] * ez.at[k] + gain.at[k] * curl;
  }
  store(g.ez, i, ez);
}

template <int width> __device__ unsigned first_cell() { return (blockIdx.x * blockDim.x + threadIdx.x) * width; }

template <int width> __global__ void h_kernel(Grid g) {
  if (first_cell<width>() < g.n * g.n) update_h<width>(g, first_cell<width>());
}

template <int width> __global__ void e_kernel(Grid g) {
  if (first_cell<width>() < g.n * g.n) update_e<width>(g, first_cell<width>());
}

__device__ void barrier() {
  if (gridDim.x == 1) __syncthreads();
  else cooperative_groups::this_grid().sync();
}

constexpr int persistent_threads = 1024;

template <int width> __global__ void __launch_bounds__(persistent_threads) persistent_kernel(Grid g, int steps) {
  const unsigned cells = g.n * g.n, stride = gridDim.x * persistent_threads * width;
  for (int step = 0; step < steps; ++step) {
    for (unsigned i = first_cell<width>(); i < cells; i += stride) update_h<width>(g, i);
    barrier();
    for (unsigned i = first_cell<width>(); i < cells; i += stride) update_e<width>(g, i);
    barrier();
  }
}

// The baselines of a row take turns with one grid.
struct DeviceFields {
  explicit DeviceFields(const Shared<Fields> &input) : host(input()) {}

  float *keep_copy(const float *array) { return arrays.emplace_back(device_copy(array, host->cells())).get(); }

  void reset() const {
    copy_and_wait(grid.ez, initial_ez, host->cells());
    copy_and_wait(grid.hx, initial_hx, host->cells());
    copy_and_wait(grid.hy, initial_hy, host->cells());
  }

  std::shared_ptr<Fields> host;
  std::vector<std::shared_ptr<float>> arrays;
  const float *initial_ez = keep_copy(host->grid.ez);
  const float *initial_hx = keep_copy(host->grid.hx);
  const float *initial_hy = keep_copy(host->grid.hy);
  Grid grid{static_cast<unsigned>(host->grid.size),
            keep_copy(initial_ez),
            keep_copy(initial_hx),
            keep_copy(initial_hy),
            keep_copy(host->grid.ez_decay),
            keep_copy(host->grid.ez_gain),
            keep_copy(host->grid.h_gain)};
};

class MaxwellTrial : public Trial {
public:
  MaxwellTrial(const Shared<DeviceFields> &input, int given_steps) : fields(input()), steps(given_steps) {}

  double sample() final {
    fields->reset();
    return seconds_of([&] {
      launch();
      stream.wait();
    });
  }

  // Runs again, since another baseline has used the grid.
  Result result() final {
    sample();
    Fields &host = *fields->host;
    copy_and_wait(host.final_ez.data(), grid.ez, host.cells());
    return digest(host.final_ez.data(), host.cells());
  }

protected:
  virtual void launch() = 0;

  void launch_steps(int count) const {
    const auto h = wide ? h_kernel<4> : h_kernel<1>, e = wide ? e_kernel<4> : e_kernel<1>;
    for (int step = 0; step < count; ++step) {
      h<<<blocks_for(threads), block_threads, 0, stream>>>(grid);
      e<<<blocks_for(threads), block_threads, 0, stream>>>(grid);
    }
  }

  std::shared_ptr<DeviceFields> fields;
  int steps;
  Stream stream;
  Grid grid = fields->grid;
  const bool wide = grid.n >= 512 && grid.n % 4 == 0; // a small grid needs every thread that it can get
  const int64_t threads = fields->host->cells() / (wide ? 4 : 1);
};

class Streams : public MaxwellTrial {
public:
  using MaxwellTrial::MaxwellTrial;

  void launch() override { launch_steps(steps); }
};

class UnrolledGraph : public MaxwellTrial {
  const int unrolled = std::gcd(steps, 200);
  Owned<cudaGraphExec_t> executable;

public:
  UnrolledGraph(const Shared<DeviceFields> &input, int given_steps) : MaxwellTrial(input, given_steps) {
    executable = stream.record([&] { launch_steps(unrolled); });
  }

  void launch() override {
    for (int step = 0; step < steps; step += unrolled) CHECK(cudaGraphLaunch(executable.get(), stream));
  }
};

class Persistent : public MaxwellTrial {
  void (*const kernel)(Grid, int) = wide ? persistent_kernel<4> : persistent_kernel<1>;
  const int blocks = std::min(blocks_for(threads, persistent_threads), resident_blocks(kernel, persistent_threads));

public:
  using MaxwellTrial::MaxwellTrial;

  void launch() override {
    void *arguments[] = {&grid, &steps};
    CHECK(cudaLaunchCooperativeKernel(kernel, dim3(blocks), dim3(persistent_threads), arguments, 0, stream));
  }
};

} // namespace

std::vector<Contender> maxwell_baselines(const MaxwellProblem &problem) {
  const Shared<DeviceFields> fields = shared<DeviceFields>(problem.fields);
  const int steps = static_cast<int>(problem.steps);
  return {{"streams", trial<Streams>(fields, steps)},
          {"unrolled graph", trial<UnrolledGraph>(fields, steps)},
          {"persistent kernel", trial<Persistent>(fields, steps)}};
}
