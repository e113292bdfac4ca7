/* A loop that runs in tiles, a block of rounds at a time. tile_plan.h has the method. */
#ifndef CEXEC_BACKEND_CPU_TILES_H
#define CEXEC_BACKEND_CPU_TILES_H

#include "base/arena.h"
#include "pool/team.h"
#include "segment/segment.h"

typedef struct tiled_loop tiled_loop;

/* NULL if the loop is to run as it stands. Either way, sets its `tiling`. */
tiled_loop *tiles_prepare(const segment *seg, loop_node *loop, arena *memory);

/* Runs a block from the loop's round, and leaves that at the block's last. `t` may be NULL. Returns how many launches
 * that stands for. */
uint64_t tiles_run_block(tiled_loop *tiled, team *t);

#endif
