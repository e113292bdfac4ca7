/* Moving a tile between the device's memory and a team's, for the kernels of the file that includes this.
 * Neighbouring lanes move neighbouring elements; in between, each lane works on a share of its own. */
#ifndef CEXEC_ALGORITHM_TEAMS_STAGING_H
#define CEXEC_ALGORITHM_TEAMS_STAGING_H

#include "algorithm/generic/merging.h"
#include "algorithm/teams/versions.h"

CX_SHARED(
    /* An odd share spreads the lanes over the banks of the common memory. No benchmark has set these. */
    enum {CX_TEAM_ = 128, CX_SHARE_ = 15, CX_TILE_ = CX_TEAM_ * CX_SHARE_};

    static inline int cx_within_(int64_t x, int64_t low, int64_t high) {
  return (int)(x < low ? low : cx_least_(x, high));
    }

    /* Copies `a` and then `b`, which fit in a tile. A lane loads all of its elements before it stores any, so that the
     * loads are in flight together. */
    static inline void cx_stage_(const cx_how_ *how, void *tile, cx_run_ a, cx_run_ b) {
  const int of_a = (int)(a.end - a.begin), count = of_a + (int)(b.end - b.begin);
  CX_EACH(lane, 0, CX_TEAM_) {
    cx_key_ held[CX_SHARE_];
    for (int k = 0; k < CX_SHARE_; ++k) {
      const int at = (int)lane + k * CX_TEAM_;
      if (at < count)
        cx_move_key_(how, held, k, at < of_a ? a.keys : b.keys, (at < of_a ? a.begin : b.begin - of_a) + at);
    }
    for (int k = 0; k < CX_SHARE_; ++k) {
      const int at = (int)lane + k * CX_TEAM_;
      if (at < count) cx_move_key_(how, tile, at, held, k);
    }
  }
    }

    static inline void cx_stage_run_(const cx_how_ *how, void *tile, const void *keys, int64_t begin, int count) {
  cx_stage_(how, tile, cx_make_run_(keys, NULL, begin, begin + count), cx_make_run_(keys, NULL, 0, 0));
    }

    static inline void cx_unstage_(const cx_how_ *how, void *keys, int64_t begin, const void *tile, int from,
                                   int count) {
      CX_EACH(lane, 0, CX_TEAM_) {
        for (int k = 0; k < CX_SHARE_; ++k) {
          const int at = (int)lane + k * CX_TEAM_;
          if (at < count) cx_move_key_(how, keys, begin + at, tile, from + at);
}
}
})

/* Under cx_sized_at it may include tiles that are empty. */
static inline cx_range each_tile_of(const composer *c, int64_t count) {
  enum { SHORTER_TILE_SHIFT = 10 };
  return live_range(live_tile_count(c, SHORTER_TILE_SHIFT), count);
}

static inline cx_range in_teams(cx_range tiles) { return cx_lanes(tiles, CX_TEAM_); }

#endif
