#ifndef CEXEC_TESTS_LANGUAGE_PACKED_H
#define CEXEC_TESTS_LANGUAGE_PACKED_H

#include <stdint.h>

typedef struct {
  uint8_t tag;
  int32_t value;
} __attribute__((packed)) header_after;

typedef struct __attribute__((packed)) {
  uint8_t tag;
  int32_t value;
} header_before;

/* The file that includes this one defines PACKED. */
typedef struct PACKED {
  uint8_t tag;
  int32_t value;
} macro_before;

struct macro_after {
  uint8_t tag;
  int32_t value;
} PACKED;

#endif
