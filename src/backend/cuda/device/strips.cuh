// How a warp of a one-pass kernel holds its part of an array.
namespace cx_gpu::tiled {

#include "tile_shape.h"

static_assert(STRIP_WIDTH == int(WARP) && TILE_STRIPS * WARP == LAUNCH_THREADS && int(BOARD_LEVELS) <= TILE_STRIPS);

__forceinline__ u32 lane() { return threadIdx.x % WARP; }
__forceinline__ u32 warp() { return threadIdx.x / WARP; }
__forceinline__ u32 vote(bool yes) { return __ballot_sync(~0U, yes); }
__forceinline__ u32 up_to_own_lane(u32 votes) { return votes & ~0U >> (WARP - 1 - lane()); }

// Lane numbers wrap round.
template <class T> __forceinline__ T from_lane(const T &own, u32 source) {
  auto packed = pack(own);
#pragma unroll
  for (u32 &word : packed.at) word = __shfl_sync(~0U, word, source);
  return unpack<T>(packed);
}

// The sum of this lane and of the `reach` lanes before it.
template <class Sum, class Join> __forceinline__ Sum scan_lanes(Sum sum, Join join, u32 reach = lane()) {
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const Sum left = from_lane(sum, lane() - distance);
    if (distance <= reach) sum = join(left, sum);
  }
  return sum;
}

// How far such a scan reaches, if it starts again in each of some lanes.
__forceinline__ u32 lanes_since_head(u32 lanes_with_heads) {
  return lane() - (WARP - 1 - __clz(up_to_own_lane(lanes_with_heads) | 1));
}

// A block brings into the second cache what the block this much later will load. So memory stays busy while blocks wait
// for one another, which saves up to 7% on an H100. Four times as far, the lines are gone again before they are used.
constexpr u32 PREFETCH_DISTANCE = 128, CACHE_LINE_BYTES = 128;

__forceinline__ void prefetch_line(const void *p) {
#if __CUDA_ARCH__ >= 890 // most earlier GPUs have too small a cache
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(p)));
#endif
}

// ---- Strips. A set of a thread's elements is a word with a bit for each row. ----

// Has it computed here. The compiler would keep each bit of a set in a register, or put a branch round each store.
__forceinline__ u32 as_one_word(u32 word) {
  asm volatile("" : "+r"(word));
  return word;
}

struct unchanged {
  template <class T> __forceinline__ T operator()(const T &element) const { return element; }
};

template <u32 Rows> struct strip {
  static constexpr u32 ELEMENTS = Rows * WARP, AHEAD = PREFETCH_DISTANCE * TILE_STRIPS * ELEMENTS;

  u64 number, first;
  u32 count;
  bool has_strip_ahead;

  __forceinline__ strip(u32 tile, u64 n) : number(u64(tile) * TILE_STRIPS + warp()), first(number * ELEMENTS) {
    count = first >= n ? 0 : n - first < ELEMENTS ? u32(n - first) : ELEMENTS;
    has_strip_ahead = first + AHEAD + ELEMENTS <= n;
  }

  __forceinline__ bool holds(u32 row) const { return int(row * WARP) < int(count - lane()); }

  // What lies past the end is `padding`.
  template <class T, class Stored, class Convert = unchanged>
  __forceinline__ void load(T (&rows)[Rows], const Stored *array, T padding, Convert convert = {}) const {
    const Stored *column = array + first + lane();
    if (count == ELEMENTS) {
#pragma unroll
      for (u32 row = 0; row < Rows; ++row) rows[row] = convert(column[row * WARP]);
    } else {
#pragma unroll
      for (u32 row = 0; row < Rows; ++row) rows[row] = holds(row) ? convert(column[row * WARP]) : padding;
    }
    for (u32 k = 0; k < ELEMENTS * sizeof(Stored); k += WARP * CACHE_LINE_BYTES) {
      const u32 offset = k + lane() * CACHE_LINE_BYTES;
      if (has_strip_ahead && offset < ELEMENTS * sizeof(Stored))
        prefetch_line((const char *)(array + first + AHEAD) + offset);
    }
  }

  // `of_row` is called past the end too.
  template <class T, class OfRow> __forceinline__ void store(T *array, OfRow of_row) const {
    T *column = array + first + lane();
    const int left = as_one_word(count - lane()); // or the compiler would keep each test that `load` made
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) {
      const T element = of_row(row);
      if (int(row * WARP) < left) column[row * WARP] = element;
    }
  }

  template <class Key, class Test> __forceinline__ u32 matches(const Key (&rows)[Rows], Test test) const {
    u32 found = 0;
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) found |= u32(holds(row) && test(rows[row])) << row;
    return as_one_word(found);
  }

  // The elements that begin a run.
  template <class Key, class Same>
  __forceinline__ u32 heads(const Key (&rows)[Rows], const Key *keys, Same same) const {
    Key end_of_row = first > 0 && count > 0 ? keys[first - 1] : rows[0];
    u32 found = first == 0 && lane() == 0;
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) {
      const Key left = from_lane(rows[row], lane() - 1);
      found |= u32(holds(row) && !same(lane() > 0 ? left : end_of_row, rows[row])) << row;
      end_of_row = left;
    }
    return as_one_word(found);
  }
};

// ---- Shares. A lane's share is `Rows` neighbouring elements, on which it works with no help from other lanes. ----

// A warp's room in shared memory, through which rows become shares and back. Its padding spreads the lanes over the
// banks, and lets each move 16 bytes at a time.
template <class T, u32 Rows> struct alignas(16) alignas(T) strip_buffer {
  static constexpr u32 UNPADDED = 128 % sizeof(T) == 0 ? 128 / sizeof(T) : WARP;
  static constexpr u32 PADDING = 16 % sizeof(T) == 0 ? 16 / sizeof(T) : 1;

  T at[Rows * WARP + (Rows * WARP / UNPADDED + 1) * PADDING];

  __forceinline__ static u32 padded(u32 k) { return k + k / UNPADDED * PADDING; }
  __forceinline__ T &in_row(u32 row) { return (at + padded(lane()))[padded(row * WARP)]; }
  __forceinline__ T &in_share(u32 k) { return (at + padded(lane() * Rows))[padded(k)]; }

  // For a list to which each lane adds from its own share. It has room for one more than a strip.
  __forceinline__ T &in_list(u32 place) { return at[place + place / WARP]; }

  __forceinline__ void rows_to_shares(T (&elements)[Rows]) {
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) in_row(row) = elements[row];
    __syncwarp();
#pragma unroll
    for (u32 k = 0; k < Rows; ++k) elements[k] = in_share(k);
    __syncwarp();
  }
};

// A lane's share of keys with their values, and the set of those that begin a run.
template <class Key, class Value> struct keyed_share {
  static constexpr u32 ROWS = STRIP_ROWS(PAIR_BYTES(sizeof(Key), sizeof(Value)));

  strip<ROWS> own;
  Key keys[ROWS];
  Value values[ROWS];
  u32 heads;

  // The warp's buffers, which are free once this is made.
  __forceinline__ static strip_buffer<Key, ROWS> &key_buffer() {
    __shared__ strip_buffer<Key, ROWS> buffers[TILE_STRIPS];
    return buffers[warp()];
  }

  __forceinline__ static strip_buffer<Value, ROWS> &value_buffer() {
    __shared__ strip_buffer<Value, ROWS> buffers[TILE_STRIPS];
    return buffers[warp()];
  }

  template <class Stored, class Same, class Convert = unchanged>
  __forceinline__ keyed_share(const Key *all_keys, const Stored *in, u64 n, Same same, const Value &padding,
                              Convert convert = {})
      : own(blockIdx.x, n) {
    // It also pads the strip, since a comparator may take only real keys.
    const Key before_strip = all_keys[own.first > 0 && own.count > 0 ? own.first - 1 : 0];
    own.load(keys, all_keys, before_strip);
    own.load(values, in, padding, convert);
    key_buffer().rows_to_shares(keys);
    value_buffer().rows_to_shares(values);

    const Key left = from_lane(keys[ROWS - 1], lane() - 1);
    heads = !same(lane() > 0 ? left : before_strip, keys[0]) || (own.first == 0 && lane() == 0);
#pragma unroll
    for (u32 k = 1; k < ROWS; ++k) heads |= u32(!same(keys[k - 1], keys[k])) << k;
    const int held = int(own.count - lane() * ROWS);
    heads = as_one_word(held <= 0 ? 0 : held < int(ROWS) ? heads & ((1U << held) - 1) : heads);
  }
};

} // namespace cx_gpu::tiled
