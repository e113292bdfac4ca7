// Linear heat by hand: one launch a step, unrolled into a graph. A thread takes two neighbours of a row, as 16 bytes,
// and `depth` such pairs along the slowest axis. The sums are in the order of subjects/grids.c, so the bits are equal.
#include "gpu/grids/heat.hpp"

#include "gpu/dot.cuh"
#include "gpu/grids/cube.cuh"
#include "harness/fastest.hpp"

namespace {

// The last block along the slowest axis overlaps the one before it, and stores the same values. So no layer needs a
// test, which would keep the loads from being issued together.
__device__ int first_layer(int block, int depth, int n) { return min(1 + block * depth, n - 1 - depth); }

// A thread's own pairs, with one more at each end. Layers are `stride` pairs apart.
template <int depth> struct Column {
  double2 at[depth + 2];

  __device__ Column(const double2 *u, int first, int stride) {
#pragma unroll
    for (int k = 0; k < depth + 2; ++k) at[k] = __ldg(u + (first - 1 + k) * stride);
  }
};

// A pair that holds a wall is stored whole, with the wall's value, which is the same in both buffers.
template <int depth>
__global__ void __launch_bounds__(block_threads)
    conduct_plate(int n, const double2 *__restrict__ u, double2 *__restrict__ v) {
  const int row = n / 2, x = blockIdx.x * block_threads + threadIdx.x, first = first_layer(blockIdx.y, depth, n);
  if (x >= row) return;
  const Column<depth> column(u + x, first, row);
#pragma unroll
  for (int k = 0; k < depth; ++k) {
    const int i = (first + k) * row + x;
    const double2 north = column.at[k], own = column.at[k + 1], south = column.at[k + 2];
    const double west = u[i - 1].y, east = u[i + 1].x;
    const double left = 0.2 * (own.x + west + own.y + north.x + south.x);
    const double right = 0.2 * (own.y + own.x + east + north.y + south.y);
    v[i] = {x == 0 ? own.x : left, x == row - 1 ? own.y : right};
  }
}

// __dmul_rn is never contracted to FMA.
__device__ double blend(double own, double neighbours) { return __dmul_rn(0.4, own) + __dmul_rn(0.1, neighbours); }

template <int depth>
__global__ void __launch_bounds__(block_threads)
    conduct_cube(int n, const double2 *__restrict__ u, double2 *__restrict__ v) {
  const int row = n / 2, x = blockIdx.x * cube_columns + threadIdx.x, y = 1 + blockIdx.y * cube_rows + threadIdx.y;
  const int first = first_layer(blockIdx.z, depth, n);
  if (x >= row || y >= n - 1) return;
  const Column<depth> column(u + y * row + x, first, n * row);
#pragma unroll
  for (int k = 0; k < depth; ++k) {
    const int i = ((first + k) * n + y) * row + x;
    const double2 below = column.at[k], own = column.at[k + 1], above = column.at[k + 2];
    const double2 north = u[i - row], south = u[i + row];
    const double west = u[i - 1].y, east = u[i + 1].x;
    const double left = blend(own.x, west + own.y + north.x + south.x + below.x + above.x);
    const double right = blend(own.y, own.x + east + north.y + south.y + below.y + above.y);
    v[i] = {x == 0 ? own.x : left, x == row - 1 ? own.y : right};
  }
}

template <int depth> class UnrolledGraph : public Trial {
  HeatProblem problem;
  std::shared_ptr<DeviceNoise> initial = problem.initial();
  std::shared_ptr<double> u = device_array<double>(problem.cells()), v = device_array<double>(problem.cells());
  Stream stream;
  Owned<cudaGraphExec_t> executable;

  void launch_step(const double2 *from, double2 *to) const {
    const int n = static_cast<int>(problem.n), layers = blocks_for(n - 2, depth);
    const dim3 on_plate(blocks_for(pairs_in(n)), layers);
    const dim3 in_cube = cube_blocks(layers, n - 2, pairs_in(n));
    if (problem.dimensions == 2) conduct_plate<depth><<<on_plate, block_threads, 0, stream>>>(n, from, to);
    else conduct_cube<depth><<<in_cube, cube_threads, 0, stream>>>(n, from, to);
  }

public:
  explicit UnrolledGraph(HeatProblem given) : problem(std::move(given)) {
    executable = stream.record([&] {
      for (int64_t k = 0; k < pairs_in(problem.steps); ++k) {
        launch_step(as_pairs(u.get()), as_pairs(v.get()));
        launch_step(as_pairs(v.get()), as_pairs(u.get()));
      }
    });
  }

  double sample() override {
    for (double *buffer : {u.get(), v.get()}) copy_and_wait(buffer, initial->values.get(), problem.cells());
    return seconds_of([&] { stream.run(executable); });
  }

  Result result() override { return device_digest(u.get(), problem.cells()); }
};

template <int depth> Contender variant(const HeatProblem &problem) {
  return {std::to_string(2 * depth) + " cells a thread", trial<UnrolledGraph<depth>>(problem)};
}

} // namespace

std::vector<Contender> heat_baselines(const HeatProblem &problem) {
  const std::vector<Contender> variants{variant<1>(problem), variant<2>(problem), variant<4>(problem),
                                        variant<8>(problem)};
  return {{"unrolled graph", [=] { return fastest_of(variants); }}};
}
