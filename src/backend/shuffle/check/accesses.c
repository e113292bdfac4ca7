/* Finds what an access lies in, when the kernel's own code could not settle it. */
#include "backend/memory.h"
#include "backend/shuffle/check/launch.h"

static bool lies_in(const touch *t, const void *begin, size_t bytes) {
  const size_t offset = (uintptr_t)t->at - (uintptr_t)begin;
  return offset <= bytes && t->bytes <= bytes - offset;
}

static void require_inside(const touch *t, const holder *in) {
  if (!lies_in(t, in->begin, in->bytes)) report_outside(t, in);
}

/* ---- Regions ---- */

void forget_views(void) {
  running.state->views_version = atomic_load(&regions_version);
  memset(running.state->views, 0, sizeof running.state->views);
}

/* Another thread may have freed the view's region, so that is not looked at until the access is known to be in it. */
static region *viewed_region(const char *root, const touch *t) {
  const cx_view *view = cx_view_of(running.state, root);
  size_t bytes = 0;
  for (int shift = 0; shift < CX_CELL_SIZES; ++shift) bytes += view->whole_cells[shift] << shift;
  return lies_in(t, view->begin, bytes) ? view->region : NULL;
}

region *region_for(const char *root, const touch *t) {
  region *r = region_near(root);
  if (!r) r = region_near(t->at);
  if (r) require_inside(t, &(holder){r->begin, r->bytes, NULL});
  return r;
}

static char *touch_region(const char *root, const touch *t, region *r) {
  note_touch(t, &(holder){r->begin, r->bytes, NULL}, &r->shadow, r);
  cx_view *view = cx_view_of(running.state, root);
  if (view->begin != r->begin) {
    *view = (cx_view){.begin = r->begin, .distance = r->data - r->begin, .cells = r->shadow.cells, .region = r};
    view->whole_cells[r->shadow.shift] = r->bytes >> r->shadow.shift;
  }
  return r->data + (t->at - r->begin);
}

/* ---- Objects ---- */

static char *touch_object(unsigned long tag, const touch *t) {
  const cx_check_state *state = running.state;
  if (tag >= CX_MAX_OBJECTS || (int)tag >= state->object_count) report_unreachable(t);
  if (tag == CX_MAX_OBJECTS - 1) return cx_untagged(t->at);
  cx_object *object = &running.state->objects[tag];
  const holder in = {object->begin, object->bytes, object};
  require_inside(t, &in);
  if (object->depth >= state->depth) return cx_untagged(t->at);
  shadow *s = shadow_of_object(object);
  note_touch(t, &in, s, NULL);
  object->cells = s->cells;
  object->cell_shift = s->shift;
  return cx_untagged(t->at);
}

/* ---- What has no cells: constants, the arguments, the host's variables and the segment's values ---- */

static bool is_found_in(const touch *t, const void *begin, size_t bytes, holder *in) {
  *in = (holder){begin, bytes, NULL};
  return lies_in(t, begin, bytes);
}

static bool find_plain_memory(const touch *t, holder *in) {
  const kernel_code *code = &running.record.code->code;
  for (const cx_constant *c = running.state->constants; c->begin; ++c)
    if (is_found_in(t, c->begin, c->bytes, in)) return true;
  for (size_t k = 0; k < code->variable_count; ++k)
    if (is_found_in(t, (const char *)running.node->globals + code->variables[k].offset, code->variables[k].size, in))
      return true;
  for (const field_info *param = running.node->kernel->params; param->name; ++param)
    if (is_found_in(t, (const char *)running.args + param->offset, type_size(param->type), in)) return true;
  return is_found_in(t, running.segment->slots, running.segment->slot_bytes, in);
}

/* The pinned memory of a `shuffle` without check=on has none either. */
static bool find_start_of_stray(const char *root, holder *in) {
  if (find_plain_memory(&(touch){.at = root, .bytes = 1}, in)) return true;
  const cx_scheduler *s = running.segment->scheduler;
  uintptr_t begin = 0, end = 0;
  if (memory_locate(s, root) != MEMORY_SHARED || !memory_find_allocation(s, root, &begin, &end)) return false;
  *in = (holder){(const char *)begin, end - begin, NULL};
  return true;
}

static char *touch_anything(char *root, char *at, unsigned long bytes, cx_access access, int site) {
  const touch t = {at, bytes, access, site};
  if (cx_tag_of(root)) return touch_object(cx_tag_of(root), &t);
  region *r = viewed_region(root, &t);
  if (r) return touch_region(root, &t, r);
  holder in;
  if (find_plain_memory(&t, &in) && lies_in(&(touch){.at = root}, in.begin, in.bytes)) return at;
  r = region_for(root, &t);
  if (r) return touch_region(root, &t, r);
  const char *before = (const char *)((uintptr_t)root - 1); /* for the end of an array */
  if (!find_start_of_stray(root, &in) && !find_start_of_stray(before, &in) && !find_start_of_stray(at, &in))
    report_unreachable(&t);
  require_inside(&t, &in);
  return at;
}

/* ---- The C library ---- */

/* How much of it printf reads depends on the format, so that is not checked. */
static char *find_text(char *at) {
  const region *r = cx_tag_of(at) ? NULL : region_near(at);
  return r ? r->data + (at - r->begin) : cx_untagged(at);
}

static char *allocate(unsigned long bytes) { return region_create(REGION_HEAP, bytes ? bytes : 1); }

static void release(char *at, int site) {
  if (!at) return;
  const region *r = region_near(at);
  if (!r || r->kind != REGION_HEAP || r->begin != at) report_bad_free(site);
  region_destroy(at);
  forget_views();
}

const cx_check_calls check_calls = {touch_anything,  report_subscript, find_text,   allocate, release,
                                    begin_iteration, begin_each,       begin_round, end_each};
