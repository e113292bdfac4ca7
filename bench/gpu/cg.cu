// Conjugate gradients by hand: eight kernels for each iteration, with the scalars on the device.
#include "gpu/cg.cuh"

#include "gpu/baselines.hpp"
#include "gpu/dot.cuh"

namespace {

struct Scalars {
  double rr, next_rr, pap, alpha, beta;
  int64_t iterations;
};

// What the host sees.
struct Status {
  int64_t iterations;
  bool done;
};

__device__ int thread_index() { return static_cast<int>(blockIdx.x * block_threads + threadIdx.x); }

__global__ void start_vectors(int n, const double *__restrict__ b, double *x, double *r, double *p) {
  const int i = thread_index();
  if (i >= n) return;
  x[i] = 0;
  r[i] = p[i] = b[i];
}

__global__ void start_scalars(Scalars *s) { s->iterations = 0; }

__global__ void multiply(int n, const int32_t *__restrict__ row_start, const int32_t *__restrict__ columns,
                         const double *__restrict__ values, const double *__restrict__ p, double *__restrict__ ap) {
  const int i = thread_index();
  if (i >= n) return;
  double sum = 0;
  for (int32_t k = row_start[i], end = row_start[i + 1]; k < end; ++k) sum += values[k] * p[columns[k]];
  ap[i] = sum;
}

__global__ void add_scaled(int pairs, double2 *__restrict__ to, double sign, const double *__restrict__ scale,
                           const double2 *__restrict__ v) {
  const int i = thread_index();
  if (i >= pairs) return;
  const double2 old = to[i], step = v[i];
  const double factor = sign * *scale;
  to[i] = {old.x + factor * step.x, old.y + factor * step.y};
}

__global__ void update_p(int pairs, double2 *__restrict__ p, const double *__restrict__ beta,
                         const double2 *__restrict__ r) {
  const int i = thread_index();
  if (i >= pairs) return;
  const double2 old = p[i], residual = r[i];
  p[i] = {residual.x + *beta * old.x, residual.y + *beta * old.y};
}

__global__ void find_alpha(Scalars *s) { s->alpha = s->rr / s->pap; }

// Returns whether to go on. Only the last iteration writes to the host.
__device__ bool find_beta(Scalars *s, double target, int64_t most, Status *status) {
  const double rr = s->next_rr;
  const int64_t iterations = s->iterations + 1;
  s->beta = rr / s->rr;
  s->rr = rr;
  s->iterations = iterations;
  const bool done = rr < target || iterations == most;
  if (done) *status = {iterations, true};
  return !done;
}

__global__ void find_beta_for_host(Scalars *s, double target, int64_t most, Status *status) {
  find_beta(s, target, most, status);
}

__global__ void find_beta_for_graph(Scalars *s, double target, int64_t most, Status *status,
                                    cudaGraphConditionalHandle loop) {
  cudaGraphSetConditional(loop, find_beta(s, target, most, status));
}

class HandWritten : public CgTrial {
  const Dot dot{n};
  const std::shared_ptr<Scalars> scalars = device_array<Scalars>(1);

protected:
  using CgTrial::CgTrial;

  Scalars *const s = scalars.get();
  const std::shared_ptr<Status> status = mapped_value<Status>();

  void launch_first_steps() const {
    *status = {};
    launch_start();
    start_scalars<<<1, 1, 0, stream>>>(s);
    dot.launch(stream, r, r, &s->rr);
  }

  template <class LaunchBeta> void launch_iteration(LaunchBeta launch_beta) const {
    const int pairs = n / 2, blocks = blocks_for(pairs);
    launch_multiply();
    dot.launch(stream, p, ap, &s->pap);
    find_alpha<<<1, 1, 0, stream>>>(s);
    add_scaled<<<blocks, block_threads, 0, stream>>>(pairs, as_pairs(x), 1, &s->alpha, as_pairs(p));
    add_scaled<<<blocks, block_threads, 0, stream>>>(pairs, as_pairs(r), -1, &s->alpha, as_pairs(ap));
    dot.launch(stream, r, r, &s->next_rr);
    launch_beta();
    update_p<<<blocks, block_threads, 0, stream>>>(pairs, as_pairs(p), &s->beta, as_pairs(r));
  }
};

class Streams : public HandWritten {
public:
  Streams(const CgProblem &given, const Shared<DeviceSystem> &input) : HandWritten(given, input) {}

  int64_t solve() override {
    launch_first_steps();
    do {
      launch_iteration(
          [&] { find_beta_for_host<<<1, 1, 0, stream>>>(s, problem.target, problem.iterations, status.get()); });
      stream.wait();
    } while (!status->done);
    return status->iterations;
  }
};

class WhileGraph : public HandWritten {
  Owned<cudaGraphExec_t> executable;

public:
  WhileGraph(const CgProblem &given, const Shared<DeviceSystem> &input) : HandWritten(given, input) {
    executable = stream.record_loop([&](cudaGraphConditionalHandle loop) {
      launch_iteration(
          [&] { find_beta_for_graph<<<1, 1, 0, stream>>>(s, problem.target, problem.iterations, status.get(), loop); });
    });
  }

  int64_t solve() override {
    launch_first_steps();
    stream.run(executable);
    return status->iterations;
  }
};

} // namespace

DeviceSystem::DeviceSystem(const Shared<Poisson> &input)
    : host(input()), n(host->a.n), row_start(device_copy(host->a.row_start, n + 1)),
      columns(device_copy(host->a.columns, host->entries())), values(device_copy(host->a.values, host->entries())),
      b(device_copy(host->b.data(), n)), x(device_array<double>(n)), r(device_array<double>(n)),
      p(device_array<double>(n)), ap(device_array<double>(n)) {}

void CgTrial::launch_start() const {
  start_vectors<<<blocks_for(n), block_threads, 0, stream>>>(n, system->b.get(), x, r, p);
}

void CgTrial::launch_multiply() const {
  multiply<<<blocks_for(n), block_threads, 0, stream>>>(n, system->row_start.get(), system->columns.get(),
                                                        system->values.get(), p, ap);
}

double CgTrial::sample() {
  return seconds_of([&] {
    solve();
    stream.wait();
  });
}

// Solves again, since another baseline has used the arrays.
Result CgTrial::result() {
  const int64_t iterations = solve();
  stream.wait();
  std::vector<double> solution(n);
  copy_and_wait(solution.data(), x, n);
  return cg_result_of(problem, iterations, solution.data());
}

std::vector<Contender> cg_baselines(const CgProblem &problem) {
  const Shared<DeviceSystem> system = shared<DeviceSystem>(problem.system);
  return {{"streams", trial<Streams>(problem, system)},
          {"WHILE graph", trial<WhileGraph>(problem, system)},
          {"fused persistent kernel", persistent_cg(problem, system)},
          {"Thrust", thrust_cg(problem, system)},
          {"cuBLAS and cuSPARSE", cublas_cg(problem, system)}};
}

Contender cg_by_libraries(const CgProblem &problem) {
  return {"cuBLAS and cuSPARSE", cublas_cg(problem, shared<DeviceSystem>(problem.system))};
}
