/* Merging and sorting within a team's memory, for the kernels of the file that includes this.
 *
 * That memory has room for two tiles, and each round of merges goes from one to the other. Values stay where they are:
 * each key carries its origin, the place in the tile that it came from. With no values, `origins` is NULL. */
#ifndef CEXEC_ALGORITHM_TEAMS_TILE_SORT_H
#define CEXEC_ALGORITHM_TEAMS_TILE_SORT_H

#include "algorithm/teams/staging.h"

CX_SHARED(
    typedef struct { int begin, end; } cx_span_;

    static inline cx_span_ cx_make_span_(int begin, int end) {
      const cx_span_ span = {begin, end};
      return span;
    }

    static inline void cx_carry_(const cx_how_ *how, void *keys, uint16_t *origins, int to, int from) {
      cx_move_key_(how, keys, to, keys, from);
      if (origins) origins[to] = origins[from];
    }

    static inline void cx_number_origins_(uint16_t *origins, int count) {
      CX_EACH(k, 0, origins ? count : 0) origins[k] = (uint16_t)k;
    }

    /* Sorts a few keys of the first tile into the same places of the second. */
    static inline void cx_insert_(const cx_how_ *how, void *keys, uint16_t *origins, cx_span_ few) {
      for (int i = few.begin; i < few.end; ++i) {
        cx_key_ key;
        cx_move_key_(how, &key, 0, keys, i);
        int at = CX_TILE_ + i;
        for (; at > CX_TILE_ + few.begin && cx_before_(how, &key, 0, keys, at - 1); --at)
          cx_carry_(how, keys, origins, at, at - 1);
        cx_move_key_(how, keys, at, &key, 0);
        if (origins) origins[at] = origins[i];
      }
    }

    /* Fills `to`, which is not empty, with the merged keys that come after the first `skipped`. `b` follows `a`. It is
     * cx_merge_ with short indices, and with the next key of each run kept at hand. */
    static inline void cx_merge_share_(const cx_how_ *how, void *keys, uint16_t *origins, cx_span_ to, cx_span_ a,
                                       cx_span_ b, int skipped) {
      int low = skipped > b.end - b.begin ? skipped - (b.end - b.begin) : 0;
      for (int high = skipped < a.end - a.begin ? skipped : a.end - a.begin; low < high;) {
        const int middle = (low + high) >> 1;
        if (cx_before_(how, keys, b.begin + skipped - 1 - middle, keys, a.begin + middle)) high = middle;
        else low = middle + 1;
      }
      int i = a.begin + low, j = b.begin + skipped - low;
      cx_key_ of_a, of_b, taken, next;
      cx_move_key_(how, &of_a, 0, keys, i < b.end ? i : a.begin);
      cx_move_key_(how, &of_b, 0, keys, j < b.end ? j : a.begin);
      for (int at = to.begin; at < to.end; ++at) {
        const bool takes_b = j < b.end && (i == a.end || cx_before_(how, &of_b, 0, &of_a, 0));
        const int from = takes_b ? j : i;
        cx_move_key_(how, &next, 0, keys, from + 1 < b.end ? from + 1 : from);
        if (takes_b) {
          cx_move_key_(how, &taken, 0, &of_b, 0);
          cx_move_key_(how, &of_b, 0, &next, 0);
        } else {
          cx_move_key_(how, &taken, 0, &of_a, 0);
          cx_move_key_(how, &of_a, 0, &next, 0);
        }
        cx_move_key_(how, keys, at, &taken, 0);
        if (origins) origins[at] = origins[from];
        i += !takes_b;
        j += takes_b;
      }
    }

    static inline cx_span_ cx_share_of_lane_(int lane, int count) {
      return cx_make_span_(lane * CX_SHARE_, cx_within_((int64_t)(lane + 1) * CX_SHARE_, 0, count));
    }

    /* One lane's part of a round, in which runs of `width` lanes' shares are merged in pairs. With `segments`, only the
     * one that lies across the middle of a pair is merged, and the rest is copied. */
    static inline void cx_merge_in_round_(const cx_how_ *how, void *keys, uint16_t *origins, const cx_span_ *segments,
                                          int count, int lane, int width, int from) {
      const int to = CX_TILE_ - from, first = lane & -2 * width;
      const int middle = cx_within_((int64_t)(first + width) * CX_SHARE_, 0, count);
      const cx_span_ own = cx_share_of_lane_(lane, count);
      cx_span_ pair = cx_make_span_(first * CX_SHARE_, cx_within_((int64_t)(first + 2 * width) * CX_SHARE_, 0, count));
      cx_span_ merged = own;
      if (own.begin >= own.end) return;
      if (segments) {
        const cx_span_ across = segments[first + width];
        pair = cx_make_span_(cx_within_(across.begin, pair.begin, middle), cx_within_(across.end, middle, pair.end));
        merged = cx_make_span_(cx_within_(pair.begin, own.begin, own.end), cx_within_(pair.end, own.begin, own.end));
        for (int k = own.begin; k < own.end; ++k)
          if (k < merged.begin || k >= merged.end) cx_carry_(how, keys, origins, to + k, from + k);
      }
      if (merged.begin < merged.end)
        cx_merge_share_(how, keys, origins, cx_make_span_(to + merged.begin, to + merged.end),
                        cx_make_span_(from + pair.begin, from + middle), cx_make_span_(from + middle, from + pair.end),
                        merged.begin - pair.begin);
    }

    /* Each lane's share has been sorted into the second tile. `segments` is NULL, or has the one in which each share
     * begins. Returns where the sorted keys are. */
    static inline int cx_merge_shares_(const cx_how_ *how, void *keys, uint16_t *origins, const cx_span_ *segments,
                                       int count) {
      int from = CX_TILE_;
      for (int width = 1; width * CX_SHARE_ < count; width *= 2) {
        CX_EACH(lane, 0, CX_TEAM_) cx_merge_in_round_(how, keys, origins, segments, count, (int)lane, width, from);
        from = CX_TILE_ - from;
      }
      return from;
    })

#endif
