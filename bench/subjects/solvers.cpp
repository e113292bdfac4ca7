#include "subjects/solvers.hpp"

#include "inputs/noise.hpp"
#include "subjects/handles.hpp"

extern "C" {
#include "cg/solver.h"
#include "maxwell/solver.h"
}

#include <algorithm>
#include <future>
#include <thread>

namespace {

using Solver = Handle<cg_solver, cg_destroy>;

Solver create_solver(const Scheduler &scheduler, const Poisson &system, int64_t iterations, cx_stop_source *stop) {
  cg_options options{};
  options.max_iterations = iterations;
  options.stop = stop;
  return Solver(checked(cg_create, scheduler.get(), &system.a, system.b.data(), &options));
}

class Cg : public Trial {
  CgProblem problem;
  std::shared_ptr<Poisson> system = problem.system();
  Solver solver;

public:
  Cg(const std::string &spec, CgProblem given)
      : problem(std::move(given)), solver(create_solver(open_scheduler(spec), *system, problem.iterations, nullptr)) {}

  double sample() override {
    return seconds_of([&] { checked(cg_solve, solver.get()); });
  }

  Result result() override {
    cg_result outcome{};
    std::vector<double> x(system->b.size());
    checked(cg_fetch, solver.get(), &outcome, x.data());
    return cg_result_of(problem, outcome.iterations, x.data());
  }
};

struct UploadedGrid : maxwell_grid {
  UploadedGrid(const Scheduler &scheduler, const Fields &fields) : maxwell_grid{} {
    checked(maxwell_upload, scheduler.get(), &fields.grid, this);
  }
  UploadedGrid(const UploadedGrid &) = delete;
  ~UploadedGrid() { maxwell_release(this); }
};

class Maxwell : public Trial {
  std::shared_ptr<Fields> fields;
  Scheduler scheduler;
  UploadedGrid grid{scheduler, *fields};
  std::vector<std::pair<float *, Buffer<float>>> initial; // each field, and its copy
  Operation op;

public:
  Maxwell(const std::string &spec, const MaxwellProblem &problem)
      : fields(problem.fields()), scheduler(open_scheduler(spec)),
        op(connect(scheduler, maxwell_steps(&grid, problem.steps))) {
    for (float *field : {grid.ez, grid.hx, grid.hy}) {
      initial.emplace_back(field, allocate<float>(scheduler, fields->cells()));
      copy(scheduler, initial.back().second.get(), field, fields->array_bytes());
    }
  }

  double sample() override {
    for (const auto &[field, saved] : initial) copy(scheduler, field, saved.get(), fields->array_bytes());
    return seconds_of([&] { start_and_wait(op.get()); });
  }

  Result result() override {
    copy(scheduler, fields->final_ez.data(), grid.ez, fields->array_bytes());
    return digest(fields->final_ez.data(), fields->cells());
  }
};

constexpr int64_t endless = int64_t{1} << 50;

class Stop : public Trial {
  using Clock = std::chrono::steady_clock;
  uint64_t samples = 0;
  double longest = 0;

protected:
  using Source = Handle<cx_stop_source, cx_stop_source_destroy>;

  static Source create_source() {
    Source source(cx_stop_source_create());
    if (!source) throw std::bad_alloc();
    return source;
  }

  // The request comes at a random moment, so that it does not keep step with the loop's checks.
  double time_to_stop(const Source &source, const std::function<cx_status(cx_error *)> &run) {
    const std::chrono::duration<double, std::milli> delay(10 + 3 * noise(0, samples++));
    auto requested = std::async(std::launch::async, [&] {
      std::this_thread::sleep_for(delay);
      const Clock::time_point now = Clock::now();
      cx_request_stop(source.get());
      return now;
    });
    cx_error err;
    const cx_status status = run(&err);
    const Clock::time_point ended = Clock::now();
    if (status != CX_STOPPED) throw std::runtime_error(status == CX_OK ? "the loop ended by itself" : err.message);
    const double seconds = std::chrono::duration<double>(ended - requested.get()).count();
    longest = std::max(longest, seconds);
    return seconds;
  }

public:
  std::string note() override { return "at most " + std::to_string(static_cast<int64_t>(longest * 1e6)) + " us"; }
};

class StopCg : public Stop {
  Poisson system;
  Scheduler scheduler;

public:
  StopCg(const std::string &spec, int64_t side) : system(side), scheduler(open_scheduler(spec)) {}

  double sample() override {
    const Source source = create_source();
    const Solver solver = create_solver(scheduler, system, endless, source.get());
    return time_to_stop(source, [&](cx_error *err) { return cg_solve(solver.get(), err); });
  }
};

class StopMaxwell : public Stop {
  Scheduler scheduler;
  UploadedGrid grid;

public:
  StopMaxwell(const std::string &spec, int64_t size) : scheduler(open_scheduler(spec)), grid(scheduler, Fields(size)) {}

  double sample() override {
    const Source source = create_source();
    const Operation op = connect(scheduler, cx_stoppable(source.get(), maxwell_steps(&grid, endless)));
    return time_to_stop(source, [&](cx_error *err) {
      start(op.get());
      return cx_wait(op.get(), err);
    });
  }
};

} // namespace

MakeTrial cexec_cg(const std::string &spec, const CgProblem &problem) { return trial<Cg>(spec, problem); }

MakeTrial cexec_maxwell(const std::string &spec, const MaxwellProblem &problem) {
  return trial<Maxwell>(spec, problem);
}

MakeTrial cexec_stop_cg(const std::string &spec, int64_t side) { return trial<StopCg>(spec, side); }

MakeTrial cexec_stop_maxwell(const std::string &spec, int64_t size) { return trial<StopMaxwell>(spec, size); }
