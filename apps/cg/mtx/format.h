/* The header and the entries of a Matrix Market file, as they are stored. */
#ifndef APPS_CG_MTX_FORMAT_H
#define APPS_CG_MTX_FORMAT_H

#include "cg/mtx/scanner.h"

typedef struct mtx_header {
  bool is_vector; /**< the banner says "vector": there is no column index */
  bool is_array;  /**< the values alone, column by column */
  bool is_symmetric;
  int64_t rows, columns, entries;
  int64_t line; /**< of the sizes */
} mtx_header;

typedef struct mtx_entry {
  int32_t row, column; /**< from 0 */
  double value;
  int64_t line;
} mtx_entry;

typedef struct mtx_entries {
  mtx_entry *items; /**< the caller frees them, also after a failure */
  size_t count, capacity;
} mtx_entries;

/** Where there is no banner: fails if the file is empty, is not text, or has another format that is known. */
cx_status mtx_check_plain_text(const scanner *in);

/** Fails with the reason why there is no banner. */
cx_status mtx_refuse_missing_banner(scanner *in);

/** Reads the rest of the banner, after scanner_skip_to_banner, and the sizes. */
cx_status mtx_read_header(scanner *in, mtx_header *header);

/** Reads to the end of the file, and drops zeros. Memory grows with what is found, never with what is promised. */
cx_status mtx_read_entries(scanner *in, const mtx_header *header, mtx_entries *entries);

#endif
