#include "backend/gpu/tiles/sweep.h"

#include "base/division.h"
#include "base/heap.h"

enum { ROW_ALIGNMENT = 128 };

static gpu_box narrow_box(const index_box *b) {
  gpu_box narrow = {{0}, {0}};
  for (int d = 0; d < DIMENSIONS && !box_is_empty(b); ++d) {
    narrow.begin[d] = (int)b->begin[d];
    narrow.end[d] = (int)b->end[d];
  }
  return narrow;
}

static gpu_box overlap_of(index_box a, const index_box *b) {
  box_intersect(&a, b);
  return narrow_box(&a);
}

static gpu_box inside_tile(const tile_shape *shape, const margins *lost) {
  gpu_box inside;
  for (int d = 0; d < DIMENSIONS; ++d) {
    inside.begin[d] = lost->side[d];
    inside.end[d] = shape->extent[d] - lost->side[DIMENSIONS + d];
  }
  return inside;
}

/* ---- Where the cells are ---- */

gpu_field_view original_of(const grid_field *f) {
  return (gpu_field_view){.base = f->base, .scale = {f->scale[0], f->scale[1], f->scale[2]}};
}

/* Returns its size. */
static size_t lay_out_copy(const grid_field *f, const char *start, gpu_field_view *copy) {
  const int64_t row = (int64_t)round_up((size_t)(box_extent(&f->cells, 2) * f->size), ROW_ALIGNMENT);
  *copy = (gpu_field_view){.base = (intptr_t)start, .scale = {row * box_extent(&f->cells, 1), row, f->size}};
  for (int d = 0; d < DIMENSIONS; ++d) copy->base -= f->cells.begin[d] * copy->scale[d];
  return (size_t)(copy->scale[0] * box_extent(&f->cells, 0));
}

size_t bytes_of_copies(const field_loop *loop) {
  size_t bytes = 0;
  for (const grid_field *f = loop->fields; f < loop->fields + loop->field_count; ++f)
    if (is_written(f)) bytes += lay_out_copy(f, NULL, &(gpu_field_view){0});
  return bytes;
}

/* `known` has the positions that are right before, between and after the sweeps. */
static void place_fields(const field_loop *loop, const index_box known[3], char *copies, tile_sweep pair[2]) {
  for (int k = 0; k < loop->field_count; ++k) {
    const grid_field *f = &loop->fields[k];
    gpu_field_view original = original_of(f), copy = original;
    if (is_written(f)) copies += lay_out_copy(f, copies, &copy);
    pair[0].from[k] = pair[1].to[k] = original;
    pair[0].to[k] = pair[1].from[k] = copy;
    pair[0].from[k].cells = overlap_of(f->cells, &known[0]);
    pair[0].to[k].cells = pair[1].from[k].cells = overlap_of(f->cells, &known[1]);
    pair[1].to[k].cells = overlap_of(f->written, &known[2]);
    pair[0].from[k].skipped = pair[0].to[k].skipped = pair[1].from[k].skipped = narrow_box(&f->overwritten);
  }
}

/* ---- Tiles and steps ---- */

/* Returns the positions that are right afterwards. */
static index_box plan_sweep(const tile_layout *layout, int rounds, const index_box *known, tile_sweep *sweep) {
  const field_loop *loop = layout->loop;
  const margins *rim = &layout->rims[rounds];
  const index_box stored = shrunk_region(loop, *known, rim);
  sweep->layout = layout;
  sweep->grid = (gpu_tile_grid){.middle = inside_tile(&layout->shape, rim), .rounds = rounds};
  for (int d = 0; d < DIMENSIONS; ++d) {
    sweep->grid.period.begin[d] = (int)loop->period.begin[d];
    sweep->grid.period.end[d] = (int)loop->period.end[d];
    sweep->grid.first[d] = (int)stored.begin[d] - rim->side[d];
    sweep->grid.counts[d] =
        (int)divide_up(box_extent(&stored, d), sweep->grid.middle.end[d] - sweep->grid.middle.begin[d]);
  }
  for (int step = 0; step < rounds * loop->stage_count; ++step) {
    const margins *lost = &layout->of_step[step];
    const index_box *core = &loop->stages[step % loop->stage_count].stage.core;
    sweep->steps[step] =
        (gpu_tile_step){overlap_of(shrunk_region(loop, *known, lost), core), inside_tile(&layout->shape, lost)};
  }
  return stored;
}

index_box plan_sweeps(const tile_layout *layout, const int rounds[2], char *copies, tile_sweep pair[2]) {
  index_box known[3] = {layout->loop->region};
  for (int k = 0; k < 2; ++k) known[k + 1] = plan_sweep(layout, rounds[k], &known[k], &pair[k]);
  pair[1].grid.backwards = true;
  place_fields(layout->loop, known, copies, pair);
  return known[2];
}
