/* A block's tile of a stencil loop; see backend/gpu/tiles/plan.h. Each thread keeps a strip of every field in
 * registers, and publishes in block memory the cells that other threads read. This file is C++ and OpenCL C.
 *
 * Its user first defines the constants PLANES, ROWS, COLS, ALONG and STRIP, as in a tile_shape; and WRAPS, with which a
 * strip may cross the end of the grid's period. */

#define WHOLE_STRIP (~0U >> (32 - STRIP))
#define STRIP_STEP (ALONG == 0 ? ROWS * COLS : COLS)
#define DISTANCE(plane, row, col) (((plane)*ROWS + (row)) * COLS + (col))

typedef struct stencil_tile {
  int position[3], in_tile[3]; /* of the strip's first cell */
  int period, seam;            /* along the strip; and its first cell that lies beyond the period */
} stencil_tile;

CX_GPU_INLINE int tile_extent(int d) { return d == 0 ? PLANES : d == 1 ? ROWS : COLS; }
CX_GPU_INLINE int lesser(int a, int b) { return a < b ? a : b; }
CX_GPU_INLINE int greater(int a, int b) { return a < b ? b : a; }

CX_GPU_INLINE stencil_tile own_tile(const gpu_tile_grid *grid) {
  stencil_tile t = {{grid->first[0]}};
  u32 thread = thread_index(), block = grid->backwards ? block_count() - 1 - block_index() : block_index();
  CX_UNROLL for (int d = 2; d >= ALONG; --d) {
    t.in_tile[d] = d == ALONG ? thread * STRIP : thread % tile_extent(d);
    const int tile = d == ALONG ? block : block % grid->counts[d];
    t.position[d] = grid->first[d] + tile * (grid->middle.end[d] - grid->middle.begin[d]) + t.in_tile[d];
    t.period = grid->period.end[d] - grid->period.begin[d];
    t.position[d] += t.position[d] < grid->period.begin[d]  ? t.period
                     : t.position[d] >= grid->period.end[d] ? -t.period
                                                            : 0;
    thread /= tile_extent(d);
    block /= grid->counts[d];
  }
  t.seam = grid->period.end[ALONG] - t.position[ALONG];
  return t;
}

/* From the position of the strip's first cell to that of cell k. */
CX_GPU_INLINE int steps_to(const stencil_tile *t, int k) { return WRAPS && k >= t->seam ? k - t->period : k; }

CX_GPU_INLINE long index_of_cell(const stencil_tile *t, int k, int axis, const int *origin) {
  return t->position[axis] + (axis == ALONG ? steps_to(t, k) : 0) - origin[axis];
}

/* ---- Sets of the strip's cells, with bit k for cell k ---- */

/* For a strip that starts at `own`, less `back`. */
CX_GPU_INLINE u32 cells_in(const gpu_box *box, const int *own, int back) {
  const int first = greater(box->begin[ALONG] - own[ALONG] + back, 0),
            last = lesser(box->end[ALONG] - own[ALONG] + back, STRIP);
  bool is_inside = first < last;
  CX_UNROLL for (int d = ALONG + 1; d < 3; ++d) is_inside &= box->begin[d] <= own[d] && own[d] < box->end[d];
  return is_inside ? ~0U >> (32 - (last - first)) << first : 0;
}

CX_GPU_INLINE u32 cells_at(const stencil_tile *t, const gpu_box *positions) {
  return cells_in(positions, t->position, 0) |
         (WRAPS && t->seam < STRIP ? cells_in(positions, t->position, t->period) : 0);
}

CX_GPU_INLINE u32 cells_of_step(const stencil_tile *t, const gpu_tile_step *step) {
  return cells_at(t, &step->positions) & cells_in(&step->in_tile, t->in_tile, 0);
}

CX_GPU_INLINE u32 cells_of_view(const stencil_tile *t, const gpu_field_view *view) {
  return cells_at(t, &view->cells) & ~cells_at(t, &view->skipped);
}

/* ---- Moving cells. `tile` is the thread's stencil_tile, and `strip` an array of STRIP cells of the type `cell`. ----
 */

CX_GPU_INLINE char *address_in(const stencil_tile *t, const gpu_field_view *view) {
  return (char *)(view->base + t->position[0] * view->scale[0] + t->position[1] * view->scale[1] +
                  t->position[2] * view->scale[2]);
}

#define LOAD_STRIP(cell, strip, from)                                                                         \
  do {                                                                                                        \
    const u32 cells = cells_of_view(&tile, &(from));                                                          \
    const char *at = address_in(&tile, &(from));                                                              \
    const cell none = {0};                                                                                    \
    CX_UNROLL for (int k = 0; k < STRIP; ++k) strip[k] =                                                      \
        cells >> k & 1 ? *CX_GPU_IN_GLOBAL(const cell, at + steps_to(&tile, k) * (from).scale[ALONG]) : none; \
  } while (false)

#define STORE_STRIP(cell, strip, to, grid)                                                     \
  do {                                                                                         \
    const u32 cells = cells_of_view(&tile, &(to)) & cells_in(&(grid).middle, tile.in_tile, 0); \
    char *at = address_in(&tile, &(to));                                                       \
    CX_UNROLL for (int k = 0; k < STRIP; ++k) if (cells >> k & 1) *                            \
        CX_GPU_IN_GLOBAL(cell, at + steps_to(&tile, k) * (to).scale[ALONG]) = strip[k];        \
  } while (false)

/* ---- Block memory. Of each strip of field n, it lacks the GAP<n> cells from GAP_AT<n>, which no other thread reads.
 * The field's strip is f<n>, and s<n> is its place there. ---- */

/* The strip's first cell, if the field starts `offset` bytes into block memory. */
#define PUBLISHED(n, offset)                                                                              \
  ((cell##n *)(block_memory() + (offset)) + DISTANCE(tile.in_tile[0], tile.in_tile[1], tile.in_tile[2]) - \
   (u32)tile.in_tile[ALONG] / STRIP * GAP##n * STRIP_STEP)

/* How much nearer to s<n> cell k lies for the gap. It may also be at the near end of a neighbouring strip. */
#define GAP_BEFORE(n, k) ((k) < GAP_AT##n ? 0 : GAP##n * STRIP_STEP)

#define PUBLISH(n)                                                                          \
  do {                                                                                      \
    CX_UNROLL for (int k = 0; k < STRIP; ++k) if (k < GAP_AT##n || k >= GAP_AT##n + GAP##n) \
        s##n[k * STRIP_STEP - GAP_BEFORE(n, k)] = f##n[k];                                  \
  } while (false)

/* The place in the strip of the cell at that distance from cell k, or -1 if it is another thread's. */
CX_GPU_INLINE int place_in_strip(int k, int plane, int row, int col) {
  const int own = k + (ALONG == 0 ? plane : row);
  return !col && (ALONG == 1 || !row) && own >= 0 && own < STRIP ? own : -1;
}

#define TAKE_NEIGHBOUR(to, plane, row, col, n)                                                \
  if (place_in_strip(k, plane, row, col) >= 0) to = f##n[place_in_strip(k, plane, row, col)]; \
  else to = s##n[k * STRIP_STEP + DISTANCE(plane, row, col) - GAP_BEFORE(n, k + (ALONG == 0 ? plane : row))]
