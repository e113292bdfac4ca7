/* A whole solver: nonlinear heat in three dimensions, in solver.c, with a plane sent to the host now and then.
 * This program checks it against a plain loop, which has no cells for the walls.
 *
 * Prints:
 *   0.5340 in the middle
 *   0.4357 in the middle
 *   0.3596 in the middle
 *   at t = 4.142 all the heat is still there, and every cell agrees with a plain loop
 */
#include "example.h"
#include "nonlinear_heat/solver.h"

#include <math.h>

enum { N = 18, FRAMES = 3, STEPS_PER_FRAME = 15 };

typedef struct field {
  double t, u[N][N][N];
} field;

#define FOR_EACH_INNER_CELL         \
  for (int z = 1; z < N - 1; ++z)   \
    for (int y = 1; y < N - 1; ++y) \
      for (int x = 1; x < N - 1; ++x)

/* Heat that flows into a cell from the one at (z, y, x). */
static double inflow(const field *f, double own, int z, int y, int x) {
  if (z % (N - 1) == 0 || y % (N - 1) == 0 || x % (N - 1) == 0) return 0;
  const double other = f->u[z][y][x];
  return (1 + (own * own + other * other) / 2) * (other - own);
}

static void step_plainly(field *f) {
  const field old = *f;
  double hottest = 0;
  FOR_EACH_INNER_CELL hottest = fmax(hottest, old.u[z][y][x]);
  const double dt = 0.15 / (1 + hottest * hottest);
  FOR_EACH_INNER_CELL {
    const double own = old.u[z][y][x];
    for (int d = -1; d <= 1; d += 2)
      f->u[z][y][x] +=
          dt * (inflow(&old, own, z + d, y, x) + inflow(&old, own, z, y + d, x) + inflow(&old, own, z, y, x + d));
  }
  f->t += dt;
}

static double total_heat(const field *f) {
  double sum = 0;
  FOR_EACH_INNER_CELL sum += f->u[z][y][x];
  return sum;
}

static cx_status print_frame(cx_call *call, void *user) {
  (void)call;
  const double *plane = user;
  printf("%.4f in the middle\n", plane[N / 2 * N + N / 2]);
  return CX_OK;
}

int main(void) {
  static field start, end;
  static double plane[N * N];
  FOR_EACH_INNER_CELL start.u[z][y][x] = 2 / (1 + 0.2 * (pow(z - 11, 2) + pow(y - 9, 2) + pow(x - 6, 2)));

  cx_scheduler *s = open_or_exit(NULL);
  heat_cube *cube = heat_create(s, N);
  require(cube != NULL, "out of memory");
  cx_sender *frame = heat_frame(cube, STEPS_PER_FRAME, plane, cx_then(print_frame, plane));
  run_or_exit(s, cx_pipe(heat_load(cube, &start.u[0][0][0]), cx_repeat_n(FRAMES, frame),
                         heat_fetch(cube, &end.u[0][0][0], &end.t)));
  heat_destroy(cube);
  cx_scheduler_close(s);

  require(fabs(total_heat(&end) / total_heat(&start) - 1) < 1e-12, "heat was not conserved");
  field expected = start;
  for (int k = 0; k < FRAMES * STEPS_PER_FRAME; ++k) step_plainly(&expected);
  require(fabs(end.t - expected.t) < 1e-12, "the time is wrong");
  FOR_EACH_INNER_CELL require(fabs(end.u[z][y][x] - expected.u[z][y][x]) < 1e-12, "a temperature is wrong");
  printf("at t = %.3f all the heat is still there, and every cell agrees with a plain loop\n", end.t);
  return 0;
}
