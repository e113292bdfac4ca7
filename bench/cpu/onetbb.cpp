#include "cpu/runtimes.hpp"

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <deque>
#include <memory>

namespace {

namespace flow = tbb::flow;

auto limit_to(int threads) {
  return std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
}

MakeJob job_of(void (*work)(uint32_t *counters)) {
  return [=](int threads, uint32_t *counters) { return [=, limit = limit_to(threads)] { work(counters); }; };
}

class Graph {
  flow::graph graph;
  flow::broadcast_node<flow::continue_msg> source{graph};
  std::deque<flow::continue_node<flow::continue_msg>> nodes;

public:
  // Each task follows the one before if the stride is 0, and else the source.
  Graph(uint32_t *counters, int count, int stride) {
    flow::sender<flow::continue_msg> *before = &source;
    for (int k = 0; k < count; ++k) {
      nodes.emplace_back(graph, [counter = &counters[k * stride]](flow::continue_msg) { ++*counter; });
      flow::make_edge(*before, nodes.back());
      if (stride == 0) before = &nodes.back();
    }
  }

  void run() {
    source.try_put({});
    graph.wait_for_all();
  }
};

MakeJob graph_again(int count, int stride) {
  return [=](int threads, uint32_t *counters) {
    return [limit = limit_to(threads), graph = std::make_shared<Graph>(counters, count, stride)] { graph->run(); };
  };
}

template <int count, int stride> void independent_tasks(uint32_t *counters) {
  tbb::task_group group;
  for (int k = 0; k < count; ++k) group.run([=] { ++counters[k * stride]; });
  group.wait();
}

uint32_t fib(uint32_t n) {
  if (n < 2) return n;
  uint32_t first = 0;
  tbb::task_group group;
  group.run([&] { first = fib(n - 1); });
  const uint32_t second = fib(n - 2);
  group.wait();
  return first + second;
}

void bulk(uint32_t *counters) {
  tbb::parallel_for(
      0, int{FORK_BRANCHES}, [=](int k) { ++counters[k * FORK_STRIDE]; }, tbb::static_partitioner());
}

} // namespace

Runtime onetbb_runtime() {
  Runtime runtime;
  runtime.chain = job_of([](uint32_t *counters) { Graph(counters, CHAIN_STEPS, 0).run(); });
  runtime.chain_again = graph_again(CHAIN_STEPS, 0);
  runtime.fork = job_of(independent_tasks<FORK_BRANCHES, FORK_STRIDE>);
  runtime.fork_again = graph_again(FORK_BRANCHES, FORK_STRIDE);
  runtime.submit = job_of(independent_tasks<1, 1>);
  runtime.bulk = job_of(bulk);
  runtime.spawn = job_of(independent_tasks<SPAWNED, 1>);
  runtime.fib = job_of([](uint32_t *counters) { counters[0] = fib(FIB_N); });
  return runtime;
}
