/* Conjugate gradients as a sender. */
#ifndef APPS_CG_PIPELINE_H
#define APPS_CG_PIPELINE_H

#include <cexec/cexec.h>

/* clang-format off */
CX_SHARED(
  typedef enum cg_outcome {
    CG_RUNNING, CG_CONVERGED, CG_OUT_OF_ITERATIONS, CG_NOT_POSITIVE_DEFINITE, CG_NOT_FINITE
  } cg_outcome;

  /* What lives from one iteration to the next. */
  typedef struct cg_state {
    double rr, rz, bb; /* r·r, r·z and b·b */
    double target;     /* the solve has converged when rr is below this */
    int64_t iterations;
    cg_outcome outcome;
  } cg_state;
)
/* clang-format on */

/** Every pointer comes from its own cx_alloc, which lets the library prove that the steps can be fused. */
typedef struct cg_system {
  int64_t n;
  int lanes; /**< the threads of a GPU that share a row */
  int32_t *row_start, *columns;
  double *values, *b;
  double *diagonal, *z; /**< for Jacobi's preconditioner; NULL without it */
  double *x, *r, *p, *ap;
  cg_state *state;

  /** Cells that kernels can reach, or NULL. Every so many iterations, atomically: their number, and the least rr / bb.
   */
  int64_t *shown_iterations;
  double *shown_residual;
  int64_t show_every;
} cg_system;

/** Solves A·x = b from x = 0, and leaves the outcome in `s->state`. The arrays are borrowed. */
cx_sender *cg_pipeline(const cg_system *s, double tolerance, int64_t max_iterations);

#endif
