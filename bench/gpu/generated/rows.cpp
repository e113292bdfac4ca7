#include "gpu/generated/rows.hpp"

#include "gpu/grids/examples.hpp"
#include "harness/process.hpp"

extern "C" {
#include "gpu/generated/subjects.h"
#include "maxwell/solver.h"
#include "subjects/grids.h"
}

#include <cstdlib>
#include <numeric>

namespace {

template <class Measure> auto with_empty_cache(Measure measure) {
  const TemporaryFolder cache;
  return in_child([&] {
    setenv("CEXEC_CACHE_DIR", cache.path.c_str(), 1);
    return measure();
  });
}

// The loop of the `maxwell` row or of `heat-2d`. It is never run, so its arrays need no values.
class ColdTiles : public Trial {
  std::string spec;
  int64_t n;
  bool is_maxwell;
  struct Figures {
    double seconds;
    uint64_t compiles;
  } last{};

  Figures connect_loop() const {
    constexpr int64_t steps = 96;
    const Scheduler scheduler = open_scheduler(spec);
    const Buffer<double> arrays = allocate<double>(scheduler, 3 * n * n);
    float *const first = reinterpret_cast<float *>(arrays.get());
    maxwell_grid grid{};
    grid.size = grid.rows = n;
    int64_t k = 0;
    for (float **array : {&grid.ez, &grid.hx, &grid.hy, &grid.ez_decay, &grid.ez_gain, &grid.h_gain})
      *array = first + k++ * n * n;
    cx_sender *work =
        is_maxwell ? maxwell_steps(&grid, steps) : heat_on_plate(n, steps, arrays.get(), arrays.get() + n * n);
    Operation op;
    const double seconds = seconds_of([&] { op = connect(scheduler, work); });
    return {seconds, cx_scheduler_count(scheduler.get(), CX_COUNT_COMPILES)};
  }

public:
  ColdTiles(std::string given_spec, int64_t given_n, bool maxwell)
      : spec(std::move(given_spec)), n(given_n), is_maxwell(maxwell) {}

  double sample() override {
    return (last = with_empty_cache([&] { return connect_loop(); })).seconds;
  }
  std::string note() override { return "compiles: " + std::to_string(last.compiles); }
};

class ColdMultigrid : public Trial {
  std::string spec;
  int64_t side;
  struct Figures {
    double seconds, reduction;
    uint64_t compiles;
  } last{};

  Figures connect_and_solve() const {
    const Scheduler scheduler = open_scheduler(spec);
    const Multigrid solver = create_multigrid(scheduler, side);
    cx_sender *work = multigrid_solve(solver.get(), 1e-10, 50);
    Operation op;
    const double seconds = seconds_of([&] { op = connect(scheduler, work); });
    const uint64_t compiles = cx_scheduler_count(scheduler.get(), CX_COUNT_COMPILES);

    std::vector<double> values((side + 1) * (side + 1) * (side + 1), 1.0);
    multigrid_outcome outcome{0, 1};
    run_once(scheduler, multigrid_load(solver.get(), values.data()));
    start_and_wait(op.get());
    run_once(scheduler, multigrid_fetch(solver.get(), values.data(), &outcome));
    return {seconds, outcome.reduction, compiles};
  }

public:
  ColdMultigrid(std::string given_spec, int64_t given_side) : spec(std::move(given_spec)), side(given_side) {}

  double sample() override {
    return (last = with_empty_cache([&] { return connect_and_solve(); })).seconds;
  }
  Result result() override { return {last.reduction < 1e-10 ? 1.0 : 0.0}; }
  std::string note() override { return "compiles: " + std::to_string(last.compiles); }
};

class WarmSort : public Trial {
  Scheduler scheduler;
  std::vector<int32_t> input;
  Buffer<int32_t> keys;

  size_t bytes() const { return input.size() * sizeof(int32_t); }

public:
  WarmSort(const std::string &spec, int64_t n)
      : scheduler(open_scheduler(spec)), input(n), keys(allocate<int32_t>(scheduler, n)) {
    std::iota(input.begin(), input.end(), 0);
  }

  double sample() override {
    copy(scheduler, keys.get(), input.data(), bytes());
    const auto n = static_cast<int64_t>(input.size());
    return seconds_of([&] { checked(cx_run, scheduler.get(), sort_beside_header(keys.get(), n)); });
  }

  Result result() override {
    std::vector<int32_t> sorted(input.size());
    copy(scheduler, sorted.data(), keys.get(), bytes());
    return {sorted.begin(), sorted.end()};
  }
};

class Walks : public Trial {
  Scheduler scheduler;
  Buffer<double> scores;
  double total = 0;
  Operation op;

public:
  Walks(const std::string &spec, int64_t n, bool stores) : scheduler(open_scheduler(spec)) {
    if (stores) scores = allocate<double>(scheduler, n);
    op = connect(scheduler, stores ? walks_stored(n, scores.get(), &total) : walks_reduced(n, &total));
  }

  double sample() override {
    return seconds_of([&] { start_and_wait(op.get()); });
  }

  Result result() override { return {total}; }
};

} // namespace

Row cold_multigrid_row(int64_t side, const Specs &specs) {
  Row row{"cold-multigrid", side, milliseconds, "connect", 1};
  row.expected = {1};
  row.forks = true;
  add_subjects(row, specs, trial<ColdMultigrid, std::string, int64_t>, side);
  return row;
}

Row cold_tiles_row(bool is_maxwell, int64_t n, const Specs &specs) {
  Row row{is_maxwell ? "cold-maxwell" : "cold-heat-2d", n, milliseconds, "connect", 1};
  row.forks = true;
  add_subjects(row, specs, trial<ColdTiles, std::string, int64_t, bool>, n, is_maxwell);
  return row;
}

Row warm_sort_row(int64_t n, const Specs &specs) {
  Row row{"warm-sort", n, microseconds, "run", 1};
  row.expected.resize(n);
  std::iota(row.expected.rbegin(), row.expected.rend(), 0);
  add_subjects(row, specs, trial<WarmSort, std::string, int64_t>, n);
  return row;
}

Row long_body_row(int64_t n, const Specs &specs) {
  Row row{"long-body", n, milliseconds, "pass", 1};
  row.tolerance = 1e-9;
  add_subjects(row, specs, trial<Walks, std::string, int64_t, bool>, n, false);
  row.contenders.push_back({"CX_FOR, then a sum", trial<Walks>(specs.front(), n, true)});
  return row;
}
