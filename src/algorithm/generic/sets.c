/* The set operations. The two arrays are cut where equal parts of their merge would end, but so that the k-th of a run
 * of equal elements in one stays in the same tile as the k-th in the other. Each tile is then a small operation of its
 * own, which runs once to count and once to write. */
#include "algorithm/generic/sets.h"
#include "algorithm/generic/versions.h"

/* A tile pays for a search and 24 bytes, so on a GPU it is longer than that of a merge. */
enum { DEVICE_SET_TILE = 16 };

SIZABLE_FOR_KERNEL(cut_sets, (t), (SET_PARAMS, (cx_cut_ *, cuts), (int64_t, n), (int64_t, m), (int64_t, tile)),
                   (n = *live), {
                     cuts[t] = cx_balanced_cut_(&how, cx_make_run_(in, NULL, 0, n), cx_make_run_(other, NULL, 0, m),
                                                t * tile);
                   })

CX_FOR_KERNEL(count_set, (t), (SET_PARAMS, (int64_t *, counts), (const cx_cut_ *, cuts), (int, keeps)),
              { counts[t] = cx_walk_sets_(&how, NULL, 0, 0, in, other, cuts[t], cuts[t + 1], keeps); })

CX_FOR_KERNEL(write_set, (t),
              (SET_PARAMS, (void *, out), (int64_t, room), (const int64_t *, counts), (const cx_cut_ *, cuts),
               (int, keeps)),
              {
                const int64_t place = t > 0 ? counts[t - 1] : 0;
                if (place < counts[t]) cx_walk_sets_(&how, out, room, place, in, other, cuts[t], cuts[t + 1], keeps);
              })

cx_sender *compose_cuts(composer *c, cx_tiles_ tiles, cx_cut_ *cuts) {
  const cx_algorithm *a = c->a;
  return compose_step(c, SIZABLE_FOR(c->live, cut_sets, cx_range1(tile_count(tiles.n, tiles.size) + 1), .how = c->how,
                                     .in = a->in.data, .other = a->other.data, .cuts = cuts, .n = a->n, .m = a->m,
                                     .tile = tiles.size));
}

cx_sender *compose_set(composer *c) {
  const cx_algorithm *a = c->a;
  const int keeps = kept_by(a->kind);
  const int64_t room = room_for_set(a);
  if (room == 0) return CX_JUST(int64_t, 0);
  const cx_tiles_ tiles = {a->n + a->m, c->for_device ? DEVICE_SET_TILE : compose_tile(c)};
  const int64_t count = tile_count(tiles.n, tiles.size);
  cx_cut_ *cuts = compose_scratch(c, count + 1, sizeof *cuts);
  int64_t *counts = compose_scratch(c, count, sizeof *counts);
  if (!counts) return cx_pass();
  return cx_pipe(compose_cuts(c, tiles, cuts),
                 compose_step(c, CX_FOR(count_set, each_tile(tiles), .how = c->how, .in = a->in.data,
                                        .other = a->other.data, .counts = counts, .cuts = cuts, .keeps = keeps)),
                 count > 1 ? compose_running_totals(c, counts, count) : cx_pass(),
                 compose_step(c, CX_FOR(write_set, each_live_tile(c, tiles), .how = c->how, .in = a->in.data,
                                        .other = a->other.data, .out = a->out.data, .room = room, .counts = counts,
                                        .cuts = cuts, .keeps = keeps)),
                 compose_result(&counts[count - 1]));
}
