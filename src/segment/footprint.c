#include "segment/footprint.h"

#include "backend/memory.h"
#include "base/lexer.h"

/* Bounds the use to `count` elements from base[first], unless that wraps round. */
static void bound_to_elements(use *u, int64_t first, int64_t count, size_t size) {
  intptr_t offset = 0;
  uintptr_t bytes = 0;
  const bool wraps = __builtin_mul_overflow(first, size, &offset) || __builtin_mul_overflow(count, size, &bytes) ||
                     __builtin_add_overflow((uintptr_t)u->base, offset, &u->begin) ||
                     __builtin_add_overflow(u->begin, bytes, &u->end);
  if (!wraps) u->bounds = BOUNDS_KNOWN;
}

static use argument_use(const kernel_node *launch, accesses seen, unsigned k) {
  const uint32_t bit = 1U << k;
  const field_info *param = &launch->kernel->params[k];
  const size_t size = type_size(param->pointee);
  use u = {.kernel = launch->kernel,
           .field = param,
           .base = field_pointer(param, launch->args),
           .role = ROLE_ARGUMENT,
           .writes = seen.written & bit,
           .own_element = !((seen.at_zero | seen.anywhere) & bit),
           .in_slot = (launch->inputs | launch->outputs) & bit};
  /* Slots do not overlap each other, so the first byte stands for the whole. */
  if (u.in_slot) bound_to_elements(&u, 0, 1, 1);
  else if (size && u.own_element)
    bound_to_elements(&u, node_range(launch)->begin_[2], node_range(launch)->extent_[2], size);
  else if (size && !((seen.at_index | seen.anywhere) & bit)) bound_to_elements(&u, 0, 1, size);
  return u;
}

static use scalar_use(const segment *seg, const kernel_info *kernel, const field_info *result, const void *address) {
  use u = {.kernel = kernel,
           .field = result,
           .base = address,
           .role = result ? ROLE_RESULT : ROLE_LIMIT,
           .writes = result != NULL,
           .in_slot = result || (uintptr_t)address - (uintptr_t)seg->slots < seg->slot_bytes};
  bound_to_elements(&u, 0, 1, result ? type_size(result->type) : sizeof(int64_t));
  return u;
}

size_t list_uses(const segment *seg, const kernel_node *launch, accesses seen, use *uses) {
  const kernel_info *kernel = launch->kernel;
  size_t count = 0;
  for (uint32_t left = seen.at_index | seen.at_zero | seen.anywhere; left; left &= left - 1) {
    uses[count] = argument_use(launch, seen, (unsigned)__builtin_ctz(left));
    if (uses[count].base) ++count; /* NULL is an optional array that was left out */
  }
  for (size_t k = 0; kernel->results[k].name; ++k)
    uses[count++] = scalar_use(seg, kernel, &kernel->results[k], launch->results[k]);
  if (node_range(launch)->limit_) uses[count++] = scalar_use(seg, kernel, NULL, node_range(launch)->limit_);
  return count;
}

static token next_unqualified(const char **cursor) {
  token t = next_token(cursor);
  while (token_is_among(t, "const restrict")) t = next_token(cursor);
  return t;
}

static bool same_type_name(const char *a, const char *b) {
  for (;;) {
    const token from_a = next_unqualified(&a);
    if (!tokens_equal(from_a, next_unqualified(&b))) return false;
    if (from_a.kind == TOKEN_END) return true;
  }
}

/* The size of a struct is not described, but within one source file one name is one type. */
static bool same_element_size(const use *a, const use *b) {
  if (a->field->pointee || b->field->pointee) return type_size(a->field->pointee) == type_size(b->field->pointee);
  return a->kernel->unit == b->kernel->unit && same_type_name(a->field->type_name, b->field->type_name);
}

/* The start of one allocation may be the end of another, which a negative subscript reaches. */
static void include_allocation_before(const segment *seg, use *u) {
  uintptr_t begin = 0;
  uintptr_t end = 0;
  if (!memory_find_allocation(seg->scheduler, u->base - 1, &begin, &end) || end != u->begin) return;
  /* That byte may be a back end's padding. From its start, an allocation has the size that the user asked for. */
  if (memory_find_allocation(seg->scheduler, (const void *)begin, &begin, &end) && end == u->begin) u->begin = begin;
}

static void seek_bounds(const segment *seg, use *u) {
  if (u->bounds != BOUNDS_NOT_SOUGHT) return;
  u->bounds = memory_find_allocation(seg->scheduler, u->base, &u->begin, &u->end) ? BOUNDS_KNOWN : BOUNDS_UNKNOWN;
  if (u->bounds == BOUNDS_KNOWN && u->begin == (uintptr_t)u->base) include_allocation_before(seg, u);
}

bool uses_conflict(const segment *seg, use *a, use *b) {
  if ((!a->writes && !b->writes) || a->in_slot != b->in_slot) return false;
  if (a->own_element && b->own_element && a->base == b->base && same_element_size(a, b)) return false;
  seek_bounds(seg, a);
  seek_bounds(seg, b);
  if (a->bounds == BOUNDS_UNKNOWN || b->bounds == BOUNDS_UNKNOWN) return true;
  return a->begin < b->end && b->begin < a->end;
}
