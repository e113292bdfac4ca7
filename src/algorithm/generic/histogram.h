/* What the versions of the histogram share. */
#ifndef CEXEC_ALGORITHM_GENERIC_HISTOGRAM_H
#define CEXEC_ALGORITHM_GENERIC_HISTOGRAM_H

#include "algorithm/bins.h"
#include "algorithm/composer.h"

/* clang-format off */
CX_SHARED(
    /* These two return -1 for an element that is in no bin. */
    static inline int64_t cx_real_bin_(double x, double low, double high, int64_t count) {
      if (!(x >= low && x < high)) return -1;
      const int64_t bin = (int64_t)((x - low) * (double)count / (high - low));
      return bin < count ? bin : count - 1;
    }

    /* The bin is the floor of offset * count / span. The multiplier overshoots that quotient by less than 1 / span.
     *
     * Without one, the product may need 128 bits. Doubles find the quotient to within 1/16 for any number of bins that
     * fits in memory, which leaves doubt only near an edge. There the remainder is under a quarter of the span, so its
     * low 64 bits have the right sign. */
    static inline int64_t cx_whole_bin_(uint64_t x, cx_whole_bins_ bins, bool has_multiplier) {
      if (x - bins.first > bins.extent) return -1;
      if (has_multiplier) {
        const uint64_t offset = (uint32_t)(x - bins.low);
        return (int64_t)((offset * (bins.multiplier >> 32) + (offset * (uint32_t)bins.multiplier >> 32)) >> 32);
      }
      const int64_t sixteenths = (int64_t)(((double)(x - bins.first) + bins.skipped) * bins.scale * 16) + 1;
      const int64_t edge = sixteenths >> 4;
      const uint64_t remainder = (x - bins.low) * bins.count - (uint64_t)edge * bins.span;
      return edge - (int64_t)(((sixteenths & 15) < 2) & remainder >> 63);
    })
/* clang-format on */

/* A power of two of copies of the bins, `pitch` apart. */
typedef struct bin_copies {
  int64_t *counters;
  int64_t pitch;
  int count;
} bin_copies;

/* The step that adds the elements to the copies. `whole` is NULL if they are counted as doubles. */
typedef cx_sender *counting_fn(composer *c, bin_copies copies, const cx_whole_bins_ *whole);

/* Clears some copies, counts into them, and adds them up. */
cx_sender *compose_counting(composer *c, int most_copies, counting_fn *count);

#endif
