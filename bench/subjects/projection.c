#include "subjects/projection.h"

CX_REDUCE_KERNEL(project, (i), ((int64_t, m), (int64_t, n), (const double, basis, [m][n]), (const double *, w)),
                 (double, h, CX_SUM, [m]), {
                   for (int64_t j = 0; j < m; ++j) h[j] += basis[j][i] * w[i];
                 })

cx_sender *projections(int passes, int64_t m, int64_t n, const double *basis, const double *w, double *h) {
  cx_sender *all = cx_pass();
  for (int k = 0; k < passes; ++k)
    all = cx_pipe(all, CX_REDUCE(project, cx_range1(n), .m = m, .n = n, .basis = basis, .w = w, .h = h));
  return all;
}
