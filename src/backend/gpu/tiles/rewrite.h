/* Gives the stencil loops of a segment the nodes that a GPU runs in their place.
 *
 * Between the two sweeps of a pair, ordinary launches run all the pair's rounds on the frame: the sides of the grid
 * that tiles leave out, such as wrapped edges. They work in the user's arrays, which the first sweep has finished
 * reading. What they leave wrong near the frame's inner edge, the second sweep overwrites. */
#ifndef CEXEC_GPU_TILES_REWRITE_H
#define CEXEC_GPU_TILES_REWRITE_H

#include "backend/gpu/tiles/sweep.h"

/* A loop that has been tiled, with its device memory. */
typedef struct tiled_loop_memory {
  struct tiled_loop_memory *next;
  loop_node *loop;
  char *block;
  size_t bytes;
} tiled_loop_memory;

/* Sets `tiling` and `tiled` in the segment's loops, and returns those that it tiled. Any lack of memory only leaves a
 * loop as it is. */
tiled_loop_memory *tile_segment(const segment *seg, tile_device device, arena *memory);

/* Gives back their memory, and leaves the loops untiled. */
void untile_segment(const segment *seg, tiled_loop_memory *loops);

/* The node that a GPU runs when it comes to `n`. */
static inline const node *node_to_run(const node *n) {
  return n && n->kind == NODE_LOOP && n->loop.tiled ? n->loop.tiled : n;
}

#endif
