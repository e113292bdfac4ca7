#include "cpu/runtimes.hpp"

#include <taskflow/algorithm/for_each.hpp>
#include <taskflow/taskflow.hpp>

namespace {

using Build = void(tf::Taskflow &graph, uint32_t *counters);
using Work = std::function<void(tf::Executor &executor, uint32_t *counters)>;

MakeJob job_of(const Work &work) {
  return [=](int threads, uint32_t *counters) {
    return [=, executor = std::make_shared<tf::Executor>(threads)] { work(*executor, counters); };
  };
}

MakeJob on_worker(const Work &work) {
  return job_of(
      [=](tf::Executor &executor, uint32_t *counters) { executor.async([&] { work(executor, counters); }).wait(); });
}

MakeJob built_each_time(Build *build) {
  return job_of([=](tf::Executor &executor, uint32_t *counters) {
    tf::Taskflow graph;
    build(graph, counters);
    executor.run(graph).wait();
  });
}

MakeJob built_once(Build *build) {
  return [=](int threads, uint32_t *counters) {
    const auto graph = std::make_shared<tf::Taskflow>();
    build(*graph, counters);
    return job_of([=](tf::Executor &executor, uint32_t *) { executor.run(*graph).wait(); })(threads, counters);
  };
}

void build_chain(tf::Taskflow &graph, uint32_t *counters) {
  tf::Task before;
  for (int k = 0; k < CHAIN_STEPS; ++k) {
    const tf::Task task = graph.emplace([=] { ++counters[0]; });
    if (k > 0) before.precede(task);
    before = task;
  }
}

void build_fork(tf::Taskflow &graph, uint32_t *counters) {
  for (int k = 0; k < FORK_BRANCHES; ++k) graph.emplace([=] { ++counters[k * FORK_STRIDE]; });
}

void build_bulk(tf::Taskflow &graph, uint32_t *counters) {
  graph.for_each_index(
      0, int{FORK_BRANCHES}, 1, [=](int k) { ++counters[k * FORK_STRIDE]; }, tf::StaticPartitioner());
}

void spawn(tf::Executor &executor, uint32_t *counters) {
  tf::TaskGroup group = executor.task_group();
  for (int k = 0; k < SPAWNED; ++k) group.silent_async([=] { ++counters[k]; });
  group.corun();
}

uint32_t fib(tf::Executor &executor, uint32_t n) {
  if (n < 2) return n;
  uint32_t first = 0;
  tf::TaskGroup group = executor.task_group();
  group.silent_async([&executor, &first, n] { first = fib(executor, n - 1); });
  const uint32_t second = fib(executor, n - 2);
  group.corun();
  return first + second;
}

} // namespace

Runtime taskflow_runtime() {
  Runtime runtime;
  runtime.chain = built_each_time(build_chain);
  runtime.chain_again = built_once(build_chain);
  runtime.fork = built_each_time(build_fork);
  runtime.fork_again = built_once(build_fork);
  runtime.submit = on_worker([](tf::Executor &, uint32_t *counters) { ++counters[0]; });
  runtime.bulk = built_once(build_bulk);
  runtime.spawn = on_worker(spawn);
  runtime.fib = on_worker([](tf::Executor &executor, uint32_t *counters) { counters[0] = fib(executor, FIB_N); });
  return runtime;
}
