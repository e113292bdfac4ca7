#include "cpu/runtimes.hpp"

#include <pthreadpool.h>

#include <memory>
#include <stdexcept>

namespace {

void count(void *counters, size_t k) { ++static_cast<uint32_t *>(counters)[k * FORK_STRIDE]; }

Job bulk(int threads, uint32_t *counters) {
  const std::shared_ptr<pthreadpool> pool(pthreadpool_create(threads), pthreadpool_destroy);
  if (!pool) throw std::runtime_error("pthreadpool_create failed");
  return [=] { pthreadpool_parallelize_1d(pool.get(), count, counters, FORK_BRANCHES, 0); };
}

} // namespace

// Its one way to fork and join is a loop whose indices can be stolen singly, and there is nothing to build.
Runtime pthreadpool_runtime() {
  Runtime runtime;
  runtime.fork_again = runtime.bulk = bulk;
  return runtime;
}
