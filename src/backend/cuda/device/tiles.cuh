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

// The sum of this lane and of the `reach` lanes before it.
template <class Sum, class Join> __forceinline__ Sum scan_lanes(Sum sum, Join join, u32 reach = lane()) {
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const Sum left = from_lane(sum, lane() - distance);
    if (distance <= reach) sum = join(left, sum);
  }
  return sum;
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
  u64 number, first;
  u32 count;

  __forceinline__ strip(u32 tile, u64 n) : number(u64(tile) * TILE_STRIPS + warp()), first(number * Rows * WARP) {
    count = first >= n ? 0 : n - first < Rows * WARP ? u32(n - first) : Rows * WARP;
  }

  __forceinline__ bool holds(u32 row) const { return int(row * WARP) < int(count - lane()); }

  // What lies past the end is `padding`.
  template <class T, class Stored, class Convert = unchanged>
  __forceinline__ void load(T (&rows)[Rows], const Stored *array, T padding, Convert convert = {}) const {
    const Stored *column = array + first + lane();
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) rows[row] = holds(row) ? convert(column[row * WARP]) : padding;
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

// ---- The board. Level k holds the sums of 32^k tiles, so a tile needs at most 31 sums from each level, and no chain
// of tiles waits one for another. Each 32 bits are posted with a mark that they are there.
// A tile waits only for blocks with lower numbers, which a GPU starts first; CUB relies on that too. ----

template <class Sum, class Join> struct board {
  using packed = words_of<Sum>;
  static constexpr u32 WORDS = sizeof(packed) / sizeof(u32), DIGIT_BITS = 5;

  u64 *memory;
  Sum identity;
  Join join;

  __forceinline__ u64 *entry(u32 level, u32 place) const {
    for (u32 below = 0; below < level; ++below) place += (gridDim.x >> DIGIT_BITS * below) + 1;
    return memory + u64(place) * WORDS;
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

__forceinline__ u32 count_in_strip(u32 set) { return from_lane(scan_lanes(u32(__popc(set)), plus()), WARP - 1); }

// `choose(strip, rows)` returns the elements to keep. `out` may be `in`: a tile is read before its count is posted.
template <class Key, class Choose>
__forceinline__ void select(Key *out, const Key *in, u64 n, void *memory, long *count, Choose choose) {
  const counting_board counts(memory);
  const u32 tile = blockIdx.x;
  const strip<STRIP_ROWS(sizeof(Key))> own(tile, n);
  Key rows[STRIP_ROWS(sizeof(Key))];
  own.load(rows, in, Key{});
  const u32 chosen = choose(own, rows);
  if (out == in) __threadfence();
  write_chosen(out + counts.chosen_before(tile, count_in_strip(chosen), count), rows, chosen);
}

template <class Key, class Keeps>
__forceinline__ void copy_if(Key *out, const Key *in, u64 n, void *memory, long *count, Keeps keeps) {
  select(out, in, n, memory, count, [&](const auto &own, const auto &rows) { return own.matches(rows, keeps); });
}

template <class Key, class Same>
__forceinline__ void unique(Key *out, const Key *in, u64 n, void *memory, long *count, Same same) {
  select(out, in, n, memory, count, [&](const auto &own, const auto &rows) { return own.heads(rows, in, same); });
}

// The outputs may be the inputs, as above.
template <class Key, class Value, class Same>
__forceinline__ void unique_by_key(Key *out_keys, Value *out, const Key *keys, const Value *in, u64 n, void *memory,
                                   long *count, Same same) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Key) + sizeof(Value));
  const strip<ROWS> own(blockIdx.x, n);
  Key own_keys[ROWS];
  Value values[ROWS];
  own.load(own_keys, keys, Key{});
  own.load(values, in, Value{});
  const u32 chosen = own.heads(own_keys, keys, same);
  if (out_keys == keys || out == in) __threadfence();
  const u64 before = counting_board(memory).chosen_before(blockIdx.x, count_in_strip(chosen), count);
  write_chosen(out_keys + before, own_keys, chosen);
  write_chosen(out + before, values, chosen);
}

// The others go to `spare`, from which append_others fetches them when the count is known.
template <class Key, class Keeps>
__forceinline__ void partition(Key *out, Key *spare, const Key *in, u64 n, void *memory, long *count, Keeps keeps) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Key));
  const strip<ROWS> own(blockIdx.x, n);
  Key rows[ROWS];
  own.load(rows, in, Key{});
  const u32 chosen = own.matches(rows, keeps), held = own.matches(rows, [](const Key &) { return true; });
  if (out == in) __threadfence();
  const u64 before = counting_board(memory).chosen_before(blockIdx.x, count_in_strip(chosen), count);
  write_chosen(out + before, rows, chosen);
  write_chosen(spare + (own.first - before), rows, held & ~chosen);
}

template <class Key> __forceinline__ void append_others(Key *out, const Key *spare, u64 n, const long *count) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Key));
  const u64 kept = *count;
  const strip<ROWS> own(blockIdx.x, n - kept);
  Key rows[ROWS];
  own.load(rows, spare, Key{});
  Key *column = out + kept + own.first + lane();
#pragma unroll
  for (u32 row = 0; row < ROWS; ++row)
    if (own.holds(row)) column[row * WARP] = rows[row];
}

// ---- Scans ----

template <class Sum, class Value, class Term, class Join>
__forceinline__ void scan(Sum *out, const Value *in, u64 n, bool exclusive, void *memory, Term term, Sum identity,
                          Join join) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Sum));
  const board<Sum, Join> sums = {(u64 *)memory, identity, join};
  const u32 tile = blockIdx.x;
  const strip<ROWS> own(tile, n);
  Sum rows[ROWS];
  own.load(rows, in, identity, term);
  Sum carried = identity;
#pragma unroll
  for (Sum &sum : rows) {
    // Each term meets the identity first, so that CX_MIN passes over a NaN as in the generic version.
    sum = join(carried, scan_lanes(join(identity, sum), join));
    carried = from_lane(sum, WARP - 1);
  }
  const Sum before = sums.sum_before(tile, carried);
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

// The sum of the last run in some elements, and whether that run begins among them.
template <class Sum> struct last_run {
  Sum sum;
  u32 begins;
};

template <class Key, class Sum, class Value, class Same, class Term, class Join>
__forceinline__ void scan_by_key(Sum *out, const Key *keys, const Value *in, u64 n, bool exclusive, void *memory,
                                 Same same, Term term, Sum identity, Join join) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Key) + sizeof(Sum));
  const strip<ROWS> own(blockIdx.x, n);
  Key own_keys[ROWS];
  Sum rows[ROWS];
  own.load(own_keys, keys, Key{});
  own.load(rows, in, identity, term);
  const u32 heads = own.heads(own_keys, keys, same);
  last_run<Sum> carried = {identity, false};
  u32 unfinished = 0; // the elements whose run began before the strip
#pragma unroll
  for (u32 row = 0; row < ROWS; ++row) {
    const u32 votes = vote(heads & 1U << row), earlier_heads = up_to_own_lane(votes);
    const Sum sum = scan_lanes(join(identity, rows[row]), join, lane() - (WARP - 1 - __clz(earlier_heads | 1)));
    rows[row] = earlier_heads ? sum : join(carried.sum, sum);
    unfinished |= u32(!earlier_heads && !carried.begins) << row;
    carried = {from_lane(rows[row], WARP - 1), carried.begins || votes};
  }
  unfinished = as_one_word(unfinished);
  const auto join_runs = [&](const last_run<Sum> &a, const last_run<Sum> &b) {
    return last_run<Sum>{b.begins ? b.sum : join(a.sum, b.sum), a.begins | b.begins};
  };
  const board<last_run<Sum>, decltype(join_runs)> runs = {(u64 *)memory, {identity, false}, join_runs};
  const Sum before = runs.sum_before(blockIdx.x, carried).sum;
  Sum *column = out + own.first + lane();
  Sum end_of_row = before;
#pragma unroll
  for (u32 row = 0; row < ROWS; ++row) {
    Sum sum = unfinished & 1U << row ? join(before, rows[row]) : rows[row];
    if (exclusive) {
      const Sum left = from_lane(sum, lane() - 1);
      sum = heads & 1U << row ? identity : lane() > 0 ? left : end_of_row;
      end_of_row = left;
    }
    if (own.holds(row)) column[row * WARP] = sum;
  }
}

// ---- Runs. What comes before the first head of a strip is left over, and is added to its run by a later launch. ----

// Gives each lane `Rows` neighbours, in place of one element from each row. The buffer's padding spreads the banks.
template <class T, u32 Rows> __forceinline__ void transpose(T (&rows)[Rows], T *buffer) {
#pragma unroll
  for (u32 row = 0; row < Rows; ++row) buffer[row * (WARP + 1) + lane()] = rows[row];
  __syncwarp();
  const T *neighbours = buffer + lane() * Rows + lane() * Rows / WARP;
#pragma unroll
  for (u32 k = 0; k < Rows; ++k) rows[k] = neighbours[k];
  __syncwarp();
}

// The runs that begin in a strip, in shared memory.
template <class Key, class Sum> struct strip_runs {
  u32 count;
  const Key *keys;
  const Sum *sums;
  bool has_leftover; // in lane 0; its sum is sums[-1]
};

template <u32 Rows, class Key, class Value, class Sum, class Same, class Term, class Join>
__forceinline__ strip_runs<Key, Sum> fold_runs(const strip<Rows> &own, const Key *keys, const Value *in, Same same,
                                               Term term, const Sum &identity, Join join) {
  __shared__ Key key_buffers[TILE_STRIPS][Rows * (WARP + 1)];
  __shared__ Sum sum_buffers[TILE_STRIPS][Rows * (WARP + 1)];
  Key *const run_keys = key_buffers[warp()];
  Sum *const run_sums = sum_buffers[warp()];
  Key own_keys[Rows];
  Sum terms[Rows];
  own.load(own_keys, keys, Key{});
  own.load(terms, in, identity, term);
  const Key before_strip = own.first > 0 && own.count > 0 ? keys[own.first - 1] : Key{};
  transpose(own_keys, run_keys);
  transpose(terms, run_sums);

  const Key left = from_lane(own_keys[Rows - 1], lane() - 1);
  u32 heads = lane() > 0 ? !same(left, own_keys[0]) : own.first == 0 || !same(before_strip, own_keys[0]);
#pragma unroll
  for (u32 k = 1; k < Rows; ++k) heads |= u32(!same(own_keys[k - 1], own_keys[k])) << k;
  const int held = int(own.count - lane() * Rows);
  heads = as_one_word(held <= 0 ? 0 : held < int(Rows) ? heads & ((1U << held) - 1) : heads);

  Sum sum = identity;
#pragma unroll
  for (u32 k = 0; k < Rows; ++k) sum = join(heads & 1U << k ? identity : sum, terms[k]);
  const u32 latest_head = WARP - 1 - __clz(up_to_own_lane(vote(heads != 0)) | 1);
  sum = from_lane(scan_lanes(sum, join, lane() - latest_head), lane() - 1);
  if (lane() == 0) sum = identity;

  u32 run = scan_lanes(u32(__popc(heads)), plus()) - __popc(heads);
#pragma unroll
  for (u32 k = 0; k < Rows; ++k) {
    if (heads & 1U << k) {
      run_keys[run] = own_keys[k];
      run_sums[run++] = sum;
      sum = identity;
    }
    sum = join(sum, terms[k]);
  }
  if (lane() == WARP - 1) run_sums[run] = sum;
  __syncwarp();
  return {from_lane(run, WARP - 1), run_keys, run_sums + 1, !(heads & 1)};
}

template <class Key, class Sum, class Value, class Same, class Term, class Join>
__forceinline__ void reduce_by_key(Key *out_keys, Sum *out, const Key *keys, const Value *in, u64 n, void *memory,
                                   long *count, long *left_runs, Sum *left_sums, Same same, Term term, Sum identity,
                                   Join join) {
  const strip<STRIP_ROWS(sizeof(Key) + sizeof(Sum))> own(blockIdx.x, n);
  const auto runs = fold_runs(own, keys, in, same, term, identity, join);
  const u64 before = counting_board(memory).chosen_before(blockIdx.x, runs.count, count);
#pragma unroll 2
  for (u32 k = lane(); k < runs.count; k += WARP) {
    out_keys[before + k] = runs.keys[k];
    out[before + k] = runs.sums[k];
  }
  if (lane() > 0 || own.count == 0) return;
  left_runs[own.number] = runs.has_leftover ? long(before) - 1 : -1;
  left_sums[own.number] = runs.sums[-1];
}

// The leftovers are themselves runs, keyed by their place in `out` or by -1. This leaves a far shorter list of them.
template <class Sum, class Join>
__forceinline__ void add_leftovers(Sum *out, const long *places, const Sum *sums, u64 n, long *left_runs,
                                   Sum *left_sums, Sum identity, Join join) {
  const strip<STRIP_ROWS(sizeof(long) + sizeof(Sum))> own(blockIdx.x, n);
  const auto same = [](long a, long b) { return a == b; };
  const auto runs = fold_runs(own, places, sums, same, unchanged(), identity, join);
  for (u32 k = lane(); k < runs.count; k += WARP)
    if (runs.keys[k] >= 0) out[runs.keys[k]] = join(out[runs.keys[k]], runs.sums[k]);
  if (lane() > 0 || own.count == 0) return;
  left_runs[own.number] = runs.has_leftover ? places[own.first] : -1;
  left_sums[own.number] = runs.sums[-1];
}

} // namespace cx_gpu::tiled
