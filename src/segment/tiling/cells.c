#include "segment/tiling/cells.h"

#include "base/division.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OFFSET = 8 };

/* With the cell `wrapped` positions from where the offset alone would put it. */
static bool lies_in_field(const grid_access *a, const grid_field *f, const int64_t wrapped[DIMENSIONS],
                          cell_match *match) {
  int64_t rest = a->address.base - f->base;
  for (int d = 0; d < DIMENSIONS; ++d) {
    if (box_extent(&a->box, d) > 1 && a->address.scale[d] != f->scale[d]) return false;
    rest += (a->address.scale[d] - f->scale[d]) * a->box.begin[d] - wrapped[d] * f->scale[d];
  }
  for (int d = 0; d < DIMENSIONS; ++d) {
    const int64_t rounding = d < DIMENSIONS - 1 ? f->scale[d] / 2 : 0;
    const int64_t offset = f->scale[d] ? divide_down(rest + rounding, f->scale[d]) : 0;
    if (llabs(offset) > MAX_OFFSET) return false;
    match->offset[d] = (int)offset;
    match->cells.begin[d] = a->box.begin[d] + offset + wrapped[d];
    match->cells.end[d] = a->box.end[d] + offset + wrapped[d];
    rest -= offset * f->scale[d];
  }
  match->at = (int)rest;
  return !a->address.spreads[0].last && rest + a->source->size <= f->size &&
         (rest | cell_alignment(f->size)) % cell_alignment(a->source->size) == 0;
}

/* Tries each way of wrapping the dimensions from `d` on. */
static bool lies_in_wrapped_field(const field_loop *loop, const grid_access *a, int d, int64_t wrapped[DIMENSIONS],
                                  cell_match *match) {
  if (d == DIMENSIONS)
    return lies_in_field(a, &loop->fields[match->field], wrapped, match) && is_within_period(loop, &match->cells);
  const int64_t period = box_extent(&loop->period, d), ways[] = {0, -period, period};
  for (int k = 0; k < (period ? 3 : 1); ++k) {
    wrapped[d] = ways[k];
    if (lies_in_wrapped_field(loop, a, d + 1, wrapped, match)) return true;
  }
  return false;
}

cell_match match_cell(const field_loop *loop, const grid_access *a) {
  for (cell_match match = {0}; match.field < loop->field_count; ++match.field)
    if (lies_in_wrapped_field(loop, a, 0, (int64_t[DIMENSIONS]){0}, &match)) return match;
  return (cell_match){.field = STAYS};
}

/* ---- Making the fields ---- */

/* Rows lie within planes and cells within rows, as in a C array. */
static bool could_be_field(const field_loop *loop, const grid_access *a) {
  int64_t inner = a->source->size;
  for (int d = DIMENSIONS - 1; d >= (box_extent(&loop->stencil->largest->range, 0) > 1 ? 0 : 1); --d) {
    if (a->address.scale[d] < inner) return false;
    inner = 2 * a->address.scale[d];
  }
  return !a->address.spreads[0].last && a->source->size > 0;
}

/* Larger accesses come first, so that a struct takes in its members. Of equal ones, writes do. */
static void add_fields(field_loop *loop) {
  for (int priority = 2 * MAX_CELL_BYTES + 1; priority > 0; --priority) {
    EACH_FIELD_STAGE(s, loop)
    EACH_ACCESS(a, &s->stage) {
      if (2 * a->source->size + a->source->writes != priority || loop->field_count == MAX_FIELDS ||
          !could_be_field(loop, a) || match_cell(loop, a).field != STAYS)
        continue;
      grid_field *f = &loop->fields[loop->field_count++];
      *f = (grid_field){.base = a->address.base, .size = a->source->size};
      memcpy(f->scale, a->address.scale, sizeof f->scale);
    }
  }
}

/* Numbers the cells of a field so that the access is at offset 0, unless they have their positions already. */
static void settle_field(field_loop *loop, const grid_access *a, uint64_t *settled) {
  const cell_match match = match_cell(loop, a);
  if (match.field == STAYS || (*settled >> match.field & 1)) return;
  grid_field *f = &loop->fields[match.field];
  for (int d = 0; d < DIMENSIONS; ++d) f->base += match.offset[d] * f->scale[d];
  *settled |= UINT64_C(1) << match.field;
}

/* The first stage to write a field settles it. Later ones move to suit it. */
static void align_writes(stencil_search *search, field_loop *loop, stage *s, uint64_t *settled) {
  EACH_ACCESS(a, s) {
    const cell_match match = match_cell(loop, a);
    if (!a->source->writes || match.field == STAYS || !(*settled >> match.field & 1)) continue;
    for (int d = 0; d < DIMENSIONS; ++d) {
      s->origin[d] += match.offset[d];
      box_move(&s->range, d, match.offset[d]);
      box_move(&s->core, d, match.offset[d]);
    }
    s->access_count = place_accesses(search, s, &s->core, s->in_core);
    break;
  }
  EACH_ACCESS(a, s)
  if (a->source->writes) settle_field(loop, a, settled);
}

/* A field that nobody writes is settled by a read that is the same at the edges, and so is no wrapped neighbour. */
static void align_reads(stencil_search *search, field_loop *loop, stage *s, uint64_t *settled) {
  s->access_count = place_accesses(search, s, &s->range, s->in_core);
  EACH_ACCESS(a, s) settle_field(loop, a, settled);
  s->access_count = place_accesses(search, s, &s->core, s->in_core);
}

void list_fields(stencil_search *search, field_loop *loop) {
  EACH_FIELD_STAGE(s, loop) s->stage.access_count = place_accesses(search, &s->stage, &s->stage.core, s->stage.in_core);
  add_fields(loop);
  uint64_t settled = 0;
  EACH_FIELD_STAGE(s, loop)
  if (covers_grid(loop->stencil, &s->stage)) align_writes(search, loop, &s->stage, &settled);
  EACH_FIELD_STAGE(s, loop)
  if (!covers_grid(loop->stencil, &s->stage)) align_writes(search, loop, &s->stage, &settled);
  EACH_FIELD_STAGE(s, loop) align_reads(search, loop, &s->stage, &settled);
}
