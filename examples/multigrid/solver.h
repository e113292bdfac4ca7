/* Solves Poisson's equation in a cube: 6 u[z][y][x] - (its six neighbours) = f[z][y][x], with u = 0 on the faces. */
#ifndef MULTIGRID_SOLVER_H
#define MULTIGRID_SOLVER_H

#include <cexec/cexec.h>

typedef struct multigrid multigrid;

typedef struct multigrid_outcome {
  int64_t iterations;
  double reduction; /* the residual's norm over that of f */
} multigrid_outcome;

/** For arrays of `side` + 1 points each way. NULL if `side` is no power of two from 4 to 1,024, or memory is short. */
multigrid *multigrid_create(cx_scheduler *s, int64_t side);
void multigrid_destroy(multigrid *m);

/** Clears the solver's arrays, and copies `f`, whose faces are ignored. It must run before the first solve. */
cx_sender *multigrid_load(const multigrid *m, const double *f);

/** Iterates from u = 0, at least once, until the reduction is at most `tolerance`. It can be started again. */
cx_sender *multigrid_solve(const multigrid *m, double tolerance, int64_t max_iterations);

/** Copies out the results of the last solve. */
cx_sender *multigrid_fetch(const multigrid *m, double *u, multigrid_outcome *outcome);

#endif
