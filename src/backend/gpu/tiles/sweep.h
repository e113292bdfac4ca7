/* One launch that runs several rounds of a loop on overlapped tiles. */
#ifndef CEXEC_GPU_TILES_SWEEP_H
#define CEXEC_GPU_TILES_SWEEP_H

#include "backend/gpu/tiles/plan.h"

/* Each round has this much room for each snapshot, which is aligned as its original is. */
enum { SNAPSHOT_ALIGNMENT = 64, SNAPSHOT_STRIDE = SNAPSHOT_ALIGNMENT + MAX_SNAPSHOT_BYTES };

typedef struct tile_sweep {
  const tile_layout *layout;
  gpu_tile_grid grid;
  gpu_tile_step steps[MAX_TILE_STEPS];
  gpu_field_view from[MAX_FIELDS], to[MAX_FIELDS];
  void *args[MAX_STAGES]; /* of each field stage, with the snapshots of the first round */
} tile_sweep;

/* The user's array, with no cells. */
gpu_field_view original_of(const grid_field *f);

/* Of the second copy. */
size_t bytes_of_copies(const field_loop *loop);

/* Fills all but `args` of a pair of sweeps. Returns the positions whose written cells the pair leaves right. */
index_box plan_sweeps(const tile_layout *layout, const int rounds[2], char *copies, tile_sweep pair[2]);

static inline int64_t tiles_of_sweep(const tile_sweep *sweep) {
  return (int64_t)sweep->grid.counts[0] * sweep->grid.counts[1] * sweep->grid.counts[2];
}

#endif
