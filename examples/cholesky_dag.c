/* Tiled Cholesky as a cx_dag, in which each kernel follows the last writers of its tiles.
 *
 * Prints:
 *   56 steps, 105 edges
 *   the factor is exact
 *   the factor is exact
 */
#include "cholesky.h"

enum { MAX_STEPS = TILES * TILES * TILES };

static cx_sender *steps[MAX_STEPS];
static cx_edge edges[3 * MAX_STEPS];
static size_t n, m, last_writer[TILES][TILES];

static void follow(int i, int j) { edges[m++] = (cx_edge){.from = last_writer[i][j], .to = n}; }

/* In round k, `work` changes tile (i, j). */
static void add_step(int k, int i, int j, cx_sender *work) {
  if (k > 0) follow(i, j);
  last_writer[i][j] = n;
  steps[n++] = work;
}

static cx_sender *cholesky(void) {
  for (int k = 0; k < TILES; ++k) {
    add_step(k, k, k, CX_THEN(factor, .a = tile(k, k)));
    for (int i = k + 1; i < TILES; ++i) {
      follow(k, k);
      add_step(k, i, k, CX_FOR(solve, cx_range1(B), .l = tile(k, k), .a = tile(i, k)));
      for (int j = k + 1; j <= i; ++j) {
        follow(i, k);
        if (j < i) follow(j, k);
        add_step(k, i, j, CX_FOR(update, cx_range2(B, B), .a = tile(i, k), .b = tile(j, k), .c = tile(i, j)));
      }
    }
  }
  printf("%zu steps, %zu edges\n", n, m);
  return cx_dag(steps, n, edges, m);
}

int main(void) {
  factor_two_matrices(cholesky);
  return 0;
}
