// The rows of the CPU benchmark.
#include "cpu/array_rows.hpp"
#include "cpu/openmp.hpp"
#include "cpu/task_rows.hpp"
#include "cpu/two_cores.hpp"
#include "harness/process.hpp"
#include "harness/suite.hpp"
#include "subjects/cholesky_trial.hpp"
#include "subjects/connect.hpp"
#include "subjects/orbits_trial.hpp"
#include "subjects/projection_trial.hpp"
#include "subjects/solvers.hpp"

#include <algorithm>
#include <cstdio>

// The library's own count, so that every peer gets as many threads as "threads" does.
extern "C" int usable_cpu_count(void);

namespace {

Row cg(const std::string &group, int64_t side, const Specs &specs, bool with_openmp) {
  auto [row, problem] = cg_row(group, side, 8 << 20);
  add_subjects(row, specs, cexec_cg, problem);
  if (with_openmp) row.contenders.push_back({"OpenMP", openmp_cg(usable_cpu_count(), problem)});
  return row;
}

Row updates(bool chained, int64_t n, const Specs &specs) {
  const UpdateProblem problem{n, std::clamp<int64_t>((8 << 20) / n, 5, 2000), chained};
  Row row{chained ? "updates-chained" : "updates", n, microseconds, "round", problem.rounds};
  row.tolerance = 1e-9;
  add_subjects(row, specs, cexec_updates, problem);
  row.contenders.push_back({"OpenMP", openmp_updates(usable_cpu_count(), problem)});
  return row;
}

Row projection(int64_t m, int64_t n, const Specs &specs) {
  Row row{"project-" + std::to_string(m), n, microseconds, "pass", 1};
  row.tolerance = 1e-9;
  add_subjects(row, specs, trial<CexecHostProjection, std::string, int64_t, int64_t>, m, n);
  row.contenders.push_back({"OpenMP", openmp_projection(usable_cpu_count(), m, n)});
  return row;
}

Row cholesky(const CholeskyForm &form, int64_t side, const Specs &specs) {
  const tiled_matrix shape = cholesky_shape(form, side);
  Row row{form.group, side, microseconds, "matrix", 1};
  add_subjects(row, specs, trial<CexecCholesky, std::string, CholeskyForm, tiled_matrix>, form, shape);
  row.contenders.push_back({"OpenMP", openmp_cholesky(usable_cpu_count(), shape)});
  return row;
}

Row uneven(const char *group, BuildOrbits build, int64_t n) {
  const int threads = std::min(8, usable_cpu_count());
  Row row{group, n, microseconds, "loop", Orbits::loops};
  add_subjects(row, {"threads,count=" + std::to_string(threads)}, trial<CexecOrbits, std::string, BuildOrbits, int64_t>,
               build, n);
  row.contenders.push_back({"OpenMP", openmp_orbits(threads, n)});
  return row;
}

Row stencil(const char *group, Stencil kind, int64_t n, const Specs &specs) {
  const StencilProblem problem{kind, n, 32};
  Row row{group, n, microseconds, "step", problem.steps};
  row.tolerance = kind == Stencil::waves ? 1e-3 : 1e-9;
  const Shared<StencilArrays> arrays = shared<StencilArrays>(problem);
  add_subjects(row, specs + Specs{"threads,tile=off"}, cexec_stencil, problem, arrays);
  row.contenders.push_back({"OpenMP", openmp_stencil(usable_cpu_count(), problem, arrays)});
  return row;
}

Row teams(TeamWork work, int64_t n, const Specs &specs) {
  auto [row, arrays] = team_row(work, n, specs);
  row.contenders.push_back({"OpenMP", openmp_teams(usable_cpu_count(), arrays)});
  return row;
}

class Compile : public Trial {
  TemporaryFolder folder;

public:
  double sample() override {
    const std::string root = SOURCE_FOLDER;
    return seconds_of([&] {
      run_program({C_COMPILER, "-O2", "-I" + root + "/include", root + "/examples/first.c", CEXEC_LIBRARY, "-o",
                   folder.path + "/first"});
    });
  }
};

std::vector<Row> cpu_rows(const Specs &added) {
  const Specs specs = Specs{"threads"} + added;
  std::vector<Row> rows;
  for (const int64_t side : {32, 128, 512, 1024, 2048, 4096}) rows.push_back(cg("cg", side, specs, true));
  for (const bool chained : {false, true})
    for (const int64_t n : {1 << 10, 1 << 24}) rows.push_back(updates(chained, n, specs));
  for (const int64_t n : {10000, 1000000}) rows.push_back(projection(30, n, specs));
  for (const int64_t n : {1000, 6000}) rows.push_back(stencil("waves", Stencil::waves, n, specs));
  for (const int64_t n : {1000, 6000}) rows.push_back(stencil("heat-2d", Stencil::plate, n, specs));
  for (const int64_t n : {100, 400}) rows.push_back(stencil("heat-3d", Stencil::cube, n, specs));
  rows.push_back(teams(TeamWork::lu, 16384, specs + Specs{"threads,jit=on,fma=on"}));
  rows.push_back(teams(TeamWork::transpose, 4096, specs));
  for (const CholeskyForm &form : cholesky_forms)
    for (const int64_t side : {8, 16, 32, 64}) rows.push_back(cholesky(form, side, specs));
  for (const int64_t n : {400, 4000}) {
    rows.push_back(uneven("uneven", orbits_by_kernel, n));
    rows.push_back(uneven("uneven-bulk", orbits_by_bulk, n));
    rows.push_back(uneven("uneven-sum", orbits_by_reduction, n));
  }
  rows.push_back(small_solve_row(specs));
  for (const Row &row : task_rows(specs, usable_cpu_count())) rows.push_back(row);
  for (const Row &row : array_rows(specs, usable_cpu_count())) rows.push_back(row);

  const Specs crowds = Specs{"threads,count=2", "threads,count=8"} + added;
  for (const int64_t side : {128, 512}) rows.push_back(on_two_cores(cg("crowded-cg", side, crowds, false)));
  rows.push_back(on_two_cores(fib_row("crowded-fib", crowds)));

  rows.push_back({"compile", 1, milliseconds, "program", 1, {{"cc -O2 examples/first.c", trial<Compile>()}}});
  return rows;
}

bool introduce_cpu() {
  std::printf("%d threads\n", usable_cpu_count());
  return true;
}

} // namespace

int main(int argc, char **argv) { return run_suite(argc, argv, {15, 60, cpu_rows, introduce_cpu}); }
