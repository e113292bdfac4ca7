/* Tiled Cholesky as its three plain loops. cexec finds the task graph from what each kernel touches; to see it, set
 * CEXEC_EXPLAIN=1.
 *
 * Prints:
 *   the factor is exact
 *   the factor is exact
 */
#include "cholesky.h"

static cx_sender *cholesky(void) {
  cx_sender *all = cx_pass();
  for (int k = 0; k < TILES; ++k) {
    all = cx_pipe(all, CX_THEN(factor, .a = tile(k, k)));
    for (int i = k + 1; i < TILES; ++i)
      all = cx_pipe(all, CX_FOR(solve, cx_range1(B), .l = tile(k, k), .a = tile(i, k)));
    for (int i = k + 1; i < TILES; ++i)
      for (int j = k + 1; j <= i; ++j)
        all = cx_pipe(all, CX_FOR(update, cx_range2(B, B), .a = tile(i, k), .b = tile(j, k), .c = tile(i, j)));
  }
  return all;
}

int main(void) {
  factor_two_matrices(cholesky);
  return 0;
}
