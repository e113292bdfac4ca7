#include "backend/gpu/persistent/held_code.h"

#include "backend/gpu/tuning.h"
#include "segment/fuse.h"

#define EACH_ARRAY(n, set)                  \
  for (int n = 0; n < MAX_HELD_ARRAYS; ++n) \
    if ((set) >> (n)&1)

/* An iteration runs on a private copy of its elements, each at a multiple of this. */
enum { CELL_SPACING = 16 };

static const cx_range *range_of(const held_writer *w, int array) {
  return node_range(w->data.arrays[array].cell->step);
}

/* ---- Loading and storing ---- */

static void declare_array(held_writer *w, int n) {
  draft *d = w->draft;
  const held_array *array = &w->data.arrays[n];
  const use *u = &array->cell->use;
  const cx_range *range = range_of(w, n);
  gpu_held_array facts = {.space = space_of(range, false), .first = u->low};
  for (int k = 0; k < DIMENSIONS; ++k) {
    facts.first += range->begin_[k] * u->scale[k];
    facts.scale[k] = (int)u->scale[k];
  }
  w->members[n] = draft_add_member(d, "gpu_held_array", &facts, sizeof facts);
  w->layout->arrays[w->layout->array_count++] = (array_layout){.kernel_name = u->kernel->name,
                                                               .name = u->name,
                                                               .parameter_offset = d->params.size - sizeof facts,
                                                               .cell_bytes = array->cell->bytes,
                                                               .starts_loop = n == 0};
  TEXT_NUMBERS(&d->code, "held_array<%zu, %d, %d> h%d(p.m%zu);\n", array->cell->bytes, range->rank_,
               array->holding == HELD_WRITTEN_THROUGH, n, w->members[n]);
}

/* Calls `method` for each element of the arrays in the set, with one walk for each range. */
static void emit_for_arrays(held_writer *w, unsigned arrays, const char *method) {
  text_buffer *code = &w->draft->code;
  while (arrays) {
    const int first = __builtin_ctz(arrays);
    TEXT_NUMBERS(code, "walk_held<%d>(team, p.m%zu, [&](position at, auto place) {", range_of(w, first)->rank_,
                 w->members[first]);
    EACH_ARRAY(n, arrays) {
      if (!same_range(range_of(w, first), range_of(w, n))) continue;
      text_printf(code, " h%d.%s(at, place);", n, method);
      arrays &= ~(1U << n);
    }
    text_add(code, " });\n");
  }
}

static void declare_scalars(held_writer *w) {
  gpu_held_scalars list = {.count = (unsigned)w->data.scalar_count};
  for (unsigned k = 0; k < list.count; ++k) {
    const held_scalar *s = &w->data.scalars[k];
    list.at[k] = (gpu_held_scalar){(char *)s->begin, (unsigned)s->offset, (unsigned)(s->end - s->begin)};
  }
  w->scalars_member = draft_add_member(w->draft, "gpu_held_scalars", &list, sizeof list);
  w->layout->holds_scalars = true;
  const size_t words = w->data.touches.most_sums_bytes / sizeof(uint32_t);
  if (words > w->layout->part_words) w->layout->part_words = words;
}

void emit_held_loading(held_writer *w, const loop_node *loop) {
  if (w->layout->share == HOLD_NOTHING || w->layout->loop_count == MAX_HOLDING_LOOPS) return;
  find_held_data(w->draft->seg, loop, &w->data);
  if (!holds_anything(w)) return;
  ++w->layout->loop_count;
  if (w->draft->needs_barrier) emit(w->draft, "team.sync();\n");
  w->draft->needs_barrier = false;
  for (int n = 0; n < w->data.array_count; ++n) declare_array(w, n);
  emit_for_arrays(w, (1U << w->data.array_count) - 1, "fetch");
  if (holds_scalars(w)) {
    declare_scalars(w);
    TEXT_NUMBERS(&w->draft->code, "char *const held_scalars = fetch_scalars(p.m%zu);\n", w->scalars_member);
  }
}

void emit_held_storing(held_writer *w) {
  unsigned arrays = 0;
  for (int n = 0; n < w->data.array_count; ++n) arrays |= (unsigned)(w->data.arrays[n].holding == HELD_ALONE) << n;
  emit_for_arrays(w, arrays, "put_back");
  if (holds_scalars(w)) TEXT_NUMBERS(&w->draft->code, "put_back_scalars(p.m%zu);\n", w->scalars_member);
}

/* ---- Kernels ---- */

void emit_address(held_writer *w, const char *type, const void *p, size_t parameter, const char *member) {
  const int place = find_held_scalar(&w->data, p);
  if (place >= 0) text_printf(&w->draft->code, "(%s)(held_scalars + %d)", type, place);
  else text_printf(&w->draft->code, "p.m%zu%s", parameter, member);
}

static void move_sites(held_writer *w, size_t k) {
  draft *d = w->draft;
  const touch *t = w->data.touches.begin, *end = w->data.touches.end;
  while (t < end && (t->step != d->steps[k] || t->array < 0)) ++t;
  if (t == end) return;
  d->moved[k] = movable_code_of_kernel(d->kernels[k]);
  TEXT_NUMBERS(&d->moves, "CX_ALWAYS_INLINE int k%zu_moved_to(int site) {\n", k);
  for (; t < end && t->step == d->steps[k]; ++t) /* a kernel's accesses are listed together */
    if (t->array >= 0) TEXT_NUMBERS(&d->moves, "  if (site == %d) return %d;\n", t->site, t->array * CELL_SPACING);
  text_add(&d->moves, "  return -1;\n}\n");
}

static int place_of_scalar(const void *data, const void *p) { return find_held_scalar(data, p); }

void move_group_to_chip(held_writer *w, const group *g, size_t first) {
  for (size_t k = first; k < first + g->ranged; ++k) move_sites(w, k);
  w->draft->scalars = (scalar_finder){holds_scalars(w) ? place_of_scalar : NULL, &w->data};
}

bool emit_held_pass(held_writer *w, const group *g, size_t first) {
  draft *d = w->draft;
  const array_sets arrays = held_arrays_of(&w->data, g);
  if (!arrays.touched) return false;
  TEXT_NUMBERS(&d->code, "run_held<%d, %d, %d>(team, p.m%zu, [&](position at, auto place, char *own) {\n",
               d->kernels[first]->rank, w->data.array_count * CELL_SPACING, reads_memory(&w->data, g),
               w->members[__builtin_ctz(arrays.touched)]);
  EACH_ARRAY(n, arrays.touched) TEXT_NUMBERS(&d->code, "  h%d.load(at, place, own + %d);\n", n, n * CELL_SPACING);
  emit(d, "}, [&](position at, auto place, char *own) CX_GPU_INLINE_LAMBDA {\n");
  for (size_t k = first; k < first + g->ranged; ++k) emit_step_call(d, first, k);
  EACH_ARRAY(n, arrays.written) TEXT_NUMBERS(&d->code, "  h%d.store(at, place, own + %d);\n", n, n * CELL_SPACING);
  emit(d, "});\n");
  return true;
}
