#include "backend/gpu/persistent/touches.h"

#include "backend/gpu/device/abi.h"
#include "backend/gpu/tuning.h"
#include "backend/memory.h"
#include "base/heap.h"
#include "segment/fuse.h"

enum { MAX_TOUCHES = 384, MAX_CELL_BYTES = 16 };

typedef struct lister {
  const segment *seg;
  touch_list *list;
  bool has_failed;
} lister;

static void add(lister *l, const touch *t) {
  l->has_failed |= l->list->end == l->list->begin + MAX_TOUCHES;
  if (!l->has_failed) *l->list->end++ = *t;
}

static void add_bytes(lister *l, toucher by, const void *p, size_t bytes, bool writes) {
  const use u = {.base = p,
                 .begin = (uintptr_t)p,
                 .end = (uintptr_t)p + bytes,
                 .role = ROLE_LIMIT, /* whose bounds are exact */
                 .bounds = BOUNDS_KNOWN,
                 .writes = writes};
  if (p) add(l, &(touch){.use = u, .by = by, .bytes = bytes, .array = -1});
}

/* ---- Kernels ---- */

static bool is_aligned_element(const touch *t) {
  const use *u = &t->use;
  uint64_t steps = (uint64_t)u->low;
  for (int d = 0; d < DIMENSIONS; ++d) {
    if (u->scale[d] < INT32_MIN || u->scale[d] > INT32_MAX) return false;
    steps |= (uint64_t)u->scale[d];
  }
  return u->is_own && (size_t)(u->high - u->low) == t->bytes && t->bytes && MAX_CELL_BYTES % t->bytes == 0 &&
         steps % t->bytes == 0;
}

static void note_site(touch *t, const movable_code *code, const kernel_access *access) {
  const cx_range *range = node_range(t->step);
  t->site = access->site;
  t->always_writes = code->sites[t->site].always_writes;
  t->is_cell = code->sites[t->site].can_move && !t->is_atomic && !range->limit_ && range_most(range) > 1 &&
               is_aligned_element(t);
}

static bool is_same_cell(const touch *a, const touch *b) {
  return a->is_cell && b->is_cell && a->use.low == b->use.low && a->bytes == b->bytes &&
         memcmp(a->use.scale, b->use.scale, sizeof a->use.scale) == 0 &&
         same_range(node_range(a->step), node_range(b->step));
}

/* A site moves as a whole. */
static void keep_mixed_sites(touch *first, const touch *end) {
  for (touch *t = first; t < end; ++t)
    for (const touch *other = first; other < end && t->is_cell; ++other)
      if (other->site == t->site) t->is_cell = is_same_cell(t, other);
}

/* An array that is only read, and is too long to be held among the scalars, matters only where it meets a write. */
static bool bound_for_now(const segment *seg, use *u) {
  return !u->writes && seg->find_allocation(seg->scheduler, u->base, &u->begin, &u->end) &&
         u->end - u->begin > HELD_SCALAR_BYTES;
}

static void bound_touch(const segment *seg, touch *t) {
  use *u = &t->use;
  if (u->bounds == BOUNDS_KNOWN) return;
  if (is_slot(seg, u->base)) {
    u->begin = (uintptr_t)seg->slots;
    u->end = u->begin + seg->slot_bytes;
    u->bounds = BOUNDS_KNOWN;
  } else if (bound_for_now(seg, u)) {
    u->bounds = BOUNDS_KNOWN;
    t->may_reach_back = true;
  } else {
    seek_bounds(seg, u);
  }
}

static bool stays_in_our_memory(const segment *seg, const use *u) {
  if (u->bounds != BOUNDS_KNOWN) return false;
  if (is_slot(seg, (const void *)u->begin)) return is_slot(seg, (const void *)(u->end - 1));
  const size_t room = memory_room_at((const void *)u->begin);
  return room != SIZE_MAX && u->end - u->begin <= room;
}

/* A pointer to the start of one allocation may be meant as the end of another, which only the driver knows. cx_alloc
 * leaves a gap after each of its own, so a loop that writes only to those and to slots need not ask. */
static void finish_bounds(const segment *seg, const touch_list *list) {
  touch *t = list->begin;
  while (t < list->end && !t->may_reach_back) ++t;
  if (t == list->end) return;
  const touch *other = list->begin;
  while (other < list->end && (!other->use.writes || stays_in_our_memory(seg, &other->use))) ++other;
  if (other == list->end) return;
  for (; t < list->end; ++t) {
    if (!t->may_reach_back) continue;
    t->use.bounds = BOUNDS_NOT_SOUGHT;
    seek_bounds(seg, &t->use);
  }
}

static void add_accesses(lister *l, const kernel_node *step, const node *group_start) {
  const bool is_pass = step->kernel->rank > 0;
  const movable_code *code = is_pass && !choose_team_code(step) ? movable_code_of_kernel(step->kernel) : NULL;
  const kernel_accesses *seen = code ? &code->accesses : &effects_of_kernel(step->kernel)->accesses;
  affine *values = heap_alloc((seen->term_count + 1) * sizeof *values);
  l->has_failed |= !values;
  if (!values) return;
  const index_box box = box_of_kernel(step->kernel, node_range(step));
  evaluate_terms(seen, step->args, &box, values);
  touch *first = l->list->end;
  const kernel_node without_slots = {.kernel = step->kernel, .args = step->args};
  for (const kernel_access *a = seen->list; a < seen->list + seen->count; ++a) {
    touch t = {.use = argument_use(&without_slots, a, &values[a->offset], &box),
               .by = is_pass ? BY_PASS : BY_LEADER,
               .bytes = (size_t)a->size,
               .step = step,
               .group = group_start,
               .struct_alignment = a->struct_alignment,
               .is_atomic = a->is_atomic,
               .array = -1};
    if (!t.use.base || values[a->offset].kind == AFFINE_NONE) continue; /* NULL is an optional array */
    t.use.is_own &= is_pass;
    bound_touch(l->seg, &t);
    if (code) note_site(&t, code, a);
    add(l, &t);
  }
  keep_mixed_sites(first, l->list->end);
  /* Even a store that is never reached lends its pointer to the later kernels of the pass, past any held scalar. */
  for (const kernel_access *a = seen->list; is_pass && a < seen->list + seen->count; ++a)
    if (a->writes && values[a->offset].kind == AFFINE_NONE)
      add_bytes(l, BY_PASS, accessed_pointer(a, step->args), 0, true);
  heap_free(values);
}

static void add_kernel(lister *l, const kernel_node *step, const node *group_start) {
  const kernel_info *kernel = step->kernel;
  const kernel_effects *effects = effects_of_kernel(kernel);
  l->has_failed |= effects->doubt || effects->uses_volatile || effects->prints || effects->has_device_code ||
                   step->is_mark || step->can_fail;
  if (l->has_failed) return;
  if (!kernel->rank || range_most(node_range(step))) add_accesses(l, step, group_start);
  for (size_t k = 0; kernel->results[k].name; ++k)
    add_bytes(l, BY_LEADER, step->results[k], type_size(kernel->results[k].type), true);
  if (kernel->rank) add_bytes(l, BY_CONTROL, node_range(step)->limit_, sizeof(int64_t), false);
}

static void add_group(lister *l, const group *g) {
  /* Such teams take the block memory. */
  l->has_failed |= g->team && (g->team->memory_bytes || g->team->lanes > USUAL_LANES);
  size_t bytes = 0;
  bool are_narrow = true; /* and so aligned to 8 bytes at most */
  for (const node *n = g->first; n != g->after; n = n->next) {
    add_kernel(l, &n->kernel, g->first);
    size_t end = 0;
    for (const field_info *sum = n->kernel.kernel->results; sum->name; ++sum) {
      are_narrow &= type_size(sum->type) <= sizeof(uint64_t);
      end = sum->offset + type_size(sum->type);
    }
    bytes += round_up(end, sizeof(uint64_t));
  }
  if (!are_narrow) bytes = g->sums_bytes;
  if (bytes > l->list->most_sums_bytes) l->list->most_sums_bytes = bytes;
}

/* ---- Other nodes ---- */

bool leader_copies(const segment *seg, const copy_node *copy) {
  return (is_slot(seg, copy->dst) || is_slot(seg, copy->src)) && copy->bytes <= MAX_LEADER_COPY_BYTES;
}

static void add_copy(lister *l, const copy_node *copy) {
  const toucher by = leader_copies(l->seg, copy) ? BY_LEADER : BY_COPY;
  add_bytes(l, by, copy->src, src_span(&copy->rows, copy->bytes), false);
  add_bytes(l, by, copy->dst, dst_span(&copy->rows, copy->bytes), true);
}

static void add_list(lister *l, const node *n);

/* For a list that may never run. */
static void add_optional_list(lister *l, const node *n) {
  touch *first = l->list->end;
  add_list(l, n);
  for (touch *t = first; t < l->list->end; ++t) t->always_writes = false;
}

static void add_loop(lister *l, const loop_node *loop, bool is_inner) {
  if (loop->round_is_read) add_bytes(l, BY_LEADER, loop->round, sizeof *loop->round, true);
  add_list(l, loop->head);
  add_bytes(l, BY_CONTROL, loop->condition, sizeof *loop->condition, false);
  if (is_inner && loop->condition) add_optional_list(l, loop->tail);
  else add_list(l, loop->tail);
}

static void add_branch(lister *l, const branch_node *branch) {
  add_bytes(l, BY_CONTROL, branch->condition, sizeof *branch->condition, false);
  add_optional_list(l, branch->yes);
  add_optional_list(l, branch->no);
}

static void add_list(lister *l, const node *n) {
  while (n && !l->has_failed) {
    const group g = n->kind == NODE_KERNEL ? group_at(n, true) : (group){.after = n->next};
    switch (n->kind) {
    case NODE_KERNEL: add_group(l, &g); break;
    case NODE_COPY: add_copy(l, &n->copy); break;
    case NODE_FORK:
      for (size_t k = 0; k < n->fork.count; ++k) add_list(l, n->fork.branches[k]);
      break;
    case NODE_LOOP: add_loop(l, &n->loop, true); break;
    case NODE_BRANCH: add_branch(l, &n->branch); break;
    case NODE_TILES:
    case NODE_FOREIGN: l->has_failed = true; break;
    }
    n = g.after;
  }
}

bool list_touches(const segment *seg, const loop_node *loop, touch_list *list) {
  touch *room = heap_alloc(MAX_TOUCHES * sizeof *room);
  *list = (touch_list){room, room, 0};
  lister l = {seg, list, !list->begin};
  if (!l.has_failed) add_loop(&l, loop, false);
  if (!l.has_failed) finish_bounds(seg, list);
  for (touch *t = list->begin; t < list->end && !l.has_failed; ++t)
    for (const touch *first = list->begin; t->is_cell && !t->first_of_cell; ++first)
      if (is_same_cell(first, t)) t->first_of_cell = first;
  return !l.has_failed;
}

/* ---- Questions ---- */

bool may_overlap(const segment *seg, const touch *a, const touch *b) {
  if (a->use.bounds != BOUNDS_KNOWN || b->use.bounds != BOUNDS_KNOWN) return true;
  if (a->use.end <= b->use.begin || b->use.end <= a->use.begin) return false;
  use first = a->use, second = b->use;
  first.writes = true;
  first.is_own = first.is_own && second.is_own && same_range(node_range(a->step), node_range(b->step));
  if (first.is_own ? first.low < second.high && second.low < first.high : first.base == second.base) return true;
  const index_box box = first.is_own ? box_of_range(node_range(a->step)) : (index_box){{0}, {0}};
  return uses_conflict(seg, &box, &first, &second);
}

bool is_device_memory(const segment *seg, const void *base, uintptr_t begin, uintptr_t end) {
  uintptr_t first = (uintptr_t)seg->slots, last = first + seg->slot_bytes;
  if (!is_slot(seg, base) && (memory_locate(seg->scheduler, base) != MEMORY_DEVICE ||
                              !seg->find_allocation(seg->scheduler, base, &first, &last)))
    return false;
  return first <= begin && end <= last;
}
