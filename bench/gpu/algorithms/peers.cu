// The same work as subjects.c, by Thrust and by CUB.
#include "gpu/algorithms/trial.hpp"
#include "gpu/device.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/inner_product.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <map>

namespace {

struct Above {
  int32_t limit;
  __host__ __device__ bool operator()(int32_t x) const { return x > limit; }
};

struct ByLowByte {
  __host__ __device__ bool operator()(int32_t a, int32_t b) const { return (a & 255) < (b & 255); }
};

// Keeps each block for the next request of its size, so that no sample after the first calls cudaMalloc.
class Cache {
  std::vector<std::shared_ptr<char>> blocks;
  std::multimap<size_t, char *> idle;

public:
  using value_type = char;

  char *allocate(std::ptrdiff_t size) {
    const auto found = idle.find(size);
    if (found == idle.end()) return blocks.emplace_back(device_array<char>(size)).get();
    return idle.extract(found).mapped();
  }

  void deallocate(char *block, size_t size) { idle.emplace(size, block); }
};

template <class Policy> int64_t sort_unique_reduce(Policy on, arrays a) {
  auto *distinct = reinterpret_cast<int32_t *>(a.out_real);
  thrust::sort(on, a.out, a.out + a.n);
  return thrust::reduce(on, distinct, thrust::unique_copy(on, a.out, a.out + a.n, distinct), int64_t{0});
}

using Policy = decltype(thrust::cuda::par_nosync(std::declval<Cache &>()).on(nullptr));
using ThrustCall = void(Policy on, arrays a, answer &got);

// clang-format off
#define ROW(name, ...) {name, []([[maybe_unused]] Policy on, arrays a, [[maybe_unused]] answer &got) { __VA_ARGS__; }}
#define ALL(array) a.array, a.array + a.n
#define TWO_SORTED a.runs, a.runs + a.n / 2, a.runs + a.n / 4, a.runs + a.n / 4 + a.n / 3

const std::map<std::string, ThrustCall *> thrust_calls = {
    ROW("fill", thrust::fill(on, ALL(out), 7)),
    ROW("sequence", thrust::sequence(on, ALL(out), 5, 3)),
    ROW("gather", thrust::gather(on, ALL(order), a.noise, a.out)),
    ROW("scatter", thrust::scatter(on, ALL(noise), a.order, a.out)),
    ROW("reverse", thrust::reverse_copy(on, ALL(noise), a.out)),
    ROW("reduce", got.real = thrust::reduce(on, ALL(values))),
    ROW("inner_product", got.integer = thrust::inner_product(on, ALL(runs), a.order, int64_t{0},
                                                             cuda::std::plus<int64_t>{}, cuda::std::multiplies<int64_t>{})),
    ROW("min_element", got.integer = thrust::min_element(on, ALL(values)) - a.values),
    ROW("max_element", got.integer = thrust::max_element(on, ALL(noise)) - a.noise),
    ROW("count_if", got.integer = thrust::count_if(on, ALL(noise), Above{0})),
    ROW("find_if", got.integer = thrust::find_if(on, ALL(noise), Above{SOUGHT_ABOVE}) - a.noise),
    ROW("equal", got.truth = thrust::equal(on, ALL(noise), a.out)),
    ROW("is_sorted", got.truth = thrust::is_sorted(on, ALL(runs))),
    ROW("scan", auto *in = reinterpret_cast<uint32_t *>(a.noise);
                thrust::inclusive_scan(on, in, in + a.n, reinterpret_cast<uint32_t *>(a.out))),
    ROW("scan_float", thrust::inclusive_scan(on, ALL(values), a.out_real)),
    ROW("exclusive_scan", thrust::exclusive_scan(on, ALL(noise), a.out, INT32_MIN, cuda::maximum<int32_t>{})),
    ROW("inclusive_scan_by_key", thrust::inclusive_scan_by_key(on, ALL(runs), a.values, a.out_real)),
    ROW("exclusive_scan_by_key", thrust::exclusive_scan_by_key(on, ALL(runs), a.values, a.out_real)),
    ROW("reduce_by_key", got.integer = thrust::reduce_by_key(on, ALL(runs), a.values, a.out, a.out_real).first - a.out),
    ROW("copy_if", got.integer = thrust::copy_if(on, ALL(noise), a.out, Above{0}) - a.out),
    ROW("remove_if", got.integer = thrust::remove_copy_if(on, ALL(noise), a.out, Above{0}) - a.out),
    ROW("partition", got.integer = thrust::stable_partition(on, ALL(out), Above{0}) - a.out),
    ROW("unique", got.integer = thrust::unique_copy(on, ALL(runs), a.out) - a.out),
    ROW("sort", thrust::sort(on, ALL(out))),
    ROW("sort_comparator", thrust::stable_sort(on, ALL(out), ByLowByte{})),
    ROW("sort_by_key", thrust::stable_sort_by_key(on, ALL(out_real), a.out, cuda::std::greater<float>{})),
    ROW("merge", thrust::merge(on, TWO_SORTED, a.out)),
    ROW("lower_bound", thrust::lower_bound(on, ALL(runs), ALL(order), a.out)),
    ROW("upper_bound", thrust::upper_bound(on, ALL(runs), ALL(order), a.out)),
    ROW("adjacent_difference", thrust::adjacent_difference(on, ALL(order), a.out)),
    ROW("mismatch", got.integer = thrust::mismatch(on, ALL(noise), a.out).first - a.noise),
    ROW("unique_by_key",
        got.integer = thrust::unique_by_key_copy(on, ALL(runs), a.values, a.out, a.out_real).first - a.out),
    ROW("set_union", got.integer = thrust::set_union(on, TWO_SORTED, a.out) - a.out),
    ROW("set_intersection", got.integer = thrust::set_intersection(on, TWO_SORTED, a.out) - a.out),
    ROW("set_difference", got.integer = thrust::set_difference(on, TWO_SORTED, a.out) - a.out),
    ROW("set_symmetric_difference", got.integer = thrust::set_symmetric_difference(on, TWO_SORTED, a.out) - a.out),
    ROW("pipeline", got.integer = sort_unique_reduce(on, a)),
};
// clang-format on

class CachedThrust : public AlgorithmTrial {
  ThrustCall *call;
  Cache cache;
  Stream stream;

  void run() override {
    call(thrust::cuda::par_nosync(cache).on(stream), a, got);
    stream.wait();
  }

public:
  explicit CachedThrust(const Problem &problem) : AlgorithmTrial(problem), call(thrust_calls.at(problem.name)) {}
};

class PlainThrustPipeline : public AlgorithmTrial {
  using AlgorithmTrial::AlgorithmTrial;
  void run() override { got.integer = sort_unique_reduce(thrust::device, a); }
};

struct CubCall {
  void *scratch;
  size_t scratch_size;
  arrays a;
  float *real; // mapped
  cudaStream_t stream;
};

// With 32-bit sizes, at which CUB is quickest.
const std::map<std::string, cudaError_t (*)(CubCall &, int)> cub_calls = {
    {"reduce",
     [](CubCall &c, int n) {
       return cub::DeviceReduce::Sum(c.scratch, c.scratch_size, c.a.values, c.real, n, c.stream);
     }},
    {"scan",
     [](CubCall &c, int n) {
       return cub::DeviceScan::InclusiveSum(c.scratch, c.scratch_size, reinterpret_cast<uint32_t *>(c.a.noise),
                                            reinterpret_cast<uint32_t *>(c.a.out), n, c.stream);
     }},
    {"sort",
     [](CubCall &c, int n) {
       return cub::DeviceRadixSort::SortKeys(c.scratch, c.scratch_size, c.a.noise, c.a.out, n, 0, 32, c.stream);
     }},
    {"segmented_reduce",
     [](CubCall &c, int n) {
       return cub::DeviceSegmentedReduce::Sum(c.scratch, c.scratch_size, c.a.values, c.a.out_real, n / MEAN_SEGMENT,
                                              c.a.offsets, c.a.offsets + 1, c.stream);
     }},
    {"segmented_sort",
     [](CubCall &c, int n) {
       return cub::DeviceSegmentedSort::StableSortKeys(c.scratch, c.scratch_size, c.a.noise, c.a.out, n,
                                                       n / MEAN_SEGMENT, c.a.offsets, c.a.offsets + 1, c.stream);
     }},
    {"histogram",
     [](CubCall &c, int n) {
       return cub::DeviceHistogram::HistogramEven(c.scratch, c.scratch_size, c.a.order, c.a.out, BINS + 1, 0, n, n,
                                                  c.stream);
     }},
};

class Cub : public AlgorithmTrial {
  cudaError_t (*call)(CubCall &, int);
  Stream stream;
  std::shared_ptr<float> real = mapped_value<float>();
  std::shared_ptr<char> scratch;
  CubCall args{nullptr, 0, a, real.get(), stream};

  void run() override {
    CHECK(call(args, static_cast<int>(a.n)));
    stream.wait();
    got.real = *real;
  }

public:
  explicit Cub(const Problem &problem) : AlgorithmTrial(problem), call(cub_calls.at(problem.name)) {
    CHECK(call(args, static_cast<int>(a.n))); // without scratch memory, this only says how much is needed
    scratch = device_array<char>(static_cast<int64_t>(args.scratch_size));
    args.scratch = scratch.get();
  }
};

} // namespace

std::vector<Contender> algorithm_peers(const Problem &problem) {
  std::vector<Contender> peers;
  if (problem.name == "pipeline") peers.push_back({"Thrust", trial<PlainThrustPipeline>(problem)});
  if (thrust_calls.count(problem.name)) peers.push_back({"Thrust, cached memory", trial<CachedThrust>(problem)});
  if (cub_calls.count(problem.name)) peers.push_back({"CUB", trial<Cub>(problem)});
  return peers;
}
