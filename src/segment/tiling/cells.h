/* Which cell of which field an access touches. */
#ifndef CEXEC_SEGMENT_TILING_CELLS_H
#define CEXEC_SEGMENT_TILING_CELLS_H

#include "segment/tiling/fields.h"

typedef struct cell_match {
  int field; /* or STAYS */
  int offset[DIMENSIONS];
  int at;          /* within the cell */
  index_box cells; /* that all its iterations touch */
} cell_match;

cell_match match_cell(const field_loop *loop, const grid_access *a);

/* Makes the fields from the accesses in the stages' cores, and moves both so that stages write their own positions. */
void list_fields(stencil_search *search, field_loop *loop);

#endif
