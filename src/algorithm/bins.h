/* The bins of a histogram that is counted in integers. */
#ifndef CEXEC_ALGORITHM_BINS_H
#define CEXEC_ALGORITHM_BINS_H

#include <cexec/cexec.h>

/* clang-format off */
CX_SHARED(
    /* The bounds may lie outside the elements' type, and be up to 2^65 apart. The integers here are modulo 2^64. */
    typedef struct {
      uint64_t low, span, count;
      bool is_empty;          /* no value of the type lies between the bounds */
      uint64_t first, extent; /* otherwise those from first to first + extent do */
      double skipped;         /* first - low */
      double scale;           /* count / span */
      uint64_t multiplier;    /* just over 2^64 * scale, if that fits and the span has 32 bits; else 0 */
    } cx_whole_bins_;)
/* clang-format on */

/* A bound from a program of version 0.1. If it may have been rounded, it does not count as whole: the elements are then
 * rounded too, so one that equals `low` is still counted. */
cx_bound_ bound_of_rounded(double rounded);

/* False unless the elements are integers, and the bounds are whole, in order and within +-2^64. */
bool find_whole_bins(const cx_algorithm *histogram, cx_whole_bins_ *bins);

#endif
