// examples/multigrid by hand, as a graph. The smoother launches only the cells of its colour, each dot product is fused
// with the kernel before it, and alpha and beta are worked out where they are used.
#include "gpu/grids/multigrid.hpp"

#include "gpu/folds.cuh"
#include "gpu/grids/cube.cuh"

#include <algorithm>

namespace {

constexpr int max_levels = 6, min_side = 4;

struct Level {
  int side;
  double *guess, *source, *defect;

  __device__ int cell(int z, int y, int x) const { return (z * (side + 1) + y) * (side + 1) + x; }
  __device__ int cell(Cell c) const { return cell(c.z, c.y, c.x); }
  __device__ bool holds(Cell c) const { return c.y < side && c.x < side; }

  __device__ double neighbours(const double *v, int at) const {
    const int row = side + 1, plane = row * row;
    return v[at - 1] + v[at + 1] + v[at - row] + v[at + row] + v[at - plane] + v[at + plane];
  }
};

// The sums are added to atomically, so each is 0 beforehand.
struct Scalars {
  double first_rr, last_rz, rz, curvature, rr;
  int64_t iterations;
};

// What the host sees.
struct Status {
  int64_t iterations;
  double reduction;
  bool done;
};

// ---- The V-cycle ----

__global__ void forget(Level g) {
  if (const Cell c = own_cell(); g.holds(c)) g.guess[g.cell(c)] = 0;
}

__global__ void smooth(Level g, int colour) {
  Cell c = own_cell();
  c.x = 2 * c.x - 1 + ((c.z + c.y + 1 + colour) & 1);
  if (!g.holds(c)) return;
  const int at = g.cell(c);
  g.guess[at] = (g.source[at] + g.neighbours(g.guess, at)) * (1.0 / 6);
}

__global__ void find_defect(Level g) {
  const Cell c = own_cell();
  if (!g.holds(c)) return;
  const int at = g.cell(c);
  g.defect[at] = g.source[at] + g.neighbours(g.guess, at) - 6 * g.guess[at];
}

__global__ void to_coarse(Level fine, Level coarse) {
  const Cell c = own_cell();
  if (!coarse.holds(c)) return;
  double sum = 0;
#pragma unroll
  for (int k = 0; k < 27; ++k) {
    const int dz = k / 9 - 1, dy = k / 3 % 3 - 1, dx = k % 3 - 1;
    sum += (8 >> (dz * dz + dy * dy + dx * dx)) * fine.defect[fine.cell(2 * c.z + dz, 2 * c.y + dy, 2 * c.x + dx)];
  }
  coarse.source[coarse.cell(c)] = sum / 16;
}

__global__ void to_fine(Level fine, Level coarse) {
  const Cell c = own_cell();
  if (!fine.holds(c)) return;
  double sum = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k)
    sum += coarse.guess[coarse.cell((c.z + k / 4) / 2, (c.y + k / 2 % 2) / 2, (c.x + k % 2) / 2)];
  fine.guess[fine.cell(c)] += sum / 8;
}

// ---- Conjugate gradients. The finest level's source is the residual, and its guess the preconditioned one. ----

// Adds `term` of every inner cell to `*total`. A thread takes several planes, so that there are few atomic additions.
template <class Term> __device__ void add_up(const Level &g, double *total, Term term) {
  double sum = 0;
  if (Cell c = own_cell(); g.holds(c))
    for (; c.z < g.side; c.z += gridDim.z) sum += term(g.cell(c));
  sum = block_fold<Plus>(sum);
  if (rank_in_block() == 0) atomicAdd(total, sum);
}

__global__ void start_scalars(Scalars *s) { *s = {0, 1, 0, 0, 0, 0}; }

__global__ void start_vectors(Level g, const double *__restrict__ f, double *solution, double *direction, Scalars *s) {
  add_up(g, &s->first_rr, [&](int at) {
    const double residual = f[at];
    solution[at] = direction[at] = 0;
    g.source[at] = residual;
    return residual * residual;
  });
}

__global__ void find_rz(Level g, Scalars *s) {
  add_up(g, &s->rz, [&](int at) { return g.source[at] * g.guess[at]; });
}

__global__ void turn(Level g, double *direction, const Scalars *s) {
  const Cell c = own_cell();
  if (!g.holds(c)) return;
  const int at = g.cell(c);
  direction[at] = g.guess[at] + s->rz / s->last_rz * direction[at];
}

__global__ void multiply(Level g, const double *__restrict__ direction, double *__restrict__ image, Scalars *s) {
  add_up(g, &s->curvature, [&](int at) {
    const double product = 6 * direction[at] - g.neighbours(direction, at);
    image[at] = product;
    return product * direction[at];
  });
}

__global__ void advance(Level g, double *__restrict__ solution, double *__restrict__ residual,
                        const double *__restrict__ direction, const double *__restrict__ image, Scalars *s) {
  const double alpha = s->rz / s->curvature;
  add_up(g, &s->rr, [&](int at) {
    const double next = residual[at] - alpha * image[at];
    solution[at] += alpha * direction[at];
    residual[at] = next;
    return next * next;
  });
}

// Returns whether to go on. Only the last iteration writes to the host.
__device__ bool judge(Scalars *s, double tolerance, int64_t max_iterations, Status *status) {
  const Scalars now = *s;
  const double reduction = sqrt(now.rr / now.first_rr);
  *s = {now.first_rr, now.rz, 0, 0, 0, now.iterations + 1};
  const bool done = now.iterations + 1 >= max_iterations || reduction <= tolerance;
  if (done) *status = {now.iterations + 1, reduction, true};
  return !done;
}

__global__ void judge_for_host(Scalars *s, double tolerance, int64_t max_iterations, Status *status) {
  judge(s, tolerance, max_iterations, status);
}

__global__ void judge_for_graph(Scalars *s, double tolerance, int64_t max_iterations, Status *status,
                                cudaGraphConditionalHandle loop) {
  cudaGraphSetConditional(loop, judge(s, tolerance, max_iterations, status));
}

dim3 all_cells(const Level &g) { return cube_blocks(g.side - 1, g.side - 1, g.side - 1); }
dim3 one_colour(const Level &g) { return cube_blocks(g.side - 1, g.side - 1, g.side / 2); }
dim3 for_a_sum(const Level &g) { return cube_blocks(std::min(g.side - 1, 32), g.side - 1, g.side - 1); }

class MultigridTrial : public Trial {
public:
  explicit MultigridTrial(MultigridProblem given) : problem(std::move(given)) {
    for (int side = static_cast<int>(problem.side); side >= min_side && levels.size() < max_levels; side /= 2)
      levels.push_back({side, new_array(side), new_array(side), new_array(side)});
  }

  double sample() final {
    *status = {};
    return seconds_of([&] {
      start_scalars<<<1, 1, 0, stream>>>(s);
      start_vectors<<<for_a_sum(levels[0]), cube_threads, 0, stream>>>(levels[0], f->values.get(), solution, direction,
                                                                       s);
      iterate();
    });
  }

  Result result() final {
    return multigrid_result(device_digest(solution, problem.points()), status->iterations, status->reduction);
  }

protected:
  virtual void iterate() = 0; // and wait

  // All of an iteration but the judging.
  void launch_passes() const {
    const Level &g = levels[0];
    launch_v_cycle(0);
    find_rz<<<for_a_sum(g), cube_threads, 0, stream>>>(g, s);
    turn<<<all_cells(g), cube_threads, 0, stream>>>(g, direction, s);
    multiply<<<for_a_sum(g), cube_threads, 0, stream>>>(g, direction, image, s);
    advance<<<for_a_sum(g), cube_threads, 0, stream>>>(g, solution, g.source, direction, image, s);
  }

  MultigridProblem problem;
  Stream stream;
  const std::shared_ptr<Status> status = mapped_value<Status>();
  const std::shared_ptr<Scalars> scalars = device_array<Scalars>(1);
  Scalars *const s = scalars.get();

private:
  double *new_array(int64_t side) {
    return arrays.emplace_back(device_array<double>((side + 1) * (side + 1) * (side + 1))).get();
  }

  void launch_smoothing(const Level &g, int rounds, int first_colour) const {
    for (int k = 0; k < 2 * rounds; ++k) smooth<<<one_colour(g), cube_threads, 0, stream>>>(g, (first_colour + k) % 2);
  }

  void launch_v_cycle(size_t level) const {
    const Level &g = levels[level];
    const bool coarsest = level + 1 == levels.size();
    forget<<<all_cells(g), cube_threads, 0, stream>>>(g);
    launch_smoothing(g, coarsest ? 4 : 2, 0);
    if (!coarsest) {
      const Level &coarse = levels[level + 1];
      find_defect<<<all_cells(g), cube_threads, 0, stream>>>(g);
      to_coarse<<<all_cells(coarse), cube_threads, 0, stream>>>(g, coarse);
      launch_v_cycle(level + 1);
      to_fine<<<all_cells(g), cube_threads, 0, stream>>>(g, coarse);
    }
    launch_smoothing(g, coarsest ? 4 : 2, 1);
  }

  const std::shared_ptr<DeviceNoise> f = problem.f();
  std::vector<std::shared_ptr<double>> arrays;
  std::vector<Level> levels;
  double *const solution = new_array(problem.side), *const direction = new_array(problem.side);
  double *const image = new_array(problem.side);
};

class GraphAndWait : public MultigridTrial {
  const Owned<cudaGraphExec_t> iteration = stream.record([&] {
    launch_passes();
    judge_for_host<<<1, 1, 0, stream>>>(s, problem.tolerance, problem.iterations, status.get());
  });

public:
  using MultigridTrial::MultigridTrial;

  void iterate() override {
    while (!status->done) stream.run(iteration);
  }
};

class WhileGraph : public MultigridTrial {
  const Owned<cudaGraphExec_t> iterations = stream.record_loop([&](cudaGraphConditionalHandle loop) {
    launch_passes();
    judge_for_graph<<<1, 1, 0, stream>>>(s, problem.tolerance, problem.iterations, status.get(), loop);
  });

public:
  using MultigridTrial::MultigridTrial;

  void iterate() override { stream.run(iterations); }
};

} // namespace

std::vector<Contender> multigrid_baselines(const MultigridProblem &problem) {
  return {{"graph", trial<GraphAndWait>(problem)}, {"WHILE graph", trial<WhileGraph>(problem)}};
}
