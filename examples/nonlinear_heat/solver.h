/* Heat in an insulated cube, whose conductivity is 1 + u² at the temperature u. */
#ifndef NONLINEAR_HEAT_SOLVER_H
#define NONLINEAR_HEAT_SOLVER_H

#include <cexec/cexec.h>

typedef struct heat_cube heat_cube;

/** For arrays of `n` cells each way, of which the outer layer only stands for the walls.
 *  NULL if `n` is not from 3 to 4,096, or memory is short. */
heat_cube *heat_create(cx_scheduler *s, int64_t n);
void heat_destroy(heat_cube *cube);

/** Sets the temperatures, and the time to 0. */
cx_sender *heat_load(const heat_cube *cube, const double *u);

/** Takes `steps` steps, each as long as is stable at the present temperatures. Then copies the cells at x = n / 2 to
 *  `plane`, as [n][n], and runs `output`, which it takes. */
cx_sender *heat_frame(const heat_cube *cube, int64_t steps, double *plane, cx_sender *output);

/** Copies out all temperatures, and the time. */
cx_sender *heat_fetch(const heat_cube *cube, double *u, double *t);

#endif
