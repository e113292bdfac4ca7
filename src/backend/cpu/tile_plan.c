#include "backend/cpu/tile_plan.h"

#include "base/division.h"

#include <math.h>

enum {
  MAX_BLOCK_ROUNDS = 32, /* also bounds how late a stop is noticed */
  TILE_CELLS = 2048,     /* repay the call of a kernel */
  ROW_START_CELLS = 32   /* take as long as starting a row does */
};

/* The share of the cache that a thread's tiles may fill. */
static const double usable_cache = 0.6;

/* Times are counted in sweeps from memory, of which an untiled round takes at least one. This much of a sweep remains
 * when its data is in the core's own cache, or in the shared one. */
static const double times_in_cache[CACHE_LEVELS] = {0.25, 0.4};
static const double most_time = 0.85;

/* An iteration outside the tiles is in a thin slab, and uses only a part of each cache line. */
static const double time_left_out = 2;

/* ---- Steps ---- */

static index_box widened(index_box box, const index_box *distances) {
  for (int d = 0; d < DIMENSIONS; ++d) {
    box.begin[d] += distances->begin[d];
    box.end[d] += distances->end[d] - 1;
  }
  return box;
}

/* `step` keeps away from whatever `earlier` leaves out, and lies behind whatever it runs. */
static void come_after(const tile_plan *plan, tile_step *step, const tile_step *earlier) {
  const stencil_loop *loop = plan->loop;
  const index_box *distances =
      &loop->distances[(earlier->stage - loop->stages) * loop->count + (step->stage - loop->stages)];
  if (box_is_empty(distances)) return;
  index_box left_out[BOX_SIDES];
  for (int k = box_subtract(earlier->stage->core, &earlier->box, left_out); k-- > 0;) {
    const index_box reached = widened(left_out[k], distances);
    box_avoid(&step->box, &reached);
  }
  for (int way = 0; way < DIRECTIONS; ++way) {
    const int64_t needed = earlier->shift[way] - distances->begin[plan->axis[way]];
    if (step->shift[way] < needed) step->shift[way] = needed;
  }
}

/* From round to round a stage's box only shrinks and its shift only grows, so its latest step stands for them all. */
static void plan_steps(const tile_plan *plan, int rounds) {
  const int count = plan->loop->count;
  for (int t = 0; t < rounds * count; ++t) {
    tile_step *step = &plan->steps[t];
    *step = t < count ? (tile_step){&plan->loop->stages[t], plan->loop->stages[t].clear, {0, 0}} : step[-count];
    for (int earlier = t < count ? 0 : t - count; earlier < t; ++earlier) come_after(plan, step, &plan->steps[earlier]);
  }
}

/* ---- Shapes ---- */

typedef struct block_extent {
  int64_t skew[DIRECTIONS];
  index_box shifted; /* holds all steps */
  double share_left_out;
} block_extent;

static block_extent measure_block(const tile_plan *plan) {
  block_extent block = {{0, 0}, {{0}, {0}}, 0};
  double all = 0, tiled = 0;
  for (const tile_step *step = plan->steps; step < plan->steps + (ptrdiff_t)plan->rounds * plan->loop->count; ++step) {
    index_box shifted = step->box;
    for (int way = 0; way < DIRECTIONS; ++way) {
      shifted.begin[plan->axis[way]] += step->shift[way];
      shifted.end[plan->axis[way]] += step->shift[way];
      if (block.skew[way] < step->shift[way]) block.skew[way] = step->shift[way];
    }
    box_include(&block.shifted, &shifted);
    all += (double)box_volume(&step->stage->range);
    tiled += (double)box_volume(&step->box);
  }
  block.share_left_out = 1 - tiled / all;
  return block;
}

/* Makes the strips as wide as the cache allows, and returns the time of a round. */
static double shape_tiles(tile_plan *plan, tile_target target, int level) {
  const double time_in_cache = times_in_cache[level];
  const block_extent block = measure_block(plan);
  const index_box *grid = &plan->loop->largest->range;
  if (box_is_empty(&block.shifted)) return INFINITY;
  const int64_t row = plan->axis[ACROSS] == DIMENSIONS - 1 ? 1 : box_extent(grid, DIMENSIONS - 1);
  const int64_t width = box_extent(&block.shifted, plan->axis[ACROSS]);
  const double row_bytes = (double)plan->loop->bytes / (double)box_volume(grid) * (double)row;
  const double rows_in_cache = usable_cache * (double)target.cache_bytes[level] / row_bytes;
  const double widest = rows_in_cache / (double)(block.skew[ALONG] + 3) - (double)(block.skew[ACROSS] + 2) / 2;
  if (widest < 1) return INFINITY;
  const int64_t strips = divide_up((int64_t)ceil((double)width / widest), target.threads) * target.threads;
  plan->size[ACROSS] = divide_up(width, strips);
  const double spare_rows = rows_in_cache / (double)plan->size[ACROSS] - (double)block.skew[ALONG];
  plan->size[ALONG] = (int64_t)fmax(1, fmin(spare_rows, (double)TILE_CELLS / (double)(plan->size[ACROSS] * row)));
  for (int way = 0; way < DIRECTIONS; ++way) {
    plan->first[way] = block.shifted.begin[plan->axis[way]];
    plan->tiles[way] = divide_up(box_extent(&block.shifted, plan->axis[way]), plan->size[way]);
  }
  const double sweeps = (1 + (double)block.skew[ACROSS] / (double)plan->size[ACROSS]) / plan->rounds;
  const double start_up = (double)(target.threads - 1) / (double)plan->tiles[ALONG];
  const double row_starts = ROW_START_CELLS / (double)(row > 1 ? row : plan->size[ACROSS]);
  return (time_in_cache * (1 + row_starts) + (1 - time_in_cache) * sweeps) * (1 + start_up) +
         time_left_out * block.share_left_out;
}

bool plan_tiles(const stencil_loop *loop, tile_target target, arena *memory, tile_plan *plan) {
  const int along = box_extent(&loop->largest->range, 0) > 1 ? 0 : 1;
  const int most_rounds = target.rounds < MAX_BLOCK_ROUNDS ? (int)target.rounds : MAX_BLOCK_ROUNDS;
  tile_plan tried = {.loop = loop, .axis = {along, along + 1}};
  tried.steps = arena_alloc(memory, (size_t)most_rounds * (size_t)loop->count * sizeof *tried.steps);
  if (!tried.steps) return false;
  plan_steps(&tried, most_rounds);
  double best = INFINITY;
  for (tried.rounds = 1; tried.rounds <= most_rounds; ++tried.rounds) {
    if (divide_up(target.rounds, divide_up(target.rounds, tried.rounds)) < tried.rounds)
      continue; /* shallower blocks would be no more in number */
    for (int level = 0; level < CACHE_LEVELS; ++level) {
      const double time = shape_tiles(&tried, target, level);
      if (isinf(time) || (time > 0.98 * best && !target.insists)) continue; /* a larger block must be clearly better */
      best = time;
      *plan = tried;
    }
  }
  return target.insists ? !isinf(best) : best < most_time;
}
