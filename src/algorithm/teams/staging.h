/* Moving a tile between the device's memory and a team's, for the kernels of the file that includes this.
 * Neighbouring lanes move neighbouring elements; in between, each lane works on a share of its own.
 *
 * A GPU can add or compare integers only about five times for each byte that it moves, so these kernels spare
 * instructions: indices within a tile have 32 bits, and a loop over a share has a fixed length, so that it is unrolled
 * and the share stays in registers. */
#ifndef CEXEC_ALGORITHM_TEAMS_STAGING_H
#define CEXEC_ALGORITHM_TEAMS_STAGING_H

#include "algorithm/generic/merging.h"
#include "algorithm/teams/versions.h"

/* clang-format off */
CX_SHARED(
    /* An odd share spreads the lanes over the banks of the common memory, and one of the largest keys fills the
     * registers that a lane may keep. A merge reads one key ahead, so a tile has room for one more. */
    enum { CX_TEAM_ = 256, CX_SHARE_ = 15, CX_TILE_ = CX_TEAM_ * CX_SHARE_, CX_TILE_ROOM_ = CX_TILE_ + 1 };

    /* An array with one of these for each lane is kept in registers. */
    typedef struct { cx_key_ at[CX_SHARE_]; } cx_share_;

    /* As cx_run_. */
    typedef struct { const void *keys; int begin, end; } cx_short_run_;

    static inline cx_short_run_ cx_make_short_run_(const void *keys, int begin, int end) {
      const cx_short_run_ run = {keys, begin, end};
      return run;
    }

    DEFINE_SHARE_OF(cx_short_share_of_, cx_short_run_, int)

    static inline int cx_within_(int x, int low, int high) { return x < low ? low : x < high ? x : high; }

    /* A length that is known to be of no use beyond `most`. */
    static inline int cx_up_to_(int64_t length, int most) { return length < 0 ? 0 : (int)cx_least_(length, most); }

    /* Copies `of_a` keys from a[from_a], and then those from b[from_b] that make up `count`. A lane loads all of its
     * keys before it stores any, so that the loads are in flight together. `in_b` is shifted back by `of_a`, perhaps
     * to before `b`, so that both parts take the same constant offsets. */
    static inline void cx_stage_(const cx_how_ *how, void *tile, int count, const void *a, int64_t from_a, int of_a,
                                 const void *b, int64_t from_b) {
      CX_EACH(lane, 0, CX_TEAM_) {
        const int left_in_a = of_a - (int)lane, left = count - (int)lane;
        if (left <= 0) continue;
        const void *in_a = of_a > 0 ? cx_key_at_(how, a, from_a + lane) : a;
        const void *in_b = of_a < count ? cx_key_at_(how, b, from_b - of_a + lane) : in_a;
        cx_share_ held = {0};
        for (int k = 0; k < CX_SHARE_; ++k)
          if (k * CX_TEAM_ < left) cx_move_key_(how, held.at, k, k * CX_TEAM_ < left_in_a ? in_a : in_b, k * CX_TEAM_);
        for (int k = 0; k < CX_SHARE_; ++k) cx_move_key_(how, tile, lane + k * CX_TEAM_, held.at, k);
      }
    }

    static inline void cx_stage_run_(const cx_how_ *how, void *tile, const void *keys, int64_t begin, int count) {
      cx_stage_(how, tile, count, keys, begin, count, keys, 0);
    }

    static inline void cx_unstage_(const cx_how_ *how, void *keys, int64_t begin, const void *tile, int count) {
      CX_EACH(lane, 0, CX_TEAM_) {
        const int left = count - (int)lane;
        if (left <= 0) continue;
        cx_share_ held;
        for (int k = 0; k < CX_SHARE_; ++k) cx_move_key_(how, held.at, k, tile, lane + k * CX_TEAM_);
        for (int k = 0; k < CX_SHARE_; ++k)
          if (k * CX_TEAM_ < left) cx_move_key_(how, keys, begin + lane + k * CX_TEAM_, held.at, k);
      }
    }

    /* The next key of each of two runs in a tile. That of a run that has ended is not to be compared. */
    typedef struct {
      cx_key_ of_a, of_b;
      int a, b;
    } cx_fronts_;

    static inline void cx_open_fronts_(const cx_how_ *how, cx_fronts_ *at, const void *tile, int a, int b) {
      at->a = a;
      at->b = b;
      cx_move_key_(how, &at->of_a, 0, tile, a);
      cx_move_key_(how, &at->of_b, 0, tile, b);
    }

    static inline void cx_take_front_(const cx_how_ *how, void *to, int k, const cx_fronts_ *at, bool of_b) {
      cx_move_key_(how, to, k, &at->of_a, 0);
      if (of_b) cx_move_key_(how, to, k, &at->of_b, 0);
    }

    static inline void cx_advance_fronts_(const cx_how_ *how, cx_fronts_ *at, const void *tile, bool in_a, bool in_b) {
      if (in_a) cx_move_key_(how, &at->of_a, 0, tile, ++at->a);
      if (in_b) cx_move_key_(how, &at->of_b, 0, tile, ++at->b);
    })
/* clang-format on */

/* Under cx_sized_at it may include tiles that are empty. */
static inline cx_range each_tile_of(const composer *c, int64_t count) {
  enum { SHORTER_TILE_SHIFT = 11 };
  return live_range(live_tile_count(c, SHORTER_TILE_SHIFT), count);
}

static inline cx_range in_teams(cx_range tiles) { return cx_lanes(tiles, CX_TEAM_); }

#endif
