#include "backend/opencl/strays.h"

#include "backend/memory.h"
#include "segment/footprint.h"

/* A pointer may also be the end of its array. */
static bool find_array(const segment *seg, const char *p, uintptr_t *begin, uintptr_t *end) {
  return memory_find_allocation(seg->scheduler, p, begin, end) ||
         memory_find_allocation(seg->scheduler, p - 1, begin, end);
}

/* As `x - 1` does, for subscripts from 1. */
static bool lies_outside(const segment *seg, const char *p) {
  return p && !is_slot(seg, p) && !find_array(seg, p, &(uintptr_t){0}, &(uintptr_t){0});
}

static bool has_pointer_outside(const segment *seg, const kernel_node *step, const kernel_accesses *seen) {
  for (const field_info *param = step->kernel->params; param->name; ++param)
    if (param->is_pointer && lies_outside(seg, field_pointer(param, step->args))) return true;
  for (const kernel_access *a = seen->list; a < seen->list + seen->count; ++a)
    if (!step->kernel->params[a->param].is_pointer && lies_outside(seg, accessed_pointer(a, step->args))) return true;
  return false;
}

/* Such a pointer may happen to lie in another array. */
static bool leaves_its_array(const segment *seg, const kernel_node *step, const kernel_accesses *seen) {
  const index_box box = box_of_kernel(step->kernel, node_range(step));
  affine *values = heap_alloc((seen->term_count + 1) * sizeof *values);
  if (!values) return true;
  evaluate_terms(seen, step->args, &box, values);
  bool leaves = false;
  for (const kernel_access *a = seen->list; a < seen->list + seen->count && !leaves; ++a) {
    const use u = argument_use(step, a, &values[a->offset], &box);
    uintptr_t begin = 0, end = 0;
    if (u.in_slot || u.bounds != BOUNDS_KNOWN || !u.base || !find_array(seg, u.base, &begin, &end)) continue;
    leaves = u.end <= begin || u.begin >= end;
  }
  heap_free(values);
  return leaves;
}

/* A plan is kept only for accesses within their arrays, and evaluating them again would tie it to their numbers. */
static bool has_stray_pointer(const segment *seg, const kernel_node *step, const kernel_effects *effects) {
  if (step->kernel->rank && range_most(node_range(step)) == 0) return false;
  return has_pointer_outside(seg, step, &effects->accesses) ||
         (!seg->takes_new_arguments && !effects->doubt && leaves_its_array(seg, step, &effects->accesses));
}

/* A tiled loop's second copies are no allocations of the user's, and are found from the address of their cell 0. */
static launch_straying straying_of(const launch_plan *plan, const launch *l) {
  for (const node *n = l->group.first; n != l->group.after; n = n->next) {
    const kernel_effects *effects = effects_of_kernel(n->kernel.kernel);
    if (!effects->keeps_to_arguments || (!plan->tiled_loops && has_stray_pointer(plan->seg, &n->kernel, effects)))
      return STRAYS_ANYWHERE;
  }
  return plan->tiled_loops && (l->sweep || l->group.first) ? STRAYS_IN_DEVICE_MEMORY : KEEPS_TO_ARGUMENTS;
}

void find_strays(launch_plan *plan) {
  for (launch *l = plan->lowering.launches; l; l = l->next) l->straying = straying_of(plan, l);
}
