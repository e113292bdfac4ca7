// Input data and the digest of results. Zeros would hide wrong indices, and can run faster than real data.
#pragma once

#include "harness/row.hpp"

#ifdef __CUDACC__
#define ON_BOTH_SIDES __host__ __device__
#else
#define ON_BOTH_SIDES
#endif

// A number in [-1, 1) that looks random. Each `stream` is another sequence.
ON_BOTH_SIDES inline double noise(uint64_t stream, uint64_t index) {
  uint64_t bits = (index + (stream << 40) + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 31)) * 0xd6e8feb86659fd93;
  bits ^= bits >> 32;
  return static_cast<double>(bits >> 11) * 0x1p-52 - 1;
}

template <class T> void fill_with_noise(T *values, int64_t count, uint64_t stream) {
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<T>(noise(stream, i));
}

// Every element counts towards one of a prime number of sums, so that no row or column of a grid falls in just one.
template <class T> Result digest(const T *values, int64_t count) {
  constexpr int64_t sum_count = 1021;
  Result sums(sum_count);
  for (int64_t i = 0; i < count; ++i) sums[i % sum_count] += values[i];
  return sums;
}
