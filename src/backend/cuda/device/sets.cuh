// The set operations. A block takes the keys between two cuts into shared memory, and each thread walks a share of
// their merge. algorithm/teams/sets.h has the searching and the walking.
namespace cx_gpu::tiled {

struct set_cut {
  long a, b;
};

// Places in a tile, which holds keys of `a` and then keys of `b`.
struct tile_cut {
  int a, b;
};

// Arrays that are not sorted can give any cuts.
__forceinline__ int length_between(long begin, long end, int most) {
  return end < begin ? 0 : end - begin < most ? int(end - begin) : most;
}

// Where the two parts of a tile of `size` keys end.
__forceinline__ tile_cut ends_between(set_cut begin, set_cut end, int size) {
  const int of_a = length_between(begin.a, end.a, size);
  return {of_a, of_a + length_between(begin.b, end.b, size - of_a)};
}

// All of a thread's loads are in flight together.
template <int Share, class Key>
__forceinline__ void stage_sets(Key *tile, const Key *a, const Key *b, set_cut begin, tile_cut ends) {
  constexpr int THREADS = LAUNCH_THREADS;
  const int left_in_a = ends.a - int(threadIdx.x), left = ends.b - int(threadIdx.x);
  const Key *in_a = a + begin.a + threadIdx.x, *in_b = b + begin.b - left_in_a;
  Key held[Share];
#pragma unroll
  for (int k = 0; k < Share; ++k)
    held[k] = k * THREADS < left ? (k * THREADS < left_in_a ? in_a : in_b)[k * THREADS] : Key{};
#pragma unroll
  for (int k = 0; k < Share; ++k) tile[threadIdx.x + k * THREADS] = held[k];
}

// A thread for each line of the tile between `cuts[0]` and `cuts[1]`.
template <int Size, class Key> __forceinline__ void prefetch_sets(const Key *a, const Key *b, const set_cut *cuts) {
  const int at = threadIdx.x * (CACHE_LINE_BYTES / sizeof(Key));
  if (at >= Size) return;
  const tile_cut ends = ends_between(cuts[0], cuts[1], Size);
  if (at < ends.b) prefetch_line(at < ends.a ? a + cuts[0].a + at : b + cuts[0].b + (at - ends.a));
}

// `find(cut, tile, ends, count)` sets the cut after `count` merged keys. `walk(keys, tile, from, to)` sets the key of
// each step, and returns a bit for each that is kept. Nothing is written beyond `room`.
template <int Share, class Key, class Find, class Walk>
__forceinline__ void set_operation(Key *out, u64 room, const Key *a, const Key *b, const set_cut *cuts, void *memory,
                                   long *count, Find find, Walk walk) {
  constexpr int SIZE = Share * LAUNCH_THREADS;
  __shared__ Key tile[SIZE + 1]; // a walk reads one key ahead
  __shared__ tile_cut starts[LAUNCH_THREADS + 1];
  const set_cut begin = cuts[blockIdx.x];
  const tile_cut ends = ends_between(begin, cuts[blockIdx.x + 1], SIZE);
  if (const u32 later = blockIdx.x + PREFETCH_DISTANCE; later < gridDim.x) prefetch_sets<SIZE>(a, b, cuts + later);
  stage_sets<Share>(tile, a, b, begin, ends);
  __syncthreads();
  tile_cut from = {}; // a comparator that fails leaves it so
  find(from, tile, ends, int(threadIdx.x) * Share);
  starts[threadIdx.x] = from;
  if (threadIdx.x == 0) starts[LAUNCH_THREADS] = ends;
  __syncthreads();
  Key keys[Share] = {};
  const u32 kept = as_one_word(walk(keys, tile, from, starts[threadIdx.x + 1]));
  const u32 end_place = scan_lanes(u32(__popc(kept)), plus()), of_warp = from_lane(end_place, WARP - 1);
  const u64 before = counting_board(memory).chosen_before(blockIdx.x, of_warp, count);

  // That had a barrier, so no thread still reads the tile.
  Key *const packed = tile + warp() * WARP * Share, *place = packed + end_place - __popc(kept);
#pragma unroll
  for (int k = 0; k < Share; ++k)
    if (kept & 1U << k) *place++ = keys[k];
  __syncwarp();
  const int left = length_between(before, room, of_warp) - int(lane());
  Key *const column = out + before + lane();
#pragma unroll
  for (int row = 0; row < Share; ++row) {
    const Key key = packed[row * WARP + lane()];
    if (row * int(WARP) < left) column[row * WARP] = key;
  }
}

} // namespace cx_gpu::tiled
