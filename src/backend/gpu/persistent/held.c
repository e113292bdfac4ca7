#include "backend/gpu/persistent/held.h"

#include "backend/gpu/tuning.h"
#include "base/heap.h"

#define EACH_TOUCH(t, held) \
  for (touch *t = (held)->touches.begin, *const t##_end = (held)->touches.end; t < t##_end; ++t)

/* ---- Arrays ---- */

static bool group_writes(const held_data *held, const node *group_start, const touch *cell) {
  EACH_TOUCH(t, held) {
    if (t->group == group_start && t->use.writes && t->first_of_cell == cell) return true;
  }
  return false;
}

/* HOLDINGS if it must stay in memory. */
static holding holding_of(const segment *seg, const held_data *held, const touch *cell) {
  bool is_written = false, is_always_written = false, has_other_readers = false;
  EACH_TOUCH(t, held) {
    if (t->first_of_cell != cell) continue;
    is_written |= t->use.writes;
    is_always_written |= t->always_writes;
  }
  /* An element that the loop leaves alone may be another pipeline's to write. */
  if (is_written != is_always_written) return HOLDINGS;
  EACH_TOUCH(t, held) {
    if (lies_outside(t, cell->use.begin, cell->use.end)) continue;
    if (t->first_of_cell == cell || !(is_written || t->use.writes) || !may_overlap(seg, cell, t)) continue;
    /* An iteration's stores reach memory only at its end, which is too late for its own other reads. */
    if (t->use.writes || t->is_atomic || (t->by == BY_PASS && group_writes(held, t->group, cell))) return HOLDINGS;
    has_other_readers = true;
  }
  if (!is_device_memory(seg, cell->use.base, cell->use.begin, cell->use.end)) return HOLDINGS;
  return !is_written ? HELD_UNCHANGED : has_other_readers ? HELD_WRITTEN_THROUGH : HELD_ALONE;
}

static void hold_array(held_data *held, held_array array) {
  EACH_TOUCH(t, held) {
    if (t->first_of_cell == array.cell) t->array = held->array_count;
  }
  held->arrays[held->array_count++] = array;
}

static void find_arrays(const segment *seg, held_data *held) {
  held_array found[4 * MAX_HELD_ARRAYS];
  size_t count = 0, bytes = 0;
  EACH_TOUCH(t, held) {
    if (count < sizeof found / sizeof *found && t->first_of_cell == t)
      found[count++] = (held_array){t, holding_of(seg, held, t)};
  }
  /* The caches serve the later kinds nearly as well, so those alone are not worth the registers. */
  for (holding kind = HELD_ALONE; kind < HOLDINGS && (kind == HELD_ALONE || held->array_count); ++kind) {
    for (const held_array *a = found; a < found + count && held->array_count < MAX_HELD_ARRAYS; ++a) {
      if (a->holding != kind || bytes + a->cell->bytes > MAX_HELD_ITERATION_BYTES) continue;
      bytes += a->cell->bytes;
      hold_array(held, *a);
    }
  }
}

/* ---- Scalars. A pointer is sent to the block's copy with all that it reaches, so a scalar includes its target ---- */

static bool contains(const held_scalar *s, uintptr_t address) { return s->begin <= address && address < s->end; }

static held_scalar hull_of(held_scalar a, held_scalar b) {
  return (held_scalar){.begin = a.begin < b.begin ? a.begin : b.begin,
                       .end = a.end > b.end ? a.end : b.end,
                       .alignment = a.alignment > b.alignment ? a.alignment : b.alignment};
}

static bool reaches_a_scalar(const segment *seg, const held_data *held, const touch *t) {
  for (const held_scalar *s = held->scalars; s < held->scalars + held->scalar_count; ++s) {
    if (contains(s, (uintptr_t)t->use.base)) return true;
    if (lies_outside(t, s->begin, s->end)) continue;
    const touch whole = {.use = {.begin = s->begin, .end = s->end, .role = ROLE_LIMIT, .bounds = BOUNDS_KNOWN}};
    if (may_overlap(seg, &whole, t)) return true;
  }
  return false;
}

static bool can_use_a_copy(const touch *t) {
  return t->use.bounds == BOUNDS_KNOWN && t->by != BY_COPY && !t->is_atomic && (t->by == BY_LEADER || !t->use.writes) &&
         !(t->step && effects_of_kernel(t->step->kernel)->reveals_addresses);
}

static bool hold_scalar(const segment *seg, held_data *held, const touch *t) {
  if (!can_use_a_copy(t)) return false;
  const size_t sizes = t->bytes | HELD_SCALAR_ALIGNMENT;
  const uintptr_t base = (uintptr_t)t->use.base;
  held_scalar added =
      hull_of((held_scalar){t->use.begin, t->use.end, sizes & -sizes, 0}, (held_scalar){base, base + 1, 1, 0});
  if (added.end - added.begin > HELD_SCALAR_BYTES || !is_device_memory(seg, t->use.base, added.begin, added.end))
    return false;
  int kept = 0;
  for (const held_scalar *s = held->scalars; s < held->scalars + held->scalar_count; ++s) {
    if (s->begin < added.end && added.begin < s->end) added = hull_of(added, *s);
    else held->scalars[kept++] = *s;
  }
  if (kept == MAX_HELD_SCALARS) return false;
  held->scalars[kept] = added;
  held->scalar_count = kept + 1;
  return true;
}

static bool is_ever_written(const segment *seg, const held_data *held, const touch *read) {
  EACH_TOUCH(t, held) {
    if (t->use.writes && may_overlap(seg, read, t)) return true;
  }
  return false;
}

/* Each keeps its alignment. The room of a long one is a power of two, so that few sizes change the code. */
static bool lay_out_scalars(held_data *held) {
  size_t used = 0;
  for (held_scalar *s = held->scalars; s < held->scalars + held->scalar_count; ++s) {
    size_t room = 1;
    while (room < s->end - s->begin) room *= 2;
    s->offset = round_up(used, s->alignment) + s->begin % s->alignment;
    used = s->offset + room;
  }
  return used <= HELD_SCALAR_BYTES;
}

/* The compiler joins accesses to neighbouring members, trusting the alignment of their struct. */
static bool keeps_structs_aligned(const held_data *held) {
  EACH_TOUCH(t, held) {
    if (!t->is_scalar || t->struct_alignment <= 1) continue;
    const uintptr_t moved_by = (uintptr_t)find_held_scalar(held, t->use.base) - (uintptr_t)t->use.base;
    if (t->struct_alignment > HELD_SCALAR_ALIGNMENT || moved_by % t->struct_alignment) return false;
  }
  return true;
}

static bool find_scalars(const segment *seg, held_data *held) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    EACH_TOUCH(t, held) {
      if (t->is_scalar || !((t->by == BY_LEADER && t->use.writes) || reaches_a_scalar(seg, held, t))) continue;
      if (!hold_scalar(seg, held, t)) return false;
      has_grown = t->is_scalar = true;
    }
  }
  /* The blocks do not run the leader's work at the same time, so neither the loop nor the host may change its input. */
  EACH_TOUCH(t, held) {
    if (t->by != BY_LEADER || t->is_scalar) continue;
    const uintptr_t base = (uintptr_t)t->use.base;
    if (is_ever_written(seg, held, t) || !is_device_memory(seg, t->use.base, base, base)) return false;
  }
  return lay_out_scalars(held) && keeps_structs_aligned(held);
}

/* ---- The whole ---- */

void find_held_data(const segment *seg, const loop_node *loop, held_data *held) {
  held->array_count = held->scalar_count = 0;
  if (!list_touches(seg, loop, &held->touches)) {
    held->touches.end = held->touches.begin;
    return;
  }
  find_arrays(seg, held);
  if (held->touches.most_sums_bytes > MAX_EXCHANGED_BYTES || !find_scalars(seg, held)) held->scalar_count = 0;
}

void held_data_free(held_data *held) {
  heap_free(held->touches.begin);
  held->touches = (touch_list){0};
  held->array_count = held->scalar_count = 0;
}

int find_held_scalar(const held_data *held, const void *p) {
  for (const held_scalar *s = held->scalars; s < held->scalars + held->scalar_count; ++s)
    if (contains(s, (uintptr_t)p)) return (int)(s->offset + ((uintptr_t)p - s->begin));
  return -1;
}

array_sets held_arrays_of(const held_data *held, const group *g) {
  array_sets sets = {0, 0};
  EACH_TOUCH(t, held) {
    if (t->group != g->first || t->array < 0) continue;
    sets.touched |= 1U << t->array;
    sets.written |= (unsigned)t->use.writes << t->array;
  }
  return sets;
}

bool reads_memory(const held_data *held, const group *g) {
  EACH_TOUCH(t, held) {
    if (t->group == g->first && t->by == BY_PASS && !t->use.writes && t->array < 0 && !t->is_scalar) return true;
  }
  return false;
}

bool writes_for_others(const held_data *held, const kernel_node *step) {
  EACH_TOUCH(t, held) {
    if (t->step == step && t->use.writes && (t->array < 0 || held->arrays[t->array].holding != HELD_ALONE)) return true;
  }
  return false;
}
