/* Tiled Cholesky as a cx_dag, in which each kernel follows the last writers of its tiles. It is connected once, and
 * factors a fresh matrix at each start.
 *
 * Prints:
 *   56 steps, 105 edges
 *   the factor is exact
 *   the factor is exact
 */
#include "example.h"

#include <math.h>

CX_SHARED(enum {B = 8};)
enum { TILES = 6, N = TILES * B, MAX_STEPS = TILES * TILES * TILES };

CX_THEN_KERNEL(factor, ((double, a, [B][B])), {
  for (int k = 0; k < B; ++k) {
    a[k][k] = sqrt(a[k][k]);
    for (int i = k + 1; i < B; ++i) a[i][k] /= a[k][k];
    for (int i = k + 1; i < B; ++i)
      for (int j = k + 1; j <= i; ++j) a[i][j] -= a[i][k] * a[j][k];
  }
})

CX_FOR_KERNEL(solve, (i), ((const double, l, [B][B]), (double, a, [B][B])), {
  for (int j = 0; j < B; ++j) {
    for (int k = 0; k < j; ++k) a[i][j] -= a[i][k] * l[j][k];
    a[i][j] /= l[j][j];
  }
})

CX_FOR_KERNEL(update, (i, j), ((const double, a, [B][B]), (const double, b, [B][B]), (double, c, [B][B])), {
  for (int k = 0; k < B; ++k) c[i][j] -= a[i][k] * b[j][k];
})

static double *matrix;
static double *tile(int i, int j) { return matrix + (size_t)(i * TILES + j) * B * B; }
static double *element(int i, int j) { return &tile(i / B, j / B)[i % B * B + j % B]; }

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
  return cx_dag(steps, n, edges, m);
}

/* The factor of this matrix has `scale` in all of its lower triangle. */
static void fill_matrix(int scale) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) *element(i, j) = scale * scale * ((i < j ? i : j) + 1);
}

static bool is_factor(int scale) {
  bool is_exact = true;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j <= i; ++j) is_exact = is_exact && *element(i, j) == scale;
  return is_exact;
}

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  matrix = cx_alloc_host(s, sizeof(double[N][N]));
  require(matrix != NULL, "out of memory");
  cx_error err;
  cx_op *op = cx_connect(cx_starts_on(s, cholesky()), NULL, &err);
  require(op != NULL, err.message);
  printf("%zu steps, %zu edges\n", n, m);
  for (int scale = 1; scale <= 2; ++scale) {
    fill_matrix(scale);
    cx_start(op);
    require(cx_wait(op, &err) == CX_OK, err.message);
    printf("the factor is %s\n", is_factor(scale) ? "exact" : "wrong");
  }
  cx_op_destroy(op);
  cx_free(matrix);
  cx_scheduler_close(s);
  return 0;
}
