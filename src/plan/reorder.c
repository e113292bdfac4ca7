/* Looks for kernels to move up: in each list, and from the start of a loop's round to the end of the round before.
 * The second rotates the loop. With R for a reduction, and G for the group that it joins:
 *
 *   repeat n times { R; ...; G }      becomes   R; repeat n - 1 times { ...; G+R }; ...; G
 *   while (R; test) { ...; G }        becomes   R; while (test) { ...; G+R }
 *   do { R; ...; G } until (test)     becomes   R; do { ...; G+R } until (test), on a device, if R is harmless */
#include "plan/reorder.h"

#include "plan/lower_parts.h"
#include "sender/swap.h"

enum {
  MIN_ROTATED_ROUNDS = 3, /* so that the loop still looks for a stop after its first round */
  MAX_COPIED_NODES = 32   /* a longer round gains little from one sweep, and its copy would be slow to compile */
};

/* ---- The way through a round ---- */

/* Where the value in `slot` at the end of `list` came from, as far back as the list's own copies go. */
static const void *origin_of(const node *list, const void *slot) {
  for (const node *n = list; n; n = n->next)
    if (n->kind == NODE_COPY && n->copy.dst == slot) return n->copy.src;
  return slot;
}

/* A tested loop that renames has its later rounds in one arm of a branch, whose other arm ends the loop. Returns the
 * first, if `n` is such a branch. `*condition` decides the loop at the end of the list, and is moved on to the arm. */
static node **arm_that_goes_on(const loop_node *loop, node *n, const void **condition) {
  if (!loop || n->kind != NODE_BRANCH) return NULL;
  for (const node *later = n->next; later; later = later->next)
    if (later->kind != NODE_COPY) return NULL;
  const void *merged = origin_of(n->next, *condition);
  if (origin_of(loop->exit_on ? n->branch.yes : n->branch.no, merged) != n->branch.condition) return NULL;
  *condition = merged;
  return loop->exit_on ? &n->branch.no : &n->branch.yes;
}

static void pass_node(trail *t, node *n) {
  if (n->kind == NODE_LOOP) t->count = 0;
  else add_to_trail(t, (passage){.kind = PASSED_NODE, .first = n});
}

/* Moves up what it can, and leaves the list on the trail. If the list is the head of `loop`, and the slot `condition`
 * decides that loop, it follows the way on which the loop goes on, and returns whether that is certain by then. */
static bool hoist_along(const reordering *r, node **link, trail *t, const loop_node *loop, const void *condition) {
  bool goes_on = false;
  node *before = NULL;
  while (*link) {
    node *n = *link;
    const int place = find_destination(r, t, n);
    if (place >= 0) {
      node *destination = t->passed[place].first;
      join_kernels(r, destination, lift_kernels(r, link, before == destination ? NULL : before), "moved up");
      if (before) link = link_after_group(before);
      continue;
    }
    node **arm = arm_that_goes_on(loop, n, &condition);
    if (arm) {
      add_to_trail(t, (passage){.kind = PASSED_TEST, .slot = n->branch.condition, .may_leave = true});
      goes_on = hoist_along(r, arm, t, loop, condition) || origin_of(*arm, condition) == n->branch.condition;
    } else {
      pass_node(t, n);
    }
    before = n->kind == NODE_KERNEL ? n : NULL;
    link = link_after_group(n);
  }
  return goes_on;
}

/* ---- Rotation ---- */

/* What a loop leaves in the slot of its round is up to the back end. */
static node **insert_round_number(const reordering *r, const loop_node *loop, node **link) {
  cx_sender *setting = scaled_round(0, loop->count);
  const kernel_info *kernel = setting->kind == SENDER_KERNEL ? setting->kernel : NULL;
  char *args = kernel ? arena_alloc_aligned(r->lowering->memory, kernel->args_size, kernel->args_align) : NULL;
  if (args) memcpy(args, sender_data(setting), kernel->args_size);
  cx_unref(setting);
  r->lowering->out_of_memory |= !args;
  if (!args) return link;
  node setter = {.kind = NODE_KERNEL, .kernel = {.kernel = kernel, .args = args}};
  for (unsigned k = 0; kernel->params[k].name; ++k) {
    if (!kernel->params[k].is_pointer) continue;
    memcpy(args + kernel->params[k].offset, (const void *)&loop->round, sizeof loop->round);
    setter.kernel.outputs |= UINT64_C(1) << k;
  }
  return insert_copy(r, &setter, link);
}

/* No round follows the last, so that one must not end with the next one's reductions. */
static void peel_last_round(const reordering *r, node *n) {
  --n->loop.count;
  insert_copy(r, n->loop.tail, n->loop.round_is_read ? insert_round_number(r, &n->loop, &n->next) : &n->next);
  add_remark(r, n, "and once more below");
}

static bool can_peel(const loop_node *loop) {
  return loop->count >= MIN_ROTATED_ROUNDS && count_nodes(loop->tail, MAX_COPIED_NODES) <= MAX_COPIED_NODES;
}

static int find_round_end(const trail *t) {
  int k = t->count - 1;
  while (k >= 0 && t->passed[k].kind != PASSED_ROUND_END) --k;
  return k;
}

/* `*at` is the loop, and `t` ends with the end of a round, and what of the next comes before `*link`. */
static bool rotate_from(const reordering *r, node **at, node **link, trail *t, const void *condition) {
  node *loop = *at, *before = NULL;
  for (; *link && find_round_end(t) > 0; link = link_after_group(*link)) {
    const int place = find_destination(r, t, *link);
    if (place >= 0 && place < find_round_end(t) && (loop->loop.condition || can_peel(&loop->loop))) {
      node *kernels = lift_kernels(r, link, before);
      if (!loop->loop.condition) peel_last_round(r, loop);
      insert_copy(r, kernels, at);
      for (const node *n = *at; n != loop; n = n->next) add_remark(r, n, "for the first round");
      join_kernels(r, t->passed[place].first, kernels, "for the next round");
      return true;
    }
    node **arm = condition ? arm_that_goes_on(&loop->loop, *link, &condition) : NULL;
    if (arm) {
      add_to_trail(t, (passage){.kind = PASSED_TEST, .slot = (*link)->branch.condition, .may_leave = true});
      return rotate_from(r, at, arm, t, condition);
    }
    pass_node(t, *link);
    before = (*link)->kind == NODE_KERNEL ? *link : NULL;
  }
  return false;
}

/* ---- The whole segment ---- */

/* Such a round may be tiled, which saves far more. */
static bool only_sweeps(const node *list) {
  for (const node *n = list; n; n = n->next) {
    if (n->kind == NODE_KERNEL ? n->kernel.kernel->kind == CX_KIND_REDUCE_ : n->kind != NODE_FORK) return false;
    for (size_t b = 0; n->kind == NODE_FORK && b < n->fork.count; ++b)
      if (!only_sweeps(n->fork.branches[b])) return false;
  }
  return true;
}

static void reorder_inside(const reordering *r, node **list);

static void reorder_list(const reordering *r, node **list) {
  reorder_inside(r, list);
  trail t;
  t.count = 0;
  hoist_along(r, list, &t, NULL, NULL);
}

static void reorder_loop(const reordering *r, node **at) {
  loop_node *loop = &(*at)->loop;
  if (!loop->condition && only_sweeps(loop->tail)) return;
  reorder_inside(r, &loop->head);
  reorder_inside(r, &loop->tail);
  trail t;
  t.count = 0;
  const bool goes_on = hoist_along(r, &loop->head, &t, loop, loop->condition);
  const passage test = {.kind = PASSED_TEST, .slot = loop->condition, .may_leave = !goes_on};
  if (loop->condition) add_to_trail(&t, test);
  hoist_along(r, &loop->tail, &t, NULL, NULL);
  add_to_trail(&t, (passage){.kind = PASSED_ROUND_END, .slot = loop->round});
  if (rotate_from(r, at, &loop->head, &t, loop->condition)) return;
  if (loop->condition) add_to_trail(&t, test);
  rotate_from(r, at, &loop->tail, &t, NULL);
}

/* Recurses as deep as fusion does. */
static void reorder_inside(const reordering *r, node **list) {
  for (node **link = list; *link && !r->lowering->out_of_memory;) {
    node *n = *link;
    const node *next = n->next;
    if (n->kind == NODE_LOOP) reorder_loop(r, link);
    if (n->kind == NODE_BRANCH) {
      reorder_list(r, &n->branch.yes);
      reorder_list(r, &n->branch.no);
    }
    for (size_t b = 0; n->kind == NODE_FORK && b < n->fork.count; ++b) reorder_list(r, &n->fork.branches[b]);
    while (*link != next) link = &(*link)->next;
  }
}

void reorder_segment(lowering *l, planned_segment *s) { reorder_list(&(reordering){l, s}, &s->segment.first); }
