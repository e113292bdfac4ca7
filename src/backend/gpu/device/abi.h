/* The parameters that the host hands to generated kernels. This file is C, C++ and OpenCL C.
 * Padding in what the host copies whole has a name, so that it is zero when two plans are compared. */
#ifndef CEXEC_GPU_ABI_H
#define CEXEC_GPU_ABI_H

#if !defined(__cplusplus) && !defined(__OPENCL_C_VERSION__)
#include <stdbool.h>
#endif

/* Of 64 bits. OpenCL C keeps `long long` for 128. */
#ifdef __OPENCL_C_VERSION__
typedef long gpu_long;
typedef unsigned long gpu_ulong;
#else
typedef long long gpu_long;
typedef unsigned long long gpu_ulong;
#endif

enum {
  LAUNCH_THREADS = 256, /* in a block of an ordinary launch */
  TEAM_THREADS = 1024,  /* the most in a block of a persistent kernel */
  MAX_CLUSTER_BLOCKS = 16,
  SCRATCH_HEADER_BYTES = 128 /* a launch's counter, on a cache line of its own; the blocks' results follow */
};

/* Takes the place of the cx_range at the start of a kernel's arguments. The magic numbers and shifts divide by `rows`
 * and by `cols`. */
typedef struct gpu_space {
  gpu_long begin[3];
  gpu_ulong rows, cols, count;
  const gpu_long *limit;
  gpu_ulong rows_magic, cols_magic;
  unsigned char rows_shift, cols_shift;
  unsigned char run_shift; /* a block of a launch takes 2 ^ run_shift neighbouring tiles at a time */
  unsigned char backwards; /* start at the end, which the pass before has left in the cache */
  unsigned padding;
} gpu_space;

/* A range cut into bricks; see backend/gpu/bricks.h. A thread's column runs along the outermost index. */
typedef struct gpu_bricks {
  gpu_space space; /* of the bricks themselves, from 0 */
  unsigned extent[3];
  unsigned skew;          /* the first brick starts this many columns before the range */
  unsigned zero;          /* which the compiler cannot know */
  unsigned char shift[3]; /* a block has 2 ^ shift threads in each dimension */
} gpu_bricks;

/* `halted` becomes HALTED_BY_STOP, or the point at which the segment has paused. */
typedef struct gpu_signals {
  unsigned stop, halted;
} gpu_signals;

/* The driver loads new kernels only while the GPU is idle, so the loops at the top level of a segment pause on request.
 * The first one pauses at FIRST_PAUSE_POINT between rounds, or at the point after that on leaving; and so on. */
enum { HALTED_BY_STOP = 1, FIRST_PAUSE_POINT = 2, POINTS_PER_LOOP = 2 };

/* The threads that run a persistent kernel. */
typedef enum team_kind { TEAM_BLOCK, TEAM_CLUSTER, TEAM_GRID, TEAM_KINDS } team_kind;

/* The first parameter of every generated kernel. */
typedef struct gpu_header {
  char *scratch;
  gpu_signals *signals;
  const unsigned *pause; /* the host sets it, for all segments */
  unsigned resume_point; /* of a persistent kernel; 0 is its start */
} gpu_header;

typedef struct gpu_copy {
  char *dst;
  const char *src;
  gpu_ulong bytes;
  gpu_ulong row_bytes, dst_pitch, src_pitch; /* as in a row_layout */
} gpu_copy;

/* A copy whose bytes travel in the kernel's parameters. */
typedef struct gpu_inline_copy {
  char *dst;
  gpu_ulong bytes;
  char data[496];
} gpu_inline_copy;

typedef struct gpu_loop {
  const bool *condition;
  gpu_long *round;
  gpu_long count;
} gpu_loop;

/* ---- What a persistent kernel holds on the chip; see backend/gpu/persistent/held.h ---- */

/* With the accumulators of group.h, these stay within 48 KiB of block memory. */
enum { MAX_HELD_SCALARS = 24, HELD_SCALAR_BYTES = 1024, HELD_SCALAR_ALIGNMENT = 64, MAX_EXCHANGED_BYTES = 64 };

/* A block of a grid posts its part of a reduction this many times, so that fewer readers queue for each copy. */
enum { BOX_SETS = 4 };

typedef struct gpu_held_array {
  gpu_space space;
  gpu_long first;              /* the address of the first iteration's element */
  int scale[3];                /* in bytes, for each index */
  unsigned block_step, length; /* a block's iterations start at a multiple of the step, and lie within the length */
  unsigned thread_step;
  unsigned offset, places; /* in block memory: a byte, and a number of elements */
} gpu_held_array;

typedef struct gpu_held_scalar {
  char *home;
  unsigned offset, bytes;
} gpu_held_scalar;

typedef struct gpu_held_scalars {
  gpu_held_scalar at[MAX_HELD_SCALARS];
  unsigned count, padding;
} gpu_held_scalars;

/* ---- Tiled loops; see backend/gpu/tiles/ ---- */

enum { MAX_TILE_STEPS = 48, MAX_RANGE_PARTS = 6 };

/* Ranges that one launch runs, one after another. */
typedef struct gpu_parts {
  gpu_space spaces[MAX_RANGE_PARTS];
} gpu_parts;

typedef struct gpu_box {
  int begin[3], end[3];
} gpu_box;

typedef struct gpu_tile_grid {
  int first[3];  /* the position of the first tile's corner. The next is as far on as the middle is wide */
  int counts[3]; /* of tiles */
  gpu_box middle;
  gpu_box period; /* as in a field_loop */
  int rounds;
  int backwards; /* as in gpu_space */
} gpu_tile_grid;

/* A step runs what lies in both boxes. The second counts from the tile's corner. */
typedef struct gpu_tile_step {
  gpu_box positions, in_tile;
} gpu_tile_step;

/* Where a sweep loads a field from, or stores it. */
typedef struct gpu_field_view {
  gpu_long base, scale[3];
  gpu_box cells, skipped;
} gpu_field_view;

/* ---- Array accumulators; see backend/gpu/arrays.h ---- */

typedef enum array_phase { PHASE_PASS, PHASE_CLEAR, PHASE_STORE } array_phase;

typedef struct gpu_copies {
  char *parts;
  gpu_ulong stride; /* in bytes, between parts and between a block's copies */
  unsigned part_count;
  unsigned workers; /* the first threads of each block, which run the iterations */
  unsigned phase, padding;
} gpu_copies;

typedef struct gpu_array {
  char *totals;
  gpu_ulong length, offset; /* in elements; and in bytes, within a copy */
} gpu_array;

/* ---- Graphs ---- */

/* What the loops of one graph share. Zero at each submit, but kept over a pause. */
typedef struct gpu_watch {
  gpu_ulong next_poll_ns;
  unsigned halted; /* as in gpu_signals */
  unsigned pause_seen;
} gpu_watch;

/* Zero at each submit. A failure halts a graph through its watch. */
typedef struct gpu_failure_state {
  gpu_watch watch;
  gpu_ulong best_number; /* a failure_rank's: the greatest that any thread is about to report */
  gpu_ulong number, tie; /* the rank of what has been reported; the holder of the lock writes */
  gpu_ulong lock;
  gpu_ulong was_seen; /* by the leader of a persistent kernel */
} gpu_failure_state;

typedef struct gpu_failures {
  gpu_failure_state *state;
  void *report; /* the segment's failure_report */
} gpu_failures;

/* What a kernel does to steer the conditional nodes `first` and `second` of its graph. */
enum {
  STEER_NOTHING,
  STEER_ENTER,   /* starts the loop `first`, or takes it up after a pause */
  STEER_COUNT,   /* counts a round within a batch */
  STEER_ADVANCE, /* ends a round of the loop `first` */
  STEER_UNTIL,   /* leaves the loop `first` on its condition, or else ends the round */
  STEER_TEST,    /* both run unless the condition ends the loop */
  STEER_PACE,    /* ends `rounds` rounds of the loop `first`; `second` runs `batch` rounds at once if they are short */
  STEER_BRANCH,  /* `first` runs if the condition holds, else `second` */
  STEER_RESUME   /* `first` runs unless a loop has halted or a kernel has failed */
};

typedef struct gpu_steering {
  gpu_ulong first, second; /* handles, or 0 */
  gpu_loop loop;
  gpu_watch *watch;
  gpu_ulong *paced_at_ns;          /* the loop's own */
  int rounds, timed_rounds, batch; /* to add to the count; since `paced_at_ns`; in a batch */
  unsigned pause_point;            /* 0 if the loop cannot pause */
  unsigned char before, after;     /* around the kernel's run-once steps; if `before` ends the loop, they are skipped */
  bool exit_on;
  unsigned char padding[5];
} gpu_steering;

#endif
