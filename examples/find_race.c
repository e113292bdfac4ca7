/* check=on finds a race that the answer hides: smoothing a straight line in place leaves it straight.
 *
 * Prints:
 *   in place: a finding
 *   into a second array: no finding
 */
#include "example.h"

CX_FOR_KERNEL(ramp, (i), ((double *, u)), { u[i] = (double)i; })

CX_FOR_KERNEL(smooth, (i), ((const double *, from), (double *, to)), { to[i] = (from[i - 1] + from[i + 1]) / 2; })

int main(void) {
  cx_scheduler *s = open_or_exit("shuffle,check=on");
  const int64_t n = 100;
  double *u = alloc_or_exit(s, n * sizeof *u);
  double *v = alloc_or_exit(s, n * sizeof *v);
  run_or_exit(s, CX_FOR(ramp, cx_range1(n), .u = u));

  cx_error err;
  const cx_status status = cx_run(s, CX_FOR(smooth, cx_slice(1, n - 1), .from = u, .to = u), &err);
  if (status != CX_OK) fprintf(stderr, "%s\n", err.message);
  printf("in place: %s\n", status == CX_ERR_CHECK ? "a finding" : "no finding");

  run_or_exit(s, CX_FOR(smooth, cx_slice(1, n - 1), .from = u, .to = v));
  puts("into a second array: no finding");

  cx_free(u);
  cx_free(v);
  cx_scheduler_close(s);
  return 0;
}
