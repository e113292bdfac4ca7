/* Tiled Cholesky as a graph of tasks. The matrix is `tiles` by `tiles` tiles, each of `side` by `side` doubles. */
#ifndef BENCH_SUBJECTS_CHOLESKY_H
#define BENCH_SUBJECTS_CHOLESKY_H

#include <cexec/cexec.h>

typedef struct tiled_matrix {
  double *data;
  int64_t tiles, side;
  bool is_row_major; /* else it is stored tile by tile */
} tiled_matrix;

/* From one row of a tile to the next. */
static inline int64_t stride_of(tiled_matrix a) { return a.is_row_major ? a.tiles * a.side : a.side; }

static inline double *tile_at(tiled_matrix a, int64_t i, int64_t j) {
  return a.data + (i * a.tiles * a.side + (a.is_row_major ? j : j * a.side)) * a.side;
}

typedef enum tile_job { FACTOR_TILE, SOLVE_TILE, UPDATE_TILE } tile_job;

typedef struct tile_task {
  tile_job job;
  const double *a, *b; /* the tiles that it only reads, or NULL */
  double *c;
  size_t after[3]; /* the last writers of all three, each just once */
  size_t after_count;
} tile_task;

static inline size_t task_count(tiled_matrix a) { return (size_t)(a.tiles * (a.tiles + 1) * (a.tiles + 2) / 6); }

/** In the order of the textbook's loops. The caller frees them. NULL without memory. */
tile_task *list_tile_tasks(tiled_matrix a);

typedef cx_sender *make_tile_step(tiled_matrix a, const tile_task *task);

/** Both borrow the matrix, and return NULL without memory. The pipe has no edges. */
cx_sender *cholesky_dag(tiled_matrix a, make_tile_step *make);
cx_sender *cholesky_pipe(tiled_matrix a, make_tile_step *make);

/* ---- cholesky_kernels.c ---- */

/* Every contender on the CPU calls these, so only the scheduling differs. */
void factor_tile(int64_t side, int64_t stride, double *a);
void solve_tile(int64_t side, int64_t stride, const double *l, double *a);
void update_tile(int64_t side, int64_t stride, const double *a, const double *b, double *c);

/** One call of those; or for a GPU, an iteration for each row that is solved and each element that is updated. */
make_tile_step tile_step_for_host, tile_step_for_device;

#endif
