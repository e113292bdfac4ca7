/* Puts a linear system on a scheduler, connects the pipeline once, and solves as often as asked. */
#ifndef APPS_CG_SOLVER_H
#define APPS_CG_SOLVER_H

#include "cg/csr.h"
#include "cg/pipeline.h"

typedef struct cg_solver cg_solver;

typedef struct cg_options {
  bool jacobi;      /**< needs a positive diagonal */
  double tolerance; /**< on |r| / |b|. With 0, a solve runs exactly max_iterations */
  int64_t max_iterations;
  cx_stop_source *stop; /**< may be NULL */
  bool track_progress;  /**< for cg_peek */
} cg_options;

typedef struct cg_result {
  cg_outcome outcome; /**< CG_RUNNING if the solve was stopped */
  int64_t iterations;
  double residual; /**< |r| / |b| by the recurrence, which drifts from the true residual */
} cg_result;

/** Copies `a` and `b`, whose entries are finite. Returns NULL on failure. */
cg_solver *cg_create(cx_scheduler *scheduler, const csr_matrix *a, const double *b, const cg_options *options,
                     cx_error *err);

/** Solves from x = 0, and waits. Returns CX_OK whatever the outcome, CX_STOPPED, or the scheduler's error. */
cx_status cg_solve(cg_solver *solver, cx_error *err);

/** After a solve: how it ended, and the n entries of `x` unless that is NULL. */
cx_status cg_fetch(cg_solver *solver, cg_result *result, double *x, cx_error *err);

/** From any thread, with track_progress: a recent iteration count of the running solve, and its best residual. */
cg_result cg_peek(const cg_solver *solver);

/** The connected pipeline, borrowed, for cx_op_explain. */
const cx_op *cg_operation(const cg_solver *solver);

/** NULL is ignored. */
void cg_destroy(cg_solver *solver);

#endif
