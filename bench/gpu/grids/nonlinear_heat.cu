// examples/nonlinear_heat by hand: each frame is one graph, and the time step stays on the device. The plain form has
// the example's three passes a step. In the fused one, the stencil also finds the maximum that the next step needs.
#include "gpu/grids/nonlinear_heat.hpp"

#include "gpu/dot.cuh"
#include "gpu/folds.cuh"
#include "gpu/grids/cube.cuh"
#include "harness/fastest.hpp"

namespace {

struct Clock {
  double t, dt;
  long long best_bits; // of the largest conductivity so far; positive doubles are ordered as their bits are
};

struct Cube {
  int n;
  int depth; // the planes that a thread takes
  Clock *clock;

  __device__ int cell(int z, int y, int x) const { return (z * n + y) * n + x; }
  __device__ bool holds(Cell c) const { return c.y < n - 1 && c.x < n - 1; }
  __device__ int first_plane(Cell c) const { return 1 + (c.z - 1) * depth; }
  __device__ int planes(Cell c) const { return min(depth, n - 1 - first_plane(c)); }
};

__device__ double conductivity(double u) { return 1 + u * u; }
__device__ double flux(double from, double to) { return (1 + 0.5 * (from * from + to * to)) * (from - to); }

__device__ void note_best(double best, Clock *clock) {
  best = block_fold<Larger>(best);
  if (rank_in_block() == 0) atomicMax(&clock->best_bits, __double_as_longlong(best));
}

__global__ void find_best_conductor(Cube g, const double *__restrict__ u) {
  double best = 0;
  if (const Cell c = own_cell(); g.holds(c)) {
#pragma unroll 8
    for (int k = 0; k < g.planes(c); ++k) best = fmax(best, conductivity(u[g.cell(g.first_plane(c) + k, c.y, c.x)]));
  }
  note_best(best, g.clock);
}

// One thread also chooses the time step, which saves a launch.
__global__ void insulate(Cube g, double *u) {
  const Cell c = own_cell();
  if (!g.holds(c)) return;
  const int a = c.y, b = c.x, last = g.n - 1;
  const double inner[] = {u[g.cell(1, a, b)],        u[g.cell(last - 1, a, b)], u[g.cell(a, 1, b)],
                          u[g.cell(a, last - 1, b)], u[g.cell(a, b, 1)],        u[g.cell(a, b, last - 1)]};
  if (a == 1 && b == 1) {
    const double dt = 0.15 / __longlong_as_double(g.clock->best_bits);
    *g.clock = {g.clock->t + dt, dt, 0};
  }
  u[g.cell(0, a, b)] = inner[0];
  u[g.cell(last, a, b)] = inner[1];
  u[g.cell(a, 0, b)] = inner[2];
  u[g.cell(a, last, b)] = inner[3];
  u[g.cell(a, b, 0)] = inner[4];
  u[g.cell(a, b, last)] = inner[5];
}

template <bool fused> __global__ void conduct(Cube g, const double *__restrict__ u, double *__restrict__ v) {
  double best = 0;
  if (const Cell c = own_cell(); g.holds(c)) {
    const double dt = g.clock->dt;
    const int plane = g.n * g.n;
    int at = g.cell(g.first_plane(c), c.y, c.x);
    double below = u[at - plane], own = u[at];
#pragma unroll 4
    for (int k = 0; k < g.planes(c); ++k, at += plane) {
      const double above = u[at + plane];
      const double next = own + dt * (flux(u[at - 1], own) + flux(u[at + 1], own) + flux(u[at - g.n], own) +
                                      flux(u[at + g.n], own) + flux(below, own) + flux(above, own));
      v[at] = next;
      if constexpr (fused) best = fmax(best, conductivity(next));
      below = own;
      own = above;
    }
  }
  if constexpr (fused) note_best(best, g.clock);
}

__global__ void cut(Cube g, const double *__restrict__ u, double *__restrict__ plane) {
  const int i = blockIdx.x * block_threads + threadIdx.x;
  if (i < g.n * g.n) plane[i] = u[i * g.n + g.n / 2];
}

class FrameGraph : public Trial {
  NonlinearHeatProblem problem;
  bool fused;
  const int n = static_cast<int>(problem.n);
  const std::shared_ptr<DeviceNoise> initial = problem.initial();
  const std::shared_ptr<double> u = device_array<double>(problem.cells()), v = device_array<double>(problem.cells());
  const std::shared_ptr<double> plane = device_array<double>(n * n), host_plane = mapped_array<double>(n * n);
  const std::shared_ptr<Clock> clock = device_array<Clock>(1);
  const Cube cube;
  const dim3 blocks = cube_blocks(blocks_for(n - 2, cube.depth), n - 2, n - 2);
  Stream stream;
  Owned<cudaGraphExec_t> frame;
  double probe = 0;

  void launch_step(double *from, double *to) const {
    const auto kernel = fused ? conduct<true> : conduct<false>;
    if (!fused) find_best_conductor<<<blocks, cube_threads, 0, stream>>>(cube, from);
    insulate<<<cube_blocks(1, n - 2, n - 2), cube_threads, 0, stream>>>(cube, from);
    kernel<<<blocks, cube_threads, 0, stream>>>(cube, from, to);
  }

public:
  FrameGraph(NonlinearHeatProblem given, bool is_fused, int depth)
      : problem(std::move(given)), fused(is_fused), cube{n, depth, clock.get()} {
    frame = stream.record([&] {
      for (int64_t k = 0; k < pairs_in(problem.steps_per_frame); ++k) {
        launch_step(u.get(), v.get());
        launch_step(v.get(), u.get());
      }
      cut<<<blocks_for(n * n), block_threads, 0, stream>>>(cube, u.get(), plane.get());
      CHECK(cudaMemcpyAsync(host_plane.get(), plane.get(), sizeof(double) * n * n, cudaMemcpyDeviceToHost, stream));
    });
  }

  double sample() override {
    const Clock zero{};
    copy_and_wait(clock.get(), &zero, 1);
    for (double *buffer : {u.get(), v.get()}) copy_and_wait(buffer, initial->values.get(), problem.cells());
    probe = 0;
    return seconds_of([&] {
      if (fused) find_best_conductor<<<blocks, cube_threads, 0, stream>>>(cube, u.get());
      for (int64_t k = 0; k < problem.frames; ++k) {
        stream.run(frame);
        probe += problem.middle_of(host_plane.get());
      }
    });
  }

  Result result() override {
    Clock last{};
    copy_and_wait(&last, clock.get(), 1);
    return nonlinear_heat_result(device_digest(u.get(), problem.cells()), last.t, probe);
  }
};

MakeTrial tuned(const NonlinearHeatProblem &problem, bool fused) {
  std::vector<Contender> variants;
  for (const int depth : {1, 2, 4, 8, 16})
    variants.push_back({"columns of " + std::to_string(depth), trial<FrameGraph>(problem, fused, depth)});
  return [=] { return fastest_of(variants); };
}

} // namespace

std::vector<Contender> nonlinear_heat_baselines(const NonlinearHeatProblem &problem) {
  return {{"graph", tuned(problem, false)}, {"fused graph", tuned(problem, true)}};
}
