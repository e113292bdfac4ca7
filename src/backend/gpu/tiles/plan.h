/* How a GPU cuts a stencil loop into overlapped tiles.
 *
 * In a sweep, each block loads one tile of every field, runs several rounds on it, and stores its middle. With each
 * step, more of the tile's rim would need cells that the block does not have, so the steps run on shrinking boxes and
 * the tiles overlap. Sweeps come in pairs: one stores into a second copy of the written fields, and the next back. */
#ifndef CEXEC_GPU_TILES_PLAN_H
#define CEXEC_GPU_TILES_PLAN_H

#include "backend/gpu/device/abi.h"
#include "segment/tiling/fields.h"

/* How many cells have been lost at each side: the low ones, and then the high ones. */
typedef struct margins {
  int side[BOX_SIDES];
} margins;

/* A thread holds a strip of each field in registers. The rest of the tile is its neighbours' in the block. */
typedef struct tile_shape {
  int extent[DIMENSIONS];
  int along, strip; /* the strips' dimension, and their length */
  int resident;     /* blocks that should fit a multiprocessor together */
} tile_shape;

typedef struct tile_layout {
  const field_loop *loop;
  tile_shape shape;
  int rounds;       /* in a sweep */
  margins *of_step; /* where each step of two sweeps' rounds can run */
  margins *rims;    /* after 0, 1, 2 rounds and so on: outside it, the written fields are right */
} tile_layout;

typedef struct tile_device {
  int multiprocessors;
  int64_t bytes_per_ns;
  int64_t block_memory_bytes; /* the most that a block can have */
  int most_threads;           /* in a block; 0 if any shape has few enough */
  int64_t unit_memory_bytes;  /* for all blocks on a multiprocessor; 0 if that is the same */
  bool insists;               /* for tests: on small tiles, whether or not they pay */
} tile_device;

/* Returns NULL, or why the loop is better not tiled. */
const char *lay_out_tiles(const field_loop *loop, int64_t rounds, bool runs_once, const tile_device *device,
                          arena *memory, tile_layout *layout);

static inline int cells_of_tile(const tile_shape *shape) {
  return shape->extent[0] * shape->extent[1] * shape->extent[2];
}

static inline int threads_of_tile(const tile_shape *shape) { return cells_of_tile(shape) / shape->strip; }

/* The middle of each strip, which no other thread reads, and which so takes no block memory. */
typedef struct strip_gap {
  int at, cells;
} strip_gap;

strip_gap gap_of_field(const field_loop *loop, const tile_shape *shape, int field);

/* Of block memory; 0 if the field stays in registers. */
size_t shared_bytes_of_field(const field_loop *loop, const tile_shape *shape, int field);

/* Shrinks `box` on the sides at which the loop's region was cut. The others hold nothing that could be lost. */
index_box shrunk_region(const field_loop *loop, index_box box, const margins *by);

#endif
