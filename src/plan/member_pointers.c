#include "plan/member_pointers.h"

#include "backend/memory.h"
#include "segment/footprint.h"

static bool is_reachable(const cx_scheduler *s, const char *p) {
  return memory_check_argument(s, "", p, NULL, NULL) == CX_OK;
}

/* The first, the middle or the last iteration. */
static index_box sample_of(const cx_range *range, int halves) {
  index_box one;
  for (int d = 0; d < DIMENSIONS; ++d) {
    const int64_t last = range->rank_ ? range->extent_[d] - 1 : 0;
    one.begin[d] = range->begin_[d] + (halves == 2 ? last : halves * (last / 2));
    one.end[d] = one.begin[d] + 1;
  }
  return one;
}

/* The pointer itself may lie before its array, so that subscripts start at 1 or at a rank's first cell. */
static const char *find_unreachable_address(const cx_scheduler *s, const kernel_accesses *seen,
                                            const kernel_access *access, const void *args, affine *values) {
  for (int halves = 0; halves <= 2; ++halves) {
    const index_box one = sample_of(args, halves);
    evaluate_terms(seen, args, &one, values);
    if (!is_certain(seen, access, values)) continue;
    int64_t least = 0, greatest = 0;
    if (!affine_bounds(&values[access->offset], &one, &least, &greatest)) greatest = access->size;
    const char *address = (const char *)((uintptr_t)accessed_pointer(access, args) + (uintptr_t)greatest);
    return is_reachable(s, address) ? NULL : address;
  }
  return NULL;
}

const char *find_unreachable_member(const cx_scheduler *s, const kernel_info *kernel, const void *args,
                                    const char **name) {
  const cx_range *range = args;
  if (kernel->is_host_only || range->limit_ || (range->rank_ && range_most(range) == 0)) return NULL;
  const kernel_effects *effects = effects_of_kernel(kernel);
  const kernel_accesses *seen = &effects->accesses;
  const char *found = NULL;
  affine *values = NULL;
  for (size_t k = 0; k < seen->count && !effects->doubt && !found; ++k) {
    const kernel_access *access = &seen->list[k];
    if (!access->is_exact || kernel->params[access->param].is_pointer) continue;
    if (!accessed_pointer(access, args) || is_reachable(s, accessed_pointer(access, args))) continue;
    if (!values) values = heap_alloc(seen->term_count * sizeof *values);
    if (values) found = find_unreachable_address(s, seen, access, args, values);
    *name = access->pointer_name;
  }
  heap_free(values);
  return found;
}
