/* The set operations in one pass. The version with teams needs two, since its teams cannot wait for one another. */
#include "algorithm/teams/sets.h"
#include "algorithm/cuda/tiled.h"

/* A tile of larger keys would not fit in the shared memory that a kernel may declare. */
enum { MAX_KEY_BYTES = 8 };

_Static_assert(CX_TEAM_ == TILE_STRIPS * STRIP_WIDTH, "a block does the work of a team");

/* clang-format off */
TILED_KERNEL(set_tiles,
             (SET_PARAMS, (const cx_cut_ *, cuts), (int, keeps), (void *, out), (int64_t, room), (void *, board),
              (int64_t *, count)), {
  ::cx_gpu::tiled::set_operation<sizeof(cx_share_) / sizeof(cx_key_)>(
      (cx_key_ *)out, room, (const cx_key_ *)in, (const cx_key_ *)other, (const ::cx_gpu::tiled::set_cut *)cuts, board,
      (long *)count,
      [&](auto &cut, const cx_key_ *tile, auto ends, int merged) {
        cx_cut_tile_(&how, &cut, tile, ends.a, ends.b, merged);
      },
      [&](cx_key_ *keys, const cx_key_ *tile, auto from, auto to) {
        return cx_walk_share_(&how, keys, tile, from.a, from.b, to.a, to.b, keeps);
      });
})
/* clang-format on */

cx_sender *tiled_set(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_tiles_ tiles = tiles_of_sets(a);
  const int64_t blocks = tile_count(tiles.n, tiles.size), strips = blocks * TILE_STRIPS;
  /* One tile is left to a team, which can run inside a persistent kernel. */
  if (blocks < 2 || c->how.types->key.element_size > MAX_KEY_BYTES || room_for_set(a) == 0) return NULL;
  cx_cut_ *cuts = compose_scratch(c, blocks + 1, sizeof *cuts);
  uint64_t *board = NULL;
  cx_sender *clear = new_board(c, strips, sizeof(int64_t), &board);
  int64_t *count = compose_scratch(c, 1, sizeof *count);
  cx_sender *walk =
      CX_FOR(set_tiles, threads_for(strips), .how = c->how, .in = a->in.data, .other = a->other.data, .cuts = cuts,
             .keeps = kept_by(a->kind), .out = a->out.data, .room = room_for_set(a), .board = board, .count = count);
  return cx_pipe(clear, compose_cuts(c, tiles, cuts), compose_step(c, walk), compose_result(count));
}
