// The contenders that nvcc compiles.
#pragma once

#include "inputs/fields.hpp"
#include "inputs/poisson.hpp"

// Prints which GPU is measured, or returns false and prints why there is none.
bool introduce_gpu();

std::vector<Contender> cg_baselines(const CgProblem &problem);
Contender cg_by_libraries(const CgProblem &problem);
std::vector<Contender> maxwell_baselines(const MaxwellProblem &problem);

// The time that `bytes_per_item` of reads and writes take, for each item, at the bandwidth of a large copy.
Contender copy_baseline(const Row &row);

struct DeviceNoise {
  explicit DeviceNoise(int64_t count);

  std::shared_ptr<double> values;
};

// Of an array in device memory that no running work writes.
Result device_digest(const double *values, int64_t count);

// Three vectors of noise in device memory. All contenders of a row use the same ones.
struct DeviceVectors {
  explicit DeviceVectors(int64_t count);

  // Fills `a` with NaNs, has `run_triad` set it to b + triad_scale * c, and returns a digest of it.
  Result triad_result(const std::function<void()> &run_triad) const;

  int64_t n;
  std::shared_ptr<double> a, b, c;
};

constexpr double triad_scale = 0.375;

std::vector<Contender> triad_baselines(const Shared<DeviceVectors> &vectors);
std::vector<Contender> dot_baselines(const Shared<DeviceVectors> &vectors); // of b and c
