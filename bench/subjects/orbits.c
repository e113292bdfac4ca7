#include "subjects/orbits.h"

double orbit_end(int64_t i, int steps) {
  double x = 1.0 / (double)(i + 3);
  for (int k = 0; k < steps; ++k) x = 3.9 * x * (1 - x);
  return x;
}

CX_FOR_KERNEL(follow_orbit, (i), ((const int *, steps), (double *, ends)), { ends[i] = orbit_end(i, steps[i]); })

CX_REDUCE_KERNEL(sum_orbit, (i), ((const int *, steps), (double *, ends)), (double, sum, CX_SUM),
                 { sum += ends[i] = orbit_end(i, steps[i]); })

static cx_status follow_orbits(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)call;
  const orbits *all = user;
  for (int64_t i = begin; i < end; ++i) all->ends[i] = orbit_end(i, all->steps[i]);
  return CX_OK;
}

cx_sender *orbits_by_kernel(orbits *all) {
  return CX_FOR(follow_orbit, cx_range1(all->count), .steps = all->steps, .ends = all->ends);
}

cx_sender *orbits_by_bulk(orbits *all) { return cx_bulk(all->count, follow_orbits, all); }

cx_sender *orbits_by_reduction(orbits *all) {
  return CX_REDUCE(sum_orbit, cx_range1(all->count), .steps = all->steps, .ends = all->ends);
}
