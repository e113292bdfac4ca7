// Selection, scans and reduction by key in one pass. Every thread of a block calls these together.
// The order in which sums are joined depends on the size alone, so floating-point results repeat.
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

// ---- Strips. A set of a thread's elements is a word with a bit for each row. ----

// Has it computed here. The compiler would keep each bit of a set in a register, or put a branch round each store.
__forceinline__ u32 as_one_word(u32 word) {
  asm volatile("" : "+r"(word));
  return word;
}

template <u32 Rows> struct strip {
  u64 number, first;
  u32 count;

  __forceinline__ strip(u32 tile, u64 n) : number(u64(tile) * TILE_STRIPS + warp()), first(number * Rows * WARP) {
    count = first >= n ? 0 : n - first < Rows * WARP ? u32(n - first) : Rows * WARP;
  }

  __forceinline__ bool holds(u32 row) const { return int(row * WARP) < int(count - lane()); }

  __forceinline__ u32 held() const {
    const u32 rows = (count + WARP - 1 - lane()) / WARP;
    return u32((1ULL << rows) - 1);
  }

  // What lies past the end is `padding`.
  template <class T, class Stored> __forceinline__ void load(T (&rows)[Rows], const Stored *array, T padding) const {
    const Stored *column = array + first + lane();
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) rows[row] = holds(row) ? T(column[row * WARP]) : padding;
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

// ---- The board. Level k holds the sums of 32^k tiles, so a tile needs at most 31 sums from each level, and no chain
// of tiles waits one for another. Each 32 bits are posted with a mark that they are there. ----

template <class Sum, class Join> struct board {
  using packed = words_of<Sum>;
  static constexpr u32 WORDS = sizeof(packed) / sizeof(u32), DIGIT_BITS = 5;

  u64 *memory;
  Sum identity;
  Join join;

  // Blocks may start in any order. This way a tile waits only for blocks that have started.
  __forceinline__ u32 take_tile() const {
    __shared__ u32 ticket;
    if (threadIdx.x == 0) ticket = atomicAdd((u32 *)memory, 1U);
    __syncthreads();
    return ticket;
  }

  __forceinline__ u64 *entry(u32 level, u32 place) const {
    for (u32 below = 0; below < level; ++below) place += (gridDim.x >> DIGIT_BITS * below) + 1;
    return memory + 1 + u64(place) * WORDS;
  }

  __forceinline__ void post(u32 level, u32 tile, const Sum &sum) const {
    const packed words = pack(sum);
    u64 *at = entry(level, tile >> DIGIT_BITS * level);
#pragma unroll
    for (u32 k = 0; k < WORDS; ++k)
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(at + k), "l"(1ULL << 32 | words.at[k]) : "memory");
  }

  __forceinline__ Sum await(const u64 *at) const {
    for (packed words;; __nanosleep(100)) {
      u32 posted = 1;
#pragma unroll
      for (u32 k = 0; k < WORDS; ++k) {
        u64 word;
        asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(at + k) : "memory");
        words.at[k] = u32(word);
        posted &= u32(word >> 32);
      }
      if (posted) return unpack<Sum>(words);
    }
  }

  // In lane 0: what `level` adds to the sum before `tile`.
  __forceinline__ Sum read_level(u32 level, u32 tile) const {
    const u32 place = tile >> DIGIT_BITS * level, digit = place % WARP;
    Sum part = lane() < digit ? await(entry(level, place - digit + lane())) : identity;
    for (u32 distance = 1; distance < digit; distance *= 2) part = join(part, from_lane(part, lane() + distance));
    return part;
  }

  // The sum of all before this warp's strip, whose own sum is `of_strip`.
  __forceinline__ Sum sum_before(u32 tile, const Sum &of_strip) const {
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
  __forceinline__ u64 operator()(u64 a, u64 b) const { return a + b; }
};

struct counting_board : board<u64, plus> {
  __forceinline__ explicit counting_board(void *words) : board{(u64 *)words, 0, {}} {}

  // How many elements were chosen before this strip. The last strip stores how many there are in all.
  __forceinline__ u64 chosen_before(u32 tile, u32 chosen, long *count) const {
    u32 own = __popc(chosen);
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) own += from_lane(own, lane() ^ distance);
    const u64 before = sum_before(tile, own);
    if (tile == gridDim.x - 1 && threadIdx.x == LAUNCH_THREADS - 1) *count = long(before + own);
    return before;
  }
};

// ---- Selection ----

template <class Key, u32 Rows> __forceinline__ void write_chosen(Key *out, const Key (&rows)[Rows], u32 chosen) {
  asm("" : "+l"(out)); // so that each address is one 32-bit multiply and add
  int last = -1;
#pragma unroll
  for (u32 row = 0; row < Rows; ++row) {
    const bool is_chosen = chosen & 1U << row;
    const u32 votes = vote(is_chosen);
    const int place = as_one_word(last + __popc(up_to_own_lane(votes)));
    if (is_chosen) out[place] = rows[row];
    last += __popc(votes);
  }
}

// `choose(strip, rows)` returns the elements to keep. `out` may be `in`: a tile is read before its count is posted.
template <class Key, class Choose>
__forceinline__ void select(Key *out, const Key *in, u64 n, void *memory, long *count, Choose choose) {
  const counting_board counts(memory);
  const u32 tile = counts.take_tile();
  const strip<STRIP_ROWS(sizeof(Key))> own(tile, n);
  Key rows[STRIP_ROWS(sizeof(Key))];
  own.load(rows, in, Key{});
  const u32 chosen = choose(own, rows);
  if (out == in) __threadfence();
  write_chosen(out + counts.chosen_before(tile, chosen, count), rows, chosen);
}

template <class Key, class Keeps>
__forceinline__ void copy_if(Key *out, const Key *in, u64 n, void *memory, long *count, Keeps keeps) {
  select(out, in, n, memory, count, [&]<u32 Rows>(const strip<Rows> &own, const Key(&rows)[Rows]) {
    u32 chosen = 0;
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) chosen |= u32(own.holds(row) && keeps(rows[row])) << row;
    return as_one_word(chosen);
  });
}

template <class Key, class Same>
__forceinline__ void unique(Key *out, const Key *in, u64 n, void *memory, long *count, Same same) {
  select(out, in, n, memory, count, [&](const auto &own, const auto &rows) { return own.heads(rows, in, same); });
}

// ---- Sums ----

// Replaces each element by the sum up to it, from the latest of `heads` or else from the start of the strip.
template <class Sum, u32 Rows, class Join>
__forceinline__ void scan_strip(Sum (&rows)[Rows], u32 heads, const Sum &identity, Join join) {
  Sum carried = identity;
#pragma unroll
  for (u32 row = 0; row < Rows; ++row) {
    const u32 earlier_heads = up_to_own_lane(vote(heads >> row & 1));
    const u32 reach = lane() - (WARP - 1 - __clz(earlier_heads | 1));
    Sum sum = join(identity, rows[row]); // as in the generic version, where CX_MIN passes over a NaN
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
      const Sum left = from_lane(sum, lane() - distance);
      if (distance <= reach) sum = join(left, sum);
    }
    rows[row] = earlier_heads ? sum : join(carried, sum);
    carried = from_lane(rows[row], WARP - 1);
  }
}

template <class Sum, class Value, class Join>
__forceinline__ void scan(Sum *out, const Value *in, u64 n, bool exclusive, void *memory, Sum identity, Join join) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Sum));
  const board<Sum, Join> sums = {(u64 *)memory, identity, join};
  const u32 tile = sums.take_tile();
  const strip<ROWS> own(tile, n);
  Sum rows[ROWS];
  own.load(rows, in, identity);
  scan_strip(rows, 0, identity, join);
  const Sum before = sums.sum_before(tile, from_lane(rows[ROWS - 1], WARP - 1));
  Sum *column = out + own.first + lane();
  Sum end_of_row = before;
#pragma unroll
  for (u32 row = 0; row < ROWS; ++row) {
    Sum sum = join(before, rows[row]);
    if (exclusive) {
      const Sum left = from_lane(sum, lane() - 1);
      sum = lane() > 0 ? left : end_of_row;
      end_of_row = left;
    }
    if (own.holds(row)) column[row * WARP] = sum;
  }
}

// What comes before the first head of each strip belongs to a run of an earlier one, and is added to that later.
template <class Sum> struct leftovers {
  long *runs; // -1 where a strip begins with a head
  Sum *sums;
};

// Calls `finish(row, k, sum)` at the strip's last element of the k-th run that begins in it, and keeps the leftover.
template <class Sum, u32 Rows, class Join, class Finish>
__forceinline__ void fold_runs(const strip<Rows> &own, Sum (&rows)[Rows], u32 heads, long open_run, leftovers<Sum> left,
                               const Sum &identity, Join join, Finish finish) {
  if (lane() == 0 && own.count > 0) {
    left.runs[own.number] = heads & 1 ? -1 : open_run;
    if (heads & 1) left.sums[own.number] = identity;
  }
  scan_strip(rows, heads, identity, join);
  const u32 next = from_lane(heads | ~own.held(), lane() + 1);
  const u32 tails = own.held() & (lane() < WARP - 1 ? next : next >> 1 | 1U << (Rows - 1));
  int last = -1;
#pragma unroll
  for (u32 row = 0; row < Rows; ++row) {
    const u32 votes = vote(heads >> row & 1);
    const int run = last + __popc(up_to_own_lane(votes));
    last += __popc(votes);
    if (!(tails >> row & 1)) continue;
    if (run >= 0) finish(row, run, rows[row]);
    else left.sums[own.number] = rows[row];
  }
}

template <class Key, class Sum, class Value, class Same, class Join>
__forceinline__ void reduce_by_key(Key *out_keys, Sum *out, const Key *keys, const Value *in, u64 n, void *memory,
                                   long *count, long *left_runs, Sum *left_sums, Same same, Sum identity, Join join) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Key) + sizeof(Sum));
  const counting_board counts(memory);
  const u32 tile = counts.take_tile();
  const strip<ROWS> own(tile, n);
  Key key_rows[ROWS];
  Sum rows[ROWS];
  own.load(key_rows, keys, Key{});
  own.load(rows, in, identity);
  const u32 heads = own.heads(key_rows, keys, same);
  const u64 before = counts.chosen_before(tile, heads, count);
  write_chosen(out_keys + before, key_rows, heads);
  Sum *own_out = out + before;
  fold_runs(own, rows, heads, long(before) - 1, {left_runs, left_sums}, identity, join,
            [&](u32, int run, const Sum &sum) { own_out[run] = sum; });
}

// The leftovers are themselves runs. This leaves a far shorter list of them.
template <class Sum, class Join>
__forceinline__ void add_leftovers(Sum *out, const long *runs, const Sum *sums, u64 n, long *left_runs, Sum *left_sums,
                                   Sum identity, Join join) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(long) + sizeof(Sum));
  const strip<ROWS> own(blockIdx.x, n);
  long run_rows[ROWS];
  Sum rows[ROWS];
  own.load(run_rows, runs, -1L);
  own.load(rows, sums, identity);
  const u32 heads = own.heads(run_rows, runs, [](long a, long b) { return a == b; });
  fold_runs(own, rows, heads, run_rows[0], {left_runs, left_sums}, identity, join, [&](u32 row, int, const Sum &sum) {
    if (run_rows[row] >= 0) out[run_rows[row]] = join(out[run_rows[row]], sum);
  });
}

} // namespace cx_gpu::tiled
