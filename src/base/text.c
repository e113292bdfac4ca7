#include "base/text.h"

#include "base/heap.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { SPARE_BYTES = 1024 };

bool text_grow(text_buffer *b, size_t bytes) {
  const size_t capacity = 2 * b->size + bytes + SPARE_BYTES;
  char *data = heap_resize(b->data, capacity);
  if (data) *b = (text_buffer){data, b->size, capacity, false};
  else b->failed = true;
  return !b->failed;
}

char *text_extend(text_buffer *b, size_t bytes) {
  if (!text_make_room(b, bytes)) return NULL;
  b->size += bytes;
  return memset(b->data + b->size - bytes, 0, bytes + 1);
}

void text_add_bytes(text_buffer *b, const void *data, size_t bytes) {
  if (!text_make_room(b, bytes)) return;
  char *at = b->data + b->size;
  b->size += bytes;
  at[bytes] = 0;
  if (bytes) memcpy(at, data, bytes);
}

static void add_by_library(text_buffer *b, const char *format, va_list args) {
  for (size_t needed = 0; text_make_room(b, needed);) {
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

char *put_decimal(char *at, uint64_t number, bool is_signed) {
  if (is_signed && number > INT64_MAX) {
    *at++ = '-';
    number = -number;
  }
  char *end = at + 1;
  for (uint64_t rest = number; rest >= 10; rest /= 10) ++end;
  for (char *digit = end - 1; digit > at; --digit, number /= 10) *digit = (char)('0' + number % 10);
  *at = (char)('0' + number);
  return end;
}

static void add_decimal(text_buffer *b, uint64_t number, bool is_signed) {
  if (!text_make_room(b, MAX_DECIMAL_BYTES)) return;
  b->size = (size_t)(put_decimal(b->data + b->size, number, is_signed) - b->data);
  b->data[b->size] = 0;
}

/* Each connect on a GPU writes its kernel's text, and with vsnprintf that would be half of its time. So the commonest
 * conversions are done here, and the C library takes over from the first other one. */
void text_vprintf(text_buffer *b, const char *format, va_list args) {
  for (;;) {
    const char *mark = strchrnul(format, '%');
    text_add_bytes(b, format, (size_t)(mark - format));
    if (!*mark) return;
    const bool is_size = mark[1] == 'z' && mark[2] == 'u';
    if (is_size) add_decimal(b, va_arg(args, size_t), false);
    else if (mark[1] == 'u') add_decimal(b, va_arg(args, unsigned), false);
    else if (mark[1] == 'd') add_decimal(b, (uint64_t)va_arg(args, int), true);
    else if (mark[1] == 's') text_add(b, va_arg(args, const char *));
    else {
      add_by_library(b, mark, args);
      return;
    }
    format = mark + (is_size ? 3 : 2);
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
