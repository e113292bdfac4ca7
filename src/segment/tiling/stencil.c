/* Lists a loop's stages, and the memory that they touch. */
#include "segment/tiling/stencil.h"

#include "segment/footprint.h"
#include "segment/reason.h"

#include <stdlib.h>

index_box indices_of_positions(const stage *s, const index_box *positions) {
  index_box indices;
  for (int d = 0; d < DIMENSIONS; ++d) {
    indices.begin[d] = positions->begin[s->axis[d]] - s->origin[s->axis[d]];
    indices.end[d] = positions->end[s->axis[d]] - s->origin[s->axis[d]];
  }
  return indices;
}

void set_positions(const stage *s, const index_box *positions, cx_range *range) {
  const index_box indices = indices_of_positions(s, positions);
  for (int d = 0; d < DIMENSIONS; ++d) {
    range->begin_[d] = indices.begin[d];
    range->extent_[d] = box_extent(&indices, d);
  }
}

/* ---- Accesses ---- */

static bool is_in_limits(const affine *offset, const index_box *indices, int64_t *least, int64_t *greatest) {
  bool fits =
      affine_bounds(offset, indices, least, greatest) && *least > -MAX_GRID_ADDRESS && *greatest < MAX_GRID_ADDRESS;
  for (int d = 0; d < DIMENSIONS; ++d) fits &= offset->scale[d] > -MAX_GRID_SCALE && offset->scale[d] < MAX_GRID_SCALE;
  return fits;
}

static grid_access anywhere_in_allocation(const segment *seg, grid_access a, const char *pointer) {
  use whole = {.base = pointer};
  const bool in_slot = is_slot(seg, pointer);
  if (in_slot) whole = (use){.begin = (uintptr_t)seg->slots, .end = (uintptr_t)seg->slots + seg->slot_bytes};
  else seek_bounds(seg, &whole);
  const bool is_bounded = whole.bounds != BOUNDS_UNKNOWN && whole.end < (uintptr_t)MAX_GRID_ADDRESS;
  a.begin = is_bounded ? (int64_t)whole.begin : 0;
  a.end = is_bounded ? (int64_t)whole.end : 2 * MAX_GRID_ADDRESS;
  a.address = (affine){AFFINE_KNOWN, a.begin, .spreads = {{1, a.end - a.begin}}};
  return a;
}

bool goes_to_snapshot(const stage *s, const kernel_access *access) {
  const snapshot *copy = s->snapshots;
  while (copy && copy->pointer_at != access->pointer_at) copy = copy->next;
  return copy != NULL;
}

size_t place_accesses(stencil_search *search, const stage *s, const index_box *positions, grid_access *out) {
  if (box_is_empty(positions)) return 0;
  const index_box indices = indices_of_positions(s, positions);
  evaluate_terms(s->accesses, s->launch->args, &indices, search->values);
  size_t count = 0;
  for (const kernel_access *access = s->accesses->list; access < s->accesses->list + s->accesses->count; ++access) {
    const affine *offset = &search->values[access->offset];
    const char *pointer = accessed_pointer(access, s->launch->args);
    if (!pointer || offset->kind == AFFINE_NONE || goes_to_snapshot(s, access)) continue;
    grid_access *a = &out[count++];
    *a = (grid_access){access, *offset, *positions, 0, 0};
    if (!is_in_limits(offset, &indices, &a->begin, &a->end)) {
      *a = anywhere_in_allocation(search->seg, *a, pointer);
      continue;
    }
    a->begin += (intptr_t)pointer;
    a->end += (intptr_t)pointer + access->size;
    a->address.base += (intptr_t)pointer;
    for (int d = 0; d < DIMENSIONS; ++d) {
      a->address.scale[s->axis[d]] = offset->scale[d];
      a->address.base -= offset->scale[d] * s->origin[s->axis[d]];
    }
  }
  return count;
}

/* ---- Stages ---- */

/* The branches of a fork may run one after another. */
static const char *list_stages(stencil_loop *found, const node *list) {
  const char *obstacle = NULL;
  for (const node *n = list; n; n = n->next) {
    const char *own = NULL;
    if (n->kind == NODE_FORK) {
      for (size_t b = 0; b < n->fork.count && !own; ++b) own = list_stages(found, n->fork.branches[b]);
    } else if (n->kind != NODE_KERNEL) {
      own = n->kind == NODE_COPY ? "it holds a copy" : "it holds a loop or a branch";
    } else if (n->kernel.is_mark) {
      own = "a tool times its kernels";
    } else if (found->count == MAX_STAGES) {
      own = "it holds too many kernels";
    } else {
      stage *s = &found->stages[found->count++];
      *s = (stage){&n->kernel, .axis = {0, 1, 2}, .range = {.end = {1, 1, 1}}};
      if (n->kernel.kernel->rank) s->range = box_of_range(node_range(&n->kernel));
      if (!found->largest || box_volume(&s->range) > box_volume(&found->largest->range)) found->largest = s;
    }
    if (!obstacle) obstacle = own;
  }
  return obstacle;
}

/* NULL, or what is wrong with the stage. */
static const char *read_stage(stage *s) {
  if (s->launch->kernel->kind == CX_KIND_REDUCE_) return "is a reduction";
  if (s->launch->kernel->rank && node_range(s->launch)->limit_) return "has a range that is known only when it runs";
  for (int d = 0; d < DIMENSIONS; ++d)
    if (s->range.begin[d] <= -MAX_GRID_POSITION || s->range.end[d] >= MAX_GRID_POSITION) return "has too large indices";
  const kernel_effects *seen = effects_of_kernel(s->launch->kernel);
  if (seen->doubt) return seen->doubt;
  s->accesses = &seen->accesses;
  for (const kernel_access *access = s->accesses->list; access < s->accesses->list + s->accesses->count; ++access) {
    if (access->is_atomic) return "has atomic updates, whose order could change a result";
    if ((uintptr_t)accessed_pointer(access, s->launch->args) >= (uintptr_t)MAX_GRID_ADDRESS)
      return "has too high addresses";
  }
  return NULL;
}

static bool read_stages(stencil_search *search) {
  size_t most_terms = 1;
  EACH_STAGE(s, search->loop) {
    const char *flaw = read_stage(s);
    if (flaw) search->obstacle = reason_for_doubt(search->memory, s->launch->kernel, flaw);
    s->in_core = flaw ? NULL : arena_alloc(search->memory, (s->accesses->count + 1) * sizeof *s->in_core);
    if (!s->in_core) return false;
    if (s->accesses->term_count > most_terms) most_terms = s->accesses->term_count;
  }
  search->values = arena_alloc(search->memory, most_terms * sizeof *search->values);
  if (!search->values) return false;
  EACH_STAGE(s, search->loop) s->access_count = place_accesses(search, s, &s->range, s->in_core);
  return true;
}

/* Counts each byte once, of the accesses that sweep the grid. */
static int64_t bytes_touched(stencil_loop *loop) {
  int64_t total = 0;
  for (int64_t counted_to = 0;;) {
    const grid_access *next = NULL;
    EACH_STAGE(s, loop)
    EACH_ACCESS(a, s)
    if (a->address.scale[1] && a->end > counted_to && (!next || a->begin < next->begin)) next = a;
    if (!next) return total;
    total += next->end - (next->begin > counted_to ? next->begin : counted_to);
    counted_to = next->end;
  }
}

const stencil_loop *find_stencil_loop(const segment *seg, const loop_node *loop, stencil_needs needs, arena *memory,
                                      const char **obstacle) {
  enum { MAX_POSITION_BYTES = 512 }; /* a smaller grid is not even read */
  stencil_loop listed;
  listed.count = 0;
  listed.largest = NULL;
  const char *misfit = list_stages(&listed, loop->tail);
  *obstacle = NULL;
  if (loop->condition || !listed.largest || listed.largest->launch->kernel->rank < 2 ||
      box_volume(&listed.largest->range) < needs.least_bytes / MAX_POSITION_BYTES)
    return NULL;
  *obstacle = misfit;
  stencil_loop *found = misfit ? NULL : arena_alloc(memory, sizeof *found);
  if (!found) return NULL;
  *found = listed;
  found->largest = found->stages + (listed.largest - listed.stages);
  stencil_search search = {seg, memory, found, NULL, NULL, needs};
  const bool is_read = read_stages(&search);
  found->bytes = is_read ? bytes_touched(found) : 0;
  const bool is_found =
      is_read && found->bytes > needs.least_bytes && find_snapshots(&search, loop) && find_cores(&search);
  *obstacle = search.obstacle;
  return is_found ? found : NULL;
}
