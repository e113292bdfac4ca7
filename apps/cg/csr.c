#include "cg/csr.h"

#include "common/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

cx_status csr_create(csr_matrix *a, int64_t n, int64_t entries, cx_error *err) {
  *a = (csr_matrix){0};
  if (n > CSR_MOST || entries > CSR_MOST)
    return FAIL(err, CX_ERR_LIMIT, "a matrix of %" PRId64 " rows and %" PRId64 " entries is too large: the limit is %d",
                n, entries, CSR_MOST);
  a->n = (int32_t)n;
  a->row_start = calloc((size_t)n + 1, sizeof *a->row_start);
  a->columns = calloc((size_t)entries + 1, sizeof *a->columns);
  a->values = calloc((size_t)entries + 1, sizeof *a->values);
  if (a->row_start && a->columns && a->values) return CX_OK;
  csr_destroy(a);
  return FAIL(err, CX_ERR_NO_MEMORY, "no memory for a matrix of %" PRId64 " rows and %" PRId64 " entries", n, entries);
}

void csr_destroy(csr_matrix *a) {
  free(a->row_start);
  free(a->columns);
  free(a->values);
  *a = (csr_matrix){0};
}

cx_status csr_poisson(csr_matrix *a, int64_t side, cx_error *err) {
  enum { LONGEST_SIDE = 20724 }; /* the last whose entries can be counted in 32 bits */
  *a = (csr_matrix){0};
  if (side < 1 || side > LONGEST_SIDE)
    return FAIL(err, CX_ERR_LIMIT, "a Poisson grid has a side of 1 to %d points, not %" PRId64, LONGEST_SIDE, side);
  cx_status status = csr_create(a, side * side, side * (5 * side - 4), err);
  if (status != CX_OK) return status;

  int32_t width = (int32_t)side;
  for (int32_t i = 0; i < a->n; ++i) {
    a->row_start[i + 1] = a->row_start[i];
    if (i >= width) csr_append(a, i, i - width, -1);
    if (i % width > 0) csr_append(a, i, i - 1, -1);
    csr_append(a, i, i, 4);
    if (i % width < width - 1) csr_append(a, i, i + 1, -1);
    if (i < a->n - width) csr_append(a, i, i + width, -1);
  }
  return CX_OK;
}

/* Each lane gets a few entries of a usual row. It gets no more of the longest row than a thread would if all entries
 * were shared evenly, or the rest of the GPU would wait for it. */
int csr_lanes_for_a_row(const csr_matrix *a) {
  enum { MAX_LANES = 32, ENTRIES_OF_A_LANE = 12, SHORT_ROW = 64, GPU_THREADS = 1 << 16 };
  const int64_t entries = a->row_start[a->n];
  int32_t longest = 0;
  for (int32_t i = 0; i < a->n; ++i)
    if (a->row_start[i + 1] - a->row_start[i] > longest) longest = a->row_start[i + 1] - a->row_start[i];
  int lanes = 1;
  while (lanes < MAX_LANES &&
         (entries > (int64_t)a->n * lanes * ENTRIES_OF_A_LANE || longest / lanes > SHORT_ROW + entries / GPU_THREADS))
    lanes *= 2;
  return lanes;
}

static int compare_columns(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

double csr_at(const csr_matrix *a, int32_t row, int32_t column) {
  size_t length = (size_t)(a->row_start[row + 1] - a->row_start[row]);
  const int32_t *found = bsearch(&column, a->columns + a->row_start[row], length, sizeof column, compare_columns);
  return found ? a->values[found - a->columns] : 0;
}

void csr_row_sums(const csr_matrix *a, double *b) {
  for (int32_t i = 0; i < a->n; ++i) {
    b[i] = 0;
    for (int32_t k = a->row_start[i]; k < a->row_start[i + 1]; ++k) b[i] += a->values[k];
  }
}

/* A long double holds the square of any product of two doubles. */
double csr_relative_residual(const csr_matrix *a, const double *x, const double *b) {
  long double rr = 0, bb = 0;
  for (int32_t i = 0; i < a->n; ++i) {
    long double r = b[i];
    bb += r * r;
    for (int32_t k = a->row_start[i]; k < a->row_start[i + 1]; ++k) r -= (long double)a->values[k] * x[a->columns[k]];
    rr += r * r;
  }
  return (double)sqrtl(bb > 0 ? rr / bb : rr);
}
