#include "backend/gpu/group.h"

#include "backend/gpu/device/abi.h"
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

/* A `void *`, as the algorithms have, tells its elements' size only by how it is used. */
static size_t untyped_element_bytes(const kernel_node *step, size_t k) {
  const kernel_effects *effects = effects_of_kernel(step->kernel);
  if (step->kernel->params[k].pointee_size || effects->doubt) return sizeof(double);
  size_t bytes = 0;
  for (const kernel_access *a = effects->accesses.list; a < effects->accesses.list + effects->accesses.count; ++a) {
    if ((size_t)a->param != k || !pointer_in(step->args, a->pointer_at)) continue;
    if (effects->accesses.terms[a->offset].kind == TERM_ANY) return sizeof(double);
    if ((size_t)a->size > bytes) bytes = (size_t)a->size;
  }
  return bytes;
}

static size_t iteration_bytes(const group *g, bool counts_untyped) {
  size_t bytes = 0;
  for (const node *n = g->first; n != g->after && n->kernel.kernel->rank; n = n->next) {
    const field_info *params = n->kernel.kernel->params;
    for (size_t k = 0; params[k].name; ++k)
      if (params[k].is_pointer && !(n->kernel.inputs >> k & 1) && (params[k].pointee || counts_untyped))
        bytes += params[k].pointee ? type_size(params[k].pointee) : untyped_element_bytes(&n->kernel, k);
  }
  return bytes;
}

size_t group_iteration_bytes(const group *g) { return iteration_bytes(g, true); }

/* The code depends on this, so it must not depend on which pointers are NULL. */
bool group_takes_runs(const group *g) {
  const bool has_block_for_each = !group_gathers(g) && !group_range(g)->limit_ && !g->first->kernel.parts &&
                                  group_iterations(g) / LAUNCH_THREADS < MAX_GRID_BLOCKS;
  return has_block_for_each && g->cost < MIN_HEAVY_COST && iteration_bytes(g, false) <= LIGHT_ITERATION_BYTES;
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
