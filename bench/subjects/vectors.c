#include "subjects/vectors.h"

#include <math.h>

CX_FOR_KERNEL(triad, (i), ((double *, a), (const double *, b), (double, scale), (const double *, c)),
              { a[i] = b[i] + scale * c[i]; })

CX_REDUCE_KERNEL(inner, (i), ((const double *, u), (const double *, v)), (double, sum, CX_SUM), { sum += u[i] * v[i]; })

CX_FOR_KERNEL(add, (i), ((double *, to), (const double *, alpha), (const double *, v)), { to[i] += *alpha * v[i]; })

CX_FOR_KERNEL(subtract, (i), ((double *, from), (const double *, alpha), (const double *, v)),
              { from[i] -= *alpha * v[i]; })

CX_THEN_KERNEL(next_alpha, ((double *, alpha), (int64_t, n), (const double *, dot)),
               { *alpha = UPDATE_ALPHA(n, *dot); })

cx_sender *vector_triad(int64_t n, double *a, const double *b, double scale, const double *c) {
  return CX_FOR(triad, cx_range1(n), .a = a, .b = b, .scale = scale, .c = c);
}

cx_sender *vector_dot(int64_t n, const double *u, const double *v, double *result) {
  return cx_pipe(CX_REDUCE(inner, cx_range1(n), .u = u, .v = v), CX_INTO(result));
}

cx_sender *vector_updates(const update_loop *loop) {
  cx_range all = cx_range1(loop->n);
  return cx_repeat_n(loop->rounds,
                     cx_pipe(CX_FOR(add, all, .to = loop->x, .alpha = loop->alpha, .v = loop->p),
                             CX_FOR(subtract, all, .from = loop->r, .alpha = loop->alpha, .v = loop->q),
                             CX_REDUCE(inner, all, .u = loop->r, .v = loop->w),
                             CX_THEN(next_alpha, .alpha = loop->alpha, .n = loop->n, .dot = CX_IN(0, double))));
}
