/* Each tile of 64 keys marks those that start a run, a bit for each. Once the tiles' counts are scanned, the bits give
 * every kept pair its place. In both passes, neighbouring threads of a GPU take neighbouring elements. */
#include "algorithm/generic/versions.h"
#include "algorithm/tiles.h"

enum { MARKS_PER_WORD = 64, LANES_PER_WORD = 16 };

SIZABLE_FOR_KERNEL(mark_firsts, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (uint64_t *, marks), (int64_t *, counts), (const void *, keys)),
                   (tiles.n = *live), {
                     const int64_t begin = t * tiles.size;
                     const int64_t end = cx_tile_end_(tiles, t);
                     uint64_t firsts = 0;
                     CX_EACH_REDUCE(i, begin, end, firsts, CX_SUM) {
                       firsts += (uint64_t)(i == 0 || !cx_same_(&how, keys, i - 1, keys, i)) << (i - begin);
                     }
                     marks[t] = firsts;
                     counts[t] = __builtin_popcountll(firsts);
                   })

CX_FOR_KERNEL(write_firsts, (i),
              ((cx_how_, how), (void *, out_keys), (void *, out), (const uint64_t *, marks), (const int64_t *, counts),
               (const void *, keys), (const void *, in)),
              {
                const uint64_t from_here = marks[i >> 6] >> (i & 63);
                if (!(from_here & 1)) return;
                const int64_t place = counts[i >> 6] - __builtin_popcountll(from_here);
                cx_move_key_(&how, out_keys, place, keys, i);
                cx_move_value_(&how, out, place, in, i);
              })

cx_sender *compose_unique_by_key(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->n == 0) return CX_JUST(int64_t, 0);
  const cx_tiles_ tiles = {a->n, MARKS_PER_WORD};
  const int64_t count = tile_count(a->n, tiles.size);
  void *keys = a->out_keys.data == a->keys.data ? compose_room_for(c, a->keys) : a->keys.data;
  void *in = a->out.data == a->in.data ? compose_room_for(c, a->in) : a->in.data;
  uint64_t *marks = compose_scratch(c, count, sizeof *marks);
  int64_t *counts = compose_scratch(c, count, sizeof *counts);
  if (!counts) return cx_pass();
  return cx_pipe(
      compose_copy(c, keys, a->keys), compose_copy(c, in, a->in),
      compose_step(c, SIZABLE_FOR(c->live, mark_firsts, cx_lanes(each_tile(tiles), LANES_PER_WORD), .how = c->how,
                                  .tiles = tiles, .marks = marks, .counts = counts, .keys = keys)),
      count > 1 ? compose_running_totals(c, counts, count) : cx_pass(),
      compose_step(c, CX_FOR(write_firsts, each_element(c), .how = c->how, .out_keys = a->out_keys.data,
                             .out = a->out.data, .marks = marks, .counts = counts, .keys = keys, .in = in)),
      compose_result(&counts[count - 1]));
}
