#include "subjects/connect.hpp"

#include "harness/process.hpp"
#include "subjects/handles.hpp"

extern "C" {
#include "cg/pipeline.h"
}

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace {

// The arrays of a system that is connected but never started.
class Arrays {
  std::vector<Buffer<char>> buffers;

  template <class T> void provide(const Scheduler &scheduler, T *&array, int64_t count) {
    buffers.push_back(allocate<char>(scheduler, count * static_cast<int64_t>(sizeof(T))));
    array = reinterpret_cast<T *>(buffers.back().get());
  }

public:
  cg_system system{};

  Arrays(const Scheduler &scheduler, int64_t unknowns) {
    system.n = unknowns;
    provide(scheduler, system.row_start, unknowns + 1);
    provide(scheduler, system.columns, 5 * unknowns);
    provide(scheduler, system.values, 5 * unknowns);
    for (double **vector : {&system.b, &system.x, &system.r, &system.p, &system.ap})
      provide(scheduler, *vector, unknowns);
    provide(scheduler, system.state, 1);
  }
};

class Connector {
  Scheduler scheduler;
  std::vector<Arrays> systems;
  int64_t connects = 0;

public:
  static constexpr int size_count = 5;

  Connector(const std::string &spec, int64_t most_unknowns) : scheduler(open_scheduler(spec)) {
    for (int k = 0; k < size_count; ++k) systems.emplace_back(scheduler, std::max<int64_t>(most_unknowns >> 2 * k, 1));
  }

  double connect_next() {
    const cg_system &system = systems[connects++ % size_count].system;
    cx_sender *work = cg_pipeline(&system, 1e-8 / connects, 1000 + connects);
    Operation op;
    return seconds_of([&] { op = connect(scheduler, work); });
  }

  double connect_each() {
    double total = 0;
    for (int k = 0; k < size_count; ++k) total += connect_next();
    return total / size_count;
  }

  uint64_t count(cx_counter which) const { return cx_scheduler_count(scheduler.get(), which); }
};

class ColdConnect : public Trial {
  std::string spec;
  int64_t unknowns;
  struct Figures {
    double seconds;
    uint64_t first_compiles, later_compiles;
  } last{};

  Figures connect_cold() const {
    Connector connector(spec, unknowns);
    const double seconds = connector.connect_next();
    const uint64_t first = connector.count(CX_COUNT_COMPILES);
    connector.connect_each();
    return {seconds, first, connector.count(CX_COUNT_COMPILES) - first};
  }

public:
  ColdConnect(std::string given_spec, int64_t given_unknowns) : spec(std::move(given_spec)), unknowns(given_unknowns) {}

  double sample() override {
    const TemporaryFolder cache;
    last = in_child([&] {
      setenv("CEXEC_CACHE_DIR", cache.path.c_str(), 1);
      setenv("CUDA_CACHE_DISABLE", "1", 1); // NVRTC keeps a cache of its own
      return connect_cold();
    });
    return last.seconds;
  }

  std::string note() override {
    return "compiles: " + std::to_string(last.first_compiles) + ", then " + std::to_string(last.later_compiles) +
           " for four other sizes";
  }
};

class Reconnect : public Trial {
  Connector connector;

public:
  Reconnect(const std::string &spec, int64_t most_unknowns) : connector(spec, most_unknowns) {}

  double sample() override { return connector.connect_each(); }

  std::string note() override {
    const uint64_t compiles = connector.count(CX_COUNT_COMPILES);
    const uint64_t graphs = connector.count(CX_COUNT_GRAPHS_BUILT);
    connector.connect_each();
    return "in five connects: " + std::to_string(connector.count(CX_COUNT_COMPILES) - compiles) + " compiles, " +
           std::to_string(connector.count(CX_COUNT_GRAPHS_BUILT) - graphs) + " graphs";
  }
};

enum class Calling { restart, new_pointers, new_sizes };

// A diagonal system whose right-hand side ends in zeros, so that every size has the same solution.
class SmallSolve : public Trial {
  static constexpr int64_t nonzeros = 512, iterations = 10;
  Scheduler scheduler;
  Calling calling;
  Arrays common;
  std::vector<Arrays> operands;
  Operation op;

  template <class T> void upload(T *to, const std::vector<T> &from) {
    copy(scheduler, to, from.data(), from.size() * sizeof(T));
  }

  cx_sender *solve(int k) const {
    cg_system system = common.system;
    system.b = operands[k].system.b;
    system.x = operands[k].system.x;
    if (calling == Calling::new_sizes) system.n -= k;
    return cg_pipeline(&system, 1e-12 / (k + 1), iterations);
  }

public:
  static constexpr int unknowns = 1024, solves = 100;

  SmallSolve(const std::string &spec, Calling given)
      : scheduler(open_scheduler(spec)), calling(given), common(scheduler, unknowns) {
    std::vector<int32_t> counting(unknowns + 1);
    std::vector<double> diagonal(unknowns), b(unknowns);
    std::iota(counting.begin(), counting.end(), 0);
    std::iota(diagonal.begin(), diagonal.end(), 100);
    std::fill_n(b.begin(), nonzeros, 1);
    upload(common.system.row_start, counting);
    upload(common.system.columns, counting);
    upload(common.system.values, diagonal);
    for (int k = 0; k < solves; ++k) upload(operands.emplace_back(scheduler, unknowns).system.b, b);
    if (calling == Calling::restart) op = connect(scheduler, solve(solves - 1));
  }

  double sample() override {
    return seconds_of([&] {
      for (int k = 0; k < solves; ++k)
        if (op) start_and_wait(op.get());
        else run_once(scheduler, solve(k));
    });
  }

  Result result() override {
    Result x(nonzeros);
    copy(scheduler, x.data(), operands.back().system.x, x.size() * sizeof(double));
    return x;
  }
};

} // namespace

Row small_solve_row(const Specs &specs) {
  Row row{"solve", SmallSolve::unknowns, microseconds, "solve", SmallSolve::solves};
  row.tolerance = 1e-9;
  for (const std::string &spec : specs) {
    row.contenders.push_back({"cexec " + spec, trial<SmallSolve>(spec, Calling::new_pointers), true});
    add_baselines(row, {{spec + ", restarted", trial<SmallSolve>(spec, Calling::restart)},
                        {spec + ", new sizes too", trial<SmallSolve>(spec, Calling::new_sizes)}});
  }
  return row;
}

MakeTrial cexec_cold_connect(const std::string &spec, int64_t unknowns) { return trial<ColdConnect>(spec, unknowns); }

MakeTrial cexec_reconnect(const std::string &spec, int64_t most_unknowns) {
  return trial<Reconnect>(spec, most_unknowns);
}
