/* Copies and swaps. They may move bytes that nothing has written, which then count as unwritten where they arrive. */
#include "backend/shuffle/check/check.h"
#include "backend/shuffle/check/launch.h"
#include "base/extremes.h"

/* No kernel lends its own. */
static cx_check_state state_of_copies;

/* One side, in a region or else in memory that has no cells. */
typedef struct side {
  region *region;
  char *at; /* where the bytes are */
} side;

static side find_side(const char *at, size_t span, cx_access access, int site) {
  region *r = region_for(at, &(touch){at, span, access, site});
  return (side){r, r ? r->data + (at - r->begin) : (char *)at};
}

static size_t offset_of(side s) { return (size_t)(s.at - s.region->data); }

static void note_side(side s, size_t bytes, cx_access access, int site) {
  region *r = s.region;
  if (r)
    note_touch(&(touch){r->begin + offset_of(s), bytes, access, site}, &(holder){r->begin, r->bytes, NULL}, &r->shadow,
               r);
}

static cx_cell *cell_at(side s, size_t offset) {
  return &s.region->shadow.cells[(offset_of(s) + offset) >> s.region->shadow.shift];
}

static size_t cell_bytes(side s) { return (size_t)1 << s.region->shadow.shift; }

static bool is_device(side s) { return s.region && s.region->kind == REGION_DEVICE; }

/* Once it has been noted as read, which settles what a foreign function has written. */
static bool is_written(side s, size_t offset) { return !is_device(s) || cell_at(s, offset)->write; }

/* The stamp moves to the place of a read, where a racing write still finds it. */
static void make_unwritten(side s, size_t offset) {
  if (!is_device(s)) return;
  cx_cell *cell = cell_at(s, offset);
  *cell = (cx_cell){.read = cell->write};
}

static side moved(side s, size_t by) { return (side){s.region, s.at + by}; }

/* ---- Copies ---- */

static void note_row(side to, side from, size_t bytes) {
  note_side(from, bytes, CX_LOAD_ANY, SITE_OF_COPY);
  note_side(to, bytes, CX_STORE, SITE_OF_COPY);
  if (!is_device(to) || !is_device(from)) return;
  if (from.region->shadow.shift < to.region->shadow.shift) fit_cells(&to.region->shadow, cell_bytes(from), 0);
  for (size_t k = 0; k < bytes; k += cell_bytes(to))
    if (!is_written(from, k)) make_unwritten(to, k);
}

static void note_copy(void *user) {
  copy_node *copy = user;
  running.state->now += FIRST_ITERATION_TIME;
  const row_layout *rows = &copy->rows;
  const side to = find_side(copy->dst, dst_span(rows, copy->bytes), CX_STORE, SITE_OF_COPY);
  const side from = find_side(copy->src, src_span(rows, copy->bytes), CX_LOAD_ANY, SITE_OF_COPY);
  const size_t row_bytes = rows->row_bytes ? rows->row_bytes : copy->bytes;
  for (size_t row = 0; row < copy->bytes / row_bytes; ++row)
    note_row(moved(to, row * rows->dst_pitch), moved(from, row * rows->src_pitch), row_bytes);
  copy->dst = to.at;
  copy->src = from.at;
}

cx_status check_copy(copy_node *copy, past **so_far, cx_error *err) {
  if (!region_near(copy->dst) && !region_near(copy->src)) return CX_OK;
  return run_checked(&state_of_copies, (launch_record){0}, so_far, err, note_copy, copy);
}

/* ---- Swaps ---- */

/* A part at a time, so that it can remember what was written. */
enum { PART_BYTES = 1024 };

/* The cells of both sides cover `step` bytes. */
static void swap_part(const side sides[2], size_t bytes, size_t step) {
  bool was_written[2][PART_BYTES];
  for (int k = 0; k < 2; ++k)
    for (size_t at = 0; at < bytes; at += step) was_written[k][at] = is_written(sides[k], at);
  for (int k = 0; k < 2; ++k) {
    note_side(sides[k], bytes, CX_STORE, SITE_OF_SWAP);
    for (size_t at = 0; at < bytes; at += step)
      if (!was_written[!k][at]) make_unwritten(sides[k], at);
  }
  char kept[PART_BYTES];
  memcpy(kept, sides[0].at, bytes);
  memcpy(sides[0].at, sides[1].at, bytes);
  memcpy(sides[1].at, kept, bytes);
}

static void run_swap(void *user) {
  const kernel_node *swap = user;
  const size_t bytes = swap->swapped_bytes;
  running.node = swap;
  running.state->now += FIRST_ITERATION_TIME;
  side sides[2];
  size_t step = sizeof(uint64_t);
  for (int k = 0; k < 2; ++k) {
    sides[k] = find_side(field_pointer(&swap->kernel->params[k], swap->args), bytes, CX_STORE, SITE_OF_SWAP);
    note_side(sides[k], bytes, CX_LOAD_ANY, SITE_OF_SWAP);
    if (sides[k].region) step = least_size(step, cell_bytes(sides[k]));
  }
  for (int k = 0; k < 2; ++k)
    if (sides[k].region) fit_cells(&sides[k].region->shadow, step, 0);
  for (size_t at = 0; at < bytes; at += PART_BYTES)
    swap_part((side[]){moved(sides[0], at), moved(sides[1], at)}, least_size(PART_BYTES, bytes - at), step);
}

cx_status check_swap(const kernel_node *swap, past **so_far, cx_error *err) {
  return run_checked(&state_of_copies, (launch_record){0}, so_far, err, run_swap, (void *)swap);
}
