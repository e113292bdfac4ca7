#include "base/text.h"

#include "base/heap.h"

#include <stdio.h>
#include <string.h>

enum { SPARE_BYTES = 1024 };

static bool make_room(text_buffer *b, size_t bytes) {
  if (b->failed) return false;
  if (bytes < b->capacity - b->size) return true;
  const size_t capacity = 2 * b->size + bytes + SPARE_BYTES;
  char *data = heap_resize(b->data, capacity);
  if (data) *b = (text_buffer){data, b->size, capacity, false};
  else b->failed = true;
  return !b->failed;
}

char *text_extend(text_buffer *b, size_t bytes) {
  if (!make_room(b, bytes)) return NULL;
  b->size += bytes;
  return memset(b->data + b->size - bytes, 0, bytes + 1);
}

void text_add_bytes(text_buffer *b, const void *data, size_t bytes) {
  char *end = text_extend(b, bytes);
  if (end && bytes) memcpy(end, data, bytes);
}

void text_add(text_buffer *b, const char *text) { text_add_bytes(b, text, strlen(text)); }

void text_vprintf(text_buffer *b, const char *format, va_list args) {
  for (size_t needed = 0; make_room(b, needed);) {
    va_list copy;
    va_copy(copy, args);
    const int length = vsnprintf(b->data + b->size, b->capacity - b->size, format, copy);
    va_end(copy);
    b->failed = length < 0;
    needed = (size_t)length;
    if (needed < b->capacity - b->size) {
      b->size += needed;
      return;
    }
  }
}

void text_printf(text_buffer *b, const char *format, ...) {
  va_list args;
  va_start(args, format);
  text_vprintf(b, format, args);
  va_end(args);
}

void text_free(text_buffer *b) {
  heap_free(b->data);
  *b = (text_buffer){0};
}
