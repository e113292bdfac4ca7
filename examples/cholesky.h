/* The kernels of tiled Cholesky, on blocks of one row-major matrix, and a program round them. */
#ifndef EXAMPLES_CHOLESKY_H
#define EXAMPLES_CHOLESKY_H

#include "example.h"

#include <math.h>

CX_SHARED(enum {B = 16, TILES = 6, N = TILES * B};)

CX_THEN_KERNEL(factor, ((double *, a)), {
  for (int k = 0; k < B; ++k) {
    a[k * N + k] = sqrt(a[k * N + k]);
    for (int i = k + 1; i < B; ++i) a[i * N + k] /= a[k * N + k];
    for (int i = k + 1; i < B; ++i)
      for (int j = k + 1; j <= i; ++j) a[i * N + j] -= a[i * N + k] * a[j * N + k];
  }
})

CX_FOR_KERNEL(solve, (i), ((const double *, l), (double *, a)), {
  for (int j = 0; j < B; ++j) {
    for (int k = 0; k < j; ++k) a[i * N + j] -= a[i * N + k] * l[j * N + k];
    a[i * N + j] /= l[j * N + j];
  }
})

CX_FOR_KERNEL(update, (i, j), ((const double *, a), (const double *, b), (double *, c)), {
  for (int k = 0; k < B; ++k) c[i * N + j] -= a[i * N + k] * b[j * N + k];
})

static double (*matrix)[N];
static double *tile(int64_t i, int64_t j) { return &matrix[i * B][j * B]; }

/* The factor of this matrix has `scale` in all of its lower triangle. */
static void fill_matrix(int scale) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) matrix[i][j] = scale * scale * ((i < j ? i : j) + 1);
}

static bool is_factor(int scale) {
  bool is_exact = true;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j <= i; ++j) is_exact = is_exact && matrix[i][j] == scale;
  return is_exact;
}

/* Connects once, and factors a fresh matrix at each start. */
static void factor_two_matrices(cx_sender *(*describe)(void)) {
  cx_scheduler *s = open_or_exit(NULL);
  matrix = cx_alloc_host(s, sizeof(double[N][N]));
  require(matrix != NULL, "out of memory");
  cx_error err;
  cx_op *op = cx_connect(cx_starts_on(s, describe()), NULL, &err);
  require(op != NULL, err.message);
  for (int scale = 1; scale <= 2; ++scale) {
    fill_matrix(scale);
    cx_start(op);
    require(cx_wait(op, &err) == CX_OK, err.message);
    printf("the factor is %s\n", is_factor(scale) ? "exact" : "wrong");
  }
  cx_op_destroy(op);
  cx_free(matrix);
  cx_scheduler_close(s);
}

#endif
