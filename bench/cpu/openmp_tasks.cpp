#include "cpu/runtimes.hpp"

namespace {

// A job in which one thread of a team makes tasks. The end of the region waits for them.
MakeJob by_one_thread(void (*make_tasks)(uint32_t *counters)) {
  return [=](int threads, uint32_t *counters) {
    return [=] {
#pragma omp parallel num_threads(threads)
#pragma omp master
      make_tasks(counters);
    };
  };
}

template <int count, int stride> void independent_tasks(uint32_t *counters) {
  for (int k = 0; k < count; ++k) {
#pragma omp task
    ++counters[k * stride];
  }
}

void chain(uint32_t *counters) {
  for (int k = 0; k < CHAIN_STEPS; ++k) {
#pragma omp task depend(inout : counters[0])
    ++counters[0];
  }
}

uint32_t fib(uint32_t n) {
  if (n < 2) return n;
  uint32_t first = 0;
#pragma omp task shared(first)
  first = fib(n - 1);
  const uint32_t second = fib(n - 2);
#pragma omp taskwait
  return first + second;
}

Job bulk(int threads, uint32_t *counters) {
  return [=] {
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int k = 0; k < FORK_BRANCHES; ++k) ++counters[k * FORK_STRIDE];
  };
}

} // namespace

Runtime openmp_runtime() {
  Runtime runtime;
  runtime.chain = by_one_thread(chain);
  runtime.fork = by_one_thread(independent_tasks<FORK_BRANCHES, FORK_STRIDE>);
  runtime.submit = by_one_thread(independent_tasks<1, 1>);
  runtime.bulk = bulk;
  runtime.spawn = by_one_thread(independent_tasks<SPAWNED, 1>);
  runtime.fib = by_one_thread([](uint32_t *counters) { counters[0] = fib(FIB_N); });
  return runtime;
}
