/* Square sparse matrices in host memory, as compressed rows. */
#ifndef APPS_CG_CSR_H
#define APPS_CG_CSR_H

#include <cexec/status.h>

/** Indices have 32 bits, since memory bandwidth limits the solver. This is the most rows, and the most entries. */
enum { CSR_MOST = INT32_MAX - 1 };

typedef struct csr_matrix {
  int32_t n;
  int32_t *row_start; /**< n + 1 offsets; the last is the number of entries */
  int32_t *columns;   /**< ascending within a row, each at most once */
  double *values;
} csr_matrix;

/** Makes room for a matrix, with all offsets 0. Returns CX_ERR_LIMIT if it does not fit 32-bit indices. */
cx_status csr_create(csr_matrix *a, int64_t n, int64_t entries, cx_error *err);

/** While building: stores an entry at the end of `row`, and moves that end. */
static inline void csr_append(csr_matrix *a, int32_t row, int32_t column, double value) {
  int32_t at = a->row_start[row + 1]++;
  a->columns[at] = column;
  a->values[at] = value;
}

/** The five-point Laplacian of a side x side grid: 4 on the diagonal, and -1 for each neighbour. */
cx_status csr_poisson(csr_matrix *a, int64_t side, cx_error *err);

/** Also copes with a zeroed matrix, and with one whose creation failed. */
void csr_destroy(csr_matrix *a);

/** The entry at (row, column), or 0 if none is stored. */
double csr_at(const csr_matrix *a, int32_t row, int32_t column);

/** How many threads of a GPU should share a row of a product: a power of two, up to 32. */
int csr_lanes_for_a_row(const csr_matrix *a);

/** b = A·1. */
void csr_row_sums(const csr_matrix *a, double *b);

/** |b - A·x| / |b| in the 2-norm, or |A·x| if b = 0. */
double csr_relative_residual(const csr_matrix *a, const double *x, const double *b);

#endif
