#include "gpu/grids/rows.hpp"

#include "gpu/grids/examples.hpp"
#include "gpu/grids/heat.hpp"
#include "gpu/grids/multigrid.hpp"
#include "gpu/grids/nonlinear_heat.hpp"
#include "inputs/noise.hpp"

extern "C" {
#include "subjects/grids.h"
}

namespace {

class CexecHeat : public Trial {
  HeatProblem problem;
  std::shared_ptr<DeviceNoise> initial = problem.initial();
  Scheduler scheduler;
  Buffer<double> u = allocate<double>(scheduler, problem.cells()), v = allocate<double>(scheduler, problem.cells());
  Operation op;

public:
  CexecHeat(const std::string &spec, HeatProblem given) : problem(std::move(given)), scheduler(open_scheduler(spec)) {
    const auto loop = problem.dimensions == 3 ? heat_in_cube : heat_on_plate;
    op = connect(scheduler, loop(problem.n, problem.steps, u.get(), v.get()));
  }

  double sample() override {
    for (double *buffer : {u.get(), v.get()})
      copy(scheduler, buffer, initial->values.get(), problem.cells() * sizeof(double));
    return seconds_of([&] { start_and_wait(op.get()); });
  }

  Result result() override { return device_digest(u.get(), problem.cells()); }
};

class CexecMultigrid : public Trial {
  MultigridProblem problem;
  Scheduler scheduler;
  Multigrid solver = create_multigrid(scheduler, problem.side);
  Operation op = connect(scheduler, multigrid_solve(solver.get(), problem.tolerance, problem.iterations));

public:
  CexecMultigrid(const std::string &spec, MultigridProblem given)
      : problem(std::move(given)), scheduler(open_scheduler(spec)) {
    const std::shared_ptr<DeviceNoise> f = problem.f();
    run_once(scheduler, multigrid_load(solver.get(), f->values.get()));
  }

  double sample() override {
    return seconds_of([&] { start_and_wait(op.get()); });
  }

  Result result() override {
    std::vector<double> u(problem.points());
    multigrid_outcome outcome{};
    run_once(scheduler, multigrid_fetch(solver.get(), u.data(), &outcome));
    return multigrid_result(digest(u.data(), problem.points()), outcome.iterations, outcome.reduction);
  }
};

class CexecNonlinearHeat : public Trial {
  NonlinearHeatProblem problem;
  std::shared_ptr<DeviceNoise> initial = problem.initial();
  Scheduler scheduler;
  HeatCube cube = create_heat_cube(scheduler, problem.n);
  Buffer<double> plane = allocate<double>(scheduler, problem.n *problem.n, cx_alloc_host);
  double probe = 0;
  Operation op;

  static cx_status read_plane(cx_call *, void *user) {
    auto &self = *static_cast<CexecNonlinearHeat *>(user);
    self.probe += self.problem.middle_of(self.plane.get());
    return CX_OK;
  }

public:
  CexecNonlinearHeat(const std::string &spec, NonlinearHeatProblem given)
      : problem(std::move(given)), scheduler(open_scheduler(spec)) {
    cx_sender *frame = heat_frame(cube.get(), problem.steps_per_frame, plane.get(), cx_then(read_plane, this));
    op = connect(scheduler, cx_repeat_n(problem.frames, frame));
  }

  double sample() override {
    run_once(scheduler, heat_load(cube.get(), initial->values.get()));
    probe = 0;
    return seconds_of([&] { start_and_wait(op.get()); });
  }

  Result result() override {
    std::vector<double> u(problem.cells());
    double t = 0;
    run_once(scheduler, heat_fetch(cube.get(), u.data(), &t));
    return nonlinear_heat_result(digest(u.data(), problem.cells()), t, probe);
  }
};

} // namespace

Row heat_row(int dimensions, int64_t n, const Specs &specs) {
  const HeatProblem problem{dimensions, n, dimensions == 2 && n <= 2048 ? 384 : 96};
  Row row{dimensions == 3 ? "heat-3d" : "heat-2d", n, microseconds, "step", problem.steps};
  row.bytes_per_item = 2.0 * sizeof(double) * problem.cells();
  add_subjects(row, specs, trial<CexecHeat, std::string, HeatProblem>, problem);
  add_baselines(row, heat_baselines(problem));
  return row;
}

Row multigrid_row(int64_t side, const Specs &specs) {
  const MultigridProblem problem{side, 8};
  Row row{"multigrid", side, microseconds, "iteration", problem.iterations};
  row.tolerance = 1e-9;
  add_subjects(row, specs, trial<CexecMultigrid, std::string, MultigridProblem>, problem);
  add_baselines(row, multigrid_baselines(problem));
  return row;
}

Row nonlinear_heat_row(int64_t side, const Specs &specs) {
  const NonlinearHeatProblem problem{side + 2, 10, 20};
  Row row{"nonlinear-heat", side, microseconds, "step", problem.frames * problem.steps_per_frame};
  row.tolerance = 1e-10;
  row.bytes_per_item = 2.0 * sizeof(double) * side * side * side;
  add_subjects(row, specs, trial<CexecNonlinearHeat, std::string, NonlinearHeatProblem>, problem);
  add_baselines(row, nonlinear_heat_baselines(problem));
  return row;
}
