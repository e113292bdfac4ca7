#include "segment/disjoint.h"

#include "base/heap.h"
#include "segment/footprint.h"

/* `uses` has one for each access. That of an access which never happens has no base. */
static bool only_reads_are_shared(const segment *seg, const kernel_accesses *seen, use *uses) {
  for (size_t w = 0; w < seen->count; ++w) {
    if (!uses[w].base || !uses[w].writes) continue;
    for (size_t k = 0; k < seen->count; ++k)
      if (uses[k].base && seen->list[k].pointer_at != seen->list[w].pointer_at &&
          uses_may_overlap(seg, &uses[w], &uses[k]))
        return false;
  }
  return true;
}

/* An atomic or volatile object may be changed by another thread, and a compiler may assume that two `restrict` pointers
 * are unequal. */
static bool accesses_are_plain(const kernel_effects *effects) {
  for (size_t k = 0; k < effects->accesses.count; ++k)
    if (effects->accesses.list[k].is_atomic) return false;
  return !effects->uses_volatile && !effects->reveals_addresses;
}

bool pointers_are_disjoint(const segment *seg, const kernel_node *launch) {
  if (range_most(node_range(launch)) == 0) return false;
  const kernel_effects *effects = effects_of_kernel(launch->kernel);
  if (effects->doubt || !accesses_are_plain(effects)) return false;
  const kernel_accesses *seen = &effects->accesses;
  use *uses = heap_alloc(seen->count * sizeof *uses + seen->term_count * sizeof(affine));
  if (!uses) return false;
  affine *values = (affine *)(uses + seen->count);
  const index_box box = box_of_range(node_range(launch));
  evaluate_terms(seen, launch->args, &box, values);
  for (size_t k = 0; k < seen->count; ++k) {
    const affine *offset = &values[seen->list[k].offset];
    uses[k] = offset->kind == AFFINE_NONE ? (use){0} : argument_use(launch, &seen->list[k], offset, &box);
  }
  const bool are_disjoint = only_reads_are_shared(seg, seen, uses);
  heap_free(uses);
  return are_disjoint;
}
