#include "backend/gpu/tiles/rewrite.h"

#include "backend/backend.h"
#include "backend/gpu/tuning.h"
#include "backend/memory.h"
#include "base/descriptor.h"
#include "segment/count_rounds.h"
#include "segment/reason.h"

#include <cexec/kernel.h>

CX_THEN_KERNEL(take_snapshot, ((char *, to), (const char *, from), (size_t, bytes)), { memcpy(to, from, bytes); })

/* The device memory of a loop starts with its count of pairs. The snapshots and the second copy follow. */
enum { SNAPSHOTS_OFFSET = SNAPSHOT_ALIGNMENT, COPIES_ALIGNMENT = 256 };

typedef struct rewriter {
  const tile_layout *layout;
  const stencil_loop *stencil;
  const loop_node *loop;
  arena *memory;
  char *block, *copies;
  node **end; /* of the list that is being made */
  bool failed;
} rewriter;

static void *copy_of(rewriter *r, const void *data, size_t bytes, size_t alignment) {
  void *copy = r->failed ? NULL : arena_alloc_aligned(r->memory, bytes, alignment);
  r->failed = !copy;
  return copy ? memcpy(copy, data, bytes) : NULL;
}

static node *append(rewriter *r, node what) {
  node *n = *r->end = copy_of(r, &what, sizeof what, _Alignof(node));
  if (n) r->end = &n->next;
  return n;
}

/* ---- Scalars that change from round to round ---- */

/* Each has room for the rounds of a pair. With NULL, it gives the bytes of all. */
static size_t bytes_before_snapshot(const tile_layout *layout, const snapshot *wanted) {
  const stencil_loop *stencil = layout->loop->stencil;
  size_t bytes = 0;
  for (const stage *s = stencil->stages; s < stencil->stages + stencil->count; ++s) {
    for (const snapshot *copy = s->snapshots; copy; copy = copy->next) {
      if (copy == wanted) return bytes;
      bytes += 2 * (size_t)layout->rounds * SNAPSHOT_STRIDE;
    }
  }
  return bytes;
}

static char *place_of_snapshot(const rewriter *r, const snapshot *copy, int round) {
  return r->block + SNAPSHOTS_OFFSET + bytes_before_snapshot(r->layout, copy) + (ptrdiff_t)round * SNAPSHOT_STRIDE +
         (uintptr_t)copy->begin % SNAPSHOT_ALIGNMENT;
}

static void *arguments_in_round(rewriter *r, const stage *s, int round) {
  char *args = copy_of(r, s->launch->args, s->launch->kernel->args_size, s->launch->kernel->args_align);
  for (const snapshot *copy = s->snapshots; copy && args; copy = copy->next) {
    const char *pointer = place_of_snapshot(r, copy, round) - (copy->begin - pointer_in(args, copy->pointer_at));
    memcpy(args + copy->pointer_at, (const void *)&pointer, sizeof pointer);
  }
  return args;
}

static void append_own_kernel(rewriter *r, const cx_kernel_ *descriptor, const void *args) {
  const kernel_info *kernel = read_kernel(descriptor, &(cx_error){0});
  const kernel_code *code = NULL;
  r->failed |= !kernel || code_of_kernel(kernel, &code, NULL) != CX_OK;
  if (r->failed) return;
  void *kept_args = copy_of(r, args, kernel->args_size, kernel->args_align);
  append(r, (node){NODE_KERNEL, .kernel = {.kernel = kernel, .args = kept_args}});
}

/* All in as few launches as can be. The user's round is `per_pair` times the count of pairs, plus `first`. */
static void append_what_runs_ahead(rewriter *r, int rounds, int64_t per_pair, int64_t first) {
  node *const *start = r->end;
  for (int round = 0; round < rounds; ++round) {
    const struct cx_args_count_rounds numbering = {
        .r = (int64_t *)(void *)r->block, .period = per_pair, .offset = first + round, .number = r->loop->round};
    if (r->loop->round_is_read) append_own_kernel(r, &cx_kernel_of_count_rounds, &numbering);
    for (const stage *s = r->stencil->stages; s < r->stencil->stages + r->stencil->count; ++s) {
      if (s->runs_ahead) append(r, (node){NODE_KERNEL, .kernel = *s->launch});
      for (const snapshot *copy = s->snapshots; copy; copy = copy->next)
        append_own_kernel(r, &cx_kernel_of_take_snapshot,
                          &(struct cx_args_take_snapshot){
                              .to = place_of_snapshot(r, copy, round), .from = copy->begin, .bytes = copy->bytes});
    }
  }
  for (node *n = *start; n; n = n->next) n->kernel.fused = n != *start;
}

/* ---- The frame ---- */

static void append_around(rewriter *r, const stage *s, int round, index_box hole) {
  index_box boxes[BOX_SIDES];
  cx_range parts[BOX_SIDES];
  box_intersect(&hole, &s->core);
  const int count = box_subtract(s->range, &hole, boxes);
  if (!count) return;
  kernel_node launch = *s->launch;
  launch.fused = false;
  launch.args = arguments_in_round(r, s, round);
  if (launch.args && !box_is_empty(&hole)) {
    cx_range *whole = launch.args;
    for (int k = 0; k < count; ++k) {
      parts[k] = *whole;
      set_positions(s, &boxes[k], &parts[k]);
    }
    *whole = (cx_range){.extent_ = {1, 1, box_volume(&s->range) - box_volume(&hole)}, .rank_ = 1};
    launch.parts = copy_of(r, parts, (size_t)count * sizeof *parts, _Alignof(cx_range));
    launch.part_count = count;
  }
  append(r, (node){NODE_KERNEL, .kernel = launch});
}

/* Wrong cells spread out of the hole as they spread into a tile, but from the opposite sides. */
static index_box hole_before(const field_loop *loop, index_box last, const margins *in_the_end, const margins *so_far) {
  margins still_to_come;
  for (int side = 0; side < BOX_SIDES; ++side)
    still_to_come.side[(side + DIMENSIONS) % BOX_SIDES] = in_the_end->side[side] - so_far->side[side];
  return shrunk_region(loop, last, &still_to_come);
}

static void append_frame(rewriter *r, int rounds, const index_box *left_to_sweeps) {
  const field_loop *loop = r->layout->loop;
  const margins *lost = r->layout->of_step;
  for (int round = 0; round < rounds; ++round) {
    const field_stage *tiled = loop->stages;
    for (int k = 0; k < r->stencil->count; ++k) {
      if (tiled < loop->stages + loop->stage_count && tiled->number == k)
        append_around(r, &tiled++->stage, round, hole_before(loop, *left_to_sweeps, &r->layout->rims[rounds], lost++));
      else append_around(r, &r->stencil->stages[k], round, (index_box){{0}, {0}});
    }
  }
}

/* ---- Loops ---- */

static void append_pair(rewriter *r, int rounds, int64_t per_pair, int64_t first) {
  const field_loop *loop = r->layout->loop;
  const int shares[2] = {rounds / 2, rounds - rounds / 2};
  tile_sweep *pair = arena_alloc_zero(r->memory, 2 * sizeof *pair);
  r->failed |= !pair;
  if (r->failed) return;
  const index_box left_to_sweeps = plan_sweeps(r->layout, shares, r->copies, pair);
  for (int k = 0; k < loop->stage_count; ++k) {
    pair[0].args[k] = arguments_in_round(r, &loop->stages[k].stage, 0);
    pair[1].args[k] = arguments_in_round(r, &loop->stages[k].stage, shares[0]);
  }
  append_what_runs_ahead(r, rounds, per_pair, first);
  append(r, (node){NODE_TILES, .tiles = &pair[0]});
  append_frame(r, rounds, &left_to_sweeps);
  append(r, (node){NODE_TILES, .tiles = &pair[1]});
}

/* A loop of whole pairs, and then a shorter pair. Its first sweep may have no rounds, and then only copies. */
static bool rewrite_loop(rewriter *r, node *n) {
  const int per_pair = 2 * r->layout->rounds, rest = (int)(n->loop.count % per_pair);
  r->end = &n->loop.tiled;
  node *pairs = append(r, (node){NODE_LOOP, .loop = {.round_is_read = n->loop.round_is_read,
                                                     .count = n->loop.count / per_pair,
                                                     .round = (int64_t *)(void *)r->block}});
  if (!pairs) return false;
  r->end = &pairs->loop.tail;
  append_pair(r, per_pair, per_pair, 0);
  r->end = &pairs->next;
  if (rest) append_pair(r, rest, 0, n->loop.count - rest);
  *r->end = n->next;
  return !r->failed;
}

typedef struct segment_tiler {
  const segment *seg;
  tile_device device;
  arena *memory;
  tiled_loop_memory *tiled;
  int loops; /* around the one that is being tiled */
} segment_tiler;

/* Returns NULL, or why not. */
static const char *tile_by_layout(segment_tiler *t, node *n, const tile_layout *layout) {
  const stencil_loop *stencil = layout->loop->stencil;
  const size_t copies_at = round_up(SNAPSHOTS_OFFSET + bytes_before_snapshot(layout, NULL), COPIES_ALIGNMENT);
  const size_t bytes = copies_at + bytes_of_copies(layout->loop);
  tiled_loop_memory *kept = arena_alloc(t->memory, sizeof *kept);
  char *block = kept ? memory_take(t->seg->scheduler, bytes, USE_DEVICE) : NULL;
  if (!block) return phrase(t->memory, "there is no memory for a second copy of %zu bytes", bytes);
  *kept = (tiled_loop_memory){NULL, &n->loop, block, bytes};
  if (!rewrite_loop(&(rewriter){layout, stencil, &n->loop, t->memory, block, block + copies_at, NULL, false}, n)) {
    untile_segment(t->seg, kept);
    return "memory ran out";
  }
  kept->next = t->tiled;
  t->tiled = kept;
  return NULL;
}

static const char *describe(const tile_layout *layout, arena *memory) {
  const int *extent = layout->shape.extent;
  const index_box *period = &layout->loop->period;
  const char *edges = layout->loop->has_frame ? ", with its edges in launches of their own" : "";
  if (box_extent(period, 0) || box_extent(period, 1) || box_extent(period, 2)) edges = " that wrap round the grid";
  return phrase(memory, "tiled %d round%s deep, in overlapped tiles of %s%d x %d%s", layout->rounds,
                layout->rounds == 1 ? "" : "s", extent[0] > 1 ? phrase(memory, "%d x ", extent[0]) : "", extent[1],
                extent[2], edges);
}

static size_t argument_bytes(const field_loop *loop) {
  size_t bytes = 0;
  for (const field_stage *s = loop->stages; s < loop->stages + loop->stage_count; ++s)
    bytes += s->stage.launch->kernel->args_size + s->stage.launch->kernel->args_align;
  return bytes;
}

/* With `has_company`, other work may run beside the loop. A sweep stores every cell of a box, and so would undo what
 * that work writes to cells that the loop skips. */
static void tile_loop(segment_tiler *t, node *n, bool has_company) {
  const char *obstacle = NULL;
  const stencil_loop *stencil = find_stencil_loop(
      t->seg, &n->loop, (stencil_needs){t->device.insists ? 0 : MIN_TILED_BYTES, true}, t->memory, &obstacle);
  const field_loop *loop = stencil ? find_field_loop(t->seg, stencil, t->memory, &obstacle) : NULL;
  tile_layout *layout = loop ? arena_alloc(t->memory, sizeof *layout) : NULL;
  if (layout)
    obstacle = lay_out_tiles(loop, n->loop.count, t->seg->runs_once && !t->loops, &t->device, t->memory, layout);
  if (layout && argument_bytes(loop) > MAX_TILED_ARGUMENT_BYTES) obstacle = "its kernels have too many arguments";
  if (layout && has_company && loop->skips_cells)
    obstacle = "it leaves some cells unwritten, which the work beside it might write";
  if (layout && !obstacle) obstacle = tile_by_layout(t, n, layout);
  if (obstacle) n->loop.tiling = phrase(t->memory, "not tiled: %s", obstacle);
  else if (layout) n->loop.tiling = describe(layout, t->memory);
}

static void tile_list(segment_tiler *t, node *n, bool has_company) {
  for (; n; n = n->next) {
    for (size_t k = 0; n->kind == NODE_FORK && k < n->fork.count; ++k) tile_list(t, n->fork.branches[k], true);
    if (n->kind == NODE_BRANCH) {
      tile_list(t, n->branch.yes, has_company);
      tile_list(t, n->branch.no, has_company);
    }
    if (n->kind != NODE_LOOP) continue;
    ++t->loops;
    tile_list(t, n->loop.head, has_company);
    tile_list(t, n->loop.tail, has_company);
    --t->loops;
    tile_loop(t, n, has_company);
  }
}

tiled_loop_memory *tile_segment(const segment *seg, tile_device device, arena *memory) {
  const spec *options = &seg->scheduler->spec;
  device.insists = options->tile_bytes > 0;
  segment_tiler tiler = {seg, device, memory, NULL, 0};
  if (options->fuse && !options->untiled) tile_list(&tiler, seg->first, seg->own_queue);
  return tiler.tiled;
}

void untile_segment(const segment *seg, tiled_loop_memory *loops) {
  for (; loops; loops = loops->next) {
    memory_give_back(seg->scheduler, loops->block, loops->bytes, USE_DEVICE);
    loops->loop->tiled = NULL;
  }
}
