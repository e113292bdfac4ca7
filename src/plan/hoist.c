/* Moves the range kernels of one group up to an earlier group. */
#include "plan/reorder.h"

#include "backend/scheduler.h"
#include "segment/footprint.h"
#include "segment/overtaking.h"

/* Before a run-once kernel, a GPU starts only the threads that it can hold at once, which are about this many. */
enum { MAX_ITERATIONS_BEFORE_RUN_ONCE = 1 << 18 };

void add_to_trail(trail *t, passage p) {
  if (t->count == MAX_TRAIL) memmove(t->passed, t->passed + 1, (size_t)--t->count * sizeof p);
  t->passed[t->count++] = p;
}

/* ---- Groups ---- */

typedef struct group_draft {
  const kernel_node *kernels[MAX_FUSED_KERNELS];
  size_t count; /* may exceed the room */
} group_draft;

static void add_to_draft(group_draft *d, const node *first, const node *end) {
  for (const node *n = first; n && n != end; n = n->next, ++d->count)
    if (d->count < MAX_FUSED_KERNELS) d->kernels[d->count] = &n->kernel;
}

static bool is_one_group(const reordering *r, const group_draft *d) {
  return d->count <= MAX_FUSED_KERNELS && kernels_can_fuse(&r->planned->segment, d->kernels, d->count);
}

static bool can_join(const reordering *r, node *destination, node *first) {
  const node *run_once = last_range_kernel(destination)->next;
  group_draft d = {.count = 0};
  add_to_draft(&d, destination, run_once);
  add_to_draft(&d, first, last_range_kernel(first)->next);
  add_to_draft(&d, run_once, after_group(destination));
  return is_one_group(r, &d);
}

/* Saves the launch of the run-once kernels that follow a group, where the group can cheaply find its own end. */
static void take_in_run_once_kernels(const reordering *r, node *group) {
  node *next = after_group(group);
  if (!next || next->kind != NODE_KERNEL || is_range_kernel(next)) return;
  bool is_cheap = !is_range_kernel(group) || range_most(node_range(&group->kernel)) <= MAX_ITERATIONS_BEFORE_RUN_ONCE;
  for (const node *n = group; n && n != next; n = n->next) is_cheap |= n->kernel.kernel->kind != CX_KIND_FOR_;
  group_draft d = {.count = 0};
  add_to_draft(&d, group, after_group(next));
  if (!is_cheap || !is_one_group(r, &d)) return;
  next->kernel.fused = true;
  next->kernel.barrier_reason = NULL;
}

/* ---- The proof ---- */

/* Whether the kernels leave nothing behind but their results, which only later steps of their round can see. */
static bool only_reduce(const node *first, const node *end) {
  for (const node *n = first; n != end; n = n->next) {
    if (n->kernel.kernel->kind != CX_KIND_REDUCE_) return false;
    const kernel_accesses *seen = &effects_of_kernel(n->kernel.kernel)->accesses;
    for (size_t k = 0; k < seen->count; ++k)
      if (seen->list[k].writes) return false;
  }
  return true;
}

static bool is_sent_by_a_loop(const reordering *r, const void *slot) {
  for (const loop_results *sent = r->lowering->sent_by_loops; sent; sent = sent->next)
    for (const item *v = sent->values.items; v && v < sent->values.items + sent->values.count; ++v)
      if (!v->is_incoming && r->planned->segment.slots + v->at == slot) return true;
  return false;
}

/* Whether a reduction may run for a round that then never comes. On a CPU even arithmetic leaves traces: it may trap,
 * raise a floating-point flag or set errno. */
static bool may_run_in_vain(const reordering *r, const overtaker *o, const kernel_node *launch) {
  if (!scheduler_is_device(r->planned->segment.scheduler)) return false;
  for (size_t k = 0; launch->kernel->results[k].name; ++k)
    if (is_sent_by_a_loop(r, launch->results[k])) return false;
  return is_safe_on_any_data(o);
}

static bool may_overtake_passage(const overtaker *o, const passage *p) {
  if (p->kind == PASSED_ROUND_END) return may_overtake_bytes(o, p->slot, sizeof(int64_t), true);
  if (p->kind == PASSED_TEST) return may_overtake_bytes(o, p->slot, sizeof(bool), false);
  const node *n = p->first, *end = after_group(n);
  while (n != end && may_overtake(o, n)) n = n->next;
  return n == end;
}

static bool may_move_to(const reordering *r, const trail *t, int place, const kernel_node *launch, arena *scratch) {
  overtaker o;
  if (!read_overtaker(&r->planned->segment, launch, scratch, &o)) return false;
  for (int k = t->count - 1; k > place; --k)
    if (!may_overtake_passage(&o, &t->passed[k]) || (t->passed[k].may_leave && !may_run_in_vain(r, &o, launch)))
      return false;
  node *destination = t->passed[place].first;
  for (const node *n = last_range_kernel(destination)->next, *end = after_group(destination); n != end; n = n->next)
    if (!may_overtake(&o, n)) return false;
  return true;
}

static bool has_range_of(const node *n, const node *other) {
  return is_range_kernel(n) && same_range(node_range(&n->kernel), node_range(&other->kernel));
}

int find_destination(const reordering *r, const trail *t, node *first) {
  if (!is_range_kernel(first)) return -1;
  int place = t->count - 1;
  bool leaves_its_round = false;
  for (; place >= 0 && !has_range_of(t->passed[place].first, first); --place)
    leaves_its_round |= t->passed[place].kind != PASSED_NODE;
  if (place < 0 || t->passed[place].first == first) return -1;
  /* A stop may end a loop after any round, so the next must have left no trace. And a kernel that writes, and has not
   * fused with the group just before it, nearly always needs that group's result: the proof would be wasted. */
  const node *end = last_range_kernel(first)->next;
  if ((leaves_its_round || place == t->count - 1) && !only_reduce(first, end)) return -1;
  bool is_proved = can_join(r, t->passed[place].first, first);
  arena scratch = {0};
  for (const node *n = first; n != end && is_proved; n = n->next)
    is_proved = may_move_to(r, t, place, &n->kernel, &scratch);
  arena_free(&scratch);
  return is_proved ? place : -1;
}

/* ---- The move ---- */

node *lift_kernels(const reordering *r, node **link, node *before) {
  node *first = *link, *last = last_range_kernel(first), *next = last->next;
  *link = next;
  last->next = NULL;
  first->kernel.barrier_reason = NULL;
  if (next && next->kind == NODE_KERNEL) {
    next->kernel.fused = false;
    next->kernel.barrier_reason = before ? "the kernel before it has been moved up" : NULL;
  }
  if (before) take_in_run_once_kernels(r, before);
  return first;
}

void join_kernels(const reordering *r, node *destination, node *kernels, const char *remark) {
  node *ahead = last_range_kernel(destination), *last = last_range_kernel(kernels);
  kernels->kernel.fused = true;
  for (const node *n = kernels; n; n = n->next) add_remark(r, n, remark);
  last->next = ahead->next;
  ahead->next = kernels;
  take_in_run_once_kernels(r, destination);
}
