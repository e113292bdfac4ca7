/* A stencil loop as fields on one grid, for a back end that keeps a tile's cells in memory of its own.
 *
 * A field is an array, or one member of an array of structs, with a cell at each position. An iteration in a tile
 * writes only the cells at its own position, and reads those at fixed offsets from it. Whatever else it reads is
 * written by nobody. The iterations that do not fit this pattern touch no cell of the `region`. */
#ifndef CEXEC_SEGMENT_TILING_FIELDS_H
#define CEXEC_SEGMENT_TILING_FIELDS_H

#include "lang/lang.h"
#include "segment/tiling/stencil.h"

enum { MAX_FIELDS = 32, MAX_CELL_BYTES = 64, MAX_CELL_ALIGNMENT = 16, MAX_CELL_USES = 160 };

/* In place of the number of a field or of a use: the access goes to the user's memory, and not to a tile's cell. */
enum { STAYS = -1 };

typedef struct grid_field {
  int64_t base, scale[DIMENSIONS]; /* of the address of a position's cell */
  int64_t size;
  index_box cells;       /* holds all that tiles touch */
  index_box written;     /* holds all that they write */
  index_box overwritten; /* every round sets these before it reads any */
} grid_field;

/* A cell that each iteration of a stage touches. */
typedef struct cell_use {
  int field;
  int offset[DIMENSIONS];
  bool reads, writes;
} cell_use;

/* The place of a site's bytes within a cell, unless `use` is STAYS. */
typedef struct site_move {
  int use, at;
} site_move;

typedef struct field_stage {
  stage stage; /* moved so that it writes its own position, and with the accesses of `code` */
  int number;  /* in the stencil loop */
  const movable_code *code;
  cell_use *uses;
  int use_count;
  site_move *moves; /* for each site */
} field_stage;

typedef struct field_loop {
  const stencil_loop *stencil;
  grid_field fields[MAX_FIELDS];
  field_stage stages[MAX_STAGES]; /* those whose cores run in tiles, in their order */
  int field_count, stage_count;
  index_box period; /* in each dimension in which it has an extent, offsets wrap round within it */
  index_box whole;  /* holds the cells of all fields */
  index_box region; /* `whole`, with the sides cut off that other iterations touch */
  bool has_frame;   /* there are such iterations, which run in launches of their own */
  bool skips_cells; /* a round may leave some cell of a field's `written` as it is */
} field_loop;

static inline bool is_written(const grid_field *f) { return !box_is_empty(&f->written); }

static inline bool is_within_period(const field_loop *loop, const index_box *box) {
  for (int d = 0; d < DIMENSIONS; ++d)
    if (box_extent(&loop->period, d) && (box->begin[d] < loop->period.begin[d] || box->end[d] > loop->period.end[d]))
      return false;
  return true;
}

/* What a private copy of a cell, or of a part of one, is aligned to. */
static inline int64_t cell_alignment(int64_t size) {
  return (size | MAX_CELL_ALIGNMENT) & -(size | MAX_CELL_ALIGNMENT);
}

/* Returns NULL if the loop is not of this kind, and then sets `*obstacle` unless memory ran out. */
const field_loop *find_field_loop(const segment *seg, const stencil_loop *stencil, arena *memory,
                                  const char **obstacle);

/* ---- Between fields.c and region.c ---- */

/* False, with an obstacle, if any two things in the loop share memory in a way that fields cannot express. */
bool find_region(stencil_search *search, field_loop *loop);

/* Leaves a field that no tile writes where it is. */
void leave_in_place(field_loop *loop, int field);

#define EACH_FIELD_STAGE(s, loop) \
  for (field_stage * (s) = (loop)->stages; (s) < (loop)->stages + (loop)->stage_count; ++(s))

#endif
