#include "segment/overlap/machine.h"

enum { LEAST_OPERATIONS_OF_A_LANE = 32 };

static double clamped(double x, double low, double high) { return x < low ? low : x > high ? high : x; }

duration duration_on(const machine *m, effort e) {
  const double work = e.iterations * e.operations * m->ns_per_operation;
  double threads = e.iterations;
  if (e.has_each) threads *= clamped(e.operations / LEAST_OPERATIONS_OF_A_LANE, 1, m->most_lanes);
  if (threads * m->least_share_ns > work) threads = work / m->least_share_ns;
  threads = clamped(threads, 1, m->threads);
  const double alone = work / threads + (threads >= 2 ? m->gather_ns : 0), load = alone * threads / m->threads;
  const double moving = e.bytes / m->bytes_per_ns;
  return (duration){.alone = alone > moving ? alone : moving, .load = load > moving ? load : moving};
}
