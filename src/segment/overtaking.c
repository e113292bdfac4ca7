#include "segment/overtaking.h"

#include "base/extremes.h"
#include "segment/footprint.h"
#include "segment/tiling/stencil.h"

/* ---- What a kernel touches ---- */

static bool is_low(const void *address) { return (uintptr_t)address < (uintptr_t)MAX_GRID_ADDRESS; }

static grid_access whole_bytes(const void *address, size_t bytes, bool are_written) {
  static const kernel_access load = {.size = 1}, store = {.size = 1, .writes = true};
  const bool fits = is_low(address) && bytes < (size_t)MAX_GRID_ADDRESS;
  const int64_t begin = fits ? (intptr_t)address : 0, count = fits ? (int64_t)bytes : 2 * MAX_GRID_ADDRESS;
  return (grid_access){.source = are_written ? &store : &load,
                       .address = {AFFINE_KNOWN, begin, .spreads = {{1, count - 1}}},
                       .box.end = {1, 1, 1},
                       .begin = begin,
                       .end = begin + count};
}

/* Through atomic and volatile memory, a kernel can wait for another thread, which may then have changed anything. */
bool keeps_its_place(const kernel_effects *effects) {
  if (effects->doubt) return true;
  const kernel_accesses *seen = &effects->accesses;
  for (const kernel_access *access = seen->list; access < seen->list + seen->count; ++access)
    if (access->is_atomic) return true;
  return effects->uses_volatile;
}

/* A subscript from data is only trusted to stay in its array, which it need not in a round that never runs. */
static bool is_exact(const grid_access *a) {
  for (int k = 0; k < MAX_SPREADS; ++k)
    if (a->address.spreads[k].last) return false;
  return true;
}

bool read_overtaker(const segment *seg, const kernel_node *launch, arena *scratch, overtaker *out) {
  const kernel_info *kernel = launch->kernel;
  const kernel_effects *effects = effects_of_kernel(kernel);
  const kernel_accesses *seen = &effects->accesses;
  if (keeps_its_place(effects)) return false;
  bool may_fault = effects->may_fault;
  for (const kernel_access *access = seen->list; access < seen->list + seen->count; ++access) {
    const char *pointer = accessed_pointer(access, launch->args);
    if (!is_low(pointer)) return false;
    may_fault |= !pointer; /* such an access gets no place in the list */
  }

  stencil_search search = {.seg = seg, .values = arena_alloc(scratch, (seen->term_count + 1) * sizeof(affine))};
  grid_access *list = arena_alloc(scratch, (seen->count + field_count(kernel->results) + 1) * sizeof *list);
  if (!search.values || !list) return false;
  const cx_range *range = node_range(launch);
  const index_box box = box_of_kernel(kernel, range);
  size_t count = place_accesses(&search, &(stage){.launch = launch, .accesses = seen, .axis = {0, 1, 2}}, &box, list);
  const size_t argument_count = count;
  for (size_t k = 0; k < count; ++k) may_fault |= !is_exact(&list[k]);
  for (size_t k = 0; kernel->results[k].name; ++k)
    list[count++] = whole_bytes(launch->results[k], type_size(kernel->results[k].type), true);
  if (kernel->rank && range->limit_) list[count++] = whole_bytes(range->limit_, sizeof *range->limit_, false);
  *out = (overtaker){seg, scratch, launch->args, list, count, argument_count, may_fault};
  return true;
}

bool read_stores(const segment *seg, const kernel_node *launch, arena *scratch, overtaker *out) {
  if (!read_overtaker(seg, launch, scratch, out)) return false;
  out->count = 0;
  for (size_t k = 0; k < out->argument_count; ++k)
    if (out->accesses[k].source->writes) out->accesses[out->count++] = out->accesses[k];
  out->argument_count = out->count;
  return true;
}

bool is_safe_on_any_data(const overtaker *o) {
  size_t k = 0;
  while (k < o->count && can_be_read(o->seg, o->accesses[k].begin, o->accesses[k].end)) ++k;
  return k == o->count && !o->may_fault;
}

/* ---- Whether two get in each other's way ---- */

static bool has_small_indices(const grid_access *a) {
  for (int d = 0; d < DIMENSIONS; ++d)
    if (a->box.begin[d] <= -MAX_GRID_POSITION || a->box.end[d] >= MAX_GRID_POSITION) return false;
  return true;
}

static use use_of(const overtaker *o, size_t k) {
  const grid_access *a = &o->accesses[k];
  const char *pointer = k < o->argument_count ? accessed_pointer(a->source, o->args) : NULL;
  return (use){.base = pointer,
               .begin = (uintptr_t)greatest(a->begin, 0),
               .end = (uintptr_t)a->end,
               .role = pointer ? ROLE_ARGUMENT : ROLE_LIMIT, /* whose bounds are exact */
               .bounds = BOUNDS_KNOWN,
               .in_slot = is_slot(o->seg, pointer)};
}

/* As in fusion, a stencil does not reach the allocations beside its own. That is the dearer question. */
static bool meets_at(const overtaker *o, size_t k, const overtaker *other, size_t n) {
  const grid_access *own = &o->accesses[k], *theirs = &other->accesses[n];
  if (has_small_indices(own) && has_small_indices(theirs) ? !accesses_meet(theirs, own) : !may_conflict(theirs, own))
    return false;
  use a = use_of(o, k), b = use_of(other, n);
  return uses_may_overlap(o->seg, &a, &b);
}

static bool meets(const overtaker *o, const overtaker *other) {
  for (size_t n = 0; n < other->count; ++n)
    for (size_t k = 0; k < o->count; ++k)
      if (meets_at(o, k, other, n)) return true;
  return false;
}

bool may_overtake_bytes(const overtaker *o, const void *address, size_t bytes, bool are_written) {
  grid_access access = whole_bytes(address, bytes, are_written);
  return !meets(o, &(overtaker){.seg = o->seg, .accesses = &access, .count = 1});
}

static bool may_overtake_kernel(const overtaker *o, const kernel_node *launch) {
  overtaker other;
  return read_overtaker(o->seg, launch, o->scratch, &other) && !meets(o, &other);
}

static bool may_overtake_list(const overtaker *o, const node *list) {
  while (list && may_overtake(o, list)) list = list->next;
  return !list;
}

bool may_overtake(const overtaker *o, const node *earlier) {
  switch (earlier->kind) {
  case NODE_KERNEL: return may_overtake_kernel(o, &earlier->kernel);
  case NODE_COPY:
    return may_overtake_bytes(o, earlier->copy.src, src_span(&earlier->copy.rows, earlier->copy.bytes), false) &&
           may_overtake_bytes(o, earlier->copy.dst, dst_span(&earlier->copy.rows, earlier->copy.bytes), true);
  case NODE_FORK:
    for (size_t b = 0; b < earlier->fork.count; ++b)
      if (!may_overtake_list(o, earlier->fork.branches[b])) return false;
    return true;
  case NODE_BRANCH:
    return may_overtake_bytes(o, earlier->branch.condition, sizeof(bool), false) &&
           may_overtake_list(o, earlier->branch.yes) && may_overtake_list(o, earlier->branch.no);
  default: return false;
  }
}
