/* How the bytes of a copy lie in memory: together, or in rows with gaps between them, which nobody may touch. */
#ifndef CEXEC_BASE_ROWS_H
#define CEXEC_BASE_ROWS_H

#include <stddef.h>

/* All 0 if the bytes lie together. Otherwise they make whole rows, and neither pitch is less than a row. */
typedef struct row_layout {
  size_t row_bytes, dst_pitch, src_pitch;
} row_layout;

/* From the first of `bytes` to the end of the last, gaps included. */
static inline size_t span_of_rows(size_t bytes, size_t row_bytes, size_t pitch) {
  return row_bytes ? (bytes / row_bytes - 1) * pitch + row_bytes : bytes;
}

static inline size_t dst_span(const row_layout *rows, size_t bytes) {
  return span_of_rows(bytes, rows->row_bytes, rows->dst_pitch);
}

static inline size_t src_span(const row_layout *rows, size_t bytes) {
  return span_of_rows(bytes, rows->row_bytes, rows->src_pitch);
}

/* Makes the part of a copy from byte `begin` to before `end`, counted without the gaps. */
void copy_rows(void *dst, const void *src, const row_layout *rows, size_t begin, size_t end);

#endif
