/* A loop that asks the host whether to go on, or with the argument "device" decides that where it runs.
 * docs/profiling.md finds the difference.
 *
 * Prints:
 *   the hottest cell ends at 0.992
 */
#include "example.h"

#include <math.h>
#include <string.h>

CX_FOR_KERNEL(heat, (i), ((double *, t)), { t[i] = 20 + (double)(i % 81); })
CX_FOR_KERNEL(cool, (i), ((double *, t)), { t[i] *= 0.99; })
CX_REDUCE_KERNEL(hottest, (i), ((const double *, t)), (double, most, CX_MAX), { most = fmax(most, t[i]); })
CX_THEN_KERNEL(is_cold, ((const double *, most), (bool *, done)), { *done = *most < 1; })

static cx_status is_cold_on_host(cx_call *call, void *user) {
  (void)user;
  CX_PUT(call, bool, CX_GET(call, 0, double) < 1);
  return CX_OK;
}

static cx_sender *test_on_host(void) { return cx_label("is it cold", cx_then(is_cold_on_host, NULL)); }

static cx_sender *test_on_device(void) { return CX_THEN(is_cold, .most = CX_IN(0, double), .done = CX_OUT(bool)); }

int main(int argc, char **argv) {
  cx_scheduler *s = open_or_exit(NULL);
  cx_range all = cx_range1(1 << 14);
  double *t = alloc_or_exit(s, sizeof(double) << 14);
  double most = 0;

  cx_sender *test = argc > 1 && strcmp(argv[1], "device") == 0 ? test_on_device() : test_on_host();
  cx_sender *step = cx_pipe(CX_FOR(cool, all, .t = t), CX_REDUCE(hottest, all, .t = t), test);
  cx_sender *cooling = cx_scoped_region("cooling", cx_repeat_until(step));
  run_or_exit(s, cx_pipe(CX_FOR(heat, all, .t = t), cooling, CX_REDUCE(hottest, all, .t = t), CX_INTO(&most)));
  printf("the hottest cell ends at %.3f\n", most);

  cx_free(t);
  cx_scheduler_close(s);
  return 0;
}
