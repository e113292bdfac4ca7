/* A selection counts what each tile keeps, scans the counts, and then lets each tile write from its place. */
#include "algorithm/generic/versions.h"
#include "algorithm/tiles.h"

/* In place, the scratch already holds a copy of the input, so the counts get no more than this. */
enum { MOST_TILES_IN_PLACE = 1 << 18 };

CX_SHARED(enum {CX_KEEP_MATCHES_, CX_KEEP_OTHERS_, CX_KEEP_FIRSTS_};

          static inline bool cx_keeps_(const cx_how_ *how, int rule, const void *in, int64_t i) {
            if (rule == CX_KEEP_FIRSTS_) return i == 0 || !cx_same_(how, in, i - 1, in, i);
            return cx_matches_(how, in, i) == (rule == CX_KEEP_MATCHES_);
          })

SIZABLE_FOR_KERNEL(count_kept, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (int64_t *, counts), (const void *, in), (int, rule)),
                   (tiles.n = *live), {
                     const int64_t end = cx_tile_end_(tiles, t);
                     int64_t count = 0;
                     for (int64_t i = t * tiles.size; i < end; ++i) count += cx_keeps_(&how, rule, in, i);
                     counts[t] = count;
                   })

/* With `total`, the others follow those that are kept. */
SIZABLE_FOR_KERNEL(write_kept, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (void *, out), (const int64_t *, counts),
                    (const int64_t *, total), (const void *, in), (int, rule)),
                   (tiles.n = *live), {
                     const int64_t end = cx_tile_end_(tiles, t);
                     const int64_t kept_end = counts[t];
                     int64_t kept = t > 0 ? counts[t - 1] : 0;
                     for (int64_t i = t * tiles.size; i < end && (total || kept < kept_end); ++i) {
                       const bool keeps = cx_keeps_(&how, rule, in, i);
                       /* Writing each element, for the next one to overwrite if it is not kept, saves a branch that is
                        * hard to predict. */
                       cx_move_key_(&how, out, keeps || !total ? kept : *total + i - kept, in, i);
                       kept += keeps;
                     }
                   })

cx_sender *compose_select(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->n == 0) return CX_JUST(int64_t, 0);
  const bool in_place = a->out.data == a->in.data;
  const int rule = a->kind == CX_ALGORITHM_UNIQUE      ? CX_KEEP_FIRSTS_
                   : a->kind == CX_ALGORITHM_REMOVE_IF ? CX_KEEP_OTHERS_
                                                       : CX_KEEP_MATCHES_;
  cx_tiles_ tiles = {a->n, compose_tile(c)};
  while (in_place && tile_count(a->n, tiles.size) > MOST_TILES_IN_PLACE) tiles.size *= 2;
  const int64_t count = tile_count(a->n, tiles.size);
  void *in = in_place ? compose_room_for(c, a->in) : a->in.data;
  int64_t *counts = compose_scratch(c, count, sizeof *counts);
  if (!counts) return cx_pass();
  const int64_t *total = &counts[count - 1];
  return cx_pipe(
      compose_copy(c, in, a->in),
      compose_step(c, SIZABLE_FOR(c->live, count_kept, each_tile(tiles), .how = c->how, .tiles = tiles,
                                  .counts = counts, .in = in, .rule = rule)),
      count > 1 ? compose_running_totals(c, counts, count) : cx_pass(),
      compose_step(c, SIZABLE_FOR(c->live, write_kept, each_live_tile(c, tiles), .how = c->how, .tiles = tiles,
                                  .out = a->out.data, .counts = counts,
                                  .total = a->kind == CX_ALGORITHM_PARTITION ? total : NULL, .in = in, .rule = rule)),
      compose_result(total));
}
