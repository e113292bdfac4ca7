/* A loop of kernels on one grid, and how far their dependences reach: what a back end needs to cut it into tiles.
 *
 * Each kernel is a stage, whose iterations have positions on the grid. Within its core, an iteration depends only on
 * iterations near it. Whatever reaches further, such as a wrapped edge or a kernel that sets all walls at once, lies
 * outside the cores, and must be run after the tiles. */
#ifndef CEXEC_SEGMENT_TILING_STENCIL_H
#define CEXEC_SEGMENT_TILING_STENCIL_H

#include "base/arena.h"
#include "segment/segment.h"
#include "segment/tiling/meetings.h"

enum { MAX_STAGES = 32, MAX_SNAPSHOT_BYTES = 256 };

/* A few bytes that change from round to round, such as the round's number, and that a stage reads through one pointer.
 * Each round of the stage must be given a copy of them. */
typedef struct snapshot {
  struct snapshot *next;
  size_t pointer_at; /* in the argument struct */
  const char *begin;
  size_t bytes;
} snapshot;

typedef struct stage {
  const kernel_node *launch;
  const kernel_accesses *accesses;
  bool runs_ahead; /* a run-once kernel, such as a clock, that needs nothing of the grid and affects only snapshots */
  snapshot *snapshots;

  /* Index d, plus origin[axis[d]], is the position along axis[d]. */
  int axis[DIMENSIONS];
  int64_t origin[DIMENSIONS];

  index_box range, core;
  index_box clear; /* the part of the core that meets nothing outside the cores */
  grid_access *in_core;
  size_t access_count;
} stage;

typedef struct stencil_loop {
  stage stages[MAX_STAGES];
  int count;
  const stage *largest;
  int64_t bytes; /* that a round touches */

  /* For the stages a and b, at a * count + b: b's position less a's, wherever their cores meet. */
  index_box *distances;
} stencil_loop;

typedef struct stencil_needs {
  int64_t least_bytes;
  bool fixed_offsets; /* in its core, each access to what the loop writes is at just one offset from the iteration */
} stencil_needs;

/* Returns NULL if the loop cannot be tiled, or does not meet the needs. `*obstacle` then says why, or is NULL
 * if nobody would ask. Everything lives in `memory`. */
const stencil_loop *find_stencil_loop(const segment *seg, const loop_node *loop, stencil_needs needs, arena *memory,
                                      const char **obstacle);

index_box indices_of_positions(const stage *s, const index_box *positions);

/* Makes a copy of the stage's arguments run the iterations at these positions. */
void set_positions(const stage *s, const index_box *positions, cx_range *range);

/* ---- Between the files of this folder ---- */

#define EACH_STAGE(s, loop) for (stage * (s) = (loop)->stages; (s) < (loop)->stages + (loop)->count; ++(s))
#define EACH_ACCESS(a, s) for (const grid_access *(a) = (s)->in_core; (a) < (s)->in_core + (s)->access_count; ++(a))

typedef struct stencil_search {
  const segment *seg;
  arena *memory;
  stencil_loop *loop;
  affine *values; /* room for the terms of any stage */
  const char *obstacle;
  stencil_needs needs;
} stencil_search;

/* Fills `out`, which has room for all the stage's accesses, and returns how many it makes in that box of positions.
 * Those that go to snapshots are left out. */
size_t place_accesses(stencil_search *search, const stage *s, const index_box *positions, grid_access *out);

bool goes_to_snapshot(const stage *s, const kernel_access *access);

const char *not_a_fixed_neighbour(const stencil_search *search, const stage *s, const kernel_access *access);

/* Whether it is about as large as the largest. */
bool covers_grid(const stencil_loop *loop, const stage *s);

/* Whether the bytes lie in one allocation. A guarded access may name bytes that do not exist. */
bool can_be_read(const segment *seg, int64_t begin, int64_t end);

/* Visits each access of the iterations outside the stage's core. False if there is no memory. */
typedef void outer_access_fn(void *context, const stage *s, const grid_access *a);
bool visit_outside_core(stencil_search *search, const stage *s, outer_access_fn *visit, void *context);

/* These return false, and set the obstacle, if the loop cannot be tiled. */
bool find_snapshots(stencil_search *search, const loop_node *loop);
bool find_cores(stencil_search *search);

#endif
