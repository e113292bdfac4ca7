/* Cutting an array into tiles, for the kernels of the file that includes this. */
#ifndef CEXEC_ALGORITHM_TILES_H
#define CEXEC_ALGORITHM_TILES_H

#include "algorithm/sizing.h"

CX_SHARED(
    typedef struct { int64_t n, size; } cx_tiles_;

    static inline int64_t cx_least_(int64_t a, int64_t b) { return a < b ? a : b; }

    static inline int64_t cx_tile_end_(cx_tiles_ tiles, int64_t t) { return cx_least_((t + 1) * tiles.size, tiles.n); })

static inline cx_range each_tile(cx_tiles_ tiles) { return cx_range1(tile_count(tiles.n, tiles.size)); }

/* Under cx_sized_at, only the tiles that hold elements, or else one empty tile. `tiles.size` is a power of two. */
static inline cx_range each_live_tile(const composer *c, cx_tiles_ tiles) {
  return live_range(live_tile_count(c, __builtin_ctzll((uint64_t)tiles.size)), tile_count(tiles.n, tiles.size));
}

#endif
