/* How the CPU cuts a stencil loop into skewed tiles.
 *
 * A block is several rounds, and a step is one stage in one of them. A tile runs every step of the block on a small
 * box, while its data is in cache. Each step's box is shifted back by the reach of the steps before it, so all that it
 * needs lies in this tile or in earlier ones. The grid is cut into strips, which a thread walks tile by tile, just
 * behind the thread on the strip before. What the tiles leave out is run afterwards, step by step. */
#ifndef CEXEC_BACKEND_CPU_TILE_PLAN_H
#define CEXEC_BACKEND_CPU_TILE_PLAN_H

#include "segment/tiling/stencil.h"

/* The two directions in which the grid is cut. In three dimensions, rows stay whole. */
enum { ALONG, ACROSS, DIRECTIONS };

typedef struct tile_step {
  const stage *stage;
  index_box box; /* the positions that tiles run */
  int64_t shift[DIRECTIONS];
} tile_step;

typedef struct tile_plan {
  const stencil_loop *loop;
  int rounds;       /* in a block */
  tile_step *steps; /* a shorter block takes the first ones */
  int axis[DIRECTIONS];
  int64_t first[DIRECTIONS], size[DIRECTIONS], tiles[DIRECTIONS]; /* of shifted positions */
} tile_plan;

enum { CACHE_LEVELS = 2 };

typedef struct tile_target {
  int64_t rounds; /* of the whole loop */
  int threads;
  int64_t cache_bytes[CACHE_LEVELS]; /* of each thread: its core's own, and its share of the last level */
  bool insists;                      /* on the deepest tiles that fit, whether or not they pay */
} tile_target;

/* False if tiles would not pay, or there is no memory. */
bool plan_tiles(const stencil_loop *loop, tile_target target, arena *memory, tile_plan *plan);

#endif
