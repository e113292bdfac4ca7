#include "base/text.h"

#include "base/heap.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPARE_BYTES = 1024 };

static bool grow(text_buffer *b, size_t bytes) {
  const size_t capacity = 2 * b->size + bytes + SPARE_BYTES;
  char *data = heap_resize(b->data, capacity);
  if (data) *b = (text_buffer){data, b->size, capacity, false};
  else b->failed = true;
  return !b->failed;
}

static inline bool make_room(text_buffer *b, size_t bytes) {
  return !b->failed && (bytes < b->capacity - b->size || grow(b, bytes));
}

char *text_extend(text_buffer *b, size_t bytes) {
  if (!make_room(b, bytes)) return NULL;
  b->size += bytes;
  return memset(b->data + b->size - bytes, 0, bytes + 1);
}

void text_add_bytes(text_buffer *b, const void *data, size_t bytes) {
  if (!make_room(b, bytes)) return;
  if (bytes) memcpy(b->data + b->size, data, bytes);
  b->size += bytes;
  b->data[b->size] = 0;
}

void text_add(text_buffer *b, const char *text) { text_add_bytes(b, text, strlen(text)); }

static void add_by_library(text_buffer *b, const char *format, va_list args) {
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

static void add_decimal(text_buffer *b, uint64_t number) {
  char digits[sizeof "18446744073709551615"];
  char *const end = digits + sizeof digits;
  char *first = end;
  do {
    *--first = (char)('0' + number % 10);
  } while (number /= 10);
  text_add_bytes(b, first, (size_t)(end - first));
}

static void add_int(text_buffer *b, int number) {
  if (number < 0) text_add(b, "-");
  add_decimal(b, (uint64_t)llabs(number));
}

/* Each connect on a GPU writes its kernel's text, and with vsnprintf that would be half of its time. So the commonest
 * conversions are done here, and the C library takes over from the first other one. */
void text_vprintf(text_buffer *b, const char *format, va_list args) {
  for (;;) {
    const char *mark = strchrnul(format, '%');
    text_add_bytes(b, format, (size_t)(mark - format));
    if (!*mark) return;
    const bool is_size = mark[1] == 'z' && mark[2] == 'u';
    if (is_size) add_decimal(b, va_arg(args, size_t));
    else if (mark[1] == 'u') add_decimal(b, va_arg(args, unsigned));
    else if (mark[1] == 'd') add_int(b, va_arg(args, int));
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
