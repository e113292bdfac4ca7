/* Patches whose bounds overlap make one array. That is read as a matrix, with the stride that most of them have, and in
 * it each patch is a few rectangles. Their sides cut the array into a grid. Where that is too fine, neighbouring cells
 * are joined, which can only add dependences. */
#include "segment/overlap/cells.h"

#include "base/division.h"
#include "base/extremes.h"

#include <stdlib.h>

/* A tile with a rim is nine cells. */
enum { CELLS_OF_A_USE = 32 };

enum { ROWS, COLUMNS, AXES };

typedef struct rectangle {
  int64_t begin[AXES], end[AXES]; /* in rows and bytes, and then in cells */
  uint32_t uses;
  cell_block *block;
} rectangle;

typedef struct bounded_patch {
  int64_t begin, end;
  const known_patch *known;
  patch_cells *cells;
} bounded_patch;

typedef struct grid {
  int64_t origin, pitch;
  rectangle *rectangles, *end;
  int64_t cells[AXES];
  int64_t *cuts; /* room for the sides on one axis */
} grid;

/* ---- Rectangles ---- */

/* A majority vote. With no stride, the array is one row. */
static int64_t choose_pitch(const bounded_patch *first, const bounded_patch *end, int64_t bytes) {
  int64_t pitch = bytes, lead = 0;
  for (const bounded_patch *p = first; p < end; ++p) {
    const int64_t step = p->known->patch.strides[0].step;
    if (!step) continue;
    lead += step == pitch ? p->known->uses : -(int64_t)p->known->uses;
    if (lead < 0) pitch = step;
    lead = llabs(lead);
  }
  return pitch;
}

static void add_rectangle(grid *g, int64_t row, int64_t end_row, int64_t column, int64_t end_column) {
  if (row < end_row && column < end_column) *g->end++ = (rectangle){{row, column}, .end = {end_row, end_column}};
}

static void add_whole_rows(grid *g, int64_t begin, int64_t end) {
  const int64_t first = divide_up(begin, g->pitch), last = end / g->pitch;
  add_rectangle(g, first - 1, first, begin - (first - 1) * g->pitch, g->pitch);
  add_rectangle(g, first, last, 0, g->pitch);
  add_rectangle(g, last, last + 1, 0, end - last * g->pitch);
}

/* What passes the end of a row goes on in the next. */
static void add_wrapped(grid *g, int64_t corner, int64_t rows, int64_t width) {
  const int64_t row = divide_down(corner, g->pitch), column = corner - row * g->pitch;
  add_rectangle(g, row, row + rows, column, least(column + width, g->pitch));
  add_rectangle(g, row + 1, row + rows + 1, 0, column + width - g->pitch);
}

/* Each stride goes down some whole rows and a little to one side, as along a diagonal. */
static void add_rectangles(grid *g, const bounded_patch *bounded) {
  const patch *p = &bounded->known->patch;
  const int64_t begin = bounded->begin - g->origin, end = bounded->end - g->origin;
  int64_t corner = begin, width = p->width, rows = 1;
  for (const spread *s = p->strides; s < p->strides + PATCH_STRIDES; ++s) {
    const int64_t down = s->step < g->pitch - p->width ? 0 : (s->step + g->pitch / 2) / g->pitch;
    const int64_t aside = (s->step - down * g->pitch) * s->last;
    rows += down * s->last;
    width += llabs(aside);
    corner += least(aside, 0);
  }
  if (width < g->pitch) add_wrapped(g, corner, rows, width);
  else if (end - begin < g->pitch) add_wrapped(g, begin, 1, end - begin);
  else add_whole_rows(g, begin, end);
}

/* ---- The grid ---- */

static int by_value(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

static int64_t place_among(const int64_t *cuts, int64_t count, int64_t cut) {
  int64_t low = 0;
  for (int64_t high = count - 1; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (cuts[middle] < cut) low = middle + 1;
    else high = middle;
  }
  return low;
}

static void cut_axis(grid *g, int axis) {
  int64_t count = 0, distinct = 1;
  for (const rectangle *r = g->rectangles; r < g->end; ++r) {
    g->cuts[count++] = r->begin[axis];
    g->cuts[count++] = r->end[axis];
  }
  qsort(g->cuts, (size_t)count, sizeof *g->cuts, by_value);
  for (int64_t k = 1; k < count; ++k)
    if (g->cuts[k] != g->cuts[distinct - 1]) g->cuts[distinct++] = g->cuts[k];
  for (rectangle *r = g->rectangles; r < g->end; ++r) {
    r->begin[axis] = place_among(g->cuts, distinct, r->begin[axis]);
    r->end[axis] = place_among(g->cuts, distinct, r->end[axis]);
  }
  g->cells[axis] = distinct - 1;
}

static bool is_too_fine(const grid *g) {
  int64_t uses = 0, visits = 0;
  for (const rectangle *r = g->rectangles; r < g->end; ++r) {
    uses += r->uses;
    visits += r->uses * (r->end[ROWS] - r->begin[ROWS]) * (r->end[COLUMNS] - r->begin[COLUMNS]);
  }
  return greatest(visits, g->cells[ROWS] * g->cells[COLUMNS]) > uses * CELLS_OF_A_USE;
}

static void join_cells_in_pairs(grid *g) {
  const int axis = g->cells[ROWS] > g->cells[COLUMNS] ? ROWS : COLUMNS;
  for (rectangle *r = g->rectangles; r < g->end; ++r) {
    r->begin[axis] /= 2;
    r->end[axis] = (r->end[axis] + 1) / 2;
  }
  g->cells[axis] = (g->cells[axis] + 1) / 2;
}

/* Numbers its cells from `first_cell`, and returns how many they are. */
static uint32_t cut_array(grid g, const bounded_patch *first, const bounded_patch *end, int64_t bytes,
                          uint32_t first_cell) {
  if (end == first + 1) {
    first->cells->blocks[0] = (cell_block){first_cell, 1, 1, 1};
    return 1;
  }
  g.origin = first->begin;
  g.pitch = choose_pitch(first, end, bytes);
  g.end = g.rectangles;
  for (const bounded_patch *p = first; p < end; ++p) {
    rectangle *r = g.end;
    add_rectangles(&g, p);
    for (cell_block *block = p->cells->blocks; r < g.end; ++r) {
      r->uses = p->known->uses;
      r->block = block++;
    }
  }
  cut_axis(&g, ROWS);
  cut_axis(&g, COLUMNS);
  while (is_too_fine(&g)) join_cells_in_pairs(&g);
  for (const rectangle *r = g.rectangles; r < g.end; ++r)
    *r->block = (cell_block){first_cell + (uint32_t)(r->begin[ROWS] * g.cells[COLUMNS] + r->begin[COLUMNS]),
                             (uint32_t)(r->end[ROWS] - r->begin[ROWS]), (uint32_t)(r->end[COLUMNS] - r->begin[COLUMNS]),
                             (uint32_t)g.cells[COLUMNS]};
  return (uint32_t)(g.cells[ROWS] * g.cells[COLUMNS]);
}

/* Equal beginnings keep their order, so that the vote does not depend on the C library. */
static int by_beginning(const void *left, const void *right) {
  const bounded_patch *a = left, *b = right;
  return a->begin != b->begin ? by_value(&a->begin, &b->begin) : (a->known > b->known) - (a->known < b->known);
}

const patch_cells *cut_into_cells(const patch_log *log, uint32_t *cell_count) {
  const size_t count = patch_count(log), most_rectangles = MAX_BLOCKS_OF_A_PATCH * count;
  patch_cells *cells = arena_alloc_zero(log->scratch, count * sizeof *cells);
  bounded_patch *sorted = arena_alloc(log->scratch, count * sizeof *sorted);
  const grid room = {.rectangles = arena_alloc(log->scratch, most_rectangles * sizeof *room.rectangles),
                     .cuts = arena_alloc(log->scratch, 2 * most_rectangles * sizeof *room.cuts)};
  if (!cells || !sorted || !room.rectangles || !room.cuts) return NULL;
  for (size_t k = 0; k < count; ++k) {
    const known_patch *known = &logged_patches(log)[k];
    sorted[k] = (bounded_patch){known->patch.begin, patch_end(&known->patch), known, &cells[k]};
  }
  qsort(sorted, count, sizeof *sorted, by_beginning);
  *cell_count = 0;
  for (const bounded_patch *first = sorted, *end; first < sorted + count; first = end) {
    int64_t reach = first->end;
    for (end = first + 1; end < sorted + count && end->begin < reach; ++end) reach = greatest(reach, end->end);
    *cell_count += cut_array(room, first, end, reach - first->begin, *cell_count);
  }
  return cells;
}
