/* What the versions of the set operations share. */
#ifndef CEXEC_ALGORITHM_GENERIC_SETS_H
#define CEXEC_ALGORITHM_GENERIC_SETS_H

#include "algorithm/generic/merging.h"

/* A team has versions of these two with shorter indices. */

/* How many of the `most` keys from `at` on, or just before `at`, equal x[k]. The probes double, so a short run is
 * quick. */
#define DEFINE_COUNT_EQUAL(name, Index)                                                                              \
  static inline Index name(const cx_how_ *how, const void *keys, Index at, Index most, bool forwards, const void *x, \
                           Index k) {                                                                                \
    Index low = 0;                                                                                                   \
    for (Index high = most; low < high;) {                                                                           \
      const Index half = (high - low) >> 1, probe = low + (low < half ? low : half);                                 \
      if (forwards ? cx_before_(how, x, k, keys, at + probe) : cx_before_(how, keys, at - 1 - probe, x, k))          \
        high = probe;                                                                                                \
      else low = probe + 1;                                                                                          \
    }                                                                                                                \
    return low;                                                                                                      \
  }

/* The cut after `count` merged elements, or one sooner if that would part a pair. */
#define DEFINE_BALANCED_CUT(name, Cut, Run, Index, share_of, count_equal)                                      \
  static inline Cut name(const cx_how_ *how, Run a, Run b, Index count) {                                      \
    Cut cut = {a.end, b.end};                                                                                  \
    if (count >= a.end - a.begin + b.end - b.begin) return cut;                                                \
    const Index of_a = share_of(how, a, b, count);                                                             \
    cut.a = a.begin + of_a;                                                                                    \
    cut.b = b.begin + count - of_a;                                                                            \
    const bool next_is_b = cut.b < b.end && (cut.a == a.end || cx_before_(how, b.keys, cut.b, a.keys, cut.a)); \
    const void *x = next_is_b ? b.keys : a.keys;                                                               \
    const Index k = next_is_b ? cut.b : cut.a;                                                                 \
    const Index past_a = count_equal(how, a.keys, cut.a, of_a, false, x, k);                                   \
    const Index past_b = count_equal(how, b.keys, cut.b, count - of_a, false, x, k);                           \
    const Index past = past_a + past_b;                                                                        \
    if (past == 0) return cut;                                                                                 \
    const Index run_a = past_a + count_equal(how, a.keys, cut.a, a.end - cut.a, true, x, k);                   \
    const Index run_b = past_b + count_equal(how, b.keys, cut.b, b.end - cut.b, true, x, k);                   \
    const Index shorter = run_a < run_b ? run_a : run_b, pairs = past >> 1 < shorter ? past >> 1 : shorter;    \
    cut.a += (pairs == run_b ? past - pairs : pairs) - past_a;                                                 \
    cut.b += (pairs == run_b || pairs != run_a ? pairs : past - pairs) - past_b;                               \
    return cut;                                                                                                \
  }

/* clang-format off */
CX_SHARED(
    /* The elements of each array that come before a tile. */
    typedef struct { int64_t a, b; } cx_cut_;

    enum {CX_ONLY_IN_A_ = 1, CX_ONLY_IN_B_ = 2, CX_IN_BOTH_ = 4};

    DEFINE_COUNT_EQUAL(cx_count_equal_, int64_t)
    DEFINE_BALANCED_CUT(cx_balanced_cut_, cx_cut_, cx_run_, int64_t, cx_share_of_, cx_count_equal_)

    static inline bool cx_is_kept_(int keeps, bool only_a, bool only_b) {
      return (keeps & (only_a ? CX_ONLY_IN_A_ : only_b ? CX_ONLY_IN_B_ : CX_IN_BOTH_)) != 0;
    }

    /* Counts on from `place` the elements between two cuts that `keeps` names. Writes those whose place is in `out`. */
    static inline int64_t cx_walk_sets_(const cx_how_ *how, void *out, int64_t room, int64_t place, const void *a,
                                        const void *b, cx_cut_ at, cx_cut_ end, int keeps) {
      while (at.a < end.a || at.b < end.b) {
        const bool only_a = at.b >= end.b || (at.a < end.a && cx_before_(how, a, at.a, b, at.b));
        const bool only_b = !only_a && (at.a >= end.a || cx_before_(how, b, at.b, a, at.a));
        const bool kept = cx_is_kept_(keeps, only_a, only_b);
        if (kept && place < room) cx_move_key_(how, out, place, only_b ? b : a, only_b ? at.b : at.a);
        place += kept;
        at.a += !only_b;
        at.b += !only_a;
      }
      return place;
    })
/* clang-format on */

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
