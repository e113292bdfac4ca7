/* A whole solver: conjugate gradients with a multigrid V-cycle, in solver.c. Its loop never returns to the host.
 * This program makes up an answer, works out the right side that has it, and checks that the solver finds it.
 *
 * Prints:
 *   converged in 8 iterations
 *   every point is within 1e-9 of the answer
 */
#include "example.h"
#include "multigrid/solver.h"

#include <math.h>

enum { SIDE = 16, POINTS = SIDE + 1, MAX_ITERATIONS = 50 };

static double bump(int k) { return 4.0 * k * (SIDE - k) / (SIDE * SIDE); }

/* Zero on the faces, and different along each axis. */
static double answer(int z, int y, int x) { return bump(z) * bump(y) * bump(x) * cos(0.1 * z + 0.2 * y * y + 0.5 * x); }

static double right_side(int z, int y, int x) {
  return 6 * answer(z, y, x) - answer(z - 1, y, x) - answer(z + 1, y, x) - answer(z, y - 1, x) - answer(z, y + 1, x) -
         answer(z, y, x - 1) - answer(z, y, x + 1);
}

int main(void) {
  static double f[POINTS][POINTS][POINTS], u[POINTS][POINTS][POINTS];
  for (int z = 1; z < SIDE; ++z)
    for (int y = 1; y < SIDE; ++y)
      for (int x = 1; x < SIDE; ++x) f[z][y][x] = right_side(z, y, x);

  cx_scheduler *s = open_or_exit(NULL);
  multigrid *m = multigrid_create(s, SIDE);
  require(m != NULL, "out of memory");
  multigrid_outcome outcome = {0, 0};
  run_or_exit(s, cx_pipe(multigrid_load(m, &f[0][0][0]), multigrid_solve(m, 1e-10, MAX_ITERATIONS),
                         multigrid_fetch(m, &u[0][0][0], &outcome)));
  multigrid_destroy(m);
  cx_scheduler_close(s);

  require(outcome.reduction <= 1e-10, "the solver did not converge");
  printf("converged in %d iterations\n", (int)outcome.iterations);
  for (int z = 0; z < POINTS; ++z)
    for (int y = 0; y < POINTS; ++y)
      for (int x = 0; x < POINTS; ++x) require(fabs(u[z][y][x] - answer(z, y, x)) < 1e-9, "the solution is wrong");
  puts("every point is within 1e-9 of the answer");
  return 0;
}
