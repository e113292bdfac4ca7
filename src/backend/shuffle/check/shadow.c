#include "backend/shuffle/check/shadow.h"

#include "base/heap.h"

#include <string.h>

enum { FIRST_SHIFT = 3, STAMPS_PER_CELL = sizeof(cx_cell) / sizeof(cx_stamp) };

static bool create_cells(shadow *s, size_t bytes, int shift) {
  *s = (shadow){.bytes = bytes, .shift = shift};
  s->cells = heap_alloc_zero(cell_count(s), sizeof *s->cells);
  return s->cells != NULL;
}

bool shadow_create(shadow *s, size_t bytes) { return create_cells(s, bytes, FIRST_SHIFT); }

void shadow_free(shadow *s) {
  for (size_t k = 0; s->crowds && k < cell_count(s) * STAMPS_PER_CELL; ++k) heap_free(s->crowds[k]);
  heap_free((void *)s->crowds);
  heap_free(s->cells);
  *s = (shadow){0};
}

static bool create_crowds(shadow *s) {
  if (!s->crowds) s->crowds = (crowd **)heap_alloc_zero(cell_count(s) * STAMPS_PER_CELL, sizeof(crowd *));
  return s->crowds != NULL;
}

static size_t bytes_of_crowd(size_t capacity) { return sizeof(crowd) + capacity * sizeof(cx_stamp); }

static bool copy_crowds(shadow *to, const shadow *from) {
  if (!create_crowds(to)) return false;
  for (size_t k = 0; k < cell_count(to) * STAMPS_PER_CELL; ++k) {
    const size_t cell = k / STAMPS_PER_CELL >> (from->shift - to->shift);
    const crowd *old = from->crowds[cell * STAMPS_PER_CELL + k % STAMPS_PER_CELL];
    if (!old) continue;
    to->crowds[k] = heap_alloc(bytes_of_crowd(old->capacity));
    if (!to->crowds[k]) return false;
    memcpy(to->crowds[k], old, bytes_of_crowd(old->count));
  }
  return true;
}

/* Cells that were never used are left alone, so that their pages need not exist. */
bool shadow_refine(shadow *s, int shift) {
  shadow finer;
  if (!create_cells(&finer, s->bytes, shift)) return false;
  if (s->crowds && !copy_crowds(&finer, s)) {
    shadow_free(&finer);
    return false;
  }
  for (size_t k = 0; k < cell_count(&finer); ++k) {
    const cx_cell old = s->cells[k >> (s->shift - shift)];
    if (old.write || old.read) finer.cells[k] = old;
  }
  shadow_free(s);
  *s = finer;
  return true;
}

static crowd **place_of_crowd(const shadow *s, const cx_stamp *stamp) {
  return &s->crowds[((const char *)stamp - (const char *)s->cells) / sizeof *stamp];
}

crowd *crowd_of(const shadow *s, const cx_stamp *stamp) { return *place_of_crowd(s, stamp); }

crowd *crowd_with_room(shadow *s, const cx_stamp *stamp) {
  if (!create_crowds(s)) return NULL;
  crowd **place = place_of_crowd(s, stamp), *old = *place;
  if (old && old->count < old->capacity) return old;
  const uint32_t count = old ? old->count : 0, capacity = 2 * count + 1;
  crowd *grown = heap_resize(old, bytes_of_crowd(capacity));
  if (!grown) return NULL;
  grown->count = count;
  grown->capacity = capacity;
  return *place = grown;
}
