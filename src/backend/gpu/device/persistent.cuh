// A persistent kernel: one team of threads runs every step of a segment, with barriers between them.
// Steps write what later steps read, so nothing here may be __restrict__ or go through the read-only cache.
#include "passes.cuh"

namespace cx_gpu {

// About a millisecond. Reading the host's stop signal takes as long as a small round.
constexpr u64 POLL_PERIOD_CYCLES = 1 << 21;

__forceinline__ u64 load_acquire(const u64 *p) {
  u64 value;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(p)) : "memory");
  return value;
}

__forceinline__ void store_release(u64 *p, u64 value) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(p)), "l"(value) : "memory");
}

__forceinline__ void add_release(u64 *p, u64 value) {
  asm volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(p)), "l"(value) : "memory");
}

__forceinline__ u64 load_relaxed(const u64 *p) {
  u64 value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(p)) : "memory");
  return value;
}

__forceinline__ void store_relaxed(u64 *p, u64 value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(p)), "l"(value) : "memory");
}

// A fence is slow, so one warp can publish the writes of its whole block, after a barrier there.
__forceinline__ void sync_cluster(bool warp_publishes) {
  if (warp_publishes) asm volatile("barrier.cluster.arrive;" ::: "memory");
  else asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

// The same shared variable in another block of the cluster.
template <class T> __forceinline__ T *in_block(u32 block, T *p) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(p) : "r"(block));
  return p;
}

// What the barrier at the end of a round looks for. Through it, all threads learn of a request at the same point.
enum watching { FOR_NOTHING, FOR_STOP, FOR_STOP_OR_PAUSE };

// The leader writes, in every block of a cluster. Alternate rounds use alternate flags.
__shared__ bool cluster_must_halt[2];

template <team_kind Team> class persistent_team {
  static constexpr bool IS_CLUSTER = Team == TEAM_CLUSTER, IS_GRID = Team == TEAM_GRID;

public:
  __forceinline__ explicit persistent_team(const gpu_header &h) : header(h) {
    if constexpr (IS_CLUSTER) {
      if (threadIdx.x < 2) cluster_must_halt[threadIdx.x] = false;
      sync_cluster(true);
    }
  }

  __forceinline__ u64 read_limit(const gpu_space &space) const { return limited_count(space); }

  // The count is below 2^31. In a loop, one block has a thread for each iteration of a range with several dimensions,
  // which lets the compiler find its indices and addresses once for all rounds.
  template <int Rank, bool InLoop, class Body>
  __forceinline__ void walk(const gpu_space &space, u64 count, Body body) const {
    if constexpr (Team == TEAM_BLOCK && InLoop && Rank > 1) {
      if (threadIdx.x < u32(count)) body(indices_of<Rank>(space, threadIdx.x));
    } else {
#pragma unroll 1
      for (u32 at = block() * blockDim.x + threadIdx.x; at < u32(count); at += blocks() * blockDim.x)
        body(indices_of<Rank>(space, at));
    }
  }

  template <watching Watch = FOR_NOTHING> __forceinline__ void sync() { barrier<Watch, true>(); }

  // True in the leader, once all have arrived; its `sums` are then the totals. The others wait in `release`.
  template <class Sums> __forceinline__ bool gather(Sums &sums) const {
    merge_block(sums);
    if constexpr (IS_GRID) gather_grid(sums);
    else if constexpr (IS_CLUSTER) gather_cluster(sums);
    return leads();
  }

  template <watching Watch = FOR_NOTHING> __forceinline__ void release() { barrier<Watch, false>(); }

  // Between two rounds of a loop that cannot pause.
  __forceinline__ bool halts() const {
    if (halting && leads()) header.signals->halted = HALTED_BY_STOP;
    return halting;
  }

  // After any round of a loop that can. Only the leader knows why they halt, so on leaving it is always a pause.
  __forceinline__ bool halts(u32 point, bool leaves, const gpu_loop &loop, long long round) const {
    if (halting && leads()) {
      if (!leaves) *loop.round = round + 1;
      header.signals->halted = leaves ? point + 1 : stop_seen ? HALTED_BY_STOP : point;
    }
    return halting;
  }

private:
  __forceinline__ static u32 block() { return Team == TEAM_BLOCK ? 0 : blockIdx.x; }
  __forceinline__ static u32 blocks() { return Team == TEAM_BLOCK ? 1 : gridDim.x; }
  __forceinline__ static bool leads() { return block() == 0 && threadIdx.x == 0; }
  __forceinline__ static u32 poll_period() { return u32(clock64() / POLL_PERIOD_CYCLES); }

  // True at most once, and only in the leader.
  template <watching Watch> __forceinline__ bool orders_halt() {
    if (Watch == FOR_NOTHING || !leads() || halting) return false;
    if (const u32 period = poll_period(); period != polled_in) {
      polled_in = period;
      stop_seen = read_from_host(&header.signals->stop);
      pause_seen = read_from_host(header.pause);
    }
    return stop_seen || (Watch == FOR_STOP_OR_PAUSE && pause_seen);
  }

  template <watching Watch, bool AllArrive> __forceinline__ void barrier() {
    if (Team != TEAM_BLOCK && AllArrive) __syncthreads();
    if constexpr (IS_CLUSTER) {
      cluster_barrier<Watch>(threadIdx.x < WARP && (AllArrive || blockIdx.x == 0));
    } else {
      bool halt = orders_halt<Watch>();
      if (IS_GRID && threadIdx.x == 0) halt = pass_grid_barrier<AllArrive>(halt);
      if (Watch != FOR_NOTHING) halting |= __syncthreads_or(halt);
      else __syncthreads();
    }
  }

  template <watching Watch> __forceinline__ void cluster_barrier(bool warp_publishes) {
    if (orders_halt<Watch>())
      for (u32 k = 0; k < gridDim.x; ++k) *in_block(k, &cluster_must_halt[odd_round]) = true;
    sync_cluster(warp_publishes);
    if (Watch == FOR_NOTHING) return;
    halting |= cluster_must_halt[odd_round];
    odd_round = !odd_round;
  }

  // The counter's high half counts arrivals, in twos. Its low half names the barrier at which a halt was ordered, since
  // a slow block may read it after the leader has reached the next one.
  template <bool AllArrive> __forceinline__ bool pass_grid_barrier(bool halt) {
    u64 *counter = (u64 *)header.scratch;
    const u32 opens_at = arrivals += 2 * gridDim.x, this_barrier = opens_at + 1;
    if (AllArrive || blockIdx.x == 0)
      add_release(counter, u64(AllArrive ? 2 : 2 * gridDim.x) << 32 | (halt ? this_barrier : 0));
    if (!AllArrive && blockIdx.x == 0) return halt;
    u64 seen = load_acquire(counter);
    while (int(u32(seen >> 32) - opens_at) < 0) seen = load_acquire(counter);
    return u32(seen) == this_barrier;
  }

  template <class Sums> __forceinline__ void gather_cluster(Sums &sums) const {
    if constexpr (__is_empty(Sums)) {
      sync_cluster(threadIdx.x < WARP);
    } else {
      auto *parts = stage<words_of<Sums>, FOR_BLOCKS>();
      if (threadIdx.x == 0) *in_block(0, &parts[blockIdx.x]) = pack(sums);
      sync_cluster(threadIdx.x < WARP);
      if (blockIdx.x > 0 || threadIdx.x >= WARP) return;
      sums = threadIdx.x < gridDim.x ? unpack<Sums>(parts[threadIdx.x]) : Sums();
      merge_warp<MOST_CLUSTER_BLOCKS>(sums);
    }
  }

  // Each block posts its part to a thread of the leader's block. Every word carries its own "full" mark, so that
  // arriving and handing over take one trip through memory.
  template <class Sums> __forceinline__ void gather_grid(Sums &sums) const {
    constexpr u32 WORDS = sizeof(words_of<Sums>) / sizeof(u32);
    constexpr u64 FULL = 1ULL << 32;
    u64 *mailboxes = (u64 *)(header.scratch + SCRATCH_HEADER_BYTES);
    auto part = pack(sums);
    if (blockIdx.x > 0) {
      if (threadIdx.x > 0) return;
      u64 *box = mailboxes + blockIdx.x * WORDS;
      store_release(box, FULL | part.at[0]);
#pragma unroll
      for (u32 k = 1; k < WORDS; ++k) store_relaxed(box + k, FULL | part.at[k]);
      return;
    }
    if (threadIdx.x >= gridDim.x) {
      sums = Sums();
    } else if (threadIdx.x > 0) {
      u64 *box = mailboxes + threadIdx.x * WORDS;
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
    merge_block<FOR_BLOCKS>(sums, (gridDim.x + WARP - 1) / WARP);
  }

  const gpu_header &header;
  bool halting = false, odd_round = false; // the same in all threads
  u32 arrivals = 0;                        // in thread 0: the grid's counter when the latest barrier opened
  u32 polled_in = poll_period() - 1;       // in the leader, like these two
  bool stop_seen = false, pause_seen = false;
};

} // namespace cx_gpu
