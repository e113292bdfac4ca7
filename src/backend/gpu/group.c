#include "backend/gpu/group.h"

#include "backend/gpu/kernel_text.h"
#include "backend/gpu/tuning.h"
#include "base/heap.h"

__attribute__((always_inline)) static inline group with_kernel(group g, const node *n) {
  const kernel_info *kernel = n->kernel.kernel;
  g.after = n->next;
  g.argument_bytes +=
      kernel->args_size + kernel->args_align + (!!n->kernel.globals + n->kernel.can_fail) * sizeof(void *);
  g.can_fail = n->kernel.can_fail;
  if (kernel->kind == CX_KIND_THEN_) ++g.once;
  else ++g.ranged;
  if (kernel->kind != CX_KIND_THEN_) g.cost += effects_of_kernel(kernel)->cost;
  if (kernel->kind == CX_KIND_REDUCE_) {
    ++g.reductions;
    g.sums_bytes += round_up(kernel->results_size, 16);
    g.argument_bytes += field_count(kernel->results) * sizeof(void *);
  }
  return g;
}

static bool may_join(const group *g, const node *n, bool takes_any_once) {
  if (!n || n->kind != NODE_KERNEL || g->can_fail || g->ranged + g->once == MAX_GROUP_KERNELS) return false;
  if (n->kernel.kernel->kind == CX_KIND_THEN_) return n->kernel.fused || takes_any_once;
  return n->kernel.fused && !g->once && !g->team && !choose_team_code(&n->kernel);
}

bool group_takes_tiles(const group *g) { return g->ranged && kernel_takes_tiles(g->first->kernel.kernel); }

/* Only where nothing is stored can the compiler overlap the loads of several iterations. */
int group_unroll(const group *g) {
  int unroll = g->reductions == g->ranged && g->sums_bytes <= MAX_SUMS_BYTES ? MAX_REDUCTION_UNROLL : 1;
  while (unroll > 1 && unroll * g->cost > MAX_UNROLLED_COST) unroll /= 2;
  return unroll;
}

group group_at(const node *first, bool takes_any_once) {
  group g = with_kernel((group){.first = first, .team = choose_team_code(&first->kernel)}, first);
  while (may_join(&g, g.after, takes_any_once)) {
    const group larger = with_kernel(g, g.after);
    if (larger.argument_bytes > MAX_ARGUMENT_BYTES || larger.sums_bytes > MAX_SUMS_BYTES) break;
    g = larger;
  }
  return g;
}
