/* A kernel that uses a header, a function and a variable of its file. Build it with cexec-cc.
 *
 * Prints:
 *   at (0.54, 0.84)
 *   at (-0.99, 0.14)
 */
#include "example.h"

#include "orbit.h"

static double time_step = 1;

static bool is_near(planet p) { return radius(p) < 100; }

CX_FOR_KERNEL(orbit, (i), ((planet *, planets)), {
  if (is_near(planets[i])) advance(&planets[i], time_step);
})

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  planet earth = {1, 0, 0, 1};
  planet *moving = alloc_or_exit(s, sizeof earth);
  run_or_exit(s, cx_copy(moving, &earth, sizeof earth));

  for (int round = 0; round < 2; ++round) {
    run_or_exit(s, cx_pipe(CX_FOR(orbit, cx_range1(1), .planets = moving), cx_copy(&earth, moving, sizeof earth)));
    print_planet(stdout, earth);
    time_step *= 2;
  }

  cx_free(moving);
  cx_scheduler_close(s);
  return 0;
}
