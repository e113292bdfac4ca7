// What every generated kernel is made of: walking a range, merging the results of a block, and copying.
// It follows the dialect of a back end, as backend/gpu/device.h says.
namespace cx_gpu {

#include "abi.h"

// ---- A kernel's arguments, whose types only its own code knows ----

template <u32 Bytes, u32 Alignment> union alignas(Alignment) arguments {
  gpu_space space;
  unsigned char bytes[Bytes];
};

// The offset is a constant. In a packed struct, it may not be aligned.
template <class Arguments> CX_GPU_INLINE const void *pointer_at(const Arguments &a, u32 offset) {
  if (offset % sizeof(void *) == 0) return *(const void *const *)(a.bytes + offset);
  const void *target;
  memcpy(&target, a.bytes + offset, sizeof target);
  return target;
}

template <class Arguments> CX_GPU_INLINE void point(Arguments &a, u32 offset, const void *target) {
  if (offset % sizeof(void *) == 0) *(const void **)(a.bytes + offset) = target;
  else memcpy(a.bytes + offset, &target, sizeof target);
}

// A number of 4 or 8 bytes, from another kernel's arguments. One that is not aligned is left alone.
template <u32 Bytes, class To, class From> CX_GPU_INLINE void take(To &to, u32 offset, const From &from, u32 source) {
  if ((offset | source) % Bytes) return;
  if constexpr (Bytes == sizeof(u32)) *(u32 *)(to.bytes + offset) = *(const u32 *)(from.bytes + source);
  else *(u64 *)(to.bytes + offset) = *(const u64 *)(from.bytes + source);
}

CX_GPU_INLINE u32 read_from_host(const u32 *word) { return *(const volatile u32 *)word; }

// ---- Accumulators ----

// The accumulators of a pass that has none. Any others start as identities, and have a `merge`.
struct no_sums {};

// Accumulators as they travel between threads.
template <int Count> struct alignas(Count % 2 ? 4 : 8) words { u32 at[Count]; };
template <class Sums> using words_of = words<(sizeof(Sums) + 3) / 4>;

template <class Sums> CX_GPU_INLINE words_of<Sums> pack(const Sums &sums) {
  words_of<Sums> packed = {};
  memcpy(&packed, &sums, sizeof sums);
  return packed;
}

template <class Sums> CX_GPU_INLINE Sums unpack(words_of<Sums> packed) {
  Sums sums;
  memcpy(&sums, &packed, sizeof sums);
  return sums;
}

// Between blocks, each of those words travels in 64 bits, with this mark that it has arrived.
constexpr u64 FULL = 1ULL << 32;

// Large accumulators lie in local memory, where a GPU reserves room for each copy in every thread that it can hold. So
// they are never packed: they travel in loops, and through block memory in pieces.
template <class Sums> constexpr bool IS_LARGE = sizeof(Sums) > 640;

template <bool IsAligned> struct unit_by_alignment { using type = u32; };
template <> struct unit_by_alignment<false> { using type = unsigned char; };
template <class Sums> using moved_unit = typename unit_by_alignment<alignof(Sums) % 4 == 0>::type;

// `parts` has room for the sums of each block.
template <class Sums> CX_GPU_INLINE void put_part(char *parts, u32 block, const Sums &sums) {
  if constexpr (IS_LARGE<Sums>) ((Sums *)parts)[block] = sums;
  else ((words_of<Sums> *)parts)[block] = pack(sums);
}

template <class Sums> CX_GPU_INLINE void merge_part(Sums &sums, const char *parts, u32 block) {
  if constexpr (IS_LARGE<Sums>) sums.merge(((const Sums *)parts)[block]);
  else sums.merge(unpack<Sums>(((const words_of<Sums> *)parts)[block]));
}

template <class Sums> CX_GPU_NEVER_INLINE void merge_large_warp(Sums &sums, u32 lanes) {
  using unit = moved_unit<Sums>;
  Sums theirs;
#pragma unroll 1
  for (u32 distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll 4
    for (u32 k = 0; k < sizeof sums / sizeof(unit); ++k)
      ((unit *)&theirs)[k] = unit(from_later_lane(((unit *)&sums)[k], distance));
    sums.merge(theirs);
  }
}

// Leaves the total of the first `Lanes` lanes in lane 0. The order is fixed, so the bits are too.
template <u32 Lanes = WARP, class Sums> CX_GPU_INLINE void merge_warp(Sums &sums) {
  if constexpr (IS_LARGE<Sums>) {
    merge_large_warp(sums, Lanes);
  } else {
#pragma unroll
    for (u32 distance = Lanes / 2; distance > 0; distance /= 2) {
      auto theirs = pack(sums);
#pragma unroll
      for (u32 &word : theirs.at) word = from_later_lane(word, distance);
      sums.merge(unpack<Sums>(theirs));
    }
  }
}

// Shared memory, one for each size and purpose. A barrier must stand between two uses.
enum purpose { FOR_WARPS, FOR_BLOCKS };
template <class Words, purpose> CX_GPU_INLINE Words *stage() {
  CX_GPU_BLOCK_MEMORY Words places[WARP];
  return places;
}

// As merge_block.
template <class Sums> CX_GPU_NEVER_INLINE void merge_large_block(Sums &sums, u32 warps) {
  using unit = moved_unit<Sums>;
  constexpr u32 PIECE = 128, UNITS = sizeof sums / sizeof(unit);
  auto *places = stage<words<PIECE>, FOR_WARPS>();
  merge_warp(sums);
#pragma unroll 1
  for (u32 first = 0; first < UNITS; first += PIECE) {
    unit *const own = (unit *)&sums + first;
    const u32 count = UNITS - first < PIECE ? UNITS - first : PIECE;
    for (u32 k = 0; k < count && thread_index() % WARP == 0; ++k) places[thread_index() / WARP].at[k] = own[k];
    sync_block();
    for (u32 k = 0; k < count && thread_index() < warps; ++k) own[k] = unit(places[thread_index()].at[k]);
    sync_block();
  }
  if (thread_index() >= WARP) return;
  if (thread_index() >= warps) sums = Sums();
  merge_warp(sums);
}

// A barrier for the block, which leaves the total of its first `warps` warps in thread 0.
template <purpose Purpose = FOR_WARPS, class Sums>
CX_GPU_INLINE void merge_block(Sums &sums, u32 warps = block_threads() / WARP) {
  if constexpr (__is_empty(Sums)) {
    sync_block();
  } else if constexpr (IS_LARGE<Sums>) {
    merge_large_block(sums, warps);
  } else {
    auto *places = stage<words_of<Sums>, Purpose>();
    if (Purpose == FOR_WARPS || thread_index() / WARP < warps) {
      merge_warp(sums);
      if (thread_index() % WARP == 0) places[thread_index() / WARP] = pack(sums);
    }
    sync_block();
    if (thread_index() >= WARP) return;
    sums = thread_index() < warps ? unpack<Sums>(places[thread_index()]) : Sums();
    merge_warp(sums);
  }
}

// ---- Ranges ----

// `n` has its top bit clear.
CX_GPU_INLINE u64 divide(u64 n, u64 magic, u32 shift) { return multiply_high(2 * n, magic) >> shift; }
CX_GPU_INLINE u32 divide(u32 n, u64 magic, u32 shift) { return multiply_high(2 * n, u32(magic >> 32) + 1) >> shift; }

struct indices {
  long plane, row, col;
};

// Of iteration number `at`, from the range's corner.
template <int Rank, class Index> CX_GPU_INLINE indices offsets_of(const gpu_space &space, Index at) {
  Index plane = 0, row = 0;
  if (Rank > 1) {
    row = divide(at, space.cols_magic, space.cols_shift);
    at -= row * Index(space.cols);
  }
  if (Rank > 2) {
    plane = divide(row, space.rows_magic, space.rows_shift);
    row -= plane * Index(space.rows);
  }
  return {long(plane), long(row), long(at)};
}

template <int Rank, class Index> CX_GPU_INLINE indices indices_of(const gpu_space &space, Index at) {
  const indices by = offsets_of<Rank>(space, at);
  return {long(space.begin[0] + by.plane), long(space.begin[1] + by.row), long(space.begin[2] + by.col)};
}

template <int Rank> CX_GPU_INLINE indices indices_of(const gpu_parts &parts, u64 at) {
  const gpu_space *space = parts.spaces;
#pragma unroll
  for (int k = 0; k < MAX_RANGE_PARTS - 1; ++k)
    if (space == parts.spaces + k && at >= parts.spaces[k].count) at -= parts.spaces[k].count, ++space;
  return indices_of<Rank>(*space, at);
}

CX_GPU_INLINE u64 limited_count(const gpu_space &space, long long limit) {
  return limit < 0 ? 0 : u64(limit) < space.count ? limit : space.count;
}

CX_GPU_INLINE u64 limited_count(const gpu_space &space) { return limited_count(space, *space.limit); }

// ---- Copies ----

template <class Unit, bool in_rows> CX_GPU_INLINE void copy_units(const gpu_copy &job, u64 first, u64 stride) {
#pragma unroll 1
  for (u64 at = first; at < job.bytes / sizeof(Unit); at += stride) {
    const u64 row = in_rows ? at / (job.row_bytes / sizeof(Unit)) : 0;
    const u64 col = at - row * (job.row_bytes / sizeof(Unit));
    ((Unit *)(job.dst + row * job.dst_pitch))[col] = ((const Unit *)(job.src + row * job.src_pitch))[col];
  }
}

template <bool in_rows> CX_GPU_INLINE void copy_part(const gpu_copy &job, u64 first, u64 stride) {
  const u64 misalignment =
      u64(job.dst) | u64(job.src) | (in_rows ? job.row_bytes | job.dst_pitch | job.src_pitch : job.bytes);
  if (misalignment % sizeof(widest_unit) == 0) copy_units<widest_unit, in_rows>(job, first, stride);
  else if (misalignment % sizeof(u64) == 0) copy_units<u64, in_rows>(job, first, stride);
  else if (misalignment % sizeof(u32) == 0) copy_units<u32, in_rows>(job, first, stride);
  else copy_units<char, in_rows>(job, first, stride);
}

CX_GPU_INLINE void copy_alone(const gpu_copy &job) { copy_part<false>(job, 0, 1); }

template <bool in_rows> CX_GPU_INLINE void copy_together(const gpu_copy &job) {
  copy_part<in_rows>(job, u64(block_index()) * block_threads() + thread_index(), u64(block_count()) * block_threads());
}

} // namespace cx_gpu
