#include "gpu/cholesky.hpp"

#include "gpu/device.cuh"
#include "subjects/cholesky_trial.hpp"

namespace {

// ---- The twins of subjects/cholesky_kernels.c, with one list of parameters ----

__device__ double dot(int64_t n, const double *a, const double *b) {
  double sum = 0;
  for (int64_t k = 0; k < n; ++k) sum += a[k] * b[k];
  return sum;
}

__global__ void factor(int64_t side, int64_t stride, const double *, const double *, double *a) {
  for (int64_t i = 0; i < side; ++i)
    for (int64_t j = 0; j <= i; ++j) {
      const double rest = a[i * stride + j] - dot(j, a + i * stride, a + j * stride);
      a[i * stride + j] = i == j ? sqrt(rest) : rest / a[j * stride + j];
    }
}

__global__ void solve_rows(int64_t side, int64_t stride, const double *l, const double *, double *a) {
  double *row = a + threadIdx.x * stride;
  for (int64_t j = 0; j < side; ++j) row[j] = (row[j] - dot(j, row, l + j * stride)) / l[j * stride + j];
}

__global__ void update_elements(int64_t side, int64_t stride, const double *a, const double *b, double *c) {
  const int64_t i = blockIdx.x * blockDim.y + threadIdx.y, j = threadIdx.x;
  if (i < side) c[i * stride + j] -= dot(side, a + i * stride, b + j * stride);
}

class DeviceCholesky : public Trial {
  const int64_t elements;
  const std::shared_ptr<double> fresh = device_array<double>(elements), data = device_array<double>(elements);

protected:
  const tiled_matrix matrix;

  virtual void run() = 0;

public:
  explicit DeviceCholesky(tiled_matrix shape) : elements(elements_of(shape)), matrix(with_data(shape, data.get())) {
    std::vector<double> values(elements);
    fill_positive_definite(with_data(shape, values.data()));
    copy_and_wait(fresh.get(), values.data(), elements);
  }

  double sample() final {
    copy_and_wait(data.get(), fresh.get(), elements);
    return seconds_of([&] { run(); });
  }

  Result result() final {
    std::vector<double> values(elements);
    copy_and_wait(values.data(), data.get(), elements);
    return digest(values.data(), elements);
  }
};

class CexecOnDevice : public DeviceCholesky {
  const Operation op;

  void run() override { start_and_wait(op.get()); }

public:
  CexecOnDevice(const std::string &spec, CholeskyForm form, tiled_matrix shape)
      : DeviceCholesky(shape), op(connect(open_scheduler(spec), form.describe(matrix, tile_step_for_device))) {}
};

class GraphByHand : public DeviceCholesky {
  Stream stream;
  Owned<cudaGraphExec_t> executable;

  void run() override { stream.run(executable); }

  cudaGraphNode_t add_node(cudaGraph_t graph, tile_task task, const std::vector<cudaGraphNode_t> &earlier) const {
    int64_t side = matrix.side, stride = stride_of(matrix);
    const auto columns = static_cast<unsigned>(side), rows = block_threads / columns;
    void *arguments[] = {&side, &stride, &task.a, &task.b, &task.c};
    cudaKernelNodeParams node{};
    node.func = reinterpret_cast<void *>(task.job == FACTOR_TILE  ? factor
                                         : task.job == SOLVE_TILE ? solve_rows
                                                                  : update_elements);
    node.gridDim = dim3(task.job == UPDATE_TILE ? blocks_for(side, static_cast<int>(rows)) : 1);
    node.blockDim = dim3(task.job == FACTOR_TILE ? 1 : columns, task.job == UPDATE_TILE ? rows : 1);
    node.kernelParams = arguments;
    cudaGraphNode_t after[3] = {}, added = nullptr;
    for (size_t k = 0; k < task.after_count; ++k) after[k] = earlier[task.after[k]];
    CHECK(cudaGraphAddKernelNode(&added, graph, task.after_count ? after : nullptr, task.after_count, &node));
    return added;
  }

public:
  explicit GraphByHand(tiled_matrix shape) : DeviceCholesky(shape) {
    const Handle<tile_task[], std::free> tasks(list_tile_tasks(matrix));
    if (!tasks) throw std::bad_alloc();
    const Owned<cudaGraph_t> graph = create_graph();
    std::vector<cudaGraphNode_t> nodes;
    for (size_t k = 0; k < task_count(matrix); ++k) nodes.push_back(add_node(graph.get(), tasks[k], nodes));
    executable = instantiate(graph);
  }
};

} // namespace

std::vector<Row> cholesky_rows(const Specs &specs) {
  std::vector<Row> rows;
  for (const CholeskyForm &form : cholesky_forms)
    for (const int64_t side : {16, 32}) {
      const tiled_matrix shape = cholesky_shape(form, side);
      Row &row = rows.emplace_back(Row{form.group, side, microseconds, "matrix", 1});
      row.tolerance = 1e-12;
      add_subjects(row, specs, trial<CexecOnDevice, std::string, CholeskyForm, tiled_matrix>, form, shape);
      add_baselines(row, {{"graph by hand", trial<GraphByHand>(shape)}});
    }
  return rows;
}
