/* A quicker text_printf, for the many short lines that each connect on a GPU writes. */
#ifndef CEXEC_BASE_TEXT_NUMBERS_H
#define CEXEC_BASE_TEXT_NUMBERS_H

#include "base/text.h"

/* As text_printf, for a literal format whose only conversions are %zu, %u and %d, and one to eight numbers. The
 * optimiser takes the format apart, and leaves copies of fixed sizes. The call that is never made checks the types. */
#define TEXT_NUMBERS(b, format, ...)                                   \
  (0 ? text_printf(b, format, __VA_ARGS__)                             \
     : text_add_numbers(b, "" format, (const uint64_t[]){__VA_ARGS__}, \
                        sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)))

__attribute__((always_inline)) static inline void text_add_numbers(text_buffer *b, const char *format,
                                                                   const uint64_t *numbers, size_t count) {
  if (!text_make_room(b, strlen(format) + count * MAX_DECIMAL_BYTES)) return;
  char *at = b->data + b->size;
#pragma GCC unroll 8
  for (size_t k = 0; k < count; ++k) {
    const char *mark = strchr(format, '%');
    memcpy(at, format, (size_t)(mark - format));
    at += mark - format;
    if (numbers[k] < 10) *at++ = (char)('0' + numbers[k]);
    else at = put_decimal(at, numbers[k], mark[1] == 'd');
    format = mark + (mark[1] == 'z' ? 3 : 2);
  }
  const size_t rest = strlen(format);
  b->size = (size_t)(at - b->data) + rest;
  memcpy(at, format, rest + 1);
}

#endif
