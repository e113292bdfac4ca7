/* What a GPU does with the nodes of a tiled loop, done on the host, so that their plan is tested without one. */
#ifndef CEXEC_BACKEND_SHUFFLE_TILES_H
#define CEXEC_BACKEND_SHUFFLE_TILES_H

#include "backend/gpu/tiles/sweep.h"

/* Of the memory that these two functions need. */
size_t room_for_sweep(const tile_sweep *sweep);
size_t room_for_parts(const kernel_node *launch);

void run_sweep(const segment *seg, const tile_sweep *sweep, char *room);
void run_parts(const segment *seg, const kernel_node *launch, char *room);

#endif
