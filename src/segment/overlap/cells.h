/* Cuts memory into cells, so that patches with a byte in common have a cell in common, and a patch has few cells. */
#ifndef CEXEC_SEGMENT_OVERLAP_CELLS_H
#define CEXEC_SEGMENT_OVERLAP_CELLS_H

#include "segment/overlap/patches.h"

/* `rows` runs of `columns` cells, `pitch` apart. */
typedef struct cell_block {
  uint32_t first, rows, columns, pitch;
} cell_block;

enum { MAX_BLOCKS_OF_A_PATCH = 3 };

/* Those that it does not need have no rows. */
typedef struct patch_cells {
  cell_block blocks[MAX_BLOCKS_OF_A_PATCH];
} patch_cells;

/* Returns the cells of each patch, in the log's scratch memory; or NULL. Over all uses they are at most a fixed number
 * for each use, and so is `*cell_count`. */
const patch_cells *cut_into_cells(const patch_log *log, uint32_t *cell_count);

#endif
