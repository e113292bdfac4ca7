/* The cells of one piece of memory. Each covers 8 bytes at first, and fewer once a smaller part has been touched. */
#ifndef CEXEC_BACKEND_SHUFFLE_CHECK_SHADOW_H
#define CEXEC_BACKEND_SHUFFLE_CHECK_SHADOW_H

#include "jit/check_state.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The reads, or the atomic updates, that unordered branches have made of one cell. The cell then holds a marker in
 * their place: a stamp with no site, at the start of the launch of `latest`. */
typedef struct crowd {
  cx_stamp latest;
  uint32_t count, capacity;
  cx_stamp others[];
} crowd;

/* All zero is empty. */
typedef struct shadow {
  cx_cell *cells;
  crowd **crowds; /* NULL, or one for each stamp of each cell */
  size_t bytes;
  int shift; /* a cell covers 2^shift bytes */
} shadow;

static inline size_t cell_count(const shadow *s) { return ((s->bytes - 1) >> s->shift) + 1; }

/* These return false if there is no memory. bytes > 0. */
bool shadow_create(shadow *s, size_t bytes);
bool shadow_refine(shadow *s, int shift);
void shadow_free(shadow *s);

/* The crowd of a stamp in one of the cells, with room for one more; or NULL if there is no memory. */
crowd *crowd_with_room(shadow *s, const cx_stamp *stamp);

/* For a marker. */
crowd *crowd_of(const shadow *s, const cx_stamp *stamp);

static inline bool is_marker(cx_stamp stamp) { return stamp && !(stamp & CX_STAMP_SITE); }

#endif
