#include "backend/gpu/tiles/plan.h"

#include "backend/gpu/tuning.h"
#include "base/division.h"
#include "base/heap.h"

#include <math.h>

/* ---- Margins ---- */

static void widen(margins *m, const margins *other, const int offset[DIMENSIONS]) {
  for (int side = 0; side < BOX_SIDES; ++side) {
    const int needed = other->side[side] + (side < DIMENSIONS ? -offset[side] : offset[side - DIMENSIONS]);
    if (m->side[side] < needed) m->side[side] = needed;
  }
}

static void find_margins(tile_layout *layout, int rounds) {
  static const int own[DIMENSIONS] = {0};
  const field_loop *loop = layout->loop;
  margins of_field[MAX_FIELDS] = {0}, *step = layout->of_step;
  for (int round = 1; round <= rounds; ++round) {
    layout->rims[round] = layout->rims[round - 1];
    for (const field_stage *s = loop->stages; s < loop->stages + loop->stage_count; ++s, ++step) {
      for (const cell_use *use = s->uses; use < s->uses + s->use_count; ++use)
        if (use->reads) widen(step, &of_field[use->field], use->offset);
      for (const cell_use *use = s->uses; use < s->uses + s->use_count; ++use)
        if (use->writes) widen(&of_field[use->field], step, own);
      widen(&layout->rims[round], step, own);
    }
  }
}

index_box shrunk_region(const field_loop *loop, index_box box, const margins *by) {
  for (int d = 0; d < DIMENSIONS; ++d) {
    if (loop->region.begin[d] > loop->whole.begin[d]) box.begin[d] += by->side[d];
    if (loop->region.end[d] < loop->whole.end[d]) box.end[d] -= by->side[DIMENSIONS + d];
  }
  return box;
}

/* ---- Shapes ---- */

/* Whether it lies beside the strip, and so is always another thread's. */
static bool is_across(const tile_shape *shape, const cell_use *use) {
  return use->offset[2] || (shape->along == 0 && use->offset[1]);
}

strip_gap gap_of_field(const field_loop *loop, const tile_shape *shape, int field) {
  int first = 0, last = 0; /* the cells at each end that other strips read */
  for (const field_stage *s = loop->stages; s < loop->stages + loop->stage_count; ++s) {
    for (const cell_use *use = s->uses; use < s->uses + s->use_count; ++use) {
      if (use->field != field || !use->reads) continue;
      if (is_across(shape, use)) return (strip_gap){0, 0};
      if (first < use->offset[shape->along]) first = use->offset[shape->along];
      if (last < -use->offset[shape->along]) last = -use->offset[shape->along];
    }
  }
  if (shape->strip == shape->extent[shape->along]) return (strip_gap){0, shape->strip};
  return first + last < shape->strip ? (strip_gap){first, shape->strip - first - last} : (strip_gap){0, 0};
}

size_t shared_bytes_of_field(const field_loop *loop, const tile_shape *shape, int field) {
  const int cells = threads_of_tile(shape) * (shape->strip - gap_of_field(loop, shape, field).cells);
  return round_up((size_t)(cells * loop->fields[field].size), MAX_CELL_ALIGNMENT);
}

static bool fits(const field_loop *loop, const tile_shape *shape, const tile_device *device) {
  for (int d = 0; d < DIMENSIONS; ++d)
    if (box_extent(&loop->period, d) && box_extent(&loop->period, d) < shape->extent[d]) return false;
  if (device->most_threads && threads_of_tile(shape) > device->most_threads) return false;
  int64_t words = 0, bytes = 0, text = 0;
  for (const field_stage *s = loop->stages; s < loop->stages + loop->stage_count; ++s)
    text += shape->strip * ((int64_t)s->code->code.length + (int64_t)s->code->site_count * TEXT_BYTES_OF_A_SITE);
  for (int k = 0; k < loop->field_count; ++k) {
    if (box_is_empty(&loop->fields[k].cells)) continue;
    words += shape->strip * divide_up(loop->fields[k].size, sizeof(uint32_t));
    bytes += (int64_t)shared_bytes_of_field(loop, shape, k);
  }
  const int registers = REGISTERS_IN_MULTIPROCESSOR / shape->resident / threads_of_tile(shape);
  const int64_t unit_bytes = device->unit_memory_bytes ? device->unit_memory_bytes : device->block_memory_bytes;
  return text <= MAX_TILED_TEXT_BYTES && words + SPARE_TILE_REGISTERS <= registers &&
         bytes <= device->block_memory_bytes && bytes * shape->resident <= unit_bytes;
}

/* ---- Times, in nanoseconds for a round ---- */

static double time_of_launches(const field_loop *loop, const tile_device *device) {
  const double operations_per_ns = (double)OPERATIONS_PER_NS * device->multiprocessors;
  double time = 0;
  for (const field_stage *s = loop->stages; s < loop->stages + loop->stage_count; ++s) {
    uint64_t read = 0;
    double bytes = 0;
    for (const cell_use *use = s->uses; use < s->uses + s->use_count; ++use) {
      bytes += (double)loop->fields[use->field].size * (use->writes + (use->reads && !(read >> use->field & 1)));
      read |= (uint64_t)use->reads << use->field;
    }
    const double per_cell = fmax(bytes / (double)device->bytes_per_ns, (double)s->code->data_cost / operations_per_ns) +
                            OPERATIONS_OF_AN_ACCESS * s->code->site_count / operations_per_ns;
    time += LAUNCH_NS + (double)box_volume(&s->stage.core) * per_cell;
  }
  return time;
}

/* For each cell of a tile, in one round. */
static double operations_in_tile(const tile_layout *layout) {
  const field_loop *loop = layout->loop;
  double sum = 0;
  for (const field_stage *s = loop->stages; s < loop->stages + loop->stage_count; ++s) {
    int64_t shared_words = 0;
    for (const cell_use *use = s->uses; use < s->uses + s->use_count; ++use)
      if (use->writes ? shared_bytes_of_field(loop, &layout->shape, use->field) > 0 : is_across(&layout->shape, use))
        shared_words += divide_up(loop->fields[use->field].size, sizeof(uint32_t));
    const double share = fmin(1, (double)box_volume(&s->stage.core) / (double)box_volume(&loop->region));
    sum += share * (double)(s->code->data_cost + OPERATIONS_OF_A_SHARED_WORD * shared_words) +
           (double)OPERATIONS_OF_A_STEP / layout->shape.strip;
  }
  return sum;
}

/* That one tile moves in a sweep, on average over a pair. */
static double bytes_of_tile(const tile_layout *layout, int64_t middle) {
  const field_loop *loop = layout->loop;
  double bytes = 0;
  for (const grid_field *f = loop->fields; f < loop->fields + loop->field_count; ++f) {
    const bool is_carried = box_volume(&f->overwritten) <= box_volume(&f->cells) / 2;
    if (is_carried && !box_is_empty(&f->cells)) bytes += (double)f->size * cells_of_tile(&layout->shape);
    if (is_written(f)) bytes += (double)(f->size * middle) / (is_carried ? 1 : 2);
  }
  return bytes;
}

static double time_of_tiles(const tile_layout *layout, const tile_device *device) {
  const field_loop *loop = layout->loop;
  const margins *rim = &layout->rims[layout->rounds];
  const index_box kept = shrunk_region(loop, shrunk_region(loop, loop->region, rim), rim);
  int64_t tiles = 1, middle = 1;
  for (int d = 0; d < DIMENSIONS; ++d) {
    const int width = layout->shape.extent[d] - rim->side[d] - rim->side[DIMENSIONS + d];
    if (width <= 0 || box_is_empty(&kept)) return INFINITY;
    tiles *= divide_up(box_extent(&loop->region, d), width);
    middle *= width;
  }
  const double moving = bytes_of_tile(layout, middle) * device->multiprocessors / (double)device->bytes_per_ns;
  const double working = operations_in_tile(layout) * cells_of_tile(&layout->shape) / OPERATIONS_PER_NS;
  const double in_turn = (double)divide_up(tiles, device->multiprocessors);
  const double waiting = LAUNCH_NS + TILE_LATENCY_NS * (1 + in_turn / layout->shape.resident / 4);
  const double frame = box_volume(&kept) < box_volume(&loop->region) ? FRAME_LAUNCH_NS * loop->stage_count : 0;
  return (waiting + in_turn * moving * 0.75) / layout->rounds + in_turn * working + frame;
}

/* ---- The choice. Each list ends with a shape that has no strip. ---- */

static const tile_shape flat_shapes[] = {
    {{1, 64, 64}, 1, 16, 2}, {{1, 48, 64}, 1, 12, 2}, {{1, 32, 64}, 1, 8, 2}, {{1, 32, 32}, 1, 4, 2}, {.strip = 0}};
static const tile_shape solid_shapes[] = {{{16, 16, 32}, 0, 16, 1}, {.strip = 0}};
static const tile_shape small_flat_shapes[] = {{{1, 24, 32}, 1, 4, 1}, {.strip = 0}};
static const tile_shape small_solid_shapes[] = {{{10, 12, 16}, 0, 10, 1}, {.strip = 0}};

const char *lay_out_tiles(const field_loop *loop, int64_t rounds, bool runs_once, const tile_device *device,
                          arena *memory, tile_layout *layout) {
  int most_rounds = MAX_TILE_STEPS / loop->stage_count;
  if (most_rounds > rounds / 2) most_rounds = (int)(rounds / 2);
  if (!most_rounds) return "it has too few rounds";
  tile_layout tried = {.loop = loop};
  tried.of_step = arena_alloc_zero(memory, 2 * (size_t)(most_rounds * loop->stage_count) * sizeof *tried.of_step);
  tried.rims = arena_alloc_zero(memory, (2 * (size_t)most_rounds + 1) * sizeof *tried.rims);
  if (!tried.of_step || !tried.rims) return "memory ran out";
  find_margins(&tried, 2 * most_rounds);
  const bool is_solid = box_extent(&loop->whole, 0) > 1;
  const tile_shape *shapes = is_solid ? solid_shapes : flat_shapes;
  if (device->insists) shapes = is_solid ? small_solid_shapes : small_flat_shapes;
  double best = device->insists ? INFINITY : TILED_SHARE_OF_TIME * time_of_launches(loop, device) / 100;
  if (runs_once) best -= TILE_SETUP_NS / (double)rounds;
  const char *obstacle = "its cells or its code do not fit in a block";
  for (const tile_shape *shape = shapes; shape->strip; ++shape) {
    if (!fits(loop, shape, device)) continue;
    if (obstacle) obstacle = "tiles would cost more than they save";
    tried.shape = *shape;
    for (tried.rounds = 1; tried.rounds <= most_rounds; ++tried.rounds) {
      const double time = time_of_tiles(&tried, device);
      if (isinf(time) || (time >= best && !device->insists)) continue;
      best = time;
      *layout = tried;
      obstacle = NULL;
    }
  }
  return obstacle;
}
