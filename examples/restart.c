/* Connect once and start many times: planning and compiling are paid for once.
 *
 * Prints:
 *   frame 0: 1000
 *   frame 1: 2000
 *   frame 2: 3000
 */
#include "example.h"

CX_FOR_KERNEL(clear, (i), ((int *, age)), { age[i] = 0; })
CX_REDUCE_KERNEL(grow, (i), ((int *, age)), (int, total, CX_SUM), { total += ++age[i]; })

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  int n = 1000, total = 0;
  int *age = alloc_or_exit(s, n * sizeof *age);
  run_or_exit(s, CX_FOR(clear, cx_range1(n), .age = age));

  cx_error err;
  cx_sender *work = cx_pipe(CX_REDUCE(grow, cx_range1(n), .age = age), CX_INTO(&total));
  cx_op *op = cx_connect(cx_starts_on(s, work), NULL, &err);
  require(op != NULL, err.message);
  for (int frame = 0; frame < 3; ++frame) {
    cx_start(op);
    require(cx_wait(op, &err) == CX_OK, err.message);
    printf("frame %d: %d\n", frame, total);
  }
  cx_op_destroy(op);

  cx_free(age);
  cx_scheduler_close(s);
  return 0;
}
