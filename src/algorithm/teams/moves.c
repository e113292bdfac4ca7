/* Reversing, and the differences of neighbours. A lane has several loads in flight, which one iteration for each
 * element would not. */
#include "algorithm/generic/versions.h"
#include "algorithm/teams/versions.h"
#include "algorithm/tiles.h"

/* For fewer, the launch is all that takes time, and the generic kernels may be fused. */
enum { MIN_ELEMENTS = 1 << 15 };

/* clang-format off */
CX_SHARED(
    enum { CX_MOVERS_ = 256, CX_MOVED_AT_ONCE_ = 8, CX_MOVED_TILE_ = CX_MOVERS_ * CX_MOVED_AT_ONCE_ };

    typedef struct { cx_key_ at[CX_MOVED_AT_ONCE_]; } cx_batch_;

    /* What is left of tile `t` from this lane's first element on. */
    static inline int cx_left_for_(int64_t n, int64_t t, int64_t lane) {
      return (int)cx_least_(n - t * CX_MOVED_TILE_, CX_MOVED_TILE_) - (int)lane;
    }

    static inline void cx_store_batch_(const cx_how_ *how, void *out, int64_t first, int left, cx_batch_ batch) {
      for (int k = 0; k < CX_MOVED_AT_ONCE_; ++k)
        if (k * CX_MOVERS_ < left) cx_move_key_(how, out, first + k * CX_MOVERS_, batch.at, k);
    })

SIZABLE_FOR_KERNEL(reverse_tiles, (t), ((cx_how_, how), (int64_t, n), (void *, out), (const void *, in)), (n = *live), {
  CX_EACH(lane, 0, CX_MOVERS_) {
    const int64_t first = t * CX_MOVED_TILE_ + lane;
    const int left = cx_left_for_(n, t, lane);
    cx_batch_ batch = {0};
    for (int k = 0; k < CX_MOVED_AT_ONCE_; ++k)
      if (k * CX_MOVERS_ < left) cx_move_key_(&how, batch.at, k, in, n - 1 - first - k * CX_MOVERS_);
    cx_store_batch_(&how, out, first, left, batch);
  }
})

/* `out` may be `in`, if there are `edges`. */
SIZABLE_FOR_KERNEL(subtract_in_tiles, (t),
                   ((cx_how_, how), (int64_t, n), (void *, out), (const void *, in), (const void *, edges)),
                   (n = *live), {
  cx_batch_ differences[CX_MOVERS_];
  CX_EACH(lane, 0, CX_MOVERS_) {
    const int64_t first = t * CX_MOVED_TILE_ + lane;
    const int left = cx_left_for_(n, t, lane);
    cx_batch_ own = {0}, before = {0};
    for (int k = 0; k < CX_MOVED_AT_ONCE_; ++k) {
      if (k * CX_MOVERS_ >= left) continue;
      cx_move_key_(&how, own.at, k, in, first + k * CX_MOVERS_);
      if (k > 0 || lane > 0) cx_move_key_(&how, before.at, k, in, first + k * CX_MOVERS_ - 1);
    }
    if (lane == 0 && t > 0) cx_move_key_(&how, before.at, 0, edges ? edges : in, edges ? t : first - 1);
    for (int k = 0; k < CX_MOVED_AT_ONCE_; ++k) {
      cx_key_ pair[2];
      cx_move_key_(&how, pair, 1, own.at, k);
      if (k > 0 || first > 0) cx_subtract_(&how, pair, pair, 1, 2, before.at, k);
      cx_move_key_(&how, own.at, k, pair, 1);
    }
    differences[lane] = own;
  }
  CX_EACH(lane, 0, CX_MOVERS_) {
    cx_store_batch_(&how, out, t * CX_MOVED_TILE_ + lane, cx_left_for_(n, t, lane), differences[lane]);
  }
})
/* clang-format on */

static bool is_long(const composer *c) {
  return suits_teams(c) && c->a->n >= MIN_ELEMENTS;
}
static cx_tiles_ tiles_of(const composer *c) { return (cx_tiles_){c->a->n, CX_MOVED_TILE_}; }
static cx_range each_team(const composer *c) { return cx_lanes(each_live_tile(c, tiles_of(c)), CX_MOVERS_); }

/* In place, the generic version has two loads in flight already. */
cx_sender *team_reverse(composer *c) {
  const cx_algorithm *a = c->a;
  if (!is_long(c) || a->out.data == a->in.data) return NULL;
  return compose_step(c, SIZABLE_FOR(c->live, reverse_tiles, each_team(c), .how = c->how, .n = a->n, .out = a->out.data,
                                     .in = a->in.data));
}

cx_sender *team_differences(composer *c) {
  const cx_algorithm *a = c->a;
  if (!is_long(c)) return NULL;
  void *edges = NULL;
  cx_sender *save = compose_edges(c, CX_MOVED_TILE_, &edges);
  return cx_pipe(save, compose_step(c, SIZABLE_FOR(c->live, subtract_in_tiles, each_team(c), .how = c->how, .n = a->n,
                                                   .out = a->out.data, .in = a->in.data, .edges = edges)));
}
