// A persistent kernel: one team of threads runs every step of a segment, with barriers between them.
// Steps write what later steps read, so nothing here may be restrict or go through the read-only cache.
#include "passes.hpp"

namespace cx_gpu {

// About a millisecond. Reading the host's stop signal takes as long as a small round.
constexpr u64 POLL_PERIOD_CYCLES = 1 << 21;

// What the barrier at the end of a round looks for. Through it, all threads learn of a request at the same point.
enum watching { FOR_NOTHING, FOR_STOP, FOR_STOP_OR_PAUSE };

// The leader writes, in every block of a cluster. Alternate rounds use alternate flags.
CX_GPU_BLOCK_MEMORY bool cluster_must_halt[2];

// In an exchange, each block gets this many words from every block. Alternate exchanges use alternate boxes.
template <u32 Words> CX_GPU_INLINE u64 *cluster_boxes() {
  alignas(word_pair) CX_GPU_BLOCK_MEMORY u64 boxes[2 * MAX_CLUSTER_BLOCKS * Words];
  return boxes;
}

template <team_kind Team, class Params> class persistent_team {
  static constexpr u32 PART_WORDS = Params::PART_WORDS; // 0 if there is no exchange

public:
  static constexpr bool IS_BLOCK = Team == TEAM_BLOCK, IS_CLUSTER = Team == TEAM_CLUSTER, IS_GRID = Team == TEAM_GRID;
  static constexpr bool HOLDS_WHOLE_ARRAYS = Params::HOLDS_WHOLE_ARRAYS;

  CX_GPU_INLINE explicit persistent_team(const gpu_header &h) : header(h) {
    if constexpr (IS_CLUSTER) {
      if (thread_index() < 2) cluster_must_halt[thread_index()] = false;
      if constexpr (PART_WORDS > 0)
        if (thread_index() < 2 * MAX_CLUSTER_BLOCKS)
          for (u32 k = 0; k < PART_WORDS; ++k) cluster_boxes<PART_WORDS>()[thread_index() * PART_WORDS + k] = 0;
      sync_cluster(true);
    }
  }

  CX_GPU_INLINE u64 read_limit(const gpu_space &space) const { return limited_count(space); }

  // The count is below 2^31. In a loop, one block has a thread for each iteration of a range with several dimensions,
  // which lets the compiler find its indices and addresses once for all rounds.
  template <int Rank, bool InLoop, class Body>
  CX_GPU_INLINE void walk(const gpu_space &space, u64 count, Body body) const {
    if constexpr (Team == TEAM_BLOCK && InLoop && Rank > 1) {
      if (thread_index() < u32(count)) body(indices_of<Rank>(space, thread_index()));
    } else {
#pragma unroll 1
      for (u32 at = block() * block_threads() + thread_index(); at < u32(count); at += blocks() * block_threads())
        body(indices_of<Rank>(space, at));
    }
  }

  template <watching Watch = FOR_NOTHING> CX_GPU_INLINE void sync() { barrier<Watch, true>(); }

  // True in the leader, once all have arrived; its `sums` are then the totals. The others wait in `release`.
  template <class Sums> CX_GPU_INLINE bool gather(Sums &sums) const {
    merge_block(sums);
    if constexpr (IS_GRID) gather_grid(sums);
    else if constexpr (IS_CLUSTER) gather_cluster(sums);
    return leads();
  }

  template <watching Watch = FOR_NOTHING> CX_GPU_INLINE void release() { barrier<Watch, false>(); }

  // For a loop whose blocks each hold the scalars. True in the first thread of every block, once all have arrived; its
  // `sums` are then the totals, with the same bits everywhere. The others wait in `go_on`. A fence takes longer than
  // all the rest, so without `Publishes` no block sees what the others have written.
  template <bool Publishes, watching Watch, class Sums> CX_GPU_INLINE bool exchange(Sums &sums) {
    static_assert(sizeof(Sums) <= PART_WORDS * sizeof(u32));
    merge_block(sums);
    if constexpr (!IS_BLOCK) exchanges += 2;
    if constexpr (IS_GRID) exchange_in_grid<Publishes, Watch>(sums);
    else if constexpr (IS_CLUSTER) exchange_in_cluster<Publishes, Watch>(sums);
    return thread_index() == 0;
  }

  template <watching Watch> CX_GPU_INLINE void go_on() {
    if constexpr (IS_BLOCK) barrier<Watch, false>();
    else if (Watch != FOR_NOTHING) halting |= sync_block_or(thread_index() == 0 && heard_halt);
    else sync_block();
  }

  CX_GPU_INLINE bool is_halting() const { return halting; }

  // Between two rounds of a loop that cannot pause.
  CX_GPU_INLINE bool halts() const {
    if (halting && leads()) header.signals->halted = HALTED_BY_STOP;
    return halting;
  }

  // After any round of a loop that can. Only the leader knows why they halt, so on leaving it is always a pause.
  CX_GPU_INLINE bool halts(u32 point, bool leaves, long long *saved_round, long long round) const {
    if (halting && leads()) {
      if (!leaves) *saved_round = round + 1;
      header.signals->halted = leaves ? point + 1 : stop_seen ? HALTED_BY_STOP : point;
    }
    return halting;
  }

private:
  CX_GPU_INLINE static u32 block() { return Team == TEAM_BLOCK ? 0 : block_index(); }
  CX_GPU_INLINE static u32 blocks() { return Team == TEAM_BLOCK ? 1 : block_count(); }
  CX_GPU_INLINE static bool leads() { return block() == 0 && thread_index() == 0; }
  CX_GPU_INLINE static u32 poll_period() { return u32(now_cycles() / POLL_PERIOD_CYCLES); }

  // True at most once, and only in the leader.
  template <watching Watch> CX_GPU_INLINE bool orders_halt() {
    if (Watch == FOR_NOTHING || !leads() || halting) return false;
    if (const u32 period = poll_period(); period != polled_in) {
      polled_in = period;
      stop_seen = read_from_host(&header.signals->stop);
      pause_seen = read_from_host(header.pause);
    }
    return stop_seen || (Watch == FOR_STOP_OR_PAUSE && pause_seen);
  }

  template <watching Watch, bool AllArrive> CX_GPU_INLINE void barrier() {
    if (Team != TEAM_BLOCK && AllArrive) sync_block();
    if constexpr (IS_CLUSTER) {
      cluster_barrier<Watch>(thread_index() < WARP && (AllArrive || block_index() == 0));
    } else {
      bool halt = orders_halt<Watch>();
      if (IS_GRID && thread_index() == 0) halt = pass_grid_barrier<AllArrive>(halt);
      if (Watch != FOR_NOTHING) halting |= sync_block_or(halt);
      else sync_block();
    }
  }

  template <watching Watch> CX_GPU_INLINE void cluster_barrier(bool warp_publishes) {
    if (orders_halt<Watch>())
      for (u32 k = 0; k < block_count(); ++k) *in_block(k, &cluster_must_halt[odd_round]) = true;
    sync_cluster(warp_publishes);
    if (Watch == FOR_NOTHING) return;
    halting |= cluster_must_halt[odd_round];
    odd_round = !odd_round;
  }

  // The counter's high half counts arrivals, in twos. Its low half names the barrier at which a halt was ordered, since
  // a slow block may read it after the leader has reached the next one.
  template <bool AllArrive> CX_GPU_INLINE bool pass_grid_barrier(bool halt) {
    u64 *counter = (u64 *)header.scratch;
    const u32 opens_at = arrivals += 2 * block_count(), this_barrier = opens_at + 1;
    if (AllArrive || block_index() == 0)
      add_release(counter, u64(AllArrive ? 2 : 2 * block_count()) << 32 | (halt ? this_barrier : 0));
    if (!AllArrive && block_index() == 0) return halt;
    u64 seen = load_acquire(counter);
    while (int(u32(seen >> 32) - opens_at) < 0) seen = load_acquire(counter);
    return u32(seen) == this_barrier;
  }

  template <class Sums> CX_GPU_INLINE void gather_cluster(Sums &sums) const {
    if constexpr (__is_empty(Sums)) {
      sync_cluster(thread_index() < WARP);
    } else {
      auto *parts = stage<words_of<Sums>, FOR_BLOCKS>();
      if (thread_index() == 0) *in_block(0, &parts[block_index()]) = pack(sums);
      sync_cluster(thread_index() < WARP);
      if (block_index() > 0 || thread_index() >= WARP) return;
      sums = thread_index() < block_count() ? unpack<Sums>(parts[thread_index()]) : Sums();
      merge_warp<MAX_CLUSTER_BLOCKS>(sums);
    }
  }

  // Each block posts its part to a thread of the leader's block. Every word carries its own "full" mark, so that
  // arriving and handing over take one trip through memory.
  template <class Sums> CX_GPU_INLINE void gather_grid(Sums &sums) const {
    constexpr u32 WORDS = sizeof(words_of<Sums>) / sizeof(u32);
    u64 *mailboxes = (u64 *)(header.scratch + SCRATCH_HEADER_BYTES) + 2 * BOX_SETS * block_count() * PART_WORDS;
    auto part = pack(sums);
    if (block_index() > 0) {
      if (thread_index() > 0) return;
      u64 *box = mailboxes + block_index() * WORDS;
      store_release(box, FULL | part.at[0]);
#pragma unroll
      for (u32 k = 1; k < WORDS; ++k) store_relaxed(box + k, FULL | part.at[k]);
      return;
    }
    if (thread_index() >= block_count()) {
      sums = Sums();
    } else if (thread_index() > 0) {
      u64 *box = mailboxes + thread_index() * WORDS;
      for (u64 marks = 0; !marks;) {
        marks = FULL;
#pragma unroll
        for (u32 k = WORDS; k-- > 0;) {
          const u64 word = k ? load_relaxed(box + k) : load_acquire(box);
          part.at[k] = u32(word);
          marks &= word;
        }
      }
#pragma unroll
      for (u32 k = 0; k < WORDS; ++k) store_relaxed(box + k, 0);
      sums = unpack<Sums>(part);
    }
    merge_block<FOR_BLOCKS>(sums, (block_count() + WARP - 1) / WARP);
  }

  // In an exchange every word travels with a mark: the number of the exchange, in twos, plus one if the leader orders a
  // halt. All words of a box are written each time, so that none grows old enough for its number to come round again.
  // A block can be one exchange ahead of the slowest, and no more.
  static constexpr u32 PAIRS = PART_WORDS ? PART_WORDS / 2 : 1;
  struct box {
    word_pair pairs[PAIRS];
  };

  template <watching Watch, class Sums> CX_GPU_INLINE box marked(const Sums &sums) {
    const u64 mark = u64(exchanges + (Watch == FOR_NOTHING ? 0 : from_first_lane(orders_halt<Watch>()))) << 32;
    u32 part[2 * PAIRS] = {};
    memcpy(part, &sums, sizeof sums);
    box filled;
#pragma unroll
    for (u32 k = 0; k < PAIRS; ++k)
      filled.pairs[k] = {mark | from_first_lane(part[2 * k]), mark | from_first_lane(part[2 * k + 1])};
    return filled;
  }

  CX_GPU_INLINE bool is_full(const box &b) const {
    u32 wrong = 0;
#pragma unroll
    for (const word_pair &pair : b.pairs) wrong |= (u32(pair.x >> 32) ^ exchanges) | (u32(pair.y >> 32) ^ exchanges);
    return wrong <= 1;
  }

  template <class Sums> CX_GPU_INLINE static Sums contents(const box &b) {
    u32 part[2 * PAIRS];
#pragma unroll
    for (u32 k = 0; k < PAIRS; ++k) part[2 * k] = u32(b.pairs[k].x), part[2 * k + 1] = u32(b.pairs[k].y);
    Sums sums;
    memcpy(&sums, part, sizeof sums);
    return sums;
  }

  CX_GPU_INLINE box *grid_boxes(u32 set) const {
    return (box *)(header.scratch + SCRATCH_HEADER_BYTES) + (2 * set + exchanges / 2 % 2) * block_count();
  }

  // Each box has a thread that waits for it. That is quicker than one warp that polls them all.
  template <bool Publishes, watching Watch, class Sums> CX_GPU_INLINE void exchange_in_grid(Sums &sums) {
    if (thread_index() < WARP) {
      const box own = marked<Watch>(sums);
      if (Publishes) fence_in_gpu();
#pragma unroll
      for (u32 k = 0; k < PAIRS; ++k)
        if (thread_index() < BOX_SETS) store_relaxed(grid_boxes(thread_index())[block_index()].pairs + k, own.pairs[k]);
    }
    sums = Sums();
    if (thread_index() < block_count()) {
      const box *from = grid_boxes(block_index() % BOX_SETS) + thread_index();
      box got;
      do {
#pragma unroll
        for (u32 k = 0; k < PAIRS; ++k) got.pairs[k] = load_relaxed(from->pairs + k);
      } while (!is_full(got));
      if (Publishes) fence_in_gpu();
      if (Watch != FOR_NOTHING) heard_halt = got.pairs[0].x >> 32 & 1;
      sums = contents<Sums>(got);
    }
    merge_block<FOR_BLOCKS>(sums, (block_count() + WARP - 1) / WARP);
  }

  template <bool Publishes, watching Watch, class Sums> CX_GPU_INLINE void exchange_in_cluster(Sums &sums) {
    box *boxes = (box *)cluster_boxes<PART_WORDS>() + exchanges / 2 % 2 * MAX_CLUSTER_BLOCKS;
    if (thread_index() < WARP) {
      const box own = marked<Watch>(sums);
#pragma unroll
      for (u32 k = 0; k < PAIRS; ++k)
        if (thread_index() < block_count())
          store_in_block(thread_index(), boxes[block_index()].pairs + k, own.pairs[k]);
    }
    if constexpr (Publishes) sync_cluster(thread_index() < WARP);
    if (thread_index() >= WARP) return;
    sums = Sums();
    if (thread_index() < block_count()) {
      box got;
      do {
#pragma unroll
        for (u32 k = 0; k < PAIRS; ++k) got.pairs[k] = load_in_block(boxes[thread_index()].pairs + k);
      } while (!is_full(got));
      if (Watch != FOR_NOTHING) heard_halt = got.pairs[0].x >> 32 & 1;
      sums = contents<Sums>(got);
    }
    merge_warp<MAX_CLUSTER_BLOCKS>(sums);
  }

  const gpu_header &header;
  u32 exchanges = 0;                       // the same in all threads
  bool heard_halt = false;                 // in thread 0, from the leader's part of the latest exchange
  bool halting = false, odd_round = false; // the same in all threads
  u32 arrivals = 0;                        // in thread 0: the grid's counter when the latest barrier opened
  u32 polled_in = poll_period() - 1;       // in the leader, like these two
  bool stop_seen = false, pause_seen = false;
};

} // namespace cx_gpu
