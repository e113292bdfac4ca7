/* The host's kernels know only the user's arrays. So each tile borrows its place in them, with nonsense around it where
 * a block would have no cells, and puts back what was there. */
#include "backend/shuffle/tiles.h"

#include "backend/cpu/pass.h"
#include "base/heap.h"

#include <string.h>

enum { NONSENSE = 0xA5, NONSENSE_WIDTH = 2 };

#define EACH_POSITION(at, box)                                                   \
  for (int64_t at[DIMENSIONS] = {(box).begin[0]}; at[0] < (box).end[0]; ++at[0]) \
    for (at[1] = (box).begin[1]; at[1] < (box).end[1]; ++at[1])                  \
      for (at[2] = (box).begin[2]; at[2] < (box).end[2]; ++at[2])

static void run_range(const segment *seg, const kernel_node *launch, const void *args) {
  const pass_kernel k = pass_kernel_of(seg, launch);
  pass_run_iterations(&k, args, 0, range_most(args), NULL);
}

size_t room_for_parts(const kernel_node *launch) { return launch->kernel->args_size + launch->kernel->args_align; }

static char *copy_arguments(const kernel_info *kernel, const void *args, char *room) {
  return memcpy(room + (round_up((uintptr_t)room, kernel->args_align) - (uintptr_t)room), args, kernel->args_size);
}

void run_parts(const segment *seg, const kernel_node *launch, char *room) {
  char *args = copy_arguments(launch->kernel, launch->args, room);
  for (int k = launch->part_count; k-- > 0;) run_range(seg, launch, memcpy(args, &launch->parts[k], sizeof(cx_range)));
}

/* ---- Cells ---- */

static index_box moved_box(const gpu_box *box, const int64_t by[DIMENSIONS]) {
  index_box moved;
  for (int d = 0; d < DIMENSIONS; ++d) {
    moved.begin[d] = box->begin[d] + by[d];
    moved.end[d] = box->end[d] + by[d];
  }
  return moved;
}

static const int64_t unmoved[DIMENSIONS] = {0};

static bool holds(index_box box, const int64_t at[DIMENSIONS]) {
  for (int d = 0; d < DIMENSIONS; ++d)
    if (at[d] < box.begin[d] || at[d] >= box.end[d]) return false;
  return true;
}

static bool is_in_view(const gpu_field_view *view, const int64_t at[DIMENSIONS]) {
  return holds(moved_box(&view->cells, unmoved), at) && !holds(moved_box(&view->skipped, unmoved), at);
}

static char *cell_in(const gpu_field_view *view, const int64_t at[DIMENSIONS]) {
  return (char *)(intptr_t)(view->base + at[0] * view->scale[0] + at[1] * view->scale[1] + at[2] * view->scale[2]);
}

typedef struct tile {
  const tile_sweep *sweep;
  int64_t corner[DIMENSIONS];
} tile;

/* Where the grid wraps, there may be no room for nonsense. */
static index_box box_of_tile(const tile *t, int widened_by) {
  const tile_layout *layout = t->sweep->layout;
  index_box box;
  for (int d = 0; d < DIMENSIONS; ++d) {
    const int64_t period = box_extent(&layout->loop->period, d), extent = layout->shape.extent[d];
    const int more = period && period < extent + widened_by + widened_by ? 0 : widened_by;
    box.begin[d] = t->corner[d] - more;
    box.end[d] = t->corner[d] + extent + more;
  }
  return box;
}

typedef void cell_fn(const tile *t, int field, const int64_t at[DIMENSIONS], char *cell, char *saved);

/* Visits the cells that the tile borrows, each with a place in `room`, and returns the end of those. */
static char *visit_borrowed_cells(const tile *t, char *room, cell_fn *visit) {
  const field_loop *loop = t->sweep->layout->loop;
  for (int k = 0; k < loop->field_count; ++k) {
    const gpu_field_view users = original_of(&loop->fields[k]);
    index_box borrowed = box_of_tile(t, NONSENSE_WIDTH);
    box_intersect(&borrowed, &loop->fields[k].written);
    EACH_POSITION(at, borrowed) {
      visit(t, k, at, cell_in(&users, at), room);
      room += loop->fields[k].size;
    }
  }
  return room;
}

static size_t cell_bytes(const tile *t, int field) { return (size_t)t->sweep->layout->loop->fields[field].size; }

static void load_cell(const tile *t, int field, const int64_t at[DIMENSIONS], char *cell, char *saved) {
  const gpu_field_view *from = &t->sweep->from[field];
  memcpy(saved, cell, cell_bytes(t, field));
  if (holds(box_of_tile(t, 0), at) && is_in_view(from, at)) memmove(cell, cell_in(from, at), cell_bytes(t, field));
  else memset(cell, NONSENSE, cell_bytes(t, field));
}

static void store_cell(const tile *t, int field, const int64_t at[DIMENSIONS], char *cell, char *saved) {
  const gpu_field_view *to = &t->sweep->to[field];
  char result[MAX_CELL_BYTES];
  memcpy(result, cell, cell_bytes(t, field));
  memcpy(cell, saved, cell_bytes(t, field));
  if (holds(moved_box(&t->sweep->grid.middle, t->corner), at) && is_in_view(to, at))
    memcpy(cell_in(to, at), result, cell_bytes(t, field));
}

/* ---- Tiles ---- */

static size_t room_for_cells(const tile_sweep *sweep) {
  const field_loop *loop = sweep->layout->loop;
  const index_box borrowed = box_of_tile(&(tile){sweep, {0}}, NONSENSE_WIDTH);
  int64_t bytes = 0;
  for (int k = 0; k < loop->field_count; ++k) bytes += box_volume(&borrowed) * loop->fields[k].size;
  return (size_t)bytes;
}

size_t room_for_sweep(const tile_sweep *sweep) {
  const field_loop *loop = sweep->layout->loop;
  size_t most = 0;
  for (const field_stage *s = loop->stages; s < loop->stages + loop->stage_count; ++s)
    if (most < room_for_parts(s->stage.launch)) most = room_for_parts(s->stage.launch);
  return room_for_cells(sweep) + most;
}

static void run_step(const segment *seg, const tile *t, int step, char *room) {
  const field_loop *loop = t->sweep->layout->loop;
  const stage *s = &loop->stages[step % loop->stage_count].stage;
  const index_box inside = moved_box(&t->sweep->steps[step].in_tile, t->corner);
  index_box positions = moved_box(&t->sweep->steps[step].positions, unmoved);
  box_intersect(&positions, &inside);
  if (box_is_empty(&positions)) return;
  char *args = copy_arguments(s->launch->kernel, t->sweep->args[step % loop->stage_count], room);
  for (const snapshot *copy = s->snapshots; copy; copy = copy->next) {
    const char *pointer = pointer_in(args, copy->pointer_at) + (ptrdiff_t)(step / loop->stage_count) * SNAPSHOT_STRIDE;
    memcpy(args + copy->pointer_at, (const void *)&pointer, sizeof pointer);
  }
  set_positions(s, &positions, (cx_range *)(void *)args);
  run_range(seg, s->launch, args);
}

/* A tile that crosses the end of a period is also at the other end. Returns how many such images it has. */
static int list_images(tile t, tile images[1 << DIMENSIONS]) {
  const index_box box = box_of_tile(&t, NONSENSE_WIDTH), *period = &t.sweep->layout->loop->period;
  int count = 1;
  images[0] = t;
  for (int d = 0; d < DIMENSIONS; ++d) {
    const int64_t by = box_extent(period, d) * ((box.begin[d] < period->begin[d]) - (box.end[d] > period->end[d]));
    for (int k = by ? count : 0; k-- > 0; ++count) {
      images[count] = images[k];
      images[count].corner[d] += by;
    }
  }
  return count;
}

static void run_tile(const segment *seg, tile t, char *room) {
  tile images[1 << DIMENSIONS];
  const int count = list_images(t, images);
  char *saved = room;
  for (int k = 0; k < count; ++k) saved = visit_borrowed_cells(&images[k], saved, load_cell);
  for (int step = 0; step < t.sweep->grid.rounds * t.sweep->layout->loop->stage_count; ++step)
    for (int k = 0; k < count; ++k) run_step(seg, &images[k], step, saved);
  for (int k = 0; k < count; ++k) room = visit_borrowed_cells(&images[k], room, store_cell);
}

void run_sweep(const segment *seg, const tile_sweep *sweep, char *room) {
  const gpu_tile_grid *grid = &sweep->grid;
  const index_box tiles = {.end = {grid->counts[0], grid->counts[1], grid->counts[2]}};
  EACH_POSITION(number, tiles) {
    tile t = {sweep, {0}};
    for (int d = 0; d < DIMENSIONS; ++d)
      t.corner[d] = grid->first[d] + number[d] * (grid->middle.end[d] - grid->middle.begin[d]);
    run_tile(seg, t, room);
  }
}
