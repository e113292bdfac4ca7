#include "cpu/array_rows.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/parallel_sort.h>

#include <numeric>

namespace {

using Range = tbb::blocked_range<int64_t>;

ArrayJob limited_to(int threads, const ArrayJob &job) {
  return [=](uint32_t *out, const uint32_t *in, int64_t n) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    job(out, in, n);
  };
}

uint32_t add_up(const uint32_t *in, const Range &range, uint32_t sum) {
  return std::accumulate(in + range.begin(), in + range.end(), sum);
}

} // namespace

ArrayJob onetbb_sort(int threads) {
  return limited_to(threads, [](uint32_t *out, const uint32_t *, int64_t n) { tbb::parallel_sort(out, out + n); });
}

ArrayJob onetbb_scan(int threads) {
  return limited_to(threads, [](uint32_t *out, const uint32_t *in, int64_t n) {
    const auto part = [=](const Range &range, uint32_t sum, bool is_final) {
      if (!is_final) return add_up(in, range, sum);
      for (int64_t i = range.begin(), end = range.end(); i < end; ++i) out[i] = sum += in[i];
      return sum;
    };
    tbb::parallel_scan(Range(0, n), uint32_t{0}, part, std::plus<>());
  });
}

ArrayJob onetbb_reduce(int threads) {
  return limited_to(threads, [](uint32_t *out, const uint32_t *in, int64_t n) {
    const auto part = [=](const Range &range, uint32_t sum) { return add_up(in, range, sum); };
    *out = tbb::parallel_reduce(Range(0, n), uint32_t{0}, part, std::plus<>());
  });
}
