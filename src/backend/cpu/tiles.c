#include "backend/cpu/tiles.h"

#include "backend/cpu/pass.h"
#include "backend/cpu/tile_plan.h"
#include "backend/scheduler.h"
#include "base/heap.h"
#include "segment/reason.h"

#include <sched.h>
#include <string.h>

enum {
  MAX_ARGUMENT_BYTES = 2048,
  SPINS_BEFORE_YIELD = 256,
  CELLS_PER_CHUNK = 4096, /* of what the tiles leave out */
  MAX_CHUNKS = 1024
};

typedef struct strip {
  _Alignas(CACHE_LINE) _Atomic int64_t tiles_done; /* its thread releases; that of the next strip acquires */
} strip;

struct tiled_loop {
  tile_plan plan;
  const loop_node *loop;
  int threads;
  uint32_t launches;    /* in a round */
  pass_kernel *kernels; /* for each stage */
  char **arguments;     /* for each step, with pointers to its own snapshots */
  strip *strips;

  /* The leader sets these for each block. */
  int step_count;
  _Atomic int64_t next_strip; /* strips are begun in order, so the one that a thread waits for is always under way */
};

/* ---- Running ---- */

/* Runs the iterations from `begin` up to `end`, counted through a box of positions. */
static void run_box(const tiled_loop *tiled, int step, const index_box *positions, int64_t begin, int64_t end) {
  const stage *s = tiled->plan.steps[step].stage;
  _Alignas(CACHE_LINE) union {
    cx_range range;
    char bytes[MAX_ARGUMENT_BYTES];
  } args;
  memcpy(&args, tiled->arguments[step], s->launch->kernel->args_size);
  set_positions(s, positions, &args.range);
  pass_run_iterations(&tiled->kernels[s - tiled->plan.loop->stages], &args, begin, end, NULL);
}

static void run_tile(const tiled_loop *tiled, const int64_t tile[DIRECTIONS]) {
  const tile_plan *plan = &tiled->plan;
  for (int step = 0; step < tiled->step_count; ++step) {
    index_box box = plan->steps[step].box;
    for (int way = 0; way < DIRECTIONS; ++way) {
      const int64_t begin = plan->first[way] + tile[way] * plan->size[way] - plan->steps[step].shift[way];
      box_clip(&box, plan->axis[way], begin, begin + plan->size[way]);
    }
    const int64_t count = box_volume(&box);
    if (count) run_box(tiled, step, &box, 0, count);
  }
}

static void await_tile(const strip *before, int64_t tile) {
  for (unsigned spins = 1; atomic_load_explicit(&before->tiles_done, memory_order_acquire) <= tile; ++spins) {
    if (spins % SPINS_BEFORE_YIELD) cpu_relax();
    else sched_yield();
  }
}

/* A chunk only brings a thread, which then takes strips until none is left. */
static void run_strips(void *context, uint32_t begin, uint32_t end) {
  (void)begin, (void)end;
  tiled_loop *tiled = context;
  int64_t tile[DIRECTIONS];
  while ((tile[ACROSS] = atomic_fetch_add(&tiled->next_strip, 1)) < tiled->plan.tiles[ACROSS]) {
    strip *own = &tiled->strips[tile[ACROSS]];
    for (tile[ALONG] = 0; tile[ALONG] < tiled->plan.tiles[ALONG]; ++tile[ALONG]) {
      if (own > tiled->strips) await_tile(own - 1, tile[ALONG]);
      run_tile(tiled, tile);
      atomic_store_explicit(&own->tiles_done, tile[ALONG] + 1, memory_order_release);
    }
  }
}

/* What the tiles left out of one step. Each chunk takes its share of every part. */
typedef struct remainder_of_step {
  const tiled_loop *tiled;
  int step, part_count;
  index_box parts[BOX_SIDES];
  uint32_t chunks;
} remainder_of_step;

static void run_remainder(void *context, uint32_t begin, uint32_t end) {
  const remainder_of_step *rest = context;
  for (const index_box *part = rest->parts; part < rest->parts + rest->part_count; ++part) {
    const int64_t count = box_volume(part), first = count * begin / rest->chunks, last = count * end / rest->chunks;
    if (first < last) run_box(rest->tiled, rest->step, part, first, last);
  }
}

static void share_out(const tiled_loop *tiled, team *t, team_fn *fn, void *context, uint32_t chunks) {
  if (t && chunks > 1) team_run(t, &(team_loop){fn, context, chunks, .width = tiled->threads}, NULL);
  else fn(context, 0, chunks);
}

static void run_what_is_left(const tiled_loop *tiled, team *t, int step) {
  const tile_step *planned = &tiled->plan.steps[step];
  remainder_of_step rest = {.tiled = tiled, .step = step};
  rest.part_count = box_subtract(planned->stage->range, &planned->box, rest.parts);
  const int64_t chunks = (box_volume(&planned->stage->range) - box_volume(&planned->box)) / CELLS_PER_CHUNK + 1;
  rest.chunks = chunks < MAX_CHUNKS ? (uint32_t)chunks : MAX_CHUNKS;
  if (rest.part_count) share_out(tiled, t, run_remainder, &rest, rest.chunks);
}

static void run_ahead(const tiled_loop *tiled, int step) {
  const stage *s = tiled->plan.steps[step].stage;
  const void *args = s->launch->args;
  if (s->runs_ahead) pass_run_iterations(&tiled->kernels[s - tiled->plan.loop->stages], args, 0, 1, NULL);
  for (const snapshot *copy = s->snapshots; copy; copy = copy->next)
    memcpy(pointer_in(tiled->arguments[step], copy->pointer_at) + (copy->begin - pointer_in(args, copy->pointer_at)),
           copy->begin, copy->bytes);
}

uint64_t tiles_run_block(tiled_loop *tiled, team *t) {
  const loop_node *loop = tiled->loop;
  const int stages = tiled->plan.loop->count;
  const int64_t left = loop->count - *loop->round;
  const int rounds = left < tiled->plan.rounds ? (int)left : tiled->plan.rounds;
  tiled->step_count = rounds * stages;
  for (int step = 0; step < tiled->step_count; ++step) {
    *loop->round += step > 0 && step % stages == 0;
    run_ahead(tiled, step);
  }
  atomic_store(&tiled->next_strip, 0);
  for (int64_t k = 0; k < tiled->plan.tiles[ACROSS]; ++k) atomic_store(&tiled->strips[k].tiles_done, 0);
  share_out(tiled, t, run_strips, tiled, (uint32_t)tiled->threads);
  for (int step = 0; step < tiled->step_count; ++step) run_what_is_left(tiled, t, step);
  return (uint64_t)rounds * tiled->launches;
}

/* ---- Preparing ---- */

/* A snapshot is aligned as its original is. */
static char *arguments_of_step(const stage *s, arena *memory) {
  if (!s->snapshots) return s->launch->args;
  char *args = arena_alloc(memory, s->launch->kernel->args_size);
  if (!args) return NULL;
  memcpy(args, s->launch->args, s->launch->kernel->args_size);
  for (const snapshot *copy = s->snapshots; copy; copy = copy->next) {
    char *room = arena_alloc_aligned(memory, CACHE_LINE + MAX_SNAPSHOT_BYTES, CACHE_LINE);
    if (!room) return NULL;
    const char *pointer =
        room + (uintptr_t)copy->begin % CACHE_LINE - (copy->begin - pointer_in(args, copy->pointer_at));
    memcpy(args + copy->pointer_at, (const void *)&pointer, sizeof pointer);
  }
  return args;
}

static bool prepare_steps(tiled_loop *tiled, const segment *seg, arena *memory) {
  const tile_plan *plan = &tiled->plan;
  const int stages = plan->loop->count;
  tiled->kernels = arena_alloc(memory, (size_t)stages * sizeof *tiled->kernels);
  tiled->arguments = arena_alloc(memory, (size_t)stages * (size_t)plan->rounds * sizeof(char *));
  tiled->strips = arena_alloc_aligned(memory, (size_t)plan->tiles[ACROSS] * sizeof *tiled->strips, CACHE_LINE);
  if (!tiled->kernels || !tiled->arguments || !tiled->strips) return false;
  for (int k = 0; k < stages; ++k) {
    const kernel_node *launch = plan->loop->stages[k].launch;
    if (launch->kernel->args_size > MAX_ARGUMENT_BYTES || launch->kernel->args_align > CACHE_LINE) return false;
    tiled->kernels[k] = pass_kernel_of(seg, launch);
    pass_drop_overlap_checks(&tiled->kernels[k], seg, true);
    tiled->launches += !launch->fused;
  }
  for (int step = 0; step < stages * plan->rounds; ++step)
    if (!(tiled->arguments[step] = arguments_of_step(plan->steps[step].stage, memory))) return false;
  return true;
}

static int threads_of(const cx_scheduler *s) {
  if (!s->pool) return 1;
  const int seats = pool_seats(s->pool), cpus = pool_cpu_count(s->pool);
  return seats < cpus || s->spec.tile_bytes ? seats : cpus;
}

/* The last level also holds what the other cores and programs use, so only half of it is counted on. */
static tile_target target_of(const cx_scheduler *s, const loop_node *loop) {
  const int threads = threads_of(s);
  if (s->spec.tile_bytes) return (tile_target){loop->count, threads, {s->spec.tile_bytes, 0}, true};
  return (tile_target){loop->count, threads, {core_cache_bytes(), shared_cache_bytes() / 2 / threads}, false};
}

tiled_loop *tiles_prepare(const segment *seg, loop_node *loop, arena *memory) {
  const spec *options = &seg->scheduler->spec;
  if (!options->fuse || options->untiled) return NULL;
  const tile_target target = target_of(seg->scheduler, loop);
  const char *obstacle = NULL;
  /* Where the caches hold the whole grid, tiles ran at 0.6 to 0.9 of the speed of sweeps. */
  const int64_t least_bytes = target.insists ? 0 : shared_cache_bytes() + target.threads * core_cache_bytes();
  const stencil_loop *stencil = find_stencil_loop(seg, loop, (stencil_needs){least_bytes, false}, memory, &obstacle);
  if (obstacle) loop->tiling = phrase(memory, "not tiled: %s", obstacle);
  tiled_loop *tiled = stencil ? arena_alloc_zero(memory, sizeof *tiled) : NULL;
  if (!tiled) return NULL;
  tiled->loop = loop;
  tiled->threads = target.threads;
  if (!plan_tiles(stencil, target, memory, &tiled->plan)) loop->tiling = "not tiled: too little would stay in cache";
  else if (!prepare_steps(tiled, seg, memory)) loop->tiling = "not tiled: there is no room for a kernel's arguments";
  if (loop->tiling) return NULL;
  const tile_plan *plan = &tiled->plan;
  loop->tiling =
      phrase(memory, "tiled %d round%s deep, in tiles of %lld x %lld%s", plan->rounds, plan->rounds == 1 ? "" : "s",
             (long long)plan->size[ALONG], (long long)plan->size[ACROSS], plan->axis[ALONG] ? "" : " rows");
  return tiled;
}
