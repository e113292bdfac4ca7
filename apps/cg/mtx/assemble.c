/* Two counting sorts: by column, which gives the transpose, and then by row. */
#include "cg/mtx/assemble.h"

/* Turns the length of each row, at row_start[row + 1], into its start. Filling the row then moves that to its end. */
static void start_rows(csr_matrix *a) {
  int32_t start = 0;
  for (int32_t row = 0; row < a->n; ++row) {
    int32_t length = a->row_start[row + 1];
    a->row_start[row + 1] = start;
    start += length;
  }
}

static cx_status sort_by_column(csr_matrix *t, int32_t n, const mtx_entries *entries, bool mirror, cx_error *err) {
  int64_t total = 0;
  for (size_t k = 0; k < entries->count; ++k)
    total += mirror && entries->items[k].row != entries->items[k].column ? 2 : 1;
  cx_status status = csr_create(t, n, total, err);
  if (status != CX_OK) return status;

  for (size_t k = 0; k < entries->count; ++k) {
    mtx_entry e = entries->items[k];
    ++t->row_start[e.column + 1];
    if (mirror && e.row != e.column) ++t->row_start[e.row + 1];
  }
  start_rows(t);
  for (size_t k = 0; k < entries->count; ++k) {
    mtx_entry e = entries->items[k];
    csr_append(t, e.column, e.row, e.value);
    if (mirror && e.row != e.column) csr_append(t, e.row, e.column, e.value);
  }
  return CX_OK;
}

static cx_status transpose(csr_matrix *a, const csr_matrix *t, cx_error *err) {
  cx_status status = csr_create(a, t->n, t->row_start[t->n], err);
  if (status != CX_OK) return status;
  for (int32_t k = 0; k < t->row_start[t->n]; ++k) ++a->row_start[t->columns[k] + 1];
  start_rows(a);
  for (int32_t row = 0; row < t->n; ++row)
    for (int32_t k = t->row_start[row]; k < t->row_start[row + 1]; ++k) csr_append(a, t->columns[k], row, t->values[k]);
  return CX_OK;
}

static void sum_duplicates(csr_matrix *a) {
  int32_t k = 0;
  for (int32_t row = 0; row < a->n; ++row) {
    int32_t end = a->row_start[row + 1];
    a->row_start[row + 1] = a->row_start[row];
    while (k < end) {
      int32_t column = a->columns[k];
      double sum = 0;
      for (; k < end && a->columns[k] == column; ++k) sum += a->values[k];
      csr_append(a, row, column, sum);
    }
  }
}

cx_status mtx_assemble(csr_matrix *a, int32_t n, const mtx_entries *entries, bool mirror, cx_error *err) {
  csr_matrix transposed;
  cx_status status = sort_by_column(&transposed, n, entries, mirror, err);
  if (status == CX_OK) status = transpose(a, &transposed, err);
  csr_destroy(&transposed);
  if (status == CX_OK) sum_duplicates(a);
  return status;
}
