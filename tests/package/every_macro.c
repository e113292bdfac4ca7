/* Each public macro, in its unusual forms too. Compiled, but not run, by headers_are_standard_c.sh. */
#include <cexec/cexec.h>

CX_SHARED(typedef struct { double low, high; } interval;)
CX_SHARED(static inline double width(interval v) { return v.high - v.low; })

CX_FOR_KERNEL(without_parameters, (i), (), { printf("%d\n", (int)i); })
CX_FOR_KERNEL(atomics, (plane, row, col), ((const interval *, bounds), (int64_t *, hits), (double *, extremes)), {
  cx_atomic_add(hits, plane + row + col);
  cx_atomic_min(&extremes[0], width(*bounds));
  cx_atomic_max(&extremes[1], width(*bounds));
})
CX_REDUCE_KERNEL(every_reducer, (row, col), ((const int *, x)),
                 ((int, least, CX_MIN), (float, most, CX_MAX), (int64_t, product, CX_PRODUCT), (uint8_t, n, CX_SUM)), {
                   if (x[row] < least) least = x[row];
                   if ((float)x[col] > most) most = (float)x[col];
                   product *= 2;
                   ++n;
                 })
CX_THEN_KERNEL(contains, ((const int *, value), (interval, bounds), (bool *, inside)),
               { *inside = bounds.low <= *value && *value <= bounds.high; })

static cx_status swap(cx_call *call, void *user) {
  (void)user;
  CX_PUT(call, int *, CX_GET(call, 1, int *));
  CX_PUT(call, interval, (interval){0, CX_GET(call, 0, interval).high});
  return CX_OK;
}

cx_sender *every_macro(int *x, int64_t *hits, double *extremes, interval *bounds, int **address);
cx_sender *every_macro(int *x, int64_t *hits, double *extremes, interval *bounds, int **address) {
  return cx_pipe(CX_FOR(without_parameters, cx_range1(1)), CX_REDUCE(every_reducer, cx_range2(1, 1), .x = x),
                 CX_THEN(contains, .value = CX_IN(0, int), .bounds = {1, 2}, .inside = CX_OUT(bool)),
                 cx_when_all(CX_JUST(interval, (interval){1, 2}), cx_when_any(CX_JUST(int *, x))),
                 CX_FOR(atomics, cx_range3(1, 2, 3), .bounds = CX_IN(0, interval), .hits = hits, .extremes = extremes),
                 cx_then(swap, NULL), CX_INTO(address, bounds));
}
