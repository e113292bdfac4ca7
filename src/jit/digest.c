#include "jit/digest.h"

#include "base/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SPARE_BYTES = 1024 };

static bool make_room(buffer *b, size_t bytes) {
  if (b->failed) return false;
  if (bytes < b->capacity - b->size) return true;
  const size_t capacity = 2 * b->size + bytes + SPARE_BYTES;
  char *data = heap_resize(b->data, capacity);
  if (data) *b = (buffer){data, b->size, capacity, false};
  else b->failed = true;
  return !b->failed;
}

char *buffer_extend(buffer *b, size_t bytes) {
  if (!make_room(b, bytes)) return NULL;
  b->size += bytes;
  return memset(b->data + b->size - bytes, 0, bytes + 1);
}

void buffer_add(buffer *b, const void *data, size_t bytes) {
  char *end = buffer_extend(b, bytes);
  if (end && bytes) memcpy(end, data, bytes);
}

void buffer_add_text(buffer *b, const char *text) { buffer_add(b, text, strlen(text)); }

void buffer_print(buffer *b, const char *format, ...) {
  for (size_t needed = 0; make_room(b, needed);) {
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(b->data + b->size, b->capacity - b->size, format, args);
    va_end(args);
    b->failed = length < 0;
    needed = (size_t)length;
    if (needed < b->capacity - b->size) {
      b->size += needed;
      return;
    }
  }
}

void buffer_free(buffer *b) {
  heap_free(b->data);
  *b = (buffer){0};
}

digest digest_add(digest d, const void *data, size_t bytes) {
  __extension__ typedef unsigned __int128 wide;
  const wide prime = (wide)1 << 88 | 0x13b;
  wide state = (wide)d.high << 64 | d.low;
  for (size_t at = 0; at < bytes; ++at) state = (state ^ ((const unsigned char *)data)[at]) * prime;
  return (digest){(uint64_t)state, (uint64_t)(state >> 64)};
}

digest digest_add_text(digest d, const char *text) { return digest_add(d, text, strlen(text) + 1); }
