/* The pointers that CX_IN and CX_OUT make. They lie in a part of the address space that no process can use. */
#ifndef CEXEC_SENDER_PLACEHOLDER_H
#define CEXEC_SENDER_PLACEHOLDER_H

#include "base/kernel.h"

typedef enum placeholder_kind {
  PLACEHOLDER_NONE, /* a real pointer */
  PLACEHOLDER_IN,
  PLACEHOLDER_OUT,
  PLACEHOLDER_TOO_LARGE, /* its k or its type */
  PLACEHOLDER_MOVED      /* something was added to it */
} placeholder_kind;

typedef struct placeholder {
  placeholder_kind kind;
  size_t k;
  cx_type_ type;
} placeholder;

enum { PLACEHOLDER_MARK = 0xC5, PLACEHOLDER_MARK_AT = 56 };

static inline bool is_placeholder(const void *pointer) {
  return (uintptr_t)pointer >> PLACEHOLDER_MARK_AT == PLACEHOLDER_MARK;
}

/* Whether a count was converted from such a pointer, or by the macros from a NaN. */
static inline bool is_not_a_count(int64_t count) { return (uint64_t)count >> PLACEHOLDER_MARK_AT == PLACEHOLDER_MARK; }

/* Ends a message such as "cx_bulk: the count". */
#define IS_NOT_A_COUNT " is CX_IN, CX_OUT or NaN; give a number, which cx_let_value can read from a value"

placeholder placeholder_read(const void *pointer);

#endif
