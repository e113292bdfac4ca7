#include "segment/footprint.h"

/* Bounds the use to the bytes that the iterations from `first` to `last` touch, unless that wraps round. */
static void bound_to_iterations(use *u, param_access access, int64_t first, int64_t last) {
  int64_t low = 0, high = 0;
  const bool wraps = __builtin_mul_overflow(access.stride < 0 ? last : first, access.stride, &low) ||
                     __builtin_mul_overflow(access.stride < 0 ? first : last, access.stride, &high) ||
                     __builtin_add_overflow(low, access.begin, &low) ||
                     __builtin_add_overflow(high, access.end, &high) ||
                     __builtin_add_overflow((uintptr_t)u->base, low, &u->begin) ||
                     __builtin_add_overflow((uintptr_t)u->base, high, &u->end);
  if (!wraps) u->bounds = BOUNDS_KNOWN;
}

static void bound_to_bytes(use *u, size_t bytes) {
  bound_to_iterations(u, (param_access){.end = (int64_t)bytes}, 0, 0);
}

static use argument_use(const kernel_node *launch, param_access access, size_t k) {
  const field_info *param = &launch->kernel->params[k];
  const cx_range *range = node_range(launch);
  const bool stays_in_element = !access.is_anywhere && access.begin >= 0 && access.end <= access.stride;
  use u = {.kernel = launch->kernel,
           .field = param,
           .base = field_pointer(param, launch->args),
           .role = ROLE_ARGUMENT,
           .writes = access.is_written,
           .element_size = stays_in_element ? access.stride : 0,
           .in_slot = (launch->inputs | launch->outputs) >> k & 1};
  /* Slots do not overlap each other, so the first byte stands for the whole. */
  if (u.in_slot) bound_to_bytes(&u, 1);
  else if (!access.is_anywhere)
    bound_to_iterations(&u, access, range->begin_[2], range->begin_[2] + range->extent_[2] - (range->extent_[2] > 0));
  return u;
}

static use scalar_use(const segment *seg, const kernel_info *kernel, const field_info *result, const void *address) {
  use u = {.kernel = kernel,
           .field = result,
           .base = address,
           .role = result ? ROLE_RESULT : ROLE_LIMIT,
           .writes = result != NULL,
           .in_slot = result || (uintptr_t)address - (uintptr_t)seg->slots < seg->slot_bytes};
  bound_to_bytes(&u, result ? type_size(result->type) : sizeof(int64_t));
  return u;
}

size_t list_uses(const segment *seg, const kernel_node *launch, const kernel_effects *seen, use *uses) {
  const kernel_info *kernel = launch->kernel;
  size_t count = 0;
  for (size_t k = 0; kernel->params[k].name; ++k) {
    if (!seen->params[k].is_used) continue;
    uses[count] = argument_use(launch, seen->params[k], k);
    if (uses[count].base) ++count; /* NULL is an optional array that was left out */
  }
  for (size_t k = 0; kernel->results[k].name; ++k)
    uses[count++] = scalar_use(seg, kernel, &kernel->results[k], launch->results[k]);
  if (node_range(launch)->limit_) uses[count++] = scalar_use(seg, kernel, NULL, node_range(launch)->limit_);
  return count;
}

/* The start of one allocation may be the end of another, which a negative subscript reaches. */
static void include_allocation_before(const segment *seg, use *u) {
  uintptr_t begin = 0;
  uintptr_t end = 0;
  if (!seg->find_allocation(seg->scheduler, u->base - 1, &begin, &end) || end != u->begin) return;
  /* That byte may be a back end's padding. From its start, an allocation has the size that the user asked for. */
  if (seg->find_allocation(seg->scheduler, (const void *)begin, &begin, &end) && end == u->begin) u->begin = begin;
}

static void seek_bounds(const segment *seg, use *u) {
  if (u->bounds != BOUNDS_NOT_SOUGHT) return;
  u->bounds = seg->find_allocation(seg->scheduler, u->base, &u->begin, &u->end) ? BOUNDS_KNOWN : BOUNDS_UNKNOWN;
  if (u->bounds == BOUNDS_KNOWN && u->begin == (uintptr_t)u->base) include_allocation_before(seg, u);
}

static bool overlap(const use *a, const use *b) { return a->begin < b->end && b->begin < a->end; }

/* A stencil's bounds include the neighbours that it skips at the ends of its array, and those may be another array. */
static use within_allocation(const segment *seg, const use *u) {
  use whole = *u;
  whole.bounds = BOUNDS_NOT_SOUGHT;
  if (u->role == ROLE_ARGUMENT && !u->in_slot && !u->element_size) seek_bounds(seg, &whole);
  if (whole.bounds != BOUNDS_KNOWN || whole.begin < u->begin) whole.begin = u->begin;
  if (whole.bounds != BOUNDS_KNOWN || whole.end > u->end) whole.end = u->end;
  return whole;
}

bool uses_conflict(const segment *seg, use *a, use *b) {
  if ((!a->writes && !b->writes) || a->in_slot != b->in_slot) return false;
  if (a->element_size && a->element_size == b->element_size && a->base == b->base) return false;
  seek_bounds(seg, a);
  seek_bounds(seg, b);
  if (a->bounds == BOUNDS_UNKNOWN || b->bounds == BOUNDS_UNKNOWN) return true;
  if (!overlap(a, b)) return false;
  const use of_a = within_allocation(seg, a), of_b = within_allocation(seg, b);
  return overlap(&of_a, &of_b);
}
