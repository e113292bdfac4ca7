#include "base/rows.h"

#include <string.h>

/* A column of numbers is the commonest case, and needs no call of memcpy. */
static void copy_piece(char *dst, const char *src, size_t bytes) {
  if (bytes == sizeof(double)) memcpy(dst, src, sizeof(double));
  else if (bytes == sizeof(float)) memcpy(dst, src, sizeof(float));
  else memcpy(dst, src, bytes);
}

void copy_rows(void *dst, const void *src, const row_layout *rows, size_t begin, size_t end) {
  const row_layout r = *rows;
  if (r.row_bytes == 0) {
    memcpy((char *)dst + begin, (const char *)src + begin, end - begin);
    return;
  }
  for (size_t row = begin / r.row_bytes, col = begin % r.row_bytes; begin < end; ++row, col = 0) {
    const size_t bytes = end - begin < r.row_bytes - col ? end - begin : r.row_bytes - col;
    copy_piece((char *)dst + row * r.dst_pitch + col, (const char *)src + row * r.src_pitch + col, bytes);
    begin += bytes;
  }
}
