/* Kernels over a grid, with a shared type and function, and two results from one pass.
 *
 * Prints:
 *   317 cells, the farthest at 100
 */
#include "example.h"

CX_SHARED(typedef struct { int64_t row, col; } point;)
CX_SHARED(static inline int64_t square(int64_t v) { return v * v; })

CX_FOR_KERNEL(distances, (row, col), ((int64_t *, d2), (int64_t, width), (point, centre)),
              { d2[row * width + col] = square(row - centre.row) + square(col - centre.col); })

CX_REDUCE_KERNEL(within, (i), ((const int64_t *, d2), (int64_t, radius)),
                 ((int64_t, cells, CX_SUM), (int64_t, farthest, CX_MAX)), {
                   if (d2[i] > square(radius)) return;
                   cells += 1;
                   if (d2[i] > farthest) farthest = d2[i];
                 })

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  int64_t n = 64, cells = 0, farthest = 0;
  int64_t *d2 = alloc_or_exit(s, n * n * sizeof *d2);

  cx_sender *work = cx_pipe(CX_FOR(distances, cx_range2(n, n), .d2 = d2, .width = n, .centre = {32, 32}),
                            CX_REDUCE(within, cx_range1(n * n), .d2 = d2, .radius = 10), CX_INTO(&cells, &farthest));
  run_or_exit(s, work);
  printf("%lld cells, the farthest at %lld\n", (long long)cells, (long long)farthest);

  cx_free(d2);
  cx_scheduler_close(s);
  return 0;
}
