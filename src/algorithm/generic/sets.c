/* The set operations. The two arrays are cut where equal parts of their merge would end, but so that the k-th of a run
 * of equal elements in one stays in the same tile as the k-th in the other. Each tile is then a small operation of its
 * own, which runs once to count and once to write. */
#include "algorithm/generic/merging.h"
#include "algorithm/generic/versions.h"

/* A tile pays for a search and 24 bytes, so on a GPU it is longer than that of a merge. */
enum { DEVICE_SET_TILE = 16 };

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

SIZABLE_FOR_KERNEL(cut_sets, (t), (SET_PARAMS, (cx_cut_ *, cuts), (int64_t, n), (int64_t, m), (int64_t, tile)),
                   (n = *live), {
                     cuts[t] = cx_balanced_cut_(&how, cx_make_run_(in, NULL, 0, n), cx_make_run_(other, NULL, 0, m),
                                                t * tile);
                   })

CX_FOR_KERNEL(count_set, (t), (SET_PARAMS, (int64_t *, counts), (const cx_cut_ *, cuts), (int, keeps)),
              { counts[t] = cx_walk_sets_(&how, NULL, 0, 0, in, other, cuts[t], cuts[t + 1], keeps); })

/* `room` is the most that sorted arrays can give, and keeps unsorted ones from writing further. */
CX_FOR_KERNEL(write_set, (t),
              (SET_PARAMS, (void *, out), (int64_t, room), (const int64_t *, counts), (const cx_cut_ *, cuts),
               (int, keeps)),
              {
                const int64_t place = t > 0 ? counts[t - 1] : 0;
                if (place < counts[t]) cx_walk_sets_(&how, out, room, place, in, other, cuts[t], cuts[t + 1], keeps);
              })

static int kept_by(cx_algorithm_kind kind) {
  switch (kind) {
  case CX_ALGORITHM_SET_UNION: return CX_ONLY_IN_A_ | CX_ONLY_IN_B_ | CX_IN_BOTH_;
  case CX_ALGORITHM_SET_INTERSECTION: return CX_IN_BOTH_;
  case CX_ALGORITHM_SET_DIFFERENCE: return CX_ONLY_IN_A_;
  default: return CX_ONLY_IN_A_ | CX_ONLY_IN_B_;
  }
}

cx_sender *compose_set(composer *c) {
  const cx_algorithm *a = c->a;
  const int keeps = kept_by(a->kind);
  const int64_t room = keeps & CX_ONLY_IN_B_ ? a->n + a->m : keeps & CX_ONLY_IN_A_ ? a->n : cx_least_(a->n, a->m);
  if (room == 0) return CX_JUST(int64_t, 0);
  const cx_tiles_ tiles = {a->n + a->m, c->for_device ? DEVICE_SET_TILE : compose_tile(c)};
  const int64_t count = tile_count(tiles.n, tiles.size);
  cx_cut_ *cuts = compose_scratch(c, count + 1, sizeof *cuts);
  int64_t *counts = compose_scratch(c, count, sizeof *counts);
  if (!counts) return cx_pass();
  return cx_pipe(
      compose_step(c, SIZABLE_FOR(c->live, cut_sets, cx_range1(count + 1), .how = c->how, .in = a->in.data,
                                  .other = a->other.data, .cuts = cuts, .n = a->n, .m = a->m, .tile = tiles.size)),
      compose_step(c, CX_FOR(count_set, each_tile(tiles), .how = c->how, .in = a->in.data, .other = a->other.data,
                             .counts = counts, .cuts = cuts, .keeps = keeps)),
      count > 1 ? compose_running_totals(c, counts, count) : cx_pass(),
      compose_step(c,
                   CX_FOR(write_set, each_live_tile(c, tiles), .how = c->how, .in = a->in.data, .other = a->other.data,
                          .out = a->out.data, .room = room, .counts = counts, .cuts = cuts, .keeps = keeps)),
      compose_result(&counts[count - 1]));
}
