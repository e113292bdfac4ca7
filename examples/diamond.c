/* A diamond: cx_split runs one step once for two consumers, each on a scheduler of its own.
 *
 * Prints:
 *   sum 5050, largest 100
 */
#include "example.h"

CX_FOR_KERNEL(count_up, (i), ((int *, x)), { x[i] = (int)i + 1; })
CX_REDUCE_KERNEL(add, (i), ((const int *, x)), (int, sum, CX_SUM), { sum += x[i]; })
CX_REDUCE_KERNEL(largest, (i), ((const int *, x)), (int, most, CX_MAX), { most = x[i] > most ? x[i] : most; })

int main(void) {
  cx_scheduler *a = open_or_exit(NULL), *b = open_or_exit(NULL);
  int n = 100, sum = 0, most = 0;
  int *x = alloc_or_exit(a, n * sizeof *x);

  cx_sender *top = cx_split(cx_starts_on(a, CX_FOR(count_up, cx_range1(n), .x = x)));
  cx_sender *left = cx_pipe(cx_ref(top), cx_continues_on(a), CX_REDUCE(add, cx_range1(n), .x = x));
  cx_sender *right = cx_pipe(top, cx_continues_on(b), CX_REDUCE(largest, cx_range1(n), .x = x));
  run_or_exit(a, cx_pipe(cx_when_all(left, right), CX_INTO(&sum, &most)));
  printf("sum %d, largest %d\n", sum, most);

  cx_free(x);
  cx_scheduler_close(b);
  cx_scheduler_close(a);
  return 0;
}
