/* Writes the kernel of a sweep, and its parameters. The code depends on the fields, on the offsets at which the stages
 * use them and on the tile's shape, but not on the grid's size or the number of rounds. */
#ifndef CEXEC_GPU_TILES_GENERATE_H
#define CEXEC_GPU_TILES_GENERATE_H

#include "backend/gpu/generate.h"
#include "backend/gpu/tiles/sweep.h"

/* Returns false if memory ran out. */
bool generate_sweep(draft *d, const tile_sweep *sweep);

#endif
