/* The differences of neighbours. In place, the element before each tile is saved first, since another tile writes it.
 */
#include "algorithm/generic/versions.h"
#include "algorithm/tiles.h"

CX_FOR_KERNEL(save_edges, (t), ((cx_how_, how), (cx_tiles_, tiles), (void *, edges), (const void *, in)), {
  if (t > 0) cx_move_key_(&how, edges, t, in, t * tiles.size - 1);
})

SIZABLE_FOR_KERNEL(subtract_neighbours, (t),
                   ((cx_how_, how), (cx_tiles_, tiles), (void *, out), (const void *, in), (const void *, edges)),
                   (tiles.n = *live), {
                     const int64_t begin = t * tiles.size;
                     cx_subtract_(&how, out, in, begin, cx_tile_end_(tiles, t), edges ? edges : in,
                                  edges ? t : begin - 1);
                   })

cx_sender *compose_edges(composer *c, int64_t tile, void **edges) {
  const cx_algorithm *a = c->a;
  if (a->out.data != a->in.data || a->n <= tile) return cx_pass();
  const cx_tiles_ tiles = {a->n, tile};
  *edges = compose_scratch(c, tile_count(a->n, tile), a->in.element_size);
  return compose_step(c, CX_FOR(save_edges, each_live_tile(c, tiles), .how = c->how, .tiles = tiles, .edges = *edges,
                                .in = a->in.data));
}

cx_sender *compose_differences(composer *c) {
  const cx_algorithm *a = c->a;
  /* Neighbouring threads of a GPU take neighbouring elements. */
  const cx_tiles_ tiles = {a->n, c->for_device ? 1 : compose_tile(c)};
  void *edges = NULL;
  cx_sender *save = compose_edges(c, tiles.size, &edges);
  return cx_pipe(save,
                 compose_step(c, SIZABLE_FOR(c->live, subtract_neighbours, each_live_tile(c, tiles), .how = c->how,
                                             .tiles = tiles, .out = a->out.data, .in = a->in.data, .edges = edges)));
}
