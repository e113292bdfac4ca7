#include "sender/copy.h"

#include "sender/placeholder.h"

#include <cexec/memory.h>

/* ---- Checks. Each returns a broken sender, or NULL. ---- */

static cx_sender *flaw_of_addresses(const range_names *names, const void *a, const void *b) {
  if (!a || !b)
    return sender_broken(NULL, CX_ERR_INVALID, "%s: the %s is NULL", names->function, a ? names->second : names->first);
  if (is_placeholder(a) || is_placeholder(b))
    return sender_broken(NULL, CX_ERR_INVALID, "%s: only kernels take CX_IN and CX_OUT; store a value with CX_INTO",
                         names->function);
  return NULL;
}

static cx_sender *flaw_of_count(const range_names *names, size_t count, const char *unit) {
  if (is_not_a_count((int64_t)count))
    return sender_broken(NULL, CX_ERR_INVALID, "%s: the count" IS_NOT_A_COUNT, names->function);
  if (count > PTRDIFF_MAX)
    return sender_broken(NULL, CX_ERR_LIMIT, "%s: %zu %s is more than can exist", names->function, count, unit);
  return NULL;
}

static cx_sender *flaw_of_pitch(const range_names *names, const char *side, size_t pitch, size_t row_bytes,
                                size_t rows) {
  cx_sender *flaw = flaw_of_count(names, pitch, "bytes of pitch");
  if (flaw) return flaw;
  if (pitch < row_bytes)
    return sender_broken(NULL, CX_ERR_INVALID, "%s: the pitch of the %s, %zu bytes, is less than a row of %zu",
                         names->function, side, pitch, row_bytes);
  if (rows - 1 > (PTRDIFF_MAX - row_bytes) / pitch)
    return sender_broken(NULL, CX_ERR_LIMIT, "%s: the %s, %zu rows with a pitch of %zu bytes, is more than can exist",
                         names->function, side, rows, pitch);
  return NULL;
}

static cx_sender *overlapping(const range_names *names) {
  return sender_broken(NULL, CX_ERR_INVALID, "%s: the %s and the %s overlap", names->function, names->first,
                       names->second);
}

cx_sender *flaw_of_ranges(const range_names *names, const void *a, const void *b, size_t bytes) {
  cx_sender *flaw = flaw_of_addresses(names, a, b);
  if (!flaw) flaw = flaw_of_count(names, bytes, "bytes");
  if (!flaw && ((uintptr_t)a - (uintptr_t)b < bytes || (uintptr_t)b - (uintptr_t)a < bytes)) flaw = overlapping(names);
  return flaw;
}

typedef struct strided {
  uintptr_t begin;
  size_t pitch;
} strided;

/* Rows may lie in each other's gaps, as two columns of one array do. Each of the higher rows is placed among the lower
 * ones, until those end or the pattern repeats. */
static bool rows_overlap(strided low, strided high, size_t row_bytes, size_t rows) {
  if (low.begin > high.begin) return rows_overlap(high, low, row_bytes, rows);
  const size_t first = high.begin - low.begin;
  for (size_t k = 0, at = first; k < rows && at / low.pitch < rows; ++k, at += high.pitch) {
    const size_t col = at % low.pitch;
    if (k > 0 && col == first % low.pitch) break;
    if (col < row_bytes || (col + row_bytes > low.pitch && at / low.pitch + 1 < rows)) return true;
  }
  return false;
}

/* ---- Senders ---- */

static cx_sender *new_copy(void *dst, const void *src, size_t bytes, row_layout rows) {
  cx_sender *s = sender_create(SENDER_COPY, NULL, 0, &rows, sizeof rows);
  if (s->kind == SENDER_BROKEN) return s;
  s->dst = dst;
  s->src = src;
  s->size = bytes;
  return s;
}

cx_sender *cx_copy(void *dst, const void *src, size_t bytes) {
  static const range_names names = {"cx_copy", "source", "destination"};
  if (bytes == 0) return cx_pass();
  cx_sender *flaw = flaw_of_ranges(&names, src, dst, bytes);
  return flaw ? flaw : new_copy(dst, src, bytes, (row_layout){0});
}

cx_sender *cx_copy2d(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t row_bytes, size_t rows) {
  static const range_names names = {"cx_copy2d", "source", "destination"};
  if (row_bytes == 0 || rows == 0) return cx_pass();
  cx_sender *flaw = flaw_of_addresses(&names, src, dst);
  if (!flaw) flaw = flaw_of_count(&names, row_bytes, "bytes in a row");
  if (!flaw) flaw = flaw_of_count(&names, rows, "rows");
  if (!flaw) flaw = flaw_of_pitch(&names, names.first, src_pitch, row_bytes, rows);
  if (!flaw) flaw = flaw_of_pitch(&names, names.second, dst_pitch, row_bytes, rows);
  if (flaw) return flaw;
  if (rows_overlap((strided){(uintptr_t)src, src_pitch}, (strided){(uintptr_t)dst, dst_pitch}, row_bytes, rows))
    return overlapping(&names);
  const bool has_gaps = rows > 1 && (dst_pitch > row_bytes || src_pitch > row_bytes);
  return new_copy(dst, src, rows * row_bytes,
                  has_gaps ? (row_layout){row_bytes, dst_pitch, src_pitch} : (row_layout){0});
}
