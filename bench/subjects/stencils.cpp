#include "subjects/stencils.hpp"

#include "inputs/noise.hpp"

namespace {

class CexecStencil : public StencilTrial {
  Scheduler scheduler;
  Operation op;

public:
  CexecStencil(const std::string &spec, const StencilProblem &given, const Shared<StencilArrays> &input)
      : StencilTrial(given, input), scheduler(open_scheduler(spec)) {
    const auto [kind, n, steps] = given;
    op = connect(scheduler, kind == Stencil::waves  ? waves_in_box(n, steps, fields)
                            : kind == Stencil::cube ? heat_in_cube(n, steps, u, v)
                                                    : heat_on_plate(n, steps, u, v));
  }

  void run() override { start_and_wait(op.get()); }
};

} // namespace

StencilArrays::StencilArrays(const StencilProblem &problem) {
  const int64_t cells = problem.cells();
  while (problem.kind != Stencil::waves && heat.size() < 2) heat.push_back(allocate<double>(allocator, cells));
  while (problem.kind == Stencil::waves && waves.size() < 6) waves.push_back(allocate<float>(allocator, cells));
  for (int64_t i = 0; !waves.empty() && i < cells; ++i) {
    waves[3][i] = static_cast<float>(0.4 + 0.1 * noise(3, i));
    waves[4][i] = static_cast<float>(0.99 + 0.01 * noise(4, i));
    waves[5][i] = static_cast<float>(0.4 + 0.1 * noise(5, i));
  }
}

StencilTrial::StencilTrial(const StencilProblem &given, const Shared<StencilArrays> &input)
    : problem(given), arrays(input()) {
  const auto &w = arrays->waves;
  if (w.empty()) u = arrays->heat[0].get(), v = arrays->heat[1].get();
  else fields = {w[0].get(), w[1].get(), w[2].get(), w[3].get(), w[4].get(), w[5].get()};
}

double StencilTrial::sample() {
  for (const Buffer<double> &field : arrays->heat) fill_with_noise(field.get(), problem.cells(), 0);
  for (uint64_t k = 0; k < arrays->waves.size() / 2; ++k) fill_with_noise(arrays->waves[k].get(), problem.cells(), k);
  return seconds_of([&] { run(); });
}

// Another contender may have used the arrays since.
Result StencilTrial::result() {
  sample();
  return u ? digest(u, problem.cells()) : digest(fields.ez, problem.cells());
}

MakeTrial cexec_stencil(const std::string &spec, const StencilProblem &problem, const Shared<StencilArrays> &input) {
  return trial<CexecStencil>(spec, problem, input);
}
