/* Conjugate gradients, one small kernel for each line of the textbook algorithm.
 * The library fuses an iteration into three passes over memory, and keeps the whole loop on the device. */
#include "cg/pipeline.h"

#include <math.h>

/* ---- Vectors ---- */

CX_FOR_KERNEL(multiply, (i),
              ((const int32_t *, row_start), (const int32_t *, columns), (const double *, values), (const double *, p),
               (double *, ap)),
              {
                double sum = 0;
                for (int32_t k = row_start[i]; k < row_start[i + 1]; ++k) sum += values[k] * p[columns[k]];
                ap[i] = sum;
              })

/* The same, for rows that are worth sharing among a GPU's threads. It is not fused there, and counts in 64 bits. */
CX_FOR_KERNEL(multiply_long_rows, (i),
              ((const int32_t *, row_start), (const int32_t *, columns), (const double *, values), (const double *, p),
               (double *, ap)),
              {
                double sum = 0;
                CX_EACH_REDUCE(k, row_start[i], row_start[i + 1], sum, CX_SUM) sum += values[k] * p[columns[k]];
                ap[i] = sum;
              })

CX_REDUCE_KERNEL(dot, (i), ((const double *, u), (const double *, v)), (double, sum, CX_SUM), { sum += u[i] * v[i]; })

CX_REDUCE_KERNEL(two_dots, (i), ((const double *, r), (const double *, z)),
                 ((double, rr, CX_SUM), (double, rz, CX_SUM)), {
                   rr += r[i] * r[i];
                   rz += r[i] * z[i];
                 })

CX_FOR_KERNEL(update_x, (i), ((double *, x), (const double *, alpha), (const double *, p)), { x[i] += *alpha * p[i]; })

CX_FOR_KERNEL(update_r, (i), ((double *, r), (const double *, alpha), (const double *, ap)),
              { r[i] -= *alpha * ap[i]; })

CX_FOR_KERNEL(update_p, (i), ((double *, p), (const double *, beta), (const double *, z)),
              { p[i] = z[i] + *beta * p[i]; })

CX_FOR_KERNEL(jacobi, (i), ((double *, z), (const double *, r), (const double *, diagonal)),
              { z[i] = r[i] / diagonal[i]; })

CX_FOR_KERNEL(clear, (i), ((double *, v)), { v[i] = 0; })

CX_FOR_KERNEL(assign, (i), ((double *, to), (const double *, from)), { to[i] = from[i]; })

/* ---- Scalars ---- */

/* Below this, r·z is about to underflow: x cannot improve, and an iteration leaves it alone. */
#define VANISHING 1e-280

CX_SHARED(static inline cg_outcome judge(double rr, double rz, double target, bool last) {
  if (!isfinite(rr) || !isfinite(rz)) return CG_NOT_FINITE;
  if (rr < target) return CG_CONVERGED;
  return last ? CG_OUT_OF_ITERATIONS : CG_RUNNING;
})

CX_THEN_KERNEL(begin,
               ((cg_state *, state), (const double *, rr), (const double *, rz), (double, tolerance),
                (int64_t, max_iterations)),
               {
                 state->rr = state->bb = *rr;
                 state->rz = *rz;
                 state->target = tolerance * tolerance * *rr;
                 state->iterations = 0;
                 state->outcome = *rr == 0 ? CG_CONVERGED : judge(*rr, *rz, state->target, max_iterations == 0);
               })

/* Once there is an outcome, alpha is 0, so that the rest of the iteration does not touch x. */
CX_THEN_KERNEL(find_alpha, ((cg_state *, state), (const double *, pap), (double *, alpha)), {
  double rz = state->rz;
  *alpha = 0;
  if (state->outcome != CG_RUNNING || rz < VANISHING) return;
  if (!isfinite(*pap)) state->outcome = CG_NOT_FINITE;
  else if (*pap <= 0) state->outcome = CG_NOT_POSITIVE_DEFINITE;
  else *alpha = rz / *pap;
})

CX_THEN_KERNEL(find_beta,
               ((cg_state *, state), (const double *, rr), (const double *, rz), (int64_t, max_iterations),
                (int64_t *, shown_iterations), (double *, shown_residual), (int64_t, show_every), (double *, beta),
                (bool *, done)),
               {
                 cg_state now = *state;
                 *beta = now.rz < VANISHING ? 0 : *rz / now.rz;
                 if (now.outcome == CG_RUNNING) {
                   now.rr = *rr;
                   now.rz = *rz;
                   now.iterations += 1;
                   now.outcome = judge(now.rr, now.rz, now.target, now.iterations == max_iterations);
                   *state = now;
                 }
                 *done = now.outcome != CG_RUNNING;
                 if (shown_iterations && now.iterations % show_every == 0) {
                   cx_atomic_max(shown_iterations, now.iterations);
                   cx_atomic_min(shown_residual, now.rr / now.bb);
                 }
               })

/* ---- The pipeline ---- */

static cx_sender *find_ap(const cg_system *s) {
  cx_range all = cx_range1(s->n);
  if (s->lanes > 1)
    return CX_FOR(multiply_long_rows, cx_lanes(all, s->lanes), .row_start = s->row_start, .columns = s->columns,
                  .values = s->values, .p = s->p, .ap = s->ap);
  return CX_FOR(multiply, all, .row_start = s->row_start, .columns = s->columns, .values = s->values, .p = s->p,
                .ap = s->ap);
}

/* Finds z, and sends r·r and r·z. Without a preconditioner z is r, and one value is both. */
static cx_sender *precondition(const cg_system *s) {
  cx_range all = cx_range1(s->n);
  if (!s->diagonal) return CX_REDUCE(dot, all, .u = s->r, .v = s->r);
  return cx_pipe(CX_FOR(jacobi, all, .z = s->z, .r = s->r, .diagonal = s->diagonal),
                 CX_REDUCE(two_dots, all, .r = s->r, .z = s->z));
}

cx_sender *cg_pipeline(const cg_system *s, double tolerance, int64_t max_iterations) {
  cx_range all = cx_range1(s->n);
  const double *z = s->diagonal ? s->z : s->r;
  size_t rz = s->diagonal ? 1 : 0; /* where r·z is among the values that precondition() sends */

  /* clang-format off */
  cx_sender *start = cx_pipe(
      CX_FOR(clear, all, .v = s->x),
      CX_FOR(assign, all, .to = s->r, .from = s->b),
      precondition(s),
      CX_THEN(begin, .state = s->state, .rr = CX_IN(0, double), .rz = CX_IN(rz, double), .tolerance = tolerance,
              .max_iterations = max_iterations),
      CX_FOR(assign, all, .to = s->p, .from = z));

  /* A CX_FOR passes its incoming values on: alpha reaches both updates, and `done` reaches the loop. */
  cx_sender *iteration = cx_pipe(
      find_ap(s),
      CX_REDUCE(dot, all, .u = s->p, .v = s->ap),
      CX_THEN(find_alpha, .state = s->state, .pap = CX_IN(0, double), .alpha = CX_OUT(double)),
      CX_FOR(update_x, all, .x = s->x, .alpha = CX_IN(0, double), .p = s->p),
      CX_FOR(update_r, all, .r = s->r, .alpha = CX_IN(0, double), .ap = s->ap),
      precondition(s),
      CX_THEN(find_beta, .state = s->state, .rr = CX_IN(0, double), .rz = CX_IN(rz, double),
              .max_iterations = max_iterations, .shown_iterations = s->shown_iterations,
              .shown_residual = s->shown_residual, .show_every = s->show_every,
              .beta = CX_OUT(double), .done = CX_OUT(bool)),
      CX_FOR(update_p, all, .p = s->p, .beta = CX_IN(0, double), .z = z));
  /* clang-format on */

  return cx_pipe(start, cx_repeat_until(iteration));
}
