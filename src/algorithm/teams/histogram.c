/* A team counts a chunk of the elements in its own memory, whose atomics are far quicker than the device's. */
#include "algorithm/generic/histogram.h"
#include "algorithm/teams/versions.h"
#include "algorithm/tiles.h"

/* Each chunk ends with an atomic for each bin, so chunks are long, as far as there are enough to fill a GPU. */
enum { MIN_CHUNK = 1 << 12, MAX_CHUNK = 1 << 30, MAX_CHUNKS = 2048, COPIES = 8 };

/* clang-format off */
CX_SHARED(
    enum { CX_COUNTING_LANES_ = 256, CX_COUNTED_AT_ONCE_ = 8, CX_MAX_TEAM_BINS_ = 4096 };
    enum { CX_AS_DOUBLES_, CX_AS_INTEGERS_, CX_BY_MULTIPLIER_ };

    typedef struct {
      int rule, count;
      double low, high;
      cx_whole_bins_ whole;
    } cx_binning_;

    /* Counts every CX_COUNTING_LANES_-th of the `size` elements from `begin`. */
    static inline void cx_count_share_(const cx_how_ *how, uint32_t *counts, cx_binning_ by, int rule,
                                       const void *in, int64_t begin, int size) {
      for (int first = 0; first < size; first += CX_COUNTED_AT_ONCE_ * CX_COUNTING_LANES_) {
        cx_key_ held[CX_COUNTED_AT_ONCE_] = {0};
        for (int k = 0; k < CX_COUNTED_AT_ONCE_; ++k)
          if (k * CX_COUNTING_LANES_ < size - first)
            cx_move_key_(how, held, k, in, begin + first + k * CX_COUNTING_LANES_);
        for (int k = 0; k < CX_COUNTED_AT_ONCE_; ++k) {
          const int64_t bin = rule == CX_AS_DOUBLES_
                                  ? cx_real_bin_(cx_real_key_(how, held, k), by.low, by.high, by.count)
                                  : cx_whole_bin_(cx_whole_key_(how, held, k), by.whole, rule == CX_BY_MULTIPLIER_);
          if (k * CX_COUNTING_LANES_ < size - first && bin >= 0) cx_atomic_add(&counts[(int)bin], 1);
        }
      }
    })
/* clang-format on */

SIZABLE_FOR_KERNEL(count_chunks, (t),
                   ((cx_how_, how), (cx_tiles_, chunks), (cx_binning_, by), (int64_t *, counters), (const void *, in),
                    (int64_t, pitch), (int, mask)),
                   (chunks.n = *live), {
                     const int64_t begin = t * chunks.size;
                     const int size = (int)(cx_tile_end_(chunks, t) - begin);
                     uint32_t counts[CX_MAX_TEAM_BINS_];
                     CX_EACH(bin, 0, by.count) counts[bin] = 0;
                     CX_EACH(lane, 0, CX_COUNTING_LANES_) {
                       /* A constant rule gives each a loop of its own. */
                       if (by.rule == CX_BY_MULTIPLIER_)
                         cx_count_share_(&how, counts, by, CX_BY_MULTIPLIER_, in, begin + lane, size - (int)lane);
                       else if (by.rule == CX_AS_INTEGERS_)
                         cx_count_share_(&how, counts, by, CX_AS_INTEGERS_, in, begin + lane, size - (int)lane);
                       else cx_count_share_(&how, counts, by, CX_AS_DOUBLES_, in, begin + lane, size - (int)lane);
                     }
                     CX_EACH(bin, 0, by.count) {
                       if (counts[bin]) cx_atomic_add(&counters[(t & mask) * pitch + bin], (int64_t)counts[bin]);
                     }
                   })

static cx_sender *count_in_teams(composer *c, bin_copies copies, const cx_whole_bins_ *whole) {
  const cx_algorithm *a = c->a;
  cx_tiles_ chunks = {a->n, MIN_CHUNK};
  while (chunks.size < MAX_CHUNK && tile_count(a->n, chunks.size) > MAX_CHUNKS) chunks.size *= 2;
  cx_binning_ by = {
      .rule = CX_AS_DOUBLES_, .count = (int)a->m, .low = a->cx_low_.rounded_, .high = a->cx_high_.rounded_};
  if (whole) {
    by.rule = whole->multiplier ? CX_BY_MULTIPLIER_ : CX_AS_INTEGERS_;
    by.whole = *whole;
  }
  return SIZABLE_FOR(c->live, count_chunks, cx_lanes(each_live_tile(c, chunks), CX_COUNTING_LANES_), .how = c->how,
                     .chunks = chunks, .by = by, .counters = copies.counters, .in = a->in.data, .pitch = copies.pitch,
                     .mask = copies.count - 1);
}

cx_sender *team_histogram(composer *c) {
  return suits_teams(c) && c->a->m <= CX_MAX_TEAM_BINS_ ? compose_counting(c, COPIES, count_in_teams) : NULL;
}
