/* Stencil loops on square and cubic grids with fixed walls, written as a textbook has them. */
#ifndef BENCH_SUBJECTS_GRIDS_H
#define BENCH_SUBJECTS_GRIDS_H

#include <cexec/cexec.h>

/* The result is in `u`. */
cx_sender *heat_on_plate(int64_t n, int64_t steps, double *u, double *v);
cx_sender *heat_in_cube(int64_t n, int64_t steps, double *u, double *v);

typedef struct wave_fields {
  float *ez, *hx, *hy;
  const float *h_gain, *ez_decay, *ez_gain;
} wave_fields;

cx_sender *waves_in_box(int64_t n, int64_t steps, wave_fields f);

#endif
