#include "gpu/grids/rows.hpp"

#include "gpu/grids/heat.hpp"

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

} // namespace

Row heat_row(int dimensions, int64_t n, const Specs &specs) {
  const HeatProblem problem{dimensions, n, dimensions == 2 && n <= 2048 ? 384 : 96};
  Row row{dimensions == 3 ? "heat-3d" : "heat-2d", n, microseconds, "step", problem.steps};
  row.bytes_per_item = 2.0 * sizeof(double) * problem.cells();
  add_subjects(row, specs, trial<CexecHeat, std::string, HeatProblem>, problem);
  add_baselines(row, heat_baselines(problem));
  return row;
}
