/* Merging, and the merge sort. Each iteration writes one tile of the output, and searches for where it starts. */
#include "algorithm/generic/merging.h"
#include "algorithm/generic/versions.h"

SIZABLE_FOR_KERNEL(merge_arrays, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (void *, out), (const void *, in), (const void *, other),
                    (int64_t, n)),
                   (tiles.n += *live - n; n = *live), {
                     cx_merge_(&how, cx_make_run_(out, NULL, t * tiles.size, cx_tile_end_(tiles, t)),
                               cx_make_run_(in, NULL, 0, n), cx_make_run_(other, NULL, 0, tiles.n - n), t * tiles.size);
                   })

cx_sender *compose_merge(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_tiles_ tiles = {a->n + a->m, merge_tile(c)};
  return compose_step(c, SIZABLE_FOR(c->live, merge_arrays, each_live_tile(c, tiles), .how = c->how, .tiles = tiles,
                                     .out = a->out.data, .in = a->in.data, .other = a->other.data, .n = a->n));
}

#define PASS_PARAMS                                                                                 \
  (cx_how_, how), (cx_tiles_, tiles), (void *, to_keys), (void *, to_values), (const void *, keys), \
      (const void *, values)

SIZABLE_FOR_KERNEL(sort_tiles, (t), (PASS_PARAMS), (tiles.n = *live), {
  const cx_run_ from = cx_make_run_(keys, values, t * tiles.size, cx_tile_end_(tiles, t));
  const cx_run_ to = cx_make_run_(to_keys, to_values, from.begin, from.end);
  for (int64_t i = from.begin; i < from.end; ++i) {
    int64_t at = i;
    for (; at > from.begin && cx_before_(&how, keys, i, to_keys, at - 1); --at) cx_move_pair_(&how, to, at, to, at - 1);
    cx_move_pair_(&how, to, at, from, i);
  }
})

/* `width` is a power of two, and a tile lies within one pair of runs. */
SIZABLE_FOR_KERNEL(merge_runs, (t), (PASS_PARAMS, (int64_t, width)), (tiles.n = *live), {
  const int64_t at = t * tiles.size;
  const int64_t begin = at & -(2 * width);
  const int64_t middle = cx_least_(begin + width, tiles.n);
  cx_merge_(&how, cx_make_run_(to_keys, to_values, at, cx_tile_end_(tiles, t)),
            cx_make_run_(keys, values, begin, middle),
            cx_make_run_(keys, values, middle, cx_least_(middle + width, tiles.n)), at - begin);
})

/* The first pass writes the scratch, so an odd number of merges must follow. */
static int64_t first_width(int64_t n) {
  bool odd = false;
  for (int64_t width = FIRST_RUN; width < n; width *= 2) odd = !odd;
  return odd || n <= FIRST_RUN ? FIRST_RUN : FIRST_RUN / 2;
}

cx_sender *compose_sort(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->n <= 1) return cx_pass();
  void *const keys[2] = {a->keys.data, compose_room_for(c, a->keys)};
  void *const values[2] = {a->values.data, compose_room_for(c, a->values)};
  cx_tiles_ tiles = {a->n, first_width(a->n)};
  cx_sender *passes =
      compose_step(c, SIZABLE_FOR(c->live, sort_tiles, each_live_tile(c, tiles), .how = c->how, .tiles = tiles,
                                  .to_keys = keys[1], .to_values = values[1], .keys = keys[0], .values = values[0]));
  for (int64_t width = tiles.size, from = 1; width < a->n || from == 1; width *= 2, from = !from) {
    tiles.size = cx_least_(2 * width, merge_tile(c));
    passes =
        cx_pipe(passes, compose_step(c, SIZABLE_FOR(c->live, merge_runs, each_live_tile(c, tiles), .how = c->how,
                                                    .tiles = tiles, .to_keys = keys[!from], .to_values = values[!from],
                                                    .keys = keys[from], .values = values[from], .width = width)));
  }
  return passes;
}
