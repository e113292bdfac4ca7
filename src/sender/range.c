#include "sender/placeholder.h"

#include <cexec/kernel.h>

/* `bounds` holds a begin and an end for each dimension. */
static cx_range make_range(int rank, const int64_t *bounds) {
  cx_range range = {.extent_ = {1, 1, 1}, .rank_ = rank};
  bool empty = false;
  bool overflows = false;
  bool lacks_number = false;
  int64_t total = 1;
  for (int d = 3 - rank; d < 3; ++d, bounds += 2) {
    range.begin_[d] = bounds[0];
    lacks_number |= is_not_a_count(bounds[0]) || is_not_a_count(bounds[1]);
    empty |= bounds[1] <= bounds[0];
    overflows |= __builtin_sub_overflow(bounds[1], bounds[0], &range.extent_[d]);
    overflows |= __builtin_mul_overflow(total, range.extent_[d], &total);
  }
  if (empty || overflows) {
    range.extent_[0] = range.extent_[1] = 1;
    range.extent_[2] = 0;
  }
  range.flaw_ = overflows && !empty ? RANGE_OVERFLOWS : RANGE_SOUND;
  if (lacks_number) range.flaw_ = RANGE_WITHOUT_NUMBER;
  return range;
}

cx_range cx_range1(int64_t n) { return cx_slice(0, n); }
cx_range cx_range2(int64_t rows, int64_t cols) { return cx_slice2(0, rows, 0, cols); }
cx_range cx_range3(int64_t planes, int64_t rows, int64_t cols) { return cx_slice3(0, planes, 0, rows, 0, cols); }

cx_range cx_slice(int64_t begin, int64_t end) { return make_range(1, (const int64_t[]){begin, end}); }

cx_range cx_slice2(int64_t row_begin, int64_t row_end, int64_t col_begin, int64_t col_end) {
  return make_range(2, (const int64_t[]){row_begin, row_end, col_begin, col_end});
}

cx_range cx_slice3(int64_t plane_begin, int64_t plane_end, int64_t row_begin, int64_t row_end, int64_t col_begin,
                   int64_t col_end) {
  return make_range(3, (const int64_t[]){plane_begin, plane_end, row_begin, row_end, col_begin, col_end});
}

cx_range cx_range_at(const int64_t *n, int64_t most) {
  cx_range range = cx_range1(most);
  range.limit_ = n;
  if (!n) range.flaw_ = RANGE_WITHOUT_LIMIT;
  return range;
}

cx_range cx_lanes(cx_range range, int64_t lanes) {
  range.lanes_ = lanes;
  if (!range.flaw_ && (lanes < 0 || is_not_a_count(lanes))) range.flaw_ = RANGE_WITHOUT_LANES;
  return range;
}
