/* A loop whose test is a kernel, so that a GPU runs all of it without the host: Newton's method for square roots.
 *
 * Prints:
 *   sqrt(1000) = 31.622777
 */
#include "example.h"

#include <math.h>

CX_FOR_KERNEL(guess, (i), ((double *, x)), { x[i] = 1; })
CX_FOR_KERNEL(improve, (i), ((double *, x)), { x[i] = (x[i] + (double)i / x[i]) / 2; })
CX_REDUCE_KERNEL(worst_error, (i), ((const double *, x)), (double, worst, CX_MAX),
                 { worst = fmax(worst, fabs(x[i] * x[i] - (double)i)); })
CX_THEN_KERNEL(is_small, ((const double *, error), (bool *, done)), { *done = *error < 1e-9; })

static cx_sender *square_roots(double *x, cx_range all) {
  cx_sender *step = cx_pipe(CX_FOR(improve, all, .x = x), CX_REDUCE(worst_error, all, .x = x),
                            CX_THEN(is_small, .error = CX_IN(0, double), .done = CX_OUT(bool)));
  return cx_pipe(CX_FOR(guess, all, .x = x), cx_repeat_until(step));
}

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  int64_t n = 4096;
  double *x = alloc_or_exit(s, n * sizeof *x);
  double root = 0;

  run_or_exit(s, cx_pipe(square_roots(x, cx_range1(n)), cx_copy(&root, x + 1000, sizeof root)));
  printf("sqrt(1000) = %f\n", root);

  cx_free(x);
  cx_scheduler_close(s);
  return 0;
}
