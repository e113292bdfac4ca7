// The board, on which tiles post their sums. Level k holds the sums of 32^k tiles, so a tile needs at most 31 sums from
// each level, and no chain of tiles waits one for another. Each 32 bits are posted with a mark that they are there.
// A tile waits only for blocks with lower numbers, which a GPU starts first; CUB relies on that too.
namespace cx_gpu::tiled {

struct never {
  template <class T> __forceinline__ bool operator()(const T &) const { return false; }
};

template <class Sum, class Join> struct board {
  using packed = words_of<Sum>;
  static constexpr u32 WORDS = sizeof(packed) / sizeof(u32), DIGIT_BITS = 5;

  u64 *memory;
  Sum identity;
  Join join;

  __forceinline__ u64 *entry(u32 level, u32 place) const {
#pragma unroll
    for (u32 below = 0; below < BOARD_LEVELS - 1; ++below)
      if (below < level) place += (gridDim.x >> DIGIT_BITS * below) + 1;
    return memory + u64(place) * WORDS;
  }

  __forceinline__ void post(u32 level, u32 tile, const Sum &sum) const {
    const packed words = pack(sum);
    u64 *at = entry(level, tile >> DIGIT_BITS * level);
#pragma unroll
    for (u32 k = 0; k < WORDS; ++k) store_relaxed(at + k, FULL | words.at[k]);
  }

  __forceinline__ Sum await(const u64 *at) const {
    for (packed words;; __nanosleep(100)) {
      u64 marks = FULL;
#pragma unroll
      for (u32 k = 0; k < WORDS; ++k) {
        const u64 word = load_relaxed(at + k);
        words.at[k] = u32(word);
        marks &= word;
      }
      if (marks) return unpack<Sum>(words);
    }
  }

  // In lane 0: what `level` adds to the sum before `tile`.
  __forceinline__ Sum read_level(u32 level, u32 tile) const {
    const u32 place = tile >> DIGIT_BITS * level, digit = place % WARP;
    Sum part = lane() < digit ? await(entry(level, place - digit + lane())) : identity;
    for (u32 distance = 1; distance < digit; distance *= 2) part = join(part, from_lane(part, lane() + distance));
    return part;
  }

  // The sum of all before this warp's strip, whose own sum is `of_strip`. `restarts(sum)` says that joining anything
  // in front of `sum` would leave it as it is.
  template <class Restarts = never>
  __forceinline__ Sum sum_before(u32 tile, const Sum &of_strip, Restarts restarts = {}) const {
    __shared__ packed strips[TILE_STRIPS], levels[BOARD_LEVELS];
    if (lane() == 0) strips[warp()] = pack(of_strip);
    __syncthreads();
    Sum within = identity, total = identity, before = identity;
#pragma unroll
    for (u32 k = 0; k < TILE_STRIPS; ++k) {
      if (k == warp()) within = total;
      total = join(total, unpack<Sum>(strips[k]));
    }
    const u32 levels_ended = threadIdx.x == 0 ? (__ffs(tile + 1) - 1) / DIGIT_BITS : 0;
    if (threadIdx.x == 0) post(0, tile, total);
    if (tile > 0 && restarts(total)) {
#pragma unroll 1
      for (u32 level = 1; level <= levels_ended; ++level) post(level, tile, total);
      const Sum previous = await(entry(0, tile - 1));
      if (restarts(previous)) return join(previous, within);
    }
    if (warp() < BOARD_LEVELS) {
      const Sum part = read_level(warp(), tile);
      if (levels_ended > 0) post(1, tile, join(part, total));
      if (lane() == 0) levels[warp()] = pack(part);
    }
    __syncthreads();
#pragma unroll
    for (u32 level = 0; level < BOARD_LEVELS; ++level) {
      if (level > 1 && level <= levels_ended) post(level, tile, join(before, total));
      before = join(unpack<Sum>(levels[level]), before);
    }
    return join(before, within);
  }
};

struct plus {
  template <class T> __forceinline__ T operator()(T a, T b) const { return a + b; }
};

struct counting_board : board<u64, plus> {
  __forceinline__ explicit counting_board(void *words) : board{(u64 *)words, 0, {}} {}

  // How many elements were chosen before this strip, which chose `own`. The last strip stores how many there are.
  __forceinline__ u64 chosen_before(u32 tile, u32 own, long *count) const {
    const u64 before = sum_before(tile, own);
    if (tile == gridDim.x - 1 && threadIdx.x == LAUNCH_THREADS - 1) *count = long(before + own);
    return before;
  }
};

} // namespace cx_gpu::tiled
