/* The cells of one piece of memory. Each covers 8 bytes at first, and fewer once a smaller part has been touched. */
#ifndef CEXEC_BACKEND_SHUFFLE_CHECK_SHADOW_H
#define CEXEC_BACKEND_SHUFFLE_CHECK_SHADOW_H

#include "jit/check_state.h"

#include <stdbool.h>
#include <stddef.h>

/* All zero is empty. */
typedef struct shadow {
  cx_cell *cells;
  size_t bytes;
  int shift; /* a cell covers 2^shift bytes */
} shadow;

static inline size_t cell_count(const shadow *s) { return ((s->bytes - 1) >> s->shift) + 1; }

/* These return false if there is no memory. bytes > 0. */
bool shadow_create(shadow *s, size_t bytes);
bool shadow_refine(shadow *s, int shift);
void shadow_free(shadow *s);

#endif
