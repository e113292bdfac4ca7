#include "backend/shuffle/check/shadow.h"

#include "base/heap.h"

enum { FIRST_SHIFT = 3 };

static bool create_cells(shadow *s, size_t bytes, int shift) {
  *s = (shadow){.bytes = bytes, .shift = shift};
  s->cells = heap_alloc_zero(cell_count(s), sizeof *s->cells);
  return s->cells != NULL;
}

bool shadow_create(shadow *s, size_t bytes) { return create_cells(s, bytes, FIRST_SHIFT); }

void shadow_free(shadow *s) {
  heap_free(s->cells);
  *s = (shadow){0};
}

/* Cells that were never used are left alone, so that their pages need not exist. */
bool shadow_refine(shadow *s, int shift) {
  shadow finer;
  if (!create_cells(&finer, s->bytes, shift)) return false;
  for (size_t k = 0; k < cell_count(&finer); ++k) {
    const cx_cell old = s->cells[k >> (s->shift - shift)];
    if (old.write || old.read) finer.cells[k] = old;
  }
  shadow_free(s);
  *s = finer;
  return true;
}
