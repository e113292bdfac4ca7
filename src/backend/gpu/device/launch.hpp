// An ordinary launch: one pass over a range, after which the last block to finish runs the run-once steps.
#include "passes.hpp"

namespace cx_gpu {

// Left alone, the compiler saves registers by making the loads of a column wait for one another.
constexpr u32 RESIDENT_BRICKS = 4;

class launch_team {
public:
  CX_GPU_INLINE explicit launch_team(const gpu_header &header) : scratch(header.scratch) {}

  CX_GPU_INLINE u64 read_limit(const gpu_space &space) const {
    follow_previous_kernel();
    return limited_count(space);
  }

  // Blocks take tiles in turn. A tile has `Unroll` iterations for each thread.
  template <int Rank, u32 Unroll, class Body>
  CX_GPU_INLINE void walk(const gpu_space &space, u64 count, Body body) const {
    constexpr u32 TILE = LAUNCH_THREADS * Unroll;
    const u64 tiles = (count + TILE - 1) / TILE;
#pragma unroll 1
    for (u64 turn = block_index(); turn < tiles; turn += block_count()) {
      const u64 first = (space.backwards ? tiles - 1 - turn : turn) * TILE + thread_index();
      if (first >= count) continue;
      const indices start = find_and_wait<Rank>(space, first);
      if (Unroll == 1 || first + TILE - LAUNCH_THREADS < count) {
#pragma unroll
        for (u32 k = 0; k < Unroll; ++k) body(k ? find<Rank>(space, first + k * LAUNCH_THREADS) : start);
      } else {
#pragma unroll 1
        for (u64 at = first; at < count; at += LAUNCH_THREADS) body(find<Rank>(space, at));
      }
    }
  }

  // There is a block for each run of neighbouring tiles. A light body takes fewer instructions than a turn of `walk`.
  template <int Rank, class Body> CX_GPU_INLINE void walk_run(const gpu_space &space, u64 count, Body body) const {
    u32 tiles = 1U << space.run_shift;
    const u32 run = space.backwards ? block_count() - 1 - block_index() : block_index();
    u64 at = u64(run) * (tiles * LAUNCH_THREADS) + thread_index();
    if (at >= count) return;
#pragma unroll 1
    for (indices next = find_and_wait<Rank>(space, at);; next = find<Rank>(space, at)) {
      body(next);
      at += LAUNCH_THREADS;
      if (--tiles == 0 || at >= count) return;
    }
  }

  // Blocks take bricks in turn; without `Repeats` there is a block for each. The compiler may move a load of an
  // unchanged array anywhere, so the body adds its second argument to their addresses: a zero that comes after the
  // wait.
  template <int Rank, int Column, bool Repeats, class Body>
  CX_GPU_INLINE void walk_bricks(const gpu_space &space, const gpu_bricks &bricks, Body body) const {
    const auto &shift = bricks.shift;
    const u32 in_row = (thread_index() & ((1 << shift[2]) - 1)) - bricks.skew,
              in_plane = thread_index() >> shift[2] & ((1 << shift[1]) - 1);
    const u32 in_brick = thread_index() >> (shift[2] + shift[1]), count = u32(bricks.space.count);
#pragma unroll 1
    for (u32 turn = block_index(); turn < count; turn += block_count()) {
      const indices brick = offsets_of<Rank>(bricks.space, space.backwards ? count - 1 - turn : turn);
      const u32 col = (u32(brick.col) << shift[2]) + in_row;
      const u32 row = ((u32(brick.row) << shift[1]) + in_plane) * (Rank == 2 ? Column : 1);
      const u32 plane = Rank == 2 ? 0 : ((u32(brick.plane) << shift[0]) + in_brick) * Column;
      if (col < bricks.extent[2] && row < bricks.extent[1] && plane < bricks.extent[0]) {
        const indices start = {long(space.begin[0] + plane), long(space.begin[1] + row), long(space.begin[2] + col)};
        follow_previous_kernel();
        const u32 zero = u32(now_cycles()) & bricks.zero;
        walk_column<Rank, Column>(start, Rank == 2 ? bricks.extent[1] - row : bricks.extent[0] - plane,
                                  [&](indices at) CX_GPU_INLINE_LAMBDA { body(at, zero); });
      }
      if (!Repeats) break;
    }
  }

  template <int Rank, int Column, class Body>
  CX_GPU_INLINE static void walk_column(indices start, u32 left, Body body) {
    const auto at = [&](int k) {
      return indices{start.plane + (Rank == 3 ? k : 0), start.row + (Rank == 2 ? k : 0), start.col};
    };
    if (left >= Column) {
#pragma unroll
      for (int k = 0; k < Column; ++k) body(at(k));
    } else {
#pragma unroll 1
      for (int k = 0; k < left; ++k) body(at(k));
    }
  }

  // True in one thread, which does not wait for the others. Its block may have been added for it.
  CX_GPU_INLINE bool leads() const {
    follow_previous_kernel();
    return block_index() == block_count() - 1 && thread_index() == 0;
  }

  // True in one thread, once all have arrived; its `sums` are then the totals. With the block's size as a constant, the
  // last block loads several parts at once.
  template <u32 Threads = LAUNCH_THREADS, class Sums> CX_GPU_INLINE bool gather(Sums &sums) const {
    follow_previous_kernel();
    merge_block(sums, Threads / WARP);
    if (block_count() == 1) return thread_index() == 0;
    char *const parts = scratch + SCRATCH_HEADER_BYTES;
    if (!__is_empty(Sums) && thread_index() == 0) put_part(parts, block_index(), sums);
    if (!sync_block_or(thread_index() == 0 && arrives_last())) return false;
    if constexpr (!__is_empty(Sums)) {
      sums = Sums();
      for (u32 block = thread_index(); block < block_count(); block += Threads) merge_part(sums, parts, block);
      merge_block(sums, Threads / WARP);
    }
    return thread_index() == 0;
  }

  // The same with no fence and no counter, which are two more trips through memory. So the leader sees nothing else
  // that the others have written. Every word carries a "full" mark, which the last block clears.
  template <class Sums> CX_GPU_INLINE bool gather_by_mail(Sums &sums) const {
    constexpr u32 WORDS = sizeof(words_of<Sums>) / sizeof(u32), AT_ONCE = WORDS > 4 ? 1 : WORDS > 2 ? 2 : 4;
    follow_previous_kernel();
    merge_block(sums, LAUNCH_THREADS / WARP);
    if (block_count() == 1) return thread_index() == 0;
    u64 *const boxes = (u64 *)(scratch + SCRATCH_HEADER_BYTES);
    if (thread_index() == 0) {
      const auto part = pack(sums);
#pragma unroll
      for (u32 k = 0; k < WORDS; ++k) store_relaxed(boxes + block_index() * WORDS + k, FULL | part.at[k]);
    }
    if (block_index() < block_count() - 1) return false;
    sync_block();
    sums = Sums();
#pragma unroll 1
    for (u32 first = thread_index(); first < block_count(); first += AT_ONCE * LAUNCH_THREADS)
      take_mail<AT_ONCE, WORDS>(sums, boxes + first * WORDS, block_count() - first);
    merge_block(sums, LAUNCH_THREADS / WARP);
    return thread_index() == 0;
  }

private:
  // Waits for several boxes, a block's width apart, of the `left` from `first` on.
  template <u32 Boxes, u32 Words, class Sums> CX_GPU_INLINE static void take_mail(Sums &sums, u64 *first, u32 left) {
    words_of<Sums> parts[Boxes];
    for (u64 marks = 0; !marks;) {
      marks = FULL;
#pragma unroll
      for (u32 k = 0; k < Boxes * Words; ++k) {
        const u32 box = k / Words * LAUNCH_THREADS;
        const u64 word = box < left ? load_relaxed(first + box * Words + k % Words) : FULL;
        parts[k / Words].at[k % Words] = u32(word);
        marks &= word;
      }
    }
#pragma unroll
    for (u32 b = 0; b < Boxes && b * LAUNCH_THREADS < left; ++b) {
      sums.merge(unpack<Sums>(parts[b]));
#pragma unroll
      for (u32 k = 0; k < Words; ++k) store_relaxed(first + b * LAUNCH_THREADS * Words + k, 0);
    }
  }

  template <int Rank> CX_GPU_INLINE static indices find(const gpu_space &space, u64 at) {
    return Rank > 1 && space.count >> 31 == 0 ? indices_of<Rank>(space, u32(at)) : indices_of<Rank>(space, at);
  }

  template <int Rank> CX_GPU_INLINE static indices find_and_wait(const gpu_space &space, u64 at) {
    const indices found = find<Rank>(space, at);
    compute_now(found.plane, found.row, found.col); // while the previous kernel still runs
    follow_previous_kernel();
    return found;
  }

  // The counter wraps to zero, ready for the next launch.
  CX_GPU_INLINE bool arrives_last() const {
    return count_arrival((u32 *)scratch, block_count() - 1) == block_count() - 1;
  }

  char *scratch;
};

// ---- Steering the conditional nodes of a graph ----

// Reading the host's stop signal takes as long as a small round.
constexpr u64 POLL_PERIOD_NS = 500000;

// No stop is noticed within a batch of unrolled rounds.
constexpr u64 MAX_BATCH_NS = 4000000;

CX_GPU_INLINE void set_condition(u64 handle, bool value) {
  if (handle) set_graph_condition(handle, value);
}

CX_GPU_INLINE bool host_lets_loop_go_on(const gpu_steering *s, const gpu_header *header, gpu_watch watch) {
  bool stop = false;
  if (const u64 now = now_ns(); now >= watch.next_poll_ns) {
    s->watch->next_poll_ns = now + POLL_PERIOD_NS;
    stop = read_from_host(&header->signals->stop);
    s->watch->pause_seen = watch.pause_seen = read_from_host(header->pause);
  }
  const u32 halt = stop ? HALTED_BY_STOP : watch.pause_seen ? s->pause_point : 0;
  if (halt) s->watch->halted = header->signals->halted = halt;
  return !halt;
}

CX_GPU_INLINE void begin_loop(const gpu_steering *s, gpu_watch watch) {
  if (watch.halted >= FIRST_PAUSE_POINT) *s->watch = {};
  else *s->loop.round = 0;
  if (s->paced_at_ns) *s->paced_at_ns = now_ns();
}

CX_GPU_INLINE bool batch_fits(const gpu_steering *s, long long round) {
  const u64 now = now_ns(), elapsed = now - *s->paced_at_ns;
  *s->paced_at_ns = now;
  return s->loop.count - round >= s->batch && elapsed * s->batch < MAX_BATCH_NS * s->timed_rounds;
}

#include "steering.h"

} // namespace cx_gpu
