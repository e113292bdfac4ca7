/* What a lane does in a set operation, once its team has the keys between two cuts in a tile. */
#ifndef CEXEC_ALGORITHM_TEAMS_SETS_H
#define CEXEC_ALGORITHM_TEAMS_SETS_H

#include "algorithm/generic/sets.h"
#include "algorithm/teams/staging.h"

/* clang-format off */
CX_SHARED(
    typedef struct { int a, b; } cx_short_cut_;

    DEFINE_COUNT_EQUAL(cx_short_count_equal_, int)
    DEFINE_BALANCED_CUT(cx_short_balanced_cut_, cx_short_cut_, cx_short_run_, int, cx_short_share_of_,
                        cx_short_count_equal_)

    /* The cut after `count` merged keys, in a tile whose two parts end at `end_a` and `end_b`. */
    static inline void cx_cut_tile_(const cx_how_ *how, cx_short_cut_ *cut, const void *tile, int end_a, int end_b,
                                    int count) {
      *cut = cx_short_balanced_cut_(how, cx_make_short_run_(tile, 0, end_a), cx_make_short_run_(tile, end_a, end_b),
                                    count);
    }

    /* As cx_walk_sets_. Puts the key of each step in `keys`, and returns a bit for each that is kept. A share that has
     * one key more begins with a pair, so it takes no more steps. */
    static inline unsigned cx_walk_share_(const cx_how_ *how, cx_share_ *keys, const void *tile, int from_a, int from_b,
                                          int end_a, int end_b, int keeps) {
      unsigned kept = 0;
      if (from_a >= end_a && from_b >= end_b) return kept;
      cx_fronts_ at;
      cx_open_fronts_(how, &at, tile, from_a, from_b);
      for (int k = 0; k < CX_SHARE_; ++k) {
        const bool has_a = at.a < end_a, has_b = at.b < end_b;
        const bool in_a = has_a && !(has_b && cx_before_(how, &at.of_b, 0, &at.of_a, 0));
        const bool in_b = has_b && !(in_a && cx_before_(how, &at.of_a, 0, &at.of_b, 0));
        if ((in_a || in_b) && cx_is_kept_(keeps, !in_b, !in_a)) kept |= 1U << k;
        cx_take_front_(how, keys->at, k, &at, !in_a);
        cx_advance_fronts_(how, &at, tile, in_a, in_b);
      }
      return kept;
    })
/* clang-format on */

/* A cut may come one sooner, which makes the next tile one longer. */
static inline cx_tiles_ tiles_of_sets(const cx_algorithm *a) { return (cx_tiles_){a->n + a->m, CX_TILE_ - 1}; }

#endif
