// Teams of lanes, each of which runs one iteration of a kernel with CX_EACH loops. It follows passes.hpp.

// What lang/lang.h asks of the user of team code.
struct cx_team {
  unsigned lane, pending;
  char *memory;

  unsigned mask;    // of its lanes in their warp
  unsigned barrier; // for a team of several warps; 0 is that of the whole block
  char *exchange;   // likewise: room for one value from each warp
  char **accumulators;
};

#define cx_sync_lanes(team, lanes) cx_gpu::sync_team<lanes>(team)
#define cx_take_from_later_lane(team, lanes, step, own, later, padding) \
  cx_gpu::take_from_later<lanes, padding>(team, step, own, later)
#define cx_hand_out_total(team, lanes, value) (value = cx_gpu::from_first_in_warp<lanes>(team, value))
#define cx_hand_out(team, lanes, value) cx_gpu::hand_out<lanes>(team, value)

namespace cx_gpu {

template <u32 Lanes> constexpr u32 LANES_IN_WARP = Lanes < WARP ? Lanes : WARP;

template <u32 Lanes> CX_GPU_INLINE void sync_team(cx_team *team) {
  if constexpr (Lanes <= WARP) sync_in_warp(team->mask);
  else if (team->barrier) sync_warps(team->barrier, Lanes);
  else sync_block();
  team->pending = 0;
}

template <u32 Lanes, class T> CX_GPU_INLINE T from_first_in_warp(const cx_team *team, const T &value) {
  auto packed = pack(value);
#pragma unroll
  for (u32 &word : packed.at) word = from_first_of_lanes(team->mask, word, LANES_IN_WARP<Lanes>);
  return unpack<T>(packed);
}

// Once each warp has its total, every warp takes all of those, and goes on to find the same whole.
template <u32 Lanes, u64 Padding, class T>
CX_GPU_INLINE void take_from_later(cx_team *team, int step, T &own, T &later) {
  u32 distance = 1U << step;
  if constexpr (Lanes > WARP) {
    if (distance == WARP) {
      auto *totals = (words_of<T> *)team->exchange;
      sync_team<Lanes>(team);
      if (team->lane % WARP == 0) totals[team->lane / WARP] = pack(own);
      sync_team<Lanes>(team);
      own = unpack<T>(totals[team->lane % (Lanes / WARP)]);
    }
    if (distance >= WARP) distance /= WARP;
  }
  auto packed = pack(own);
#pragma unroll
  for (u32 k = 0; k < sizeof packed / sizeof(u32); ++k)
    packed.at[k] =
        k < 64 && Padding >> k & 1 ? 0 : from_later_of_lanes(team->mask, packed.at[k], distance, LANES_IN_WARP<Lanes>);
  later = unpack<T>(packed);
}

template <u32 Lanes, class T> CX_GPU_INLINE void hand_out(cx_team *team, T &value) {
  if constexpr (Lanes <= WARP) {
    value = from_first_in_warp<Lanes>(team, value);
  } else {
    sync_team<Lanes>(team);
    if (team->lane == 0) *(words_of<T> *)team->exchange = pack(value);
    sync_team<Lanes>(team);
    value = unpack<T>(*(words_of<T> *)team->exchange);
  }
}

// As the team_layout of backend/gpu/lanes.h. `Far` is 0, or the bytes of a team's memory outside the block's.
template <u32 Lanes, u32 MostTeams, u32 Stride, u32 ExchangeAt, u32 Alignment, u32 Far> struct lane_teams {
  // Teams take iterations in turn.
  template <int Rank, bool Persistent, class Body>
  CX_GPU_INLINE static void walk(const gpu_space &space, u64 count, char *far_memory, Body body) {
    // The step before may be in another branch of a fork, and still use the block's memory and barriers.
    if (Persistent && (Stride || Lanes > WARP)) sync_block();
    if (!Persistent) follow_previous_kernel();
    const u32 teams = Persistent && block_threads() / Lanes < MostTeams ? block_threads() / Lanes : MostTeams;
    const u32 number = !Persistent && MostTeams == 1 ? 0 : thread_index() / Lanes;
    if (Persistent && number >= teams) return;
    const u64 first = u64(block_index()) * teams + number;
    char *near_memory = aligned(block_memory()) + number * Stride;
    cx_team team = {thread_index() % Lanes,
                    0,
                    Far ? aligned(far_memory) + first * Far : near_memory,
                    Lanes < WARP ? ~(~0U << Lanes % WARP) << (thread_index() % WARP & -Lanes) : ~0U,
                    Persistent ? number + 1 : 0,
                    near_memory + ExchangeAt};
#pragma unroll 1
    for (u64 at = first; at < count; at += u64(block_count()) * teams)
      body(Rank > 1 && space.count >> 31 == 0 ? indices_of<Rank>(space, u32(at)) : indices_of<Rank>(space, at), &team);
  }

  CX_GPU_INLINE static char *aligned(char *p) {
    return Alignment > sizeof(widest_unit) ? p + (-u64(p) & (Alignment - 1)) : p;
  }
};

} // namespace cx_gpu
