/* Counts go to several copies of the bins, so that threads seldom meet, and the copies are then added up. */
#include "algorithm/generic/histogram.h"
#include "algorithm/generic/versions.h"
#include "algorithm/sizing.h"

enum { MOST_COPIES = 64, MOST_SHARED_COUNTERS = 1 << 16, COUNTERS_PER_LINE = 8 };

/* Element i goes to copy (i >> shift) & mask. */
CX_FOR_KERNEL(count_bins, (i),
              ((cx_how_, how), (int64_t *, counters), (const void *, in), (double, low), (double, high),
               (int64_t, bins), (int64_t, pitch), (int, shift), (int, mask)),
              {
                const int64_t bin = cx_real_bin_(cx_real_key_(&how, in, i), low, high, bins);
                if (bin >= 0) cx_atomic_add(&counters[((i >> shift) & mask) * pitch + bin], 1);
              })

CX_FOR_KERNEL(count_whole_bins, (i),
              ((cx_how_, how), (int64_t *, counters), (const void *, in), (cx_whole_bins_, bins), (int64_t, pitch),
               (int, shift), (int, mask)),
              {
                const int64_t bin = cx_whole_bin_(cx_whole_key_(&how, in, i), bins, bins.multiplier != 0);
                if (bin >= 0) cx_atomic_add(&counters[((i >> shift) & mask) * pitch + bin], 1);
              })

CX_FOR_KERNEL(add_copies, (bin),
              ((cx_how_, how), (void *, out), (const int64_t *, counters), (int64_t, pitch), (int, copies)), {
                int64_t total = 0;
                for (int copy = 0; copy < copies; ++copy) total += counters[copy * pitch + bin];
                cx_put_index_(&how, out, bin, total);
              })

static cx_sender *count_elements(composer *c, bin_copies copies, const cx_whole_bins_ *whole) {
  const cx_algorithm *a = c->a;
  /* A CPU's threads take long runs of elements, and a GPU's take turns. */
  int shift = 0;
  while (!c->for_device && a->n >> shift > copies.count) ++shift;
  if (!whole)
    return CX_FOR(count_bins, each_element(c), .how = c->how, .counters = copies.counters, .in = a->in.data,
                  .low = a->cx_low_.rounded_, .high = a->cx_high_.rounded_, .bins = a->m, .pitch = copies.pitch,
                  .shift = shift, .mask = copies.count - 1);
  return CX_FOR(count_whole_bins, each_element(c), .how = c->how, .counters = copies.counters, .in = a->in.data,
                .bins = *whole, .pitch = copies.pitch, .shift = shift, .mask = copies.count - 1);
}

cx_sender *compose_counting(composer *c, int most_copies, counting_fn *count) {
  const cx_algorithm *a = c->a;
  if (a->m == 0) return cx_pass();
  const int64_t pitch = tile_count(a->m, COUNTERS_PER_LINE) * COUNTERS_PER_LINE;
  int copies = most_copies;
  while (copies > 1 && (pitch > MOST_SHARED_COUNTERS / copies || copies * pitch > a->n)) copies /= 2;
  int64_t *counters = compose_scratch(c, copies * pitch, sizeof *counters);
  if (!counters) return cx_pass();
  const cx_algorithm clear = {
      .kind = CX_ALGORITHM_FILL, .out = CX_WRITES_(counters), .n = copies * pitch, .constants = &(const int64_t){0}};
  cx_whole_bins_ whole;
  const bool are_whole = find_whole_bins(a, &whole);
  return cx_pipe(compose_inner(c, clear),
                 are_whole && whole.is_empty
                     ? cx_pass()
                     : compose_step(c, count(c, (bin_copies){counters, pitch, copies}, are_whole ? &whole : NULL)),
                 compose_step(c, CX_FOR(add_copies, cx_range1(a->m), .how = c->how, .out = a->out.data,
                                        .counters = counters, .pitch = pitch, .copies = copies)));
}

cx_sender *compose_histogram(composer *c) { return compose_counting(c, MOST_COPIES, count_elements); }
