#include "algorithm/bins.h"

#include "algorithm/numbers.h"

#include <math.h>

__extension__ typedef __int128 wide_integer;

cx_bound_ bound_of_rounded(double rounded) { return (cx_bound_){rounded, fabs(rounded) < 0x1p53 ? 0 : NAN}; }

static bool is_whole(cx_bound_ bound) {
  return fabs(bound.rounded_) <= 0x1p64 && bound.rounded_ == trunc(bound.rounded_) && bound.rest_ == trunc(bound.rest_);
}

static wide_integer value_of(cx_bound_ bound) { return (wide_integer)bound.rounded_ + (wide_integer)bound.rest_; }

bool find_whole_bins(const cx_algorithm *histogram, cx_whole_bins_ *bins) {
  const cx_type_ type = histogram->in.type_;
  if (!is_integer(type) && type_class(type) != CX_CLASS_BOOL_) return false;
  if (!is_whole(histogram->cx_low_) || !is_whole(histogram->cx_high_)) return false;
  const wide_integer low = value_of(histogram->cx_low_);
  const wide_integer high = value_of(histogram->cx_high_);
  if (low >= high) return false;
  const wide_integer least = type_class(type) == CX_CLASS_SIGNED_ ? INT64_MIN : 0;
  const wide_integer first = low > least ? low : least;
  const wide_integer last = high <= least + UINT64_MAX ? high - 1 : least + UINT64_MAX;
  *bins = (cx_whole_bins_){.low = (uint64_t)low,
                           .span = (uint64_t)(high - low),
                           .count = (uint64_t)histogram->m,
                           .is_empty = first > last,
                           .first = (uint64_t)first,
                           .extent = (uint64_t)(last - first),
                           .skipped = (double)(first - low),
                           .scale = (double)histogram->m / (double)(high - low)};
  if (high - low <= UINT32_MAX && histogram->m < high - low)
    bins->multiplier = (uint64_t)(((wide_integer)histogram->m << 64) / (high - low)) + 1;
  return true;
}
