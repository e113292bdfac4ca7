/* A scan adds up each tile, scans those totals, and then scans each tile from the total before it. */
#include "algorithm/generic/versions.h"
#include "algorithm/tiles.h"

SIZABLE_FOR_KERNEL(add_up_tiles, (t), ((cx_how_, how), (cx_tiles_, tiles), (void *, totals), (const void *, in)),
                   (tiles.n = *live), {
                     cx_sum_ sum;
                     cx_start_(&how, &sum);
                     cx_add_(&how, &sum, in, t * tiles.size, cx_tile_end_(tiles, t));
                     cx_move_sum_(&how, totals, t, &sum, 0);
                   })

SIZABLE_FOR_KERNEL(scan_tiles, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (void *, out), (const void *, in), (const void *, totals),
                    (bool, exclusive)),
                   (tiles.n = *live), {
                     cx_sum_ sum;
                     if (t == 0) cx_start_(&how, &sum);
                     else cx_move_sum_(&how, &sum, 0, totals, t - 1);
                     cx_scan_(&how, &sum, out, in, t * tiles.size, cx_tile_end_(tiles, t), exclusive);
                   })

cx_sender *compose_scan(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_tiles_ tiles = {a->n, compose_tile(c)};
  const int64_t carries = tile_count(a->n, tiles.size) - 1;
  const cx_array totals = array_like(a->out, carries > 0 ? compose_scratch(c, carries, a->out.element_size) : NULL);
  cx_sender *last = compose_step(
      c, SIZABLE_FOR(c->live, scan_tiles, each_live_tile(c, tiles), .how = c->how, .tiles = tiles, .out = a->out.data,
                     .in = a->in.data, .totals = totals.data, .exclusive = a->kind == CX_ALGORITHM_EXCLUSIVE_SCAN));
  if (carries <= 0) return last;
  return cx_pipe(
      compose_step(c, SIZABLE_FOR(c->live, add_up_tiles, cx_range1(carries), .how = c->how, .tiles = tiles,
                                  .totals = totals.data, .in = a->in.data)),
      compose_inner(c, (cx_algorithm){.kind = CX_ALGORITHM_INCLUSIVE_SCAN, .out = totals, .in = totals, .n = carries}),
      last);
}
