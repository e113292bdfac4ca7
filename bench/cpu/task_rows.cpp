#include "cpu/task_rows.hpp"

#include "cpu/runtimes.hpp"
#include "harness/process.hpp"

#include <algorithm>
#include <numeric>
#include <sys/resource.h>

namespace {

struct Peer {
  const char *name;
  Runtime (*runtime)();
};
constexpr Peer onetbb{"oneTBB", onetbb_runtime}, taskflow{"Taskflow", taskflow_runtime};
constexpr Peer openmp{"OpenMP", openmp_runtime}, pthreadpool{"pthreadpool", pthreadpool_runtime};

struct Workload {
  const char *group;
  MakeJob Runtime::*job;
  int64_t size;
  const char *item;
  int64_t items;    // in one job
  int jobs;         // in one sample, so that reading the clock counts for little
  double sum, most; // of the counters after one job
  std::vector<Peer> peers;
};

class Tasks : public Trial {
  std::vector<uint32_t> counters = std::vector<uint32_t>(SPAWNED);
  Job job;
  int jobs;

public:
  Tasks(const MakeJob &make, int threads, int count) : job(make(threads, counters.data())), jobs(count) {}

  double sample() override {
    return seconds_of([&] {
      for (int k = 0; k < jobs; ++k) job();
    });
  }

  Result result() override {
    std::fill(counters.begin(), counters.end(), 0);
    job();
    return {std::accumulate(counters.begin(), counters.end(), 0.0),
            static_cast<double>(*std::max_element(counters.begin(), counters.end()))};
  }
};

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * usage.ru_maxrss;
}

// How much the peak memory of a new process grows in one job.
class PeakMemory : public Trial {
  MakeJob make;
  int threads;
  struct Figures {
    double growth, sum, most;
  } last{};

public:
  PeakMemory(MakeJob given, int count, int) : make(std::move(given)), threads(count) {}

  double sample() override {
    last = in_child([&] {
      Tasks tasks(make, threads, 1);
      const double before = peak_bytes();
      const Result counted = tasks.result();
      return Figures{peak_bytes() - before, counted[0], counted[1]};
    });
    return last.growth;
  }

  Result result() override { return {last.sum, last.most}; }
};

template <class Measure> Row row_of(const Workload &work, Unit unit, const Specs &specs, int threads) {
  Row row{work.group, work.size, unit, work.item, work.items * work.jobs};
  row.expected = {work.sum, work.most};
  add_subjects(row, specs, [&](const std::string &spec) {
    return trial<Measure>(cexec_runtime(spec).*work.job, threads, work.jobs);
  });
  for (const Peer &peer : work.peers) {
    Contender &contender = row.contenders.emplace_back(Contender{peer.name, {}});
    if (const MakeJob make = peer.runtime().*work.job) contender.make = trial<Measure>(make, threads, work.jobs);
  }
  return row;
}

constexpr int64_t fibonacci(int n) {
  int64_t value = 0, next = 1;
  for (int k = 0; k < n; ++k) {
    next += value;
    value = next - value;
  }
  return value;
}

Workload fib_workload(const char *group, std::vector<Peer> peers) {
  constexpr int64_t calls = 2 * fibonacci(FIB_N + 1) - 1;
  return {group, &Runtime::fib, FIB_N, "call", calls, 1, fibonacci(FIB_N), fibonacci(FIB_N), std::move(peers)};
}

Workload spawn_workload(const char *group) {
  return {group, &Runtime::spawn, SPAWNED, "task", SPAWNED, 1, SPAWNED, 1, {onetbb, taskflow, openmp}};
}

} // namespace

std::vector<Row> task_rows(const Specs &specs, int threads) {
  constexpr int steps = CHAIN_STEPS, width = FORK_BRANCHES;
  const Workload workloads[] = {
      {"chain-again", &Runtime::chain_again, steps, "step", steps, 10, steps, steps, {onetbb, taskflow}},
      {"chain", &Runtime::chain, steps, "step", steps, 10, steps, steps, {onetbb, taskflow, openmp}},
      {"submit", &Runtime::submit, 1, "task", 1, 100, 1, 1, {onetbb, taskflow, openmp}},
      {"fork", &Runtime::fork, width, "join", 1, 100, width, 1, {onetbb, taskflow, openmp}},
      {"fork-again", &Runtime::fork_again, width, "join", 1, 100, width, 1, {onetbb, taskflow, pthreadpool}},
      {"bulk", &Runtime::bulk, width, "loop", 1, 100, width, 1, {onetbb, taskflow, openmp, pthreadpool}},
      spawn_workload("spawn"),
      fib_workload("fib", {onetbb, taskflow, openmp})};
  std::vector<Row> rows;
  for (const Workload &work : workloads) rows.push_back(row_of<Tasks>(work, nanoseconds, specs, threads));

  // On one thread no task can finish before the last is spawned, unless the runtime runs it at once.
  rows.push_back(row_of<PeakMemory>(spawn_workload("spawn-memory"), bytes, {"threads,count=1"}, 1));
  rows.back().forks = true;
  return rows;
}

Row fib_row(const std::string &group, const Specs &specs) {
  return row_of<Tasks>(fib_workload(group.c_str(), {}), nanoseconds, specs, 0);
}
