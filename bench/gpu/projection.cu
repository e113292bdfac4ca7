#include "gpu/projection.hpp"

#include "gpu/cublas.cuh"
#include "inputs/noise.hpp"

extern "C" {
#include "subjects/projection.h"
}

namespace {

constexpr int passes = 8;

__global__ void fill(int64_t count, double *values) {
  const int64_t i = int64_t{blockIdx.x} * block_threads + threadIdx.x;
  if (i < count) values[i] = noise(1, i);
}

// The basis, and then w.
struct Vectors {
  const int64_t m, n;
  const std::shared_ptr<double> all = device_array<double>((m + 1) * n);

  Vectors(int64_t given_m, int64_t given_n) : m(given_m), n(given_n) {
    fill<<<blocks_for((m + 1) * n), block_threads>>>((m + 1) * n, all.get());
    CHECK(cudaDeviceSynchronize());
  }
};

class ProjectionTrial : public Trial {
protected:
  const std::shared_ptr<Vectors> vectors;
  const int64_t m = vectors->m, n = vectors->n;
  const double *const basis = vectors->all.get(), *const w = basis + m * n;
  const std::shared_ptr<double> h = device_array<double>(m);

public:
  explicit ProjectionTrial(const Shared<Vectors> &input) : vectors(input()) {}

  Result result() final {
    Result totals(m);
    copy_and_wait(totals.data(), h.get(), m);
    return totals;
  }
};

class CexecProjection : public ProjectionTrial {
  Operation op;

public:
  CexecProjection(const std::string &spec, const Shared<Vectors> &input)
      : ProjectionTrial(input), op(connect(open_scheduler(spec), projections(passes, m, n, basis, w, h.get()))) {}

  double sample() override {
    return seconds_of([&] { start_and_wait(op.get()); });
  }
};

class Gemv : public ProjectionTrial {
  Stream stream;
  const Owned<cublasHandle_t> blas = open_cublas(stream);
  Owned<cudaGraphExec_t> graph;

  void launch() const {
    const double zero = 0, one = 1;
    for (int k = 0; k < passes; ++k)
      CHECK(cublasDgemv(blas.get(), CUBLAS_OP_T, n, m, &one, basis, n, w, 1, &zero, h.get(), 1));
  }

public:
  Gemv(const Shared<Vectors> &input, bool in_graph) : ProjectionTrial(input) {
    launch();
    stream.wait();
    if (in_graph) graph = stream.record([&] { launch(); });
  }

  double sample() override {
    return seconds_of([&] {
      if (graph) return stream.run(graph);
      launch();
      stream.wait();
    });
  }
};

} // namespace

Row projection_row(int64_t m, int64_t n, const Specs &specs) {
  Row row{"project-" + std::to_string(m), n, microseconds, "pass", passes};
  row.tolerance = 1e-9;
  row.bytes_per_item = double{sizeof(double)} * (m + 1) * n;
  const Shared<Vectors> vectors = shared<Vectors>(m, n);
  add_subjects(row, specs, trial<CexecProjection, std::string, Shared<Vectors>>, vectors);
  add_baselines(row,
                {{"cuBLAS gemv", trial<Gemv>(vectors, false)}, {"cuBLAS gemv, graph", trial<Gemv>(vectors, true)}});
  return row;
}
