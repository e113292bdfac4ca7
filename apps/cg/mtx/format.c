#include "cg/mtx/format.h"

#include "cg/csr.h"
#include "cg/input/unpack.h"
#include "common/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

/* ---- The banner ---- */

#define BANNER "%%%%MatrixMarket matrix coordinate real symmetric"

static bool is(const scanner *in, const char *keyword) { return strcasecmp(in->word, keyword) == 0; }

static cx_status refuse_keyword(const scanner *in, const char *wanted) {
  if (in->length == 0) return BAD(in, "the banner ends where %s should be", wanted);
  return BAD(in, "the banner has '%.40s' where %s should be", in->word, wanted);
}

cx_status mtx_check_plain_text(const scanner *in) {
  if (in->foreign_format) return BAD_LINE(in, 1, "%s", in->foreign_format);
  if (in->next == EOF) return BAD(in, "the file is empty, or has only comments");
  if (in->next == 0xFF || in->next == 0xFE) return BAD(in, "this is not plain text but UTF-16; save it as UTF-8");
  if (in->next == 0 || in->is_binary) return BAD(in, "this is not plain text; %s", unpack_advice);
  return CX_OK;
}

cx_status mtx_refuse_missing_banner(scanner *in) {
  cx_status status = mtx_check_plain_text(in);
  if (status != CX_OK) return status;
  scanner_word(in);
  return BAD(in, "found '%.40s' where a Matrix Market banner should be, such as " BANNER, in->word);
}

static cx_status read_field(scanner *in) {
  scanner_word(in);
  if (is(in, "complex")) return BAD(in, "the values are complex, and only real and integer ones are supported");
  if (is(in, "pattern")) return BAD(in, "this is a pattern, which has no values; a real or integer file is needed");
  if (is(in, "real") || is(in, "double") || is(in, "integer") || is(in, "unsigned-integer")) return CX_OK;
  return refuse_keyword(in, "'real' or 'integer'");
}

static cx_status read_banner(scanner *in, mtx_header *header) {
  scanner_word(in);
  header->is_vector = is(in, "vector");
  if (!header->is_vector && !is(in, "matrix")) return refuse_keyword(in, "'matrix'");
  scanner_word(in);
  header->is_array = is(in, "array");
  if (!header->is_array && !is(in, "coordinate")) return refuse_keyword(in, "'coordinate' or 'array'");
  cx_status status = read_field(in);
  if (status != CX_OK) return status;
  scanner_word(in);
  if (is(in, "skew-symmetric")) return BAD(in, "the matrix is skew-symmetric, so not symmetric");
  header->is_symmetric = is(in, "symmetric") || is(in, "hermitian");
  if (!header->is_symmetric && !is(in, "general")) return refuse_keyword(in, "'symmetric' or 'general'");
  scanner_skip_line(in);
  return CX_OK;
}

/* ---- The sizes ---- */

static cx_status read_integer(scanner *in, const char *what, int64_t least, int64_t most, int64_t *value) {
  if (!scanner_word(in)) return BAD(in, "%s is missing", what);
  cx_status status = scanner_integer(in, what, value);
  if (status != CX_OK || (*value >= least && *value <= most)) return status;
  return BAD(in, "%s %" PRId64 " is out of range: it must be from %" PRId64 " to %" PRId64, what, *value, least, most);
}

static cx_status read_sizes(scanner *in, mtx_header *header) {
  if (!scanner_skip_to_data(in)) return BAD(in, "the file is truncated: it ends before the line of sizes");
  header->line = in->line;
  header->columns = 1;
  cx_status status = read_integer(in, "the number of rows", 1, CSR_MOST, &header->rows);
  if (status == CX_OK && !header->is_vector)
    status = read_integer(in, "the number of columns", 1, CSR_MOST, &header->columns);
  if (status == CX_OK && !header->is_array)
    status = read_integer(in, "the number of entries", 0, INT64_MAX, &header->entries);
  if (status != CX_OK) return status;
  if (scanner_word(in)) return BAD(in, "unexpected '%.40s' after the sizes", in->word);

  if (header->rows != header->columns) header->is_symmetric = false; /* there is no triangle to leave out */
  if (header->is_array)
    header->entries = header->is_symmetric ? header->rows * (header->rows + 1) / 2 : header->rows * header->columns;
  return CX_OK;
}

cx_status mtx_read_header(scanner *in, mtx_header *header) {
  *header = (mtx_header){0};
  cx_status status = read_banner(in, header);
  return status == CX_OK ? read_sizes(in, header) : status;
}

/* ---- The entries ---- */

/* A file below this size is read in a moment anyway, and the message can then say how many entries it has. */
enum { QUICKLY_READ_BYTES = 16 << 20 };

static cx_status check_promise(const scanner *in, const mtx_header *header) {
  int64_t bytes = scanner_bytes_left(in);
  int64_t words_each = header->is_array ? 1 : header->is_vector ? 2 : 3;
  int64_t room = (bytes + 1) / (2 * words_each);
  if (bytes < QUICKLY_READ_BYTES || header->entries <= room) return CX_OK;
  return BAD(in, "the file is truncated: %" PRId64 " entries were promised, and it can hold at most %" PRId64,
             header->entries, room);
}

static cx_status read_value(scanner *in, mtx_entry *entry) {
  entry->line = in->line;
  return scanner_word(in) ? scanner_real(in, "the value", &entry->value) : BAD(in, "the value is missing");
}

static cx_status read_coordinate_entry(scanner *in, const mtx_header *header, mtx_entry *entry) {
  int64_t row = 1, column = 1;
  cx_status status = read_integer(in, "the row index", 1, header->rows, &row);
  if (status == CX_OK && !header->is_vector) status = read_integer(in, "the column index", 1, header->columns, &column);
  if (status == CX_OK) status = read_value(in, entry);
  if (status != CX_OK) return status;
  entry->row = (int32_t)(row - 1);
  entry->column = (int32_t)(column - 1);
  return scanner_word(in) ? BAD(in, "unexpected '%.40s' after the value", in->word) : CX_OK;
}

/* `entry` holds the place of the one before. */
static cx_status read_array_entry(scanner *in, const mtx_header *header, mtx_entry *entry) {
  if (++entry->row == header->rows) {
    ++entry->column;
    entry->row = header->is_symmetric ? entry->column : 0;
  }
  return read_value(in, entry);
}

static cx_status keep(const scanner *in, mtx_entries *entries, mtx_entry entry) {
  if (entries->count == entries->capacity) {
    size_t capacity = entries->capacity ? 2 * entries->capacity : 1024;
    mtx_entry *items = reallocarray(entries->items, capacity, sizeof *items);
    if (!items) return FAIL(in->err, CX_ERR_NO_MEMORY, "no memory for the entries of %s", in->name);
    entries->items = items;
    entries->capacity = capacity;
  }
  entries->items[entries->count++] = entry;
  return CX_OK;
}

static cx_status refuse_truncated(const scanner *in, const mtx_header *header, int64_t found) {
  return BAD(in, "the file is truncated: %" PRId64 " entries were promised, and %" PRId64 " found", header->entries,
             found);
}

cx_status mtx_read_entries(scanner *in, const mtx_header *header, mtx_entries *entries) {
  cx_status status = check_promise(in, header);
  mtx_entry entry = {.row = -1};
  for (int64_t found = 0; status == CX_OK && found < header->entries; ++found) {
    if (!scanner_skip_to_data(in)) return refuse_truncated(in, header, found);
    status = header->is_array ? read_array_entry(in, header, &entry) : read_coordinate_entry(in, header, &entry);
    bool was_cut = status != CX_OK && in->next == EOF && (in->length == 0 || found + 1 < header->entries);
    if (was_cut) return refuse_truncated(in, header, found);
    if (status == CX_OK && entry.value != 0) status = keep(in, entries, entry);
  }
  if (status != CX_OK || !scanner_skip_to_data(in)) return status;
  scanner_word(in);
  return BAD(in, "there are more entries than the %" PRId64 " promised: the next starts with '%.40s'", header->entries,
             in->word);
}
