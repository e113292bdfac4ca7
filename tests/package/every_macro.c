/* Each public macro, in its unusual forms too. Compiled, but not run, by headers_are_standard_c.sh. */
#include <cexec/cexec.h>

#include "../../examples/orbit.h"
CX_INCLUDE("../../examples/orbit.h", STEPS)
CX_INCLUDE("../../examples/orbit.h")

CX_SHARED(typedef struct { double low, high; } interval;)
CX_SHARED(static inline double width(interval v) { return v.high - v.low; })

CX_FOR_KERNEL(without_parameters, (i), (), { printf("%d\n", (int)i); })
CX_FOR_KERNEL(atomics, (plane, row, col), ((const interval *, bounds), (int64_t *, hits), (double *, extremes)), {
  cx_atomic_add(hits, plane + row + col);
  cx_atomic_min(&extremes[0], width(*bounds));
  cx_atomic_max(&extremes[1], width(*bounds));
  cx_atomic_cas(extremes, cx_atomic_exchange(extremes, 1), 2);
  cx_atomic_and(hits, cx_atomic_or(hits, cx_atomic_xor(hits, 1)));
})
CX_REDUCE_KERNEL(every_reducer, (row, col), ((const int *, x)),
                 ((int, least, CX_MIN), (float, most, CX_MAX), (int64_t, product, CX_PRODUCT), (uint8_t, n, CX_SUM)), {
                   if (x[row] < least) least = x[row];
                   if ((float)x[col] > most) most = (float)x[col];
                   product *= 2;
                   ++n;
                 })
CX_FOR_KERNEL(constant_shape, (i), ((const interval, bounds, [4][2]), (double, widths, [4])),
              { widths[i] = width(bounds[i][1]); })
CX_THEN_KERNEL(contains, ((const int *, value), (interval, bounds), (bool *, inside)),
               { *inside = bounds.low <= *value && *value <= bounds.high; })

static cx_status swap(cx_call *call, void *user) {
  (void)user;
  CX_PUT(call, int *, CX_GET(call, 1, int *));
  CX_PUT(call, interval, (interval){0, CX_GET(call, 0, interval).high});
  return CX_OK;
}

CX_PREDICATE(is_wide, (interval, v), (), { return width(v) > 1; })
CX_COMPARATOR(nearer, (int, a, b), ((int, to)), { return (a - to) * (a - to) < (b - to) * (b - to); })
CX_REDUCER(hull, (interval, a, b), (1e300, -1e300), {
  return (interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
})
CX_REDUCE_KERNEL(own_reducer, (i), ((const interval *, v)), (interval, all, hull), { all = hull(all, v[i]); })
CX_REDUCE_KERNEL(into_arrays, (i), ((int, m)), ((int, x, CX_MAX, [3][2]), (int, n, CX_SUM), (interval, v, hull, [2])), {
  x[i][1] = m + ++n;
  v[i] = hull(v[i], (interval){0, 1});
})

cx_sender *algorithms(int *x, interval *v);
cx_sender *algorithms(int *x, interval *v) {
  return cx_pipe(CX_FILL(v, 2, (interval){1, 2}), CX_SEQUENCE(x, 2, 0, 1), CX_SORT(x, 2), CX_SORT(x, 2, CX_DESCENDING),
                 CX_SORT_BY_KEY(x, v, 2, nearer, .to = 3), CX_COPY_IF(v, v, 2, is_wide),
                 CX_INCLUSIVE_SCAN(v, v, 2, hull), CX_REDUCE_ARRAY(double, x, 2, CX_SUM),
                 CX_HISTOGRAM(x, 1, x + 1, 1, 0.5f, INT64_MAX), CX_REDUCE(own_reducer, cx_range1(2), .v = v),
                 CX_SEGMENTED_SORT(x, 1, x + 1, 0), CX_SEGMENTED_REDUCE(v, v + 1, x, 1, hull),
                 CX_UNIQUE_BY_KEY(x, v, x, v, 2, nearer, .to = 3),
                 CX_REDUCE(into_arrays, cx_range1(1), .m = 1, .x = x, .v = v));
}

cx_sender *every_macro(int *x, int64_t *hits, double *extremes, interval *bounds, int **address);
cx_sender *every_macro(int *x, int64_t *hits, double *extremes, interval *bounds, int **address) {
  return cx_pipe(CX_FOR(without_parameters, cx_range1(1)), CX_REDUCE(every_reducer, cx_range2(1, 1), .x = x),
                 CX_THEN(contains, .value = CX_IN(0, int), .bounds = {1, 2}, .inside = CX_OUT(bool)),
                 cx_when_all(CX_JUST(interval, (interval){1, 2}), cx_when_any(CX_JUST(int *, x))),
                 CX_FOR(atomics, cx_range3(1, 2, 3), .bounds = CX_IN(0, interval), .hits = hits, .extremes = extremes),
                 cx_then(swap, NULL), CX_INTO(address, bounds));
}
