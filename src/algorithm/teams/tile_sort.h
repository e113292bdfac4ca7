/* Merging and sorting within a team's memory, for the kernels of the file that includes this.
 *
 * In a round, each lane merges its share into registers, and all then store their shares. Values stay where they are:
 * each key carries its origin, the place in the tile that it came from. With no values, `origins` is NULL. A set of
 * places in a share is a word with a bit for each. */
#ifndef CEXEC_ALGORITHM_TEAMS_TILE_SORT_H
#define CEXEC_ALGORITHM_TEAMS_TILE_SORT_H

#include "algorithm/teams/staging.h"

/* clang-format off */
CX_SHARED(
    typedef struct { int begin, end; } cx_span_;
    typedef struct { uint16_t at[CX_SHARE_]; } cx_origins_;

    static inline cx_span_ cx_make_span_(int begin, int end) {
      const cx_span_ span = {begin, end};
      return span;
    }

    /* Those of the tile's places from `begin` to `end` that are in this lane's share. */
    static inline unsigned cx_places_in_share_(int lane, int begin, int end) {
      const int first = lane * CX_SHARE_;
      return ((1U << cx_within_(end - first, 0, CX_SHARE_)) - 1) & ~0U << cx_within_(begin - first, 0, CX_SHARE_);
    }

    static inline void cx_number_origins_(uint16_t *origins) {
      CX_EACH(k, 0, origins ? CX_TILE_ROOM_ : 0) origins[k] = (uint16_t)k;
    }

    static inline void cx_store_share_(const cx_how_ *how, void *tile, uint16_t *origins, int lane, unsigned places,
                                       cx_share_ keys, cx_origins_ from) {
      for (int k = 0; k < CX_SHARE_; ++k) {
        if (!(places & 1U << k)) continue;
        cx_move_key_(how, tile, lane * CX_SHARE_ + k, keys.at, k);
        if (origins) origins[lane * CX_SHARE_ + k] = from.at[k];
      }
    }

    /* Sorts a lane's share by exchanging neighbours, at even and at odd places in turn. Only a place in `linked` is
     * compared with the next. */
    static inline void cx_sort_share_(const cx_how_ *how, void *tile, uint16_t *origins, int lane, unsigned linked) {
      cx_share_ keys = {0};
      cx_origins_ from;
      for (int k = 0; k < CX_SHARE_; ++k) {
        cx_move_key_(how, keys.at, k, tile, lane * CX_SHARE_ + k);
        from.at[k] = (uint16_t)(lane * CX_SHARE_ + k);
      }
      for (int round = 0; round < CX_SHARE_; round += 2) {
        for (int step = 0; step < CX_SHARE_ - 1; ++step) {
          const int k = step < CX_SHARE_ / 2 ? 2 * step : 2 * (step - CX_SHARE_ / 2) + 1;
          if (!(linked & 1U << k) || !cx_before_(how, keys.at, k + 1, keys.at, k)) continue;
          const uint16_t origin = from.at[k];
          from.at[k] = from.at[k + 1];
          from.at[k + 1] = origin;
          cx_swap_keys_(how, keys.at, k, keys.at, k + 1);
        }
      }
      cx_store_share_(how, tile, origins, lane, ~0U, keys, from);
    }

    /* Two runs that meet at `middle`. */
    typedef struct { int begin, middle, end; } cx_pair_of_runs_;

    /* This lane's `places` of the merged runs. Unless `are_cut`, they begin with a share, and end with one or with the
     * keys: what a lane then makes beyond the end is harmless, and cheaper than leaving it out. */
    static inline void cx_merge_share_(const cx_how_ *how, void *tile, uint16_t *origins, int lane,
                                       cx_pair_of_runs_ runs, bool are_cut, unsigned places, cx_share_ *keys,
                                       cx_origins_ *from) {
      const int skipped = cx_within_(lane * CX_SHARE_ - runs.begin, 0, CX_TILE_);
      const int of_a = cx_short_share_of_(how, cx_make_short_run_(tile, runs.begin, runs.middle),
                                          cx_make_short_run_(tile, runs.middle, runs.end), skipped);
      cx_fronts_ at;
      cx_open_fronts_(how, &at, tile, runs.begin + of_a, runs.middle + skipped - of_a);
      for (int k = 0; k < CX_SHARE_; ++k) {
        if (are_cut && !(places & 1U << k)) continue;
        const bool takes_b = at.b < runs.end && (at.a >= runs.middle || cx_before_(how, &at.of_b, 0, &at.of_a, 0));
        cx_take_front_(how, keys->at, k, &at, takes_b);
        if (origins) from->at[k] = origins[takes_b ? at.b : at.a];
        cx_advance_fronts_(how, &at, tile, !takes_b, takes_b);
      }
    }

    /* The runs of which this lane merges a part, in a round that pairs those of `width` shares. With `segments`, which
     * has the one in which each share begins, they are cut to the segment that lies across their middle. */
    static inline cx_pair_of_runs_ cx_pair_in_round_(const cx_span_ *segments, int count, int lane, int width) {
      const int first = lane & -2 * width;
      cx_pair_of_runs_ runs = {first * CX_SHARE_, cx_within_((first + width) * CX_SHARE_, 0, count),
                               cx_within_((first + 2 * width) * CX_SHARE_, 0, count)};
      if (segments && runs.middle < runs.end) {
        runs.begin = cx_within_(segments[first + width].begin, runs.begin, runs.middle);
        runs.end = cx_within_(segments[first + width].end, runs.middle, runs.end);
      }
      return runs;
    }

    /* A round of merges; or with a width of 0, the merge of the keys before `middle` with the rest. */
    static inline void cx_merge_round_(const cx_how_ *how, void *tile, uint16_t *origins, const cx_span_ *segments,
                                       int count, int width, int middle) {
      cx_share_ keys[CX_TEAM_];
      unsigned changed[CX_TEAM_];
      cx_origins_ from[CX_TEAM_];
      CX_EACH(lane, 0, CX_TEAM_) {
        const cx_pair_of_runs_ all = {0, middle, count};
        const cx_pair_of_runs_ runs = width ? cx_pair_in_round_(segments, count, (int)lane, width) : all;
        const bool has_both = runs.begin < runs.middle && runs.middle < runs.end;
        const unsigned places = has_both ? cx_places_in_share_((int)lane, runs.begin, runs.end) : 0;
        changed[lane] = places;
        if (!places) continue;
        cx_share_ own_keys = {0};
        cx_origins_ own_from = {0};
        cx_merge_share_(how, tile, origins, (int)lane, runs, segments != NULL, places, &own_keys, &own_from);
        keys[lane] = own_keys;
        from[lane] = own_from;
      }
      CX_EACH(lane, 0, CX_TEAM_) {
        if (changed[lane])
          cx_store_share_(how, tile, origins, (int)lane, segments ? changed[lane] : ~0U, keys[lane], from[lane]);
      }
    }

    /* Each lane's share has been sorted. */
    static inline void cx_merge_shares_(const cx_how_ *how, void *tile, uint16_t *origins, const cx_span_ *segments,
                                        int count) {
      for (int width = 1; width * CX_SHARE_ < count; width *= 2)
        cx_merge_round_(how, tile, origins, segments, count, width, 0);
    })
/* clang-format on */

#endif
