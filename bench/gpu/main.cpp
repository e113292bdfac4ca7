// The rows of the GPU benchmark.
#include "gpu/baselines.hpp"
#include "gpu/cholesky.hpp"
#include "gpu/generated/rows.hpp"
#include "gpu/grids/rows.hpp"
#include "gpu/projection.hpp"
#include "gpu/teams/rows.hpp"
#include "harness/suite.hpp"
#include "subjects/connect.hpp"
#include "subjects/handles.hpp"
#include "subjects/solvers.hpp"

extern "C" {
#include "subjects/vectors.h"
}

#include <algorithm>

namespace {

class CexecVectors : public Trial {
protected:
  std::shared_ptr<DeviceVectors> vectors;
  Operation op;

public:
  explicit CexecVectors(const Shared<DeviceVectors> &input) : vectors(input()) {}

  double sample() final {
    return seconds_of([&] { start_and_wait(op.get()); });
  }
};

struct CexecTriad : CexecVectors {
  CexecTriad(const std::string &spec, const Shared<DeviceVectors> &input) : CexecVectors(input) {
    const DeviceVectors &v = *vectors;
    op = connect(open_scheduler(spec), vector_triad(v.n, v.a.get(), v.b.get(), triad_scale, v.c.get()));
  }

  Result result() override {
    return vectors->triad_result([&] { sample(); });
  }
};

struct CexecDot : CexecVectors {
  double sum = 0;

  CexecDot(const std::string &spec, const Shared<DeviceVectors> &input) : CexecVectors(input) {
    op = connect(open_scheduler(spec), vector_dot(vectors->n, vectors->b.get(), vectors->c.get(), &sum));
  }

  Result result() override { return {sum}; }
};

Row cg(int64_t side, const Specs &specs) {
  auto [row, problem] = cg_row("cg", side, side > 1024 ? 50 << 24 : 100 << 20);
  add_subjects(row, specs, cexec_cg, problem);
  add_baselines(row, cg_baselines(problem));
  return row;
}

// Each unknown is coupled to the 9 x 9 points around it.
Row cg_with_long_rows(int64_t side, const Specs &specs) {
  const CgProblem problem{shared<Poisson>(side, 4), 40};
  Row row{"cg-long-rows", side * side, microseconds, "iteration", problem.iterations};
  row.tolerance = 1e-6;
  add_subjects(row, specs, cexec_cg, problem);
  row.contenders.push_back(cg_by_libraries(problem));
  return row;
}

Row maxwell(int64_t size, const Specs &specs) {
  const MaxwellProblem problem{shared<Fields>(size), std::clamp<int64_t>((800 << 20) / (size * size), 96, 2000)};
  Row row{"maxwell", size, microseconds, "step", problem.steps};
  row.tolerance = 1e-4;
  row.bytes_per_item = double{MAXWELL_BYTES_PER_CELL} * size * size;
  add_subjects(row, specs, cexec_maxwell, problem);
  add_baselines(row, maxwell_baselines(problem));
  return row;
}

template <class Subject, class Baselines>
Row vector_row(const char *group, int arrays, const Specs &specs, Baselines baselines) {
  Row row{group, 1 << 28, microseconds, "pass", 1};
  row.tolerance = 1e-9;
  row.bytes_per_item = double{sizeof(double)} * arrays * row.size;
  const Shared<DeviceVectors> vectors = shared<DeviceVectors>(row.size);
  add_subjects(row, specs, trial<Subject, std::string, Shared<DeviceVectors>>, vectors);
  add_baselines(row, baselines(vectors));
  return row;
}

std::vector<Row> gpu_rows(const Specs &added) {
  const Specs plain = Specs{"cuda"} + added;
  const Specs with_graph = Specs{"cuda", "cuda,mode=graph"} + added;
  const Specs with_unfused =
      Specs{"cuda", "cuda,mode=graph", "cuda,mode=persistent", "cuda,mode=graph,fuse=off"} + added;
  const Specs with_untiled = Specs{"cuda", "cuda,mode=graph", "cuda,mode=persistent", "cuda,tile=off"} + added;
  const Specs every_mode = Specs{"cuda", "cuda,mode=graph", "cuda,mode=persistent", "cuda,mode=stream"} + added;
  std::vector<Row> rows;
  for (const int64_t side : {32, 128, 512, 1024, 4096}) rows.push_back(cg(side, with_unfused));
  for (const int64_t size : {32, 128, 512, 2048, 8192}) rows.push_back(maxwell(size, with_untiled));
  for (const int64_t n : {2048, 8192}) rows.push_back(heat_row(2, n, with_untiled));
  rows.push_back(heat_row(3, 512, with_untiled));
  for (const int64_t side : {32, 256}) rows.push_back(multigrid_row(side, every_mode));
  for (const int64_t side : {64, 256}) rows.push_back(nonlinear_heat_row(side, every_mode));
  rows.push_back(vector_row<CexecTriad>("triad", 3, plain, triad_baselines));
  rows.push_back(vector_row<CexecDot>("dot", 2, plain, dot_baselines));
  for (const int64_t n : {1 << 20, 1 << 24}) rows.push_back(projection_row(30, n, plain));
  rows.push_back(projection_row(200, 1 << 20, plain));
  // The memory's bandwidth is a yardstick only where the data is larger than the GPU's cache.
  for (Row &row : rows)
    if (row.bytes_per_item >= 64 << 20) row.contenders.push_back(copy_baseline(row));

  for (const Row &row : team_rows(Specs{"cuda,fma=on", "cuda"} + added)) rows.push_back(row);
  for (const int64_t side : {64, 1024}) rows.push_back(cg_with_long_rows(side, with_unfused));
  for (const Row &row : cholesky_rows(Specs{"cuda,fma=on", "cuda"} + added)) rows.push_back(row);
  rows.push_back(long_body_row(1 << 23, plain));
  rows.push_back(warm_sort_row(1000, plain));
  rows.push_back(small_solve_row(with_graph));

  constexpr int64_t side = 128, unknowns = 1 << 18;
  add_subjects(rows.emplace_back(Row{"stop-cg", side * side, microseconds, "stop", 1}), with_graph, cexec_stop_cg,
               side);
  add_subjects(rows.emplace_back(Row{"stop-maxwell", side, microseconds, "stop", 1}), with_graph, cexec_stop_maxwell,
               side);
  add_subjects(rows.emplace_back(Row{"connect", unknowns, microseconds, "connect", 1}), with_graph, cexec_reconnect,
               unknowns);
  add_subjects(rows.emplace_back(Row{"cold", unknowns, milliseconds, "connect", 1}), plain, cexec_cold_connect,
               unknowns);
  rows.back().forks = true;
  rows.push_back(cold_multigrid_row(256, plain));
  for (const bool is_maxwell : {true, false})
    rows.push_back(cold_tiles_row(is_maxwell, 2048, Specs{"cuda", "cuda,tile=off"} + added));
  return rows;
}

} // namespace

int main(int argc, char **argv) { return run_suite(argc, argv, {5, 30, gpu_rows, introduce_gpu}); }
