/* Bytes that grow at the end, such as generated source. */
#ifndef CEXEC_BASE_TEXT_H
#define CEXEC_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* All zero is empty. Without memory it sets `failed` and stops growing, so one check at the end is enough. */
typedef struct text_buffer {
  char *data; /* followed by a zero byte, once anything was added */
  size_t size, capacity;
  bool failed;
} text_buffer;

/* Adds `bytes` zeros, and returns them or NULL. */
char *text_extend(text_buffer *b, size_t bytes);
void text_add_bytes(text_buffer *b, const void *data, size_t bytes);
static inline void text_add(text_buffer *b, const char *text) { text_add_bytes(b, text, strlen(text)); }
void text_printf(text_buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vprintf(text_buffer *b, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
void text_free(text_buffer *b);

/* ---- For writing in place ---- */

bool text_grow(text_buffer *b, size_t bytes);

/* For `bytes` more, and a zero byte. */
static inline bool text_make_room(text_buffer *b, size_t bytes) {
  return !b->failed && (bytes < b->capacity - b->size || text_grow(b, bytes));
}

enum { MAX_DECIMAL_BYTES = 20 };

/* Returns the end of what it wrote. */
char *put_decimal(char *at, uint64_t number, bool is_signed);

#endif
