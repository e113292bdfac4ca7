/* Counts go to several copies of the bins, so that threads seldom meet, and the copies are then added up. */
#include "algorithm/composer.h"

enum { MOST_COPIES = 64, MOST_SHARED_COUNTERS = 1 << 16, COUNTERS_PER_LINE = 8 };

/* Element i goes to copy (i >> shift) & mask. */
CX_FOR_KERNEL(count_bins, (i),
              ((cx_how_, how), (int64_t *, counters), (const void *, in), (double, low), (double, high),
               (int64_t, bins), (int64_t, pitch), (int, shift), (int, mask)),
              {
                const double x = cx_real_key_(&how, in, i);
                if (!(x >= low && x < high)) return;
                const int64_t bin = (int64_t)((x - low) * (double)bins / (high - low));
                cx_atomic_add(&counters[((i >> shift) & mask) * pitch + (bin < bins ? bin : bins - 1)], 1);
              })

CX_FOR_KERNEL(add_copies, (bin),
              ((cx_how_, how), (void *, out), (const int64_t *, counters), (int64_t, pitch), (int, copies)), {
                int64_t total = 0;
                for (int copy = 0; copy < copies; ++copy) total += counters[copy * pitch + bin];
                cx_put_index_(&how, out, bin, total);
              })

cx_sender *compose_histogram(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->m == 0) return cx_pass();
  const double *ends = a->constants;
  const int64_t pitch = tile_count(a->m, COUNTERS_PER_LINE) * COUNTERS_PER_LINE;
  int copies = MOST_COPIES;
  while (copies > 1 && (pitch > MOST_SHARED_COUNTERS / copies || copies * pitch > a->n)) copies /= 2;
  /* A CPU's threads take long runs of elements, and a GPU's take turns. */
  int shift = 0;
  while (!c->for_device && a->n >> shift > copies) ++shift;
  int64_t *counters = compose_scratch(c, copies * pitch, sizeof *counters);
  if (!counters) return cx_pass();
  return cx_pipe(CX_FILL(counters, copies * pitch, 0),
                 compose_step(c, CX_FOR(count_bins, cx_range1(a->n), .how = c->how, .counters = counters,
                                        .in = a->in.data, .low = ends[0], .high = ends[1], .bins = a->m, .pitch = pitch,
                                        .shift = shift, .mask = copies - 1)),
                 compose_step(c, CX_FOR(add_copies, cx_range1(a->m), .how = c->how, .out = a->out.data,
                                        .counters = counters, .pitch = pitch, .copies = copies)));
}
