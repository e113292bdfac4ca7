/* What the versions of the set operations share. */
#ifndef CEXEC_ALGORITHM_GENERIC_SETS_H
#define CEXEC_ALGORITHM_GENERIC_SETS_H

#include "algorithm/generic/merging.h"

CX_SHARED(
    /* The elements of each array that come before a tile. */
    typedef struct { int64_t a, b; } cx_cut_;

    enum {CX_ONLY_IN_A_ = 1, CX_ONLY_IN_B_ = 2, CX_IN_BOTH_ = 4};

    /* How many of the `most` keys from `at` on, or just before `at`, equal x[k]. The probes double, so a short run is
     * quick. */
    static inline int64_t cx_count_equal_(const cx_how_ *how, const void *keys, int64_t at, int64_t most, bool forwards,
                                          const void *x, int64_t k) {
      int64_t low = 0;
      for (int64_t high = most; low < high;) {
        const int64_t probe = low + cx_least_(low, (high - low) / 2);
        if (forwards ? cx_before_(how, x, k, keys, at + probe) : cx_before_(how, keys, at - 1 - probe, x, k))
          high = probe;
        else low = probe + 1;
      }
      return low;
    }

    /* The cut after `count` merged elements, or one sooner if that would part a pair. Both runs start at 0. */
    static inline cx_cut_ cx_balanced_cut_(const cx_how_ *how, cx_run_ a, cx_run_ b, int64_t count) {
      cx_cut_ cut = {a.end, b.end};
      if (count >= a.end + b.end) return cut;
      cut.a = cx_share_of_(how, a, b, count);
      cut.b = count - cut.a;
      const bool next_is_b = cut.b < b.end && (cut.a == a.end || cx_before_(how, b.keys, cut.b, a.keys, cut.a));
      const void *x = next_is_b ? b.keys : a.keys;
      const int64_t k = next_is_b ? cut.b : cut.a;
      const int64_t past_a = cx_count_equal_(how, a.keys, cut.a, cut.a, false, x, k);
      const int64_t past_b = cx_count_equal_(how, b.keys, cut.b, cut.b, false, x, k);
      const int64_t past = past_a + past_b;
      if (past == 0) return cut;
      const int64_t run_a = past_a + cx_count_equal_(how, a.keys, cut.a, a.end - cut.a, true, x, k);
      const int64_t run_b = past_b + cx_count_equal_(how, b.keys, cut.b, b.end - cut.b, true, x, k);
      const int64_t pairs = cx_least_(past / 2, cx_least_(run_a, run_b));
      cut.a += (pairs == run_b ? past - pairs : pairs) - past_a;
      cut.b += (pairs == run_b || pairs != run_a ? pairs : past - pairs) - past_b;
      return cut;
    }

    /* Counts on from `place` the elements between two cuts that `keeps` names. Writes those whose place is in `out`. */
    static inline int64_t cx_walk_sets_(const cx_how_ *how, void *out, int64_t room, int64_t place, const void *a,
                                        const void *b, cx_cut_ at, cx_cut_ end, int keeps) {
      while (at.a < end.a || at.b < end.b) {
        const bool only_a = at.b >= end.b || (at.a < end.a && cx_before_(how, a, at.a, b, at.b));
        const bool only_b = !only_a && (at.a >= end.a || cx_before_(how, b, at.b, a, at.a));
        const bool kept = (keeps & (only_a ? CX_ONLY_IN_A_ : only_b ? CX_ONLY_IN_B_ : CX_IN_BOTH_)) != 0;
        if (kept && place < room) cx_move_key_(how, out, place, only_b ? b : a, only_b ? at.b : at.a);
        place += kept;
        at.a += !only_b;
        at.b += !only_a;
      }
      return place;
    })

#define SET_PARAMS (cx_how_, how), (const void *, in), (const void *, other)

static inline int kept_by(cx_algorithm_kind kind) {
  switch (kind) {
  case CX_ALGORITHM_SET_UNION: return CX_ONLY_IN_A_ | CX_ONLY_IN_B_ | CX_IN_BOTH_;
  case CX_ALGORITHM_SET_INTERSECTION: return CX_IN_BOTH_;
  case CX_ALGORITHM_SET_DIFFERENCE: return CX_ONLY_IN_A_;
  default: return CX_ONLY_IN_A_ | CX_ONLY_IN_B_;
  }
}

/* The most that sorted arrays can give, which keeps unsorted ones from writing further. */
static inline int64_t room_for_set(const cx_algorithm *a) {
  const int keeps = kept_by(a->kind);
  return keeps & CX_ONLY_IN_B_ ? a->n + a->m : keeps & CX_ONLY_IN_A_ ? a->n : cx_least_(a->n, a->m);
}

/* Fills in the cuts before and after each of the tiles, which count the elements of both arrays. */
cx_sender *compose_cuts(composer *c, cx_tiles_ tiles, cx_cut_ *cuts);

#endif
