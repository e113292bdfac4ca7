/* A tile works on copies of its cells, so nothing may reach a written cell but through its field. This checks that, and
 * cuts off the sides of the grid that are touched by iterations outside the tiles. */
#include "segment/reason.h"
#include "segment/tiling/fields.h"

#include <string.h>

/* A field, in the form that meetings are found in. */
typedef struct field_access {
  kernel_access source;
  grid_access access;
} field_access;

typedef struct region_search {
  stencil_search *search;
  field_loop *loop;
  field_access fields[MAX_FIELDS];
} region_search;

static void describe_field(const grid_field *f, field_access *out) {
  out->source = (kernel_access){.size = f->size, .writes = is_written(f)};
  out->access = (grid_access){&out->source, {AFFINE_KNOWN, f->base, {0}, {{0, 0}}}, f->cells, 0, 0};
  memcpy(out->access.address.scale, f->scale, sizeof f->scale);
  if (!box_is_empty(&f->cells) && affine_bounds(&out->access.address, &f->cells, &out->access.begin, &out->access.end))
    out->access.end += f->size;
}

/* ---- Fields ---- */

/* Otherwise the end of one row is also the start of the next. */
static bool has_distinct_cells(const grid_field *f) {
  for (int d = 0; d < DIMENSIONS - 1; ++d)
    if (box_extent(&f->cells, d) > 1 && f->scale[d] < box_extent(&f->cells, d + 1) * f->scale[d + 1]) return false;
  return true;
}

static bool blame_field(region_search *r, int field, const char *flaw) {
  EACH_FIELD_STAGE(s, r->loop)
  EACH_ACCESS(a, &s->stage) {
    const int used = s->moves[a->source->site].use;
    if (used != STAYS && s->uses[used].field == field && !r->search->obstacle)
      r->search->obstacle =
          phrase(r->search->memory, "`%s` of %s %s", a->source->pointer_name, s->stage.launch->kernel->name, flaw);
  }
  return false;
}

static bool check_fields(region_search *r) {
  field_loop *loop = r->loop;
  for (int k = 0; k < loop->field_count; ++k) {
    const grid_field *f = &loop->fields[k];
    const grid_access *whole = &r->fields[k].access;
    describe_field(f, &r->fields[k]);
    if (box_is_empty(&f->cells)) continue;
    if (!can_be_read(r->search->seg, whole->begin, whole->end)) {
      if (is_written(f)) return blame_field(r, k, "has a rim that may lie outside its allocation");
      leave_in_place(loop, k);
      describe_field(f, &r->fields[k]);
    }
    if (is_written(f) && !has_distinct_cells(f)) return blame_field(r, k, "is read beyond the ends of its rows");
    for (int earlier = 0; earlier < k; ++earlier)
      if (accesses_meet(&r->fields[earlier].access, whole))
        return blame_field(r, k, "overlaps another array of the loop");
  }
  return true;
}

/* ---- What stays where it is ---- */

static void check_stays_against(region_search *r, const grid_access *other) {
  EACH_FIELD_STAGE(s, r->loop)
  EACH_ACCESS(a, &s->stage)
  if (s->moves[a->source->site].use == STAYS && !r->search->obstacle && accesses_meet(a, other))
    r->search->obstacle = not_a_fixed_neighbour(r->search, &s->stage, a->source);
}

/* ---- Iterations outside the tiles ---- */

static void keep_region_clear(void *context, const stage *s, const grid_access *a) {
  region_search *r = context;
  field_loop *loop = r->loop;
  for (int k = 0; k < loop->field_count; ++k) find_meetings(a, &r->fields[k].access, avoid_meeting, &loop->region);
  check_stays_against(r, a);
  if (!r->search->obstacle && box_volume(&loop->region) < box_volume(&loop->whole) / 2)
    r->search->obstacle =
        phrase(r->search->memory, "`%s` of %s touches the inside of the grid, but does not fit in tiles",
               a->source->text, s->launch->kernel->name);
}

bool find_region(stencil_search *search, field_loop *loop) {
  region_search r = {.search = search, .loop = loop};
  if (!check_fields(&r)) return false;
  for (int k = 0; k < loop->field_count; ++k) check_stays_against(&r, &r.fields[k].access);
  loop->region = loop->whole;
  for (int k = 0, tiled = 0; k < loop->stencil->count; ++k) {
    stage outer = loop->stencil->stages[k];
    if (tiled < loop->stage_count && loop->stages[tiled].number == k) outer = loop->stages[tiled++].stage;
    else outer.core = (index_box){{0}, {0}};
    loop->has_frame |= box_volume(&outer.range) > box_volume(&outer.core);
    if (!visit_outside_core(search, &outer, keep_region_clear, &r)) return false;
  }
  return !search->obstacle;
}
