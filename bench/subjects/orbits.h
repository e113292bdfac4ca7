/* An uneven loop: orbit i of the logistic map is followed for steps[i] steps. The arrays are borrowed. */
#ifndef BENCH_SUBJECTS_ORBITS_H
#define BENCH_SUBJECTS_ORBITS_H

#include <cexec/cexec.h>

typedef struct orbits {
  int64_t count;
  const int *steps;
  double *ends;
} orbits;

double orbit_end(int64_t i, int steps);

cx_sender *orbits_by_kernel(orbits *all);
cx_sender *orbits_by_bulk(orbits *all);

/** It also sums the ends, and sends that. */
cx_sender *orbits_by_reduction(orbits *all);

#endif
