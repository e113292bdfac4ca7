// What every generated kernel is made of: walking a range, merging the results of a block, and copying.
namespace cx_gpu {

#include "abi.h"

using u32 = unsigned;
using u64 = unsigned long long;

constexpr u32 WARP = 32;

// ---- A kernel's arguments, whose types only its own code knows ----

template <u32 Bytes, u32 Alignment> union alignas(Alignment) arguments {
  gpu_space space;
  unsigned char bytes[Bytes];
};

template <class Arguments> __forceinline__ const void *pointer_at(const Arguments &a, u32 offset) {
  return *(const void *const *)(a.bytes + offset);
}

template <class Arguments> __forceinline__ void point(Arguments &a, u32 offset, const void *target) {
  *(const void **)(a.bytes + offset) = target;
}

__forceinline__ u32 read_from_host(const u32 *word) { return *(const volatile u32 *)word; }

// ---- Accumulators ----

// The accumulators of a pass that has none. Any others start as identities, and have a `merge`.
struct no_sums {};

// Accumulators as they travel between threads.
template <int Count> struct alignas(Count % 2 ? 4 : 8) words { u32 at[Count]; };
template <class Sums> using words_of = words<(sizeof(Sums) + 3) / 4>;

template <class Sums> __forceinline__ words_of<Sums> pack(const Sums &sums) {
  words_of<Sums> packed = {};
  memcpy(&packed, &sums, sizeof sums);
  return packed;
}

template <class Sums> __forceinline__ Sums unpack(words_of<Sums> packed) {
  Sums sums;
  memcpy(&sums, &packed, sizeof sums);
  return sums;
}

// Leaves the total of the first `Lanes` lanes in lane 0. The order is fixed, so the bits are too.
template <u32 Lanes = WARP, class Sums> __forceinline__ void merge_warp(Sums &sums) {
#pragma unroll
  for (u32 distance = Lanes / 2; distance > 0; distance /= 2) {
    auto theirs = pack(sums);
#pragma unroll
    for (u32 &word : theirs.at) word = __shfl_down_sync(~0U, word, distance);
    sums.merge(unpack<Sums>(theirs));
  }
}

// Shared memory, one for each size and purpose. A barrier must stand between two uses.
enum purpose { FOR_WARPS, FOR_BLOCKS };
template <class Words, purpose> __forceinline__ Words *stage() {
  __shared__ Words places[WARP];
  return places;
}

// A barrier for the block, which leaves the total of its first `warps` warps in thread 0.
template <purpose Purpose = FOR_WARPS, class Sums>
__forceinline__ void merge_block(Sums &sums, u32 warps = blockDim.x / WARP) {
  if constexpr (__is_empty(Sums)) {
    __syncthreads();
  } else {
    auto *places = stage<words_of<Sums>, Purpose>();
    if (Purpose == FOR_WARPS || threadIdx.x / WARP < warps) {
      merge_warp(sums);
      if (threadIdx.x % WARP == 0) places[threadIdx.x / WARP] = pack(sums);
    }
    __syncthreads();
    if (threadIdx.x >= WARP) return;
    sums = threadIdx.x < warps ? unpack<Sums>(places[threadIdx.x]) : Sums();
    merge_warp(sums);
  }
}

// ---- Ranges ----

// `n` has its top bit clear.
__forceinline__ u64 divide(u64 n, u64 magic, u32 shift) { return __umul64hi(2 * n, magic) >> shift; }
__forceinline__ u32 divide(u32 n, u64 magic, u32 shift) { return __umulhi(2 * n, u32(magic >> 32) + 1) >> shift; }

struct indices {
  long plane, row, col;
};

// Of iteration number `at` of the whole range.
template <int Rank, class Index> __forceinline__ indices indices_of(const gpu_space &space, Index at) {
  Index plane = 0, row = 0;
  if (Rank > 1) {
    row = divide(at, space.cols_magic, space.cols_shift);
    at -= row * Index(space.cols);
  }
  if (Rank > 2) {
    plane = divide(row, space.rows_magic, space.rows_shift);
    row -= plane * Index(space.rows);
  }
  return {long(space.begin[0] + plane), long(space.begin[1] + row), long(space.begin[2] + at)};
}

__forceinline__ u64 limited_count(const gpu_space &space) {
  const long long limit = *space.limit;
  return limit < 0 ? 0 : u64(limit) < space.count ? limit : space.count;
}

// ---- Copies ----

template <class Unit> __forceinline__ void copy_units(const gpu_copy &job, u64 first, u64 stride) {
#pragma unroll 1
  for (u64 at = first; at < job.bytes / sizeof(Unit); at += stride) ((Unit *)job.dst)[at] = ((const Unit *)job.src)[at];
}

__forceinline__ void copy_part(const gpu_copy &job, u64 first, u64 stride) {
  const u64 misalignment = u64(job.dst) | u64(job.src) | job.bytes;
  if (misalignment % sizeof(uint4) == 0) copy_units<uint4>(job, first, stride);
  else if (misalignment % sizeof(u64) == 0) copy_units<u64>(job, first, stride);
  else if (misalignment % sizeof(u32) == 0) copy_units<u32>(job, first, stride);
  else copy_units<char>(job, first, stride);
}

__forceinline__ void copy_alone(const gpu_copy &job) { copy_part(job, 0, 1); }

__forceinline__ void copy_together(const gpu_copy &job) {
  copy_part(job, u64(blockIdx.x) * blockDim.x + threadIdx.x, u64(gridDim.x) * blockDim.x);
}

} // namespace cx_gpu
