/* The sizes on which tiles.cuh and the host agree. This file is both C and CUDA C++. */
#ifndef CEXEC_CUDA_TILE_SHAPE_H
#define CEXEC_CUDA_TILE_SHAPE_H

/* A warp holds a strip of the input in registers, as rows of 32 elements. The strips of a block are a tile. */
enum { STRIP_WIDTH = 32, TILE_STRIPS = 8, LARGEST_TILED_BYTES = 32, BOARD_LEVELS = 6 };

/* On one multiprocessor, which leaves a thread 48 registers. On an H100, four are 4% quicker in selection, and 4% to 9%
 * slower in reduction by key and the set operations. Six spill. */
enum { RESIDENT_TILES = 5 };

/* For elements that take `bytes` in all: 32 registers in each thread. */
#define STRIP_ROWS(bytes) ((bytes) <= 4 ? 32 : (bytes) <= 8 ? 16 : (bytes) <= 16 ? 8 : 4)

/* Of a key and its value, each of which takes at least a register. */
#define PAIR_BYTES(key, value) (((key) < 4 ? 4 : (key)) + ((value) < 4 ? 4 : (value)))

/* The board on which tiles post sums of `bytes`, in 64-bit words. */
#define BOARD_WORDS(tiles, bytes) (((tiles) + (tiles) / 16 + BOARD_LEVELS) * (((bytes) + 3) / 4))

#endif
