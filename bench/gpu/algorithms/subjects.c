#include "gpu/algorithms/subjects.h"

#include <string.h>

CX_PREDICATE(above, (int32_t, x), ((int32_t, limit)), { return x > limit; })
CX_COMPARATOR(by_low_byte, (int32_t, a, b), (), { return (a & 255) < (b & 255); })
CX_REDUCE_KERNEL(total, (i), ((const int32_t *, x)), (int64_t, sum, CX_SUM), { sum += x[i]; })

static cx_sender *sort_unique_reduce(arrays a) {
  int32_t *distinct = (int32_t *)a.out_real;
  return cx_pipe(CX_SORT(a.out, a.n), CX_UNIQUE(distinct, a.out, a.n),
                 CX_REDUCE(total, cx_range_at(CX_IN(0, int64_t), a.n), .x = distinct));
}

#define PASSES(row, ...) \
  if (strcmp(name, row) == 0) return __VA_ARGS__
#define SENDS(row, member, ...) PASSES(row, cx_pipe(__VA_ARGS__, CX_INTO(&to->member)))

static cx_sender *reading(const char *name, arrays a, answer *to) {
  SENDS("reduce", real, CX_REDUCE_ARRAY(float, a.values, a.n, CX_SUM));
  SENDS("inner_product", integer, CX_INNER_PRODUCT(int64_t, a.runs, a.order, a.n));
  SENDS("min_element", integer, CX_MIN_ELEMENT(a.values, a.n));
  SENDS("max_element", integer, CX_MAX_ELEMENT(a.noise, a.n));
  SENDS("count_if", integer, CX_COUNT_IF(a.noise, a.n, above, .limit = 0));
  SENDS("find_if", integer, CX_FIND_IF(a.noise, a.n, above, .limit = SOUGHT_ABOVE));
  SENDS("equal", truth, CX_EQUAL(a.noise, a.out, a.n));
  SENDS("mismatch", integer, CX_MISMATCH(a.noise, a.out, a.n));
  SENDS("is_sorted", truth, CX_IS_SORTED(a.runs, a.n));
  return NULL;
}

static cx_sender *counting(const char *name, arrays a, answer *to) {
  SENDS("copy_if", integer, CX_COPY_IF(a.out, a.noise, a.n, above, .limit = 0));
  SENDS("remove_if", integer, CX_REMOVE_IF(a.out, a.noise, a.n, above, .limit = 0));
  SENDS("partition", integer, CX_PARTITION(a.out, a.out, a.n, above, .limit = 0));
  SENDS("unique", integer, CX_UNIQUE(a.out, a.runs, a.n));
  SENDS("unique_by_key", integer, CX_UNIQUE_BY_KEY(a.out, a.out_real, a.runs, a.values, a.n));
  SENDS("set_union", integer, CX_SET_UNION(a.out, a.runs, a.n / 2, a.runs + a.n / 4, a.n / 3));
  SENDS("set_intersection", integer, CX_SET_INTERSECTION(a.out, a.runs, a.n / 2, a.runs + a.n / 4, a.n / 3));
  SENDS("set_difference", integer, CX_SET_DIFFERENCE(a.out, a.runs, a.n / 2, a.runs + a.n / 4, a.n / 3));
  SENDS("set_symmetric_difference", integer,
        CX_SET_SYMMETRIC_DIFFERENCE(a.out, a.runs, a.n / 2, a.runs + a.n / 4, a.n / 3));
  SENDS("reduce_by_key", integer, CX_REDUCE_BY_KEY(a.out, a.out_real, a.runs, a.values, a.n, CX_SUM));
  SENDS("pipeline", integer, sort_unique_reduce(a));
  return NULL;
}

static cx_sender *writing(const char *name, arrays a) {
  PASSES("fill", CX_FILL(a.out, a.n, 7));
  PASSES("sequence", CX_SEQUENCE(a.out, a.n, 5, 3));
  PASSES("gather", CX_GATHER(a.out, a.noise, a.order, a.n));
  PASSES("scatter", CX_SCATTER(a.out, a.noise, a.order, a.n));
  PASSES("reverse", CX_REVERSE(a.out, a.noise, a.n));
  PASSES("adjacent_difference", CX_ADJACENT_DIFFERENCE(a.out, a.order, a.n));
  PASSES("segmented_reduce", CX_SEGMENTED_REDUCE(a.out_real, a.values, a.offsets, a.n / MEAN_SEGMENT, CX_SUM));
  PASSES("histogram", CX_HISTOGRAM(a.out, BINS, a.order, a.n, 0, a.n));
  PASSES("scan", CX_INCLUSIVE_SCAN((uint32_t *)a.out, (uint32_t *)a.noise, a.n, CX_SUM));
  PASSES("scan_float", CX_INCLUSIVE_SCAN(a.out_real, a.values, a.n, CX_SUM));
  PASSES("exclusive_scan", CX_EXCLUSIVE_SCAN(a.out, a.noise, a.n, CX_MAX));
  PASSES("inclusive_scan_by_key", CX_INCLUSIVE_SCAN_BY_KEY(a.out_real, a.runs, a.values, a.n, CX_SUM));
  PASSES("exclusive_scan_by_key", CX_EXCLUSIVE_SCAN_BY_KEY(a.out_real, a.runs, a.values, a.n, CX_SUM));
  return NULL;
}

static cx_sender *ordering(const char *name, arrays a) {
  PASSES("sort", CX_SORT(a.out, a.n));
  PASSES("sort_comparator", CX_SORT(a.out, a.n, by_low_byte));
  PASSES("sort_by_key", CX_SORT_BY_KEY(a.out_real, a.out, a.n, CX_DESCENDING));
  PASSES("segmented_sort", CX_SEGMENTED_SORT(a.out, a.n, a.offsets, a.n / MEAN_SEGMENT));
  PASSES("merge", CX_MERGE(a.out, a.runs, a.n / 2, a.runs + a.n / 4, a.n / 3));
  PASSES("lower_bound", CX_LOWER_BOUND(a.out, a.order, a.n, a.runs, a.n));
  PASSES("upper_bound", CX_UPPER_BOUND(a.out, a.order, a.n, a.runs, a.n));
  return NULL;
}

cx_sender *algorithm_subject(const char *name, arrays a, answer *to) {
  cx_sender *work = reading(name, a, to);
  if (!work) work = counting(name, a, to);
  if (!work) work = writing(name, a);
  return work ? work : ordering(name, a);
}
