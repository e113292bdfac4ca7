#include "segment/fuse.h"

#include "segment/footprint.h"
#include "segment/reason.h"

#include <string.h>

/* A GPU takes 4 KiB of arguments, with those of the back end. */
enum { MAX_GROUP_ARGUMENT_BYTES = 3072, MAX_GROUP_USES = 160 };

static const char group_is_full[] = "the group before it is full";

/* The kernels since the last barrier. */
typedef struct fused_group {
  const segment *seg;
  const kernel_node *first;
  size_t kernels, argument_bytes;
  bool reduces, runs_once, can_fail;
  bool first_is_listed; /* a kernel is not even parsed until another could join it */
  size_t use_count;
  use uses[MAX_GROUP_USES];
} fused_group;

static bool is_run_once(const kernel_node *launch) { return launch->kernel->kind == CX_KIND_THEN_; }

static size_t argument_bytes(const kernel_node *launch) {
  return launch->kernel->args_size + launch->kernel->args_align + field_count(launch->kernel->results) * sizeof(void *);
}

static void count_member(fused_group *g, const kernel_node *launch) {
  ++g->kernels;
  g->argument_bytes += argument_bytes(launch);
  g->reduces |= launch->kernel->kind == CX_KIND_REDUCE_;
  g->runs_once |= is_run_once(launch);
  g->can_fail = launch->can_fail;
}

static void start_group(fused_group *g, const kernel_node *first) {
  g->first = first;
  g->kernels = g->argument_bytes = g->use_count = 0;
  g->reduces = g->runs_once = g->first_is_listed = false;
  count_member(g, first);
}

bool same_range(const cx_range *a, const cx_range *b) {
  return a->rank_ == b->rank_ && a->limit_ == b->limit_ && memcmp(a->begin_, b->begin_, sizeof a->begin_) == 0 &&
         memcmp(a->extent_, b->extent_, sizeof a->extent_) == 0;
}

/* Here and below, the result is NULL on success, else the reason for the barrier. */
static const char *add_uses(fused_group *g, const kernel_node *launch, arena *memory) {
  const kernel_effects *seen = effects_of_kernel(launch->kernel);
  if (seen->doubt) return reason_for_doubt(memory, launch->kernel, seen->doubt);
  use *added = g->uses + g->use_count;
  const use *end = list_uses(g->seg, launch, &seen->accesses, added, g->uses + MAX_GROUP_USES);
  if (!end) return group_is_full;
  const index_box box = box_of_range(node_range(launch));
  for (use *earlier = g->uses; earlier < added; ++earlier)
    for (use *later = added; later < end; ++later)
      if (uses_conflict(g->seg, &box, earlier, later)) return reason_for_conflict(memory, earlier, later);
  g->use_count = (size_t)(end - g->uses);
  return NULL;
}

static const char *prove_range_kernel(fused_group *g, const kernel_node *launch, arena *memory) {
  if (g->runs_once) return "it follows a run-once kernel";
  if (!same_range(node_range(g->first), node_range(launch))) return "its range differs from the one before";
  const char *reason = g->first_is_listed ? NULL : add_uses(g, g->first, memory);
  g->first_is_listed = true;
  return reason ? reason : add_uses(g, launch, memory);
}

/* After a failure the group must be started again. */
static const char *try_to_join(fused_group *g, const kernel_node *launch, arena *memory) {
  if (g->kernels == MAX_FUSED_KERNELS || g->argument_bytes + argument_bytes(launch) > MAX_GROUP_ARGUMENT_BYTES)
    return group_is_full;
  if (g->can_fail && is_run_once(launch)) return "the kernel before it can fail";
  const char *reason = NULL;
  if (g->first->kernel->array_accumulators)
    reason = "the totals of an array accumulator are stored in a step of their own";
  else if (!is_run_once(launch)) reason = prove_range_kernel(g, launch, memory);
  /* A reduction already finds out which block ends last. Anything else would pay for that. */
  else if (!g->reduces && !g->runs_once) reason = "a run-once kernel joins only a group with a reduction";
  if (!reason) count_member(g, launch);
  return reason;
}

static void mark_groups(fused_group *g, node *list, arena *memory) {
  bool follows_kernel = false;
  for (node *n = list; n; n = n->next) {
    if (n->kind == NODE_KERNEL) {
      n->kernel.barrier_reason = follows_kernel ? try_to_join(g, &n->kernel, memory) : NULL;
      n->kernel.fused = follows_kernel && !n->kernel.barrier_reason;
      if (!n->kernel.fused) start_group(g, &n->kernel);
    }
    follows_kernel = n->kind == NODE_KERNEL;
  }
}

/* Puts the range kernels of all branches before their run-once kernels, each branch in its own order.
 * Returns how many there are, or 0 if they cannot be ordered so or are too many for a group. */
static size_t order_branches(const fork_node *fork, node *order[MAX_FUSED_KERNELS]) {
  size_t count = 0;
  for (size_t b = 0; b < fork->count; ++b) {
    bool after_run_once = false;
    for (node *n = fork->branches[b]; n; n = n->next) {
      if (n->kind != NODE_KERNEL || count == MAX_FUSED_KERNELS) return 0;
      if (after_run_once && !is_run_once(&n->kernel)) return 0;
      after_run_once = is_run_once(&n->kernel);
      size_t at = count++;
      for (; !after_run_once && at > 0 && is_run_once(&order[at - 1]->kernel); --at) order[at] = order[at - 1];
      order[at] = n;
    }
  }
  return count;
}

/* A kernel with too few iterations for all threads may still be slow, and is then better off beside the others. */
static bool would_idle_threads(const segment *seg, const fork_node *fork) {
  for (size_t b = 0; b < fork->count && fork->count > 1 && seg->threads > 1; ++b) {
    const node *first = fork->branches[b];
    if (first && (is_run_once(&first->kernel) || range_most(node_range(&first->kernel)) < seg->threads)) return true;
  }
  return false;
}

/* For the same reason, the fork keeps the run-once kernels if several branches have them. Returns how many it keeps. */
static size_t keep_run_once_kernels(const segment *seg, fork_node *fork) {
  size_t kept = 0, keepers = 0;
  for (size_t b = 0; b < fork->count && seg->threads > 1; ++b) {
    node **branch = &fork->branches[b];
    while (*branch && !is_run_once(&(*branch)->kernel)) *branch = (*branch)->next;
    keepers += *branch != NULL;
    for (const node *n = *branch; n; n = n->next) ++kept;
  }
  return keepers > 1 ? kept : 0;
}

/* Returns the branches as one list that stands in for the fork, or NULL if they are not one group. */
static node *merge_branches(fused_group *g, node *whole) {
  fork_node *fork = &whole->fork;
  node *order[MAX_FUSED_KERNELS];
  size_t count = order_branches(fork, order);
  if (count == 0 || would_idle_threads(g->seg, fork)) return NULL;
  start_group(g, &order[0]->kernel);
  for (size_t k = 1; k < count; ++k)
    if (try_to_join(g, &order[k]->kernel, NULL)) return NULL;
  /* In a list, a failure would skip the other branches. */
  for (size_t k = 0; k + 1 < count; ++k)
    if (effects_of_kernel(order[k]->kernel.kernel)->can_fail) return NULL;
  const size_t kept = keep_run_once_kernels(g->seg, fork);
  node *rest = kept ? whole : whole->next;
  count -= kept;
  for (size_t k = 0; k < count; ++k) order[k]->next = k + 1 < count ? order[k + 1] : rest;
  return order[0];
}

/* Recurses at most MAX_SEGMENT_DEPTH deep, and under a profiler once more for each open region. */
static void fuse_list(fused_group *g, node **list, arena *memory) {
  for (node **link = list; *link; link = &(*link)->next) {
    node *n = *link;
    if (n->kind == NODE_LOOP) {
      fuse_list(g, &n->loop.head, memory);
      fuse_list(g, &n->loop.tail, memory);
    } else if (n->kind == NODE_BRANCH) {
      fuse_list(g, &n->branch.yes, memory);
      fuse_list(g, &n->branch.no, memory);
    } else if (n->kind == NODE_FORK) {
      for (size_t b = 0; b < n->fork.count; ++b) fuse_list(g, &n->fork.branches[b], memory);
      node *merged = n->fork.region || n->fork.edges ? NULL : merge_branches(g, n);
      if (merged) *link = merged;
    }
  }
  mark_groups(g, *list, memory);
}

bool kernels_can_fuse(const segment *seg, const kernel_node *const *kernels, size_t count) {
  fused_group g;
  g.seg = seg;
  start_group(&g, kernels[0]);
  g.reduces = true; /* which admits run-once kernels */
  size_t joined = 1;
  while (joined < count && !try_to_join(&g, kernels[joined], NULL)) ++joined;
  return joined == count;
}

void fuse_segment(segment *seg, arena *memory) {
  fused_group g;
  g.seg = seg;
  fuse_list(&g, &seg->first, memory);
}
