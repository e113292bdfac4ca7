// What a loop of a persistent kernel keeps on the chip; see backend/gpu/persistent/held.h.
#include "persistent.hpp"

namespace cx_gpu {

// ---- Arrays ----

// Where an iteration's elements are. A team of one block has those of each thread's first iteration in registers.
// Larger teams number the iterations of a block, and have the first so many in block memory. Code for a loop whose
// arrays all fit takes fewer instructions.
struct in_registers {};
struct in_memory {};
using place_in_block = u32;
struct in_block_memory {
  place_in_block place;
};

// An iteration's indices, and their distances from the start of the range, with which an address takes one instruction.
struct position : indices {
  int planes, rows, cols;
};

template <int Rank> CX_GPU_INLINE position position_of(const gpu_space &space, u32 iteration) {
  const indices at = indices_of<Rank>(space, iteration);
  return {at, int(at.plane - space.begin[0]), int(at.row - space.begin[1]), int(at.col - space.begin[2])};
}

template <u32 Bytes> struct unit_of;
template <> struct unit_of<1> { using type = unsigned char; };
template <> struct unit_of<2> { using type = unsigned short; };
template <> struct unit_of<4> { using type = u32; };
template <> struct unit_of<8> { using type = u64; };
template <> struct unit_of<16> { using type = widest_unit; };

template <u32 Bytes, int Rank, bool WritesThrough> class held_array {
  using cell = typename unit_of<Bytes>::type;

public:
  CX_GPU_INLINE explicit held_array(const gpu_held_array &a) : array(a) {}

  // Between memory and the chip.
  CX_GPU_INLINE void fetch(position at, in_registers) { first = *(first_home = &home(at)); }
  CX_GPU_INLINE void fetch(position, in_memory) {}
  CX_GPU_INLINE void fetch(position at, in_block_memory in) { held(in.place) = home(at); }
  CX_GPU_INLINE void fetch(position at, place_in_block place) {
    if (place < array.places) held(place) = home(at);
  }

  CX_GPU_INLINE void put_back(position at, in_registers) const { home(at) = first; }
  CX_GPU_INLINE void put_back(position, in_memory) const {}
  CX_GPU_INLINE void put_back(position at, in_block_memory in) const { home(at) = held(in.place); }
  CX_GPU_INLINE void put_back(position at, place_in_block place) const {
    if (place < array.places) home(at) = held(place);
  }

  // Between wherever the element is and the iteration's private copy.
  CX_GPU_INLINE void load(position, in_registers, char *own) const { *(cell *)own = first; }
  CX_GPU_INLINE void load(position at, in_memory, char *own) const { *(cell *)own = home(at); }
  CX_GPU_INLINE void load(position, in_block_memory in, char *own) const { *(cell *)own = held(in.place); }
  CX_GPU_INLINE void load(position at, place_in_block place, char *own) const { *(cell *)own = latest(at, place); }

  CX_GPU_INLINE void store(position, in_registers, const char *own) {
    first = *(const cell *)own;
    if (WritesThrough) *first_home = first;
  }
  CX_GPU_INLINE void store(position at, in_memory, const char *own) const { home(at) = *(const cell *)own; }
  CX_GPU_INLINE void store(position at, in_block_memory in, const char *own) const {
    held(in.place) = *(const cell *)own;
    if (WritesThrough) home(at) = *(const cell *)own;
  }
  CX_GPU_INLINE void store(position at, place_in_block place, const char *own) const {
    if (WritesThrough && place < array.places) held(place) = *(const cell *)own;
    (WritesThrough ? home(at) : latest(at, place)) = *(const cell *)own;
  }

private:
  // Choosing between two addresses takes fewer instructions than choosing between two accesses.
  CX_GPU_INLINE cell &latest(position at, place_in_block place) const {
    cell *on_chip = in_any_memory(&held(place)), *in_memory = in_any_memory(&home(at));
    return *(place < array.places ? on_chip : in_memory);
  }

  CX_GPU_INLINE cell &held(place_in_block place) const { return ((cell *)(block_memory() + array.offset))[place]; }

  CX_GPU_INLINE cell &home(position at) const {
    return *in_global((cell *)(array.first + (Rank > 2 ? long(at.planes) * array.scale[0] : 0) +
                               (Rank > 1 ? long(at.rows) * array.scale[1] : 0) + long(at.cols) * array.scale[2]));
  }

  const gpu_held_array &array;
  cell first = {}, *first_home = nullptr;
};

// The iterations of this thread, which are the same for all arrays with one range.
struct thread_share {
  u32 first, end, step;

  CX_GPU_INLINE explicit thread_share(const gpu_held_array &array) : step(array.thread_step) {
    const u32 start = block_index() * array.block_step;
    first = start + thread_index();
    end = start + array.length < u32(array.space.count) ? start + array.length : u32(array.space.count);
  }
};

// As in the team's own walk, one block has a thread for each iteration of a range with several dimensions.
template <int Rank, class Team, class Visit>
CX_GPU_INLINE void walk_held(const Team &, const gpu_held_array &array, Visit visit) {
  const gpu_space &space = array.space;
  if constexpr (Team::IS_BLOCK) {
    if (thread_index() < u32(space.count)) visit(position_of<Rank>(space, thread_index()), in_registers());
    if constexpr (Rank == 1 && !Team::HOLDS_WHOLE_ARRAYS) {
      if (u32(space.count) <= TEAM_THREADS) return;
#pragma unroll 1
      for (u32 at = TEAM_THREADS + thread_index(); at < u32(space.count); at += TEAM_THREADS)
        visit(position_of<Rank>(space, at), in_memory());
    }
  } else {
    const thread_share share(array);
#pragma unroll 1
    for (u32 at = share.first, place = thread_index(); at < share.end; at += share.step, place += block_threads()) {
      if constexpr (Team::HOLDS_WHOLE_ARRAYS) visit(position_of<Rank>(space, at), in_block_memory{place});
      else visit(position_of<Rank>(space, at), place);
    }
  }
}

// Each iteration loads a private copy of its elements, and runs on that. Where running has to wait for memory
// too, and the elements may be in memory, a grid loads one iteration ahead.
template <int Rank, u32 OwnBytes, bool Waits, class Team, class Load, class Run>
CX_GPU_INLINE void run_held(const Team &team, const gpu_held_array &array, Load load, Run run) {
  if constexpr (Team::IS_GRID && Waits && !Team::HOLDS_WHOLE_ARRAYS) {
    const thread_share share(array);
    u32 at = share.first, place = thread_index();
    if (at >= share.end) return;
    alignas(widest_unit) char next[OwnBytes], own[OwnBytes];
    load(position_of<Rank>(array.space, at), place, next);
#pragma unroll 1
    for (; at < share.end; at += share.step, place += block_threads()) {
      memcpy(own, next, OwnBytes);
      if (at + share.step < share.end)
        load(position_of<Rank>(array.space, at + share.step), place + block_threads(), next);
      run(position_of<Rank>(array.space, at), place, own);
    }
  } else {
    walk_held<Rank>(team, array, [&](position at, auto place) CX_GPU_INLINE_LAMBDA {
      alignas(widest_unit) char own[OwnBytes];
      load(at, place, own);
      run(at, place, own);
    });
  }
}

// ---- Scalars ----

alignas(HELD_SCALAR_ALIGNMENT) CX_GPU_BLOCK_MEMORY char scalars_in_block[HELD_SCALAR_BYTES];
CX_GPU_BLOCK_MEMORY char scalars_as_fetched[HELD_SCALAR_BYTES];

template <class Visit> CX_GPU_INLINE void each_scalar_byte(const gpu_held_scalars &scalars, Visit visit) {
#pragma unroll 1
  for (u32 k = thread_index() / WARP; k < scalars.count; k += block_threads() / WARP) {
    const gpu_held_scalar &scalar = scalars.at[k];
#pragma unroll 1
    for (u32 byte = thread_index() % WARP; byte < scalar.bytes; byte += WARP)
      visit(scalar.home[byte], scalar.offset + byte);
  }
}

// Returns the block's copy. A barrier must follow.
CX_GPU_INLINE char *fetch_scalars(const gpu_held_scalars &scalars) {
  each_scalar_byte(scalars, [](char &home, u32 at) { scalars_in_block[at] = scalars_as_fetched[at] = home; });
  return kept_in_register(scalars_in_block);
}

// Only what has changed, since the bytes between may be another pipeline's.
CX_GPU_INLINE void put_back_scalars(const gpu_held_scalars &scalars) {
  sync_block();
  if (block_index() > 0) return;
  each_scalar_byte(scalars, [](char &home, u32 at) {
    if (scalars_in_block[at] != scalars_as_fetched[at]) home = scalars_in_block[at];
  });
}

} // namespace cx_gpu
