/* Tiled Cholesky as a graph of tasks. The matrix is `tiles` by `tiles` tiles, each of `side` by `side` doubles. */
#ifndef BENCH_SUBJECTS_CHOLESKY_H
#define BENCH_SUBJECTS_CHOLESKY_H

#include <cexec/cexec.h>

typedef struct tiled_matrix {
  double *data;
  int64_t tiles, side;
} tiled_matrix;

static inline double *tile_at(tiled_matrix a, int64_t i, int64_t j) {
  return a.data + (i * a.tiles + j) * a.side * a.side;
}

/* The tasks. Every contender calls these, so only the scheduling differs. */
void factor_tile(int64_t side, double *a);
void solve_tile(int64_t side, const double *l, double *a);
void update_tile(int64_t side, const double *a, const double *b, double *c);

/** For a CPU scheduler. Borrows the matrix. NULL without memory. */
cx_sender *cholesky_dag(tiled_matrix a);

#endif
