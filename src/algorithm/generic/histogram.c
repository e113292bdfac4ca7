/* Counts go to several copies of the bins, so that threads seldom meet, and the copies are then added up. */
#include "algorithm/bins.h"
#include "algorithm/generic/versions.h"
#include "algorithm/sizing.h"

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

/* The bin is the floor of offset * bins / span, whose product may need 128 bits. Doubles find that quotient to within
 * 1/16 for any number of bins that fits in memory, which leaves doubt only near an edge. There the remainder is under
 * a quarter of the span, so its low 64 bits have the right sign. */
CX_FOR_KERNEL(count_whole_bins, (i),
              ((cx_how_, how), (int64_t *, counters), (const void *, in), (uint64_t, first), (uint64_t, extent),
               (double, skipped), (double, scale), (uint64_t, low), (uint64_t, span), (uint64_t, bins),
               (int64_t, pitch), (int, shift), (int, mask)),
              {
                const uint64_t x = cx_whole_key_(&how, in, i);
                if (x - first > extent) return;
                const int64_t sixteenths = (int64_t)(((double)(x - first) + skipped) * scale * 16) + 1;
                const int64_t edge = sixteenths >> 4;
                const uint64_t remainder = (x - low) * bins - (uint64_t)edge * span;
                const int64_t bin = edge - (int64_t)(((sixteenths & 15) < 2) & remainder >> 63);
                cx_atomic_add(&counters[((i >> shift) & mask) * pitch + bin], 1);
              })

CX_FOR_KERNEL(add_copies, (bin),
              ((cx_how_, how), (void *, out), (const int64_t *, counters), (int64_t, pitch), (int, copies)), {
                int64_t total = 0;
                for (int copy = 0; copy < copies; ++copy) total += counters[copy * pitch + bin];
                cx_put_index_(&how, out, bin, total);
              })

static cx_sender *count_elements(composer *c, int64_t *counters, int64_t pitch, int copies) {
  const cx_algorithm *a = c->a;
  /* A CPU's threads take long runs of elements, and a GPU's take turns. */
  int shift = 0;
  while (!c->for_device && a->n >> shift > copies) ++shift;
  whole_bins w;
  if (!find_whole_bins(a, &w))
    return CX_FOR(count_bins, each_element(c), .how = c->how, .counters = counters, .in = a->in.data,
                  .low = a->low_.rounded, .high = a->high_.rounded, .bins = a->m, .pitch = pitch, .shift = shift,
                  .mask = copies - 1);
  return CX_FOR(count_whole_bins, w.is_empty ? cx_range1(0) : each_element(c), .how = c->how, .counters = counters,
                .in = a->in.data, .first = w.first, .extent = w.extent, .skipped = w.skipped, .scale = w.scale,
                .low = w.low, .span = w.span, .bins = (uint64_t)a->m, .pitch = pitch, .shift = shift,
                .mask = copies - 1);
}

cx_sender *compose_histogram(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->m == 0) return cx_pass();
  const int64_t pitch = tile_count(a->m, COUNTERS_PER_LINE) * COUNTERS_PER_LINE;
  int copies = MOST_COPIES;
  while (copies > 1 && (pitch > MOST_SHARED_COUNTERS / copies || copies * pitch > a->n)) copies /= 2;
  int64_t *counters = compose_scratch(c, copies * pitch, sizeof *counters);
  if (!counters) return cx_pass();
  const cx_algorithm clear = {
      .kind = CX_ALGORITHM_FILL, .out = CX_WRITES_(counters), .n = copies * pitch, .constants = &(const int64_t){0}};
  return cx_pipe(compose_inner(c, clear), compose_step(c, count_elements(c, counters, pitch, copies)),
                 compose_step(c, CX_FOR(add_copies, cx_range1(a->m), .how = c->how, .out = a->out.data,
                                        .counters = counters, .pitch = pitch, .copies = copies)));
}
