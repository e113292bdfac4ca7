/* Values flow from step to step: a sum becomes a scale factor without leaving the device.
 *
 * Prints:
 *   scaled by 0.2
 *   0.6 0.8
 */
#include "example.h"

#include <math.h>

CX_REDUCE_KERNEL(norm2, (i), ((const double *, x)), (double, sum, CX_SUM), { sum += x[i] * x[i]; })
CX_THEN_KERNEL(inverse_root, ((const double *, sum), (double *, factor)), { *factor = 1 / sqrt(*sum); })
CX_FOR_KERNEL(scale, (i), ((double *, x), (const double *, factor)), { x[i] *= *factor; })

static cx_sender *normalise(double *x, int64_t n) {
  return cx_pipe(CX_REDUCE(norm2, cx_range1(n), .x = x),
                 CX_THEN(inverse_root, .sum = CX_IN(0, double), .factor = CX_OUT(double)),
                 CX_FOR(scale, cx_range1(n), .x = x, .factor = CX_IN(0, double)));
}

static cx_status report(cx_call *call, void *out) {
  double factor = CX_GET(call, 0, double);
  if (!isfinite(factor)) return cx_fail(call, -1, "the vector is zero");
  fprintf(out, "scaled by %g\n", factor);
  return CX_OK;
}

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  double v[] = {3, 4};
  double *x = alloc_or_exit(s, sizeof v);

  run_or_exit(s, cx_pipe(cx_copy(x, v, sizeof v), normalise(x, 2), cx_copy(v, x, sizeof v), cx_then(report, stdout)));
  printf("%g %g\n", v[0], v[1]);

  cx_free(x);
  cx_scheduler_close(s);
  return 0;
}
