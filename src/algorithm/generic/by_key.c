/* Algorithms over runs of equal keys.
 *
 * Each tile counts the runs that start in it, and adds up its last run. Once the counts are scanned, tiles that end in
 * the same run have the same count, so a scan by that key gives what each tile carries into the next. */
#include "algorithm/generic/versions.h"
#include "algorithm/tiles.h"

CX_SHARED(
    static inline bool cx_starts_run_(const cx_how_ *how, const void *keys, int64_t i) {
      return i == 0 || !cx_same_(how, keys, i - 1, keys, i);
    }

    static inline int64_t cx_run_end_(const cx_how_ *how, const void *keys, int64_t i, int64_t end) {
      do ++i;
      while (i < end && !cx_starts_run_(how, keys, i));
      return i;
    })

SIZABLE_FOR_KERNEL(summarise_runs, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (int64_t *, runs), (void *, tails), (const void *, keys),
                    (const void *, in)),
                   (tiles.n = *live), {
                     const int64_t end = cx_tile_end_(tiles, t);
                     int64_t tail = t * tiles.size;
                     int64_t count = 0;
                     for (int64_t i = tail; i < end; ++i) {
                       const bool starts = cx_starts_run_(&how, keys, i);
                       count += starts;
                       tail = starts ? i : tail;
                     }
                     cx_sum_ sum;
                     cx_start_(&how, &sum);
                     cx_add_(&how, &sum, in, tail, end);
                     cx_move_sum_(&how, tails, t, &sum, 0);
                     runs[t] = count;
                   })

SIZABLE_FOR_KERNEL(scan_runs, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (void *, out), (const void *, tails), (const void *, keys),
                    (const void *, in), (bool, exclusive)),
                   (tiles.n = *live), {
                     const int64_t end = cx_tile_end_(tiles, t);
                     for (int64_t i = t * tiles.size, next; i < end; i = next) {
                       cx_sum_ sum;
                       if (cx_starts_run_(&how, keys, i)) cx_start_(&how, &sum);
                       else cx_move_sum_(&how, &sum, 0, tails, t - 1);
                       next = cx_run_end_(&how, keys, i, end);
                       cx_scan_(&how, &sum, out, in, i, next, exclusive);
                     }
                   })

/* A run's key is written by the tile where it starts, and its total by the tile where it ends. */
SIZABLE_FOR_KERNEL(reduce_runs, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (void *, out_keys), (void *, out), (const int64_t *, runs),
                    (const void *, tails), (const void *, keys), (const void *, in)),
                   (tiles.n = *live), {
                     const int64_t end = cx_tile_end_(tiles, t);
                     int64_t started = t > 0 ? runs[t - 1] : 0;
                     for (int64_t i = t * tiles.size, next; i < end; i = next) {
                       cx_sum_ sum;
                       if (cx_starts_run_(&how, keys, i)) {
                         cx_start_(&how, &sum);
                         cx_move_key_(&how, out_keys, started++, keys, i);
                       } else {
                         cx_move_sum_(&how, &sum, 0, tails, t - 1);
                       }
                       next = cx_run_end_(&how, keys, i, end);
                       cx_add_(&how, &sum, in, i, next);
                       if (next < end || next == tiles.n || cx_starts_run_(&how, keys, next))
                         cx_move_sum_(&how, out, started - 1, &sum, 0);
                     }
                   })

static cx_sender *find_carries(composer *c, cx_tiles_ tiles, int64_t count, int64_t *runs, cx_array tails) {
  if (count == 0) return cx_pass();
  cx_sender *summary =
      compose_step(c, SIZABLE_FOR(c->live, summarise_runs, cx_range1(count), .how = c->how, .tiles = tiles,
                                  .runs = runs, .tails = tails.data, .keys = c->a->keys.data, .in = c->a->in.data));
  if (count == 1) return summary;
  const cx_algorithm carry = {
      .kind = CX_ALGORITHM_INCLUSIVE_SCAN_BY_KEY, .out = tails, .in = tails, .keys = CX_READS_(runs), .n = count};
  return cx_pipe(summary, compose_running_totals(c, runs, count), compose_inner(c, carry));
}

cx_sender *compose_by_key(composer *c) {
  const cx_algorithm *a = c->a;
  const bool reduces = a->kind == CX_ALGORITHM_REDUCE_BY_KEY;
  if (a->n == 0) return reduces ? CX_JUST(int64_t, 0) : cx_pass();
  const cx_tiles_ tiles = {a->n, compose_tile(c)};
  const int64_t count = tile_count(a->n, tiles.size) - !reduces;
  int64_t *runs = compose_scratch(c, count, sizeof *runs);
  const cx_array tails = array_like(a->out, compose_scratch(c, count, a->out.element_size));
  cx_sender *carries = find_carries(c, tiles, count, runs, tails);
  if (!reduces)
    return cx_pipe(carries, compose_step(c, SIZABLE_FOR(c->live, scan_runs, each_live_tile(c, tiles), .how = c->how,
                                                        .tiles = tiles, .out = a->out.data, .tails = tails.data,
                                                        .keys = a->keys.data, .in = a->in.data,
                                                        .exclusive = a->kind == CX_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY)));
  return cx_pipe(
      carries,
      compose_step(c, SIZABLE_FOR(c->live, reduce_runs, each_live_tile(c, tiles), .how = c->how, .tiles = tiles,
                                  .out_keys = a->out_keys.data, .out = a->out.data, .runs = runs, .tails = tails.data,
                                  .keys = a->keys.data, .in = a->in.data)),
      compose_result(runs ? runs + count - 1 : NULL));
}
