#include "cg/mtx/mtx.h"

#include "cg/mtx/assemble.h"
#include "cg/mtx/column.h"
#include "common/error.h"
#include "common/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Enough for the most entries that a matrix may have, at 32 bytes each. */
#define MAX_UNPACKED_BYTES (INT64_C(64) << 30)

static cx_status refuse_overflow(const scanner *in, mtx_entry e) {
  return BAD_LINE(in, e.line, "the sum of the entries at (%d, %d) is not a finite number", e.row + 1, e.column + 1);
}

/* ---- Symmetry ---- */

/* A program that assembles both triangles may round them differently. */
static const double asymmetry_allowed = 1e-10;

static bool matches_mirror(const csr_matrix *a, mtx_entry e) {
  double here = csr_at(a, e.row, e.column), there = csr_at(a, e.column, e.row);
  if (here == there) return true;
  double diagonal = sqrt(fabs(csr_at(a, e.row, e.row))) * sqrt(fabs(csr_at(a, e.column, e.column)));
  return fabs(here - there) <= asymmetry_allowed * fmax(fabs(here), diagonal);
}

static bool differs_from_mirror(const csr_matrix *a, mtx_entry e) { return !matches_mirror(a, e); }

static bool has_mirror(const csr_matrix *a, mtx_entry e) {
  return e.row != e.column && csr_at(a, e.column, e.row) != 0;
}

static bool overflows(const csr_matrix *a, mtx_entry e) { return !isfinite(csr_at(a, e.row, e.column)); }

static const mtx_entry *find(const mtx_entries *entries, const csr_matrix *a,
                             bool (*test)(const csr_matrix *, mtx_entry)) {
  for (size_t k = 0; k < entries->count; ++k)
    if (test(a, entries->items[k])) return &entries->items[k];
  return NULL;
}

static bool uses_both_triangles(const mtx_entries *entries) {
  bool lower = false, upper = false;
  for (size_t k = 0; k < entries->count; ++k) {
    lower |= entries->items[k].row > entries->items[k].column;
    upper |= entries->items[k].row < entries->items[k].column;
  }
  return lower && upper;
}

static cx_status refuse_pair(const scanner *in, const csr_matrix *a, mtx_entry e, const char *cause,
                             const char *advice) {
  return BAD_LINE(in, e.line, "%s: (%d, %d) is %.15g and (%d, %d) is %.15g%s", cause, e.row + 1, e.column + 1,
                  csr_at(a, e.row, e.column), e.column + 1, e.row + 1, csr_at(a, e.column, e.row), advice);
}

/* ---- Matrices ---- */

static cx_status assemble(const scanner *in, int32_t n, const mtx_entries *entries, bool mirror, csr_matrix *a) {
  cx_status status = mtx_assemble(a, n, entries, mirror, in->err);
  const mtx_entry *huge = status == CX_OK ? find(entries, a, overflows) : NULL;
  return huge ? refuse_overflow(in, *huge) : status;
}

static cx_status build_general(const scanner *in, int32_t n, const mtx_entries *entries, csr_matrix *a) {
  cx_status status = assemble(in, n, entries, false, a);
  const mtx_entry *odd = status == CX_OK ? find(entries, a, differs_from_mirror) : NULL;
  if (!odd) return status;
  return refuse_pair(
      in, a, *odd, "the matrix is not symmetric",
      uses_both_triangles(entries) ? "" : "; if one triangle stands for both, write 'symmetric' in the banner");
}

/* Each pair should be stored once, on either side. If all are stored twice and agree, the file holds the whole matrix.
 * If only some are, nothing tells a copy from a term of a sum. */
static cx_status build_symmetric(const scanner *in, int32_t n, const mtx_entries *entries, csr_matrix *a,
                                 bool *was_full) {
  if (!uses_both_triangles(entries)) return assemble(in, n, entries, true, a);
  cx_status status = assemble(in, n, entries, false, a);
  if (status != CX_OK) return status;
  const mtx_entry *twice = find(entries, a, has_mirror);
  if (!twice) {
    csr_destroy(a);
    return assemble(in, n, entries, true, a);
  }
  const mtx_entry *odd = find(entries, a, differs_from_mirror);
  *was_full = !odd;
  if (!odd) return CX_OK;
  if (has_mirror(a, *odd)) return refuse_pair(in, a, *odd, "the matrix is not symmetric, despite its banner", "");
  return refuse_pair(in, a, *twice, "this symmetric file stores some pairs twice and others once",
                     "; keep one entry of each pair");
}

/* Rows cost memory even when they are empty, so their number is a promise too. */
enum { MOST_EMPTY_ROWS = 1 << 20 };

static cx_status read_matrix(scanner *in, mtx_entries *entries, csr_matrix *a, bool *was_full) {
  if (!scanner_skip_to_banner(in)) return mtx_refuse_missing_banner(in);
  mtx_header header;
  cx_status status = mtx_read_header(in, &header);
  if (status != CX_OK) return status;
  if (header.rows != header.columns)
    return BAD(in, "the matrix is not square: %" PRId64 " x %" PRId64, header.rows, header.columns);
  if (header.rows - MOST_EMPTY_ROWS > header.entries)
    return BAD(in, "%" PRId64 " rows were promised, but too few entries to fill their diagonal: %" PRId64, header.rows,
               header.entries);
  status = mtx_read_entries(in, &header, entries);
  if (status != CX_OK) return status;
  int32_t n = (int32_t)header.rows;
  return header.is_symmetric ? build_symmetric(in, n, entries, a, was_full) : build_general(in, n, entries, a);
}

typedef struct matrix_result {
  csr_matrix *a;
  bool was_full;
} matrix_result;

static cx_status parse_matrix(byte_stream *text, void *result, cx_error *err) {
  matrix_result *out = result;
  csr_destroy(out->a);
  out->was_full = false;
  scanner in;
  scanner_start(&in, text, err);
  mtx_entries entries = {0};
  cx_status status = read_matrix(&in, &entries, out->a, &out->was_full);
  free(entries.items);
  return status;
}

cx_status mtx_read_matrix(const char *path, csr_matrix *a, bool *was_full, cx_error *err) {
  *a = (csr_matrix){0};
  matrix_result result = {.a = a};
  cx_status status = input_read(path, &(input_request){parse_matrix, &result, "", MAX_UNPACKED_BYTES}, err);
  *was_full = status == CX_OK && result.was_full;
  return status;
}

/* ---- Vectors ---- */

static cx_status read_vector(scanner *in, mtx_entries *entries, double *v, int32_t n) {
  mtx_header header;
  cx_status status = mtx_read_header(in, &header);
  if (status != CX_OK) return status;
  if (header.rows * header.columns != n || (header.rows != 1 && header.columns != 1))
    return BAD(in, "the right-hand side is %" PRId64 " x %" PRId64 ", but the matrix needs %d x 1", header.rows,
               header.columns, n);
  status = mtx_read_entries(in, &header, entries);
  memset(v, 0, (size_t)n * sizeof *v);
  for (size_t k = 0; status == CX_OK && k < entries->count; ++k) {
    mtx_entry e = entries->items[k];
    v[e.row + e.column] += e.value;
    if (!isfinite(v[e.row + e.column])) status = refuse_overflow(in, e);
  }
  return status;
}

typedef struct vector_result {
  double *v;
  int32_t n;
} vector_result;

static cx_status parse_vector(byte_stream *text, void *result, cx_error *err) {
  const vector_result *out = result;
  scanner in;
  scanner_start(&in, text, err);
  if (!scanner_skip_to_banner(&in)) {
    cx_status status = mtx_check_plain_text(&in);
    return status == CX_OK ? read_plain_column(&in, out->v, out->n) : status;
  }
  mtx_entries entries = {0};
  cx_status status = read_vector(&in, &entries, out->v, out->n);
  free(entries.items);
  return status;
}

cx_status mtx_read_vector(const char *path, double *v, int32_t n, cx_error *err) {
  return input_read(path, &(input_request){parse_vector, &(vector_result){v, n}, "_b", MAX_UNPACKED_BYTES}, err);
}

typedef struct column {
  const double *values;
  int32_t n;
} column;

static bool write_column(FILE *out, const void *content) {
  const column *c = content;
  fprintf(out, "%%%%MatrixMarket matrix array real general\n%d 1\n", c->n);
  for (int32_t i = 0; i < c->n; ++i)
    if (fprintf(out, "%.16e\n", c->values[i]) < 0) return false;
  return true;
}

cx_status mtx_write_vector(const char *path, const double *v, int32_t n, cx_error *err) {
  return output_write(path, write_column, &(column){v, n}, err);
}
