// A dot product in one launch.
#pragma once

#include "gpu/device.cuh"

class Dot {
  int64_t pairs;
  int blocks;
  std::shared_ptr<double> parts;
  std::shared_ptr<unsigned> arrivals;

public:
  // `n` is even.
  explicit Dot(int64_t n);

  // The vectors are 16-byte aligned. `result` is anywhere that the device can write.
  void launch(const Stream &stream, const double *u, const double *v, double *result) const;
};

// For kernels that move 16 bytes at a time.
inline int64_t pairs_in(int64_t n) {
  if (n % 2 != 0) throw std::invalid_argument("the hand-written kernels need an even length");
  return n / 2;
}
__host__ __device__ inline double2 *as_pairs(double *v) { return reinterpret_cast<double2 *>(v); }
inline const double2 *as_pairs(const double *v) { return reinterpret_cast<const double2 *>(v); }
