#include "base/array_shape.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>

enum { INNER_EXTENTS = CX_MAX_EXTENTS_ - 1, EXTENT_TEXT_BYTES = sizeof "[-9223372036854775808]" };

/* With every length 2, each subscript halves the size of what is left. */
static int rank_of(const kernel_info *kernel, const field_info *param, const void *args) {
  int lengths[INNER_EXTENTS];
  for (int k = 0; k < INNER_EXTENTS; ++k) lengths[k] = 2;
  size_t rest = 0;
  kernel->subscript(args, param->offset, lengths, &rest);
  return CX_MAX_EXTENTS_ - __builtin_ctzl(rest);
}

/* With every length 1, each subscript has a stride of 1, and the offset is the sum of the extents. Making length k a 2
 * doubles the strides of subscripts 0 to k, which adds the sum of those. The differences are exact modulo 2^64. */
array_shape array_shape_of(const kernel_info *kernel, const field_info *param, const void *args) {
  array_shape shape = {.rank = rank_of(kernel, param, args)};
  int lengths[INNER_EXTENTS];
  for (int k = 0; k < INNER_EXTENTS; ++k) lengths[k] = 1;
  size_t rest = 0;
  const uint64_t sum_of_all = kernel->subscript(args, param->offset, lengths, &rest);
  uint64_t sum_of_earlier = 0;
  for (int k = 0; k + 1 < shape.rank; ++k) {
    lengths[k] = 2;
    const uint64_t sum_so_far = kernel->subscript(args, param->offset, lengths, &rest) - sum_of_all;
    lengths[k] = 1;
    shape.extents[k] = (int64_t)(sum_so_far - sum_of_earlier);
    sum_of_earlier = sum_so_far;
  }
  shape.extents[shape.rank - 1] = (int64_t)(sum_of_all - sum_of_earlier);
  return shape;
}

int64_t array_shape_length(const kernel_info *kernel, const field_info *param, const void *args) {
  const array_shape shape = array_shape_of(kernel, param, args);
  uint64_t length = 1;
  for (int k = 0; k < shape.rank; ++k) length *= (uint64_t)shape.extents[k];
  return (int64_t)length;
}

static bool is_negative(const array_shape *shape) {
  for (int k = 0; k < shape->rank; ++k)
    if (shape->extents[k] < 0) return true;
  return false;
}

/* From the inside, since the size of a row must not overflow even if there are no rows. */
static bool overflows(const array_shape *shape, size_t element_size, int64_t *bytes) {
  *bytes = (int64_t)element_size;
  for (int k = shape->rank - 1; k >= 0; --k)
    if (__builtin_mul_overflow(*bytes, shape->extents[k], bytes)) return true;
  return false;
}

cx_status array_shape_check(const kernel_info *kernel, const field_info *param, const void *args, size_t room,
                            const char *holder, cx_error *err) {
  const array_shape shape = array_shape_of(kernel, param, args);
  int64_t bytes = 0;
  char fault[200];
  if (is_negative(&shape)) (void)snprintf(fault, sizeof fault, "has a negative extent");
  else if (overflows(&shape, param->pointee_size, &bytes))
    (void)snprintf(fault, sizeof fault, "overflows with elements of %zu bytes", param->pointee_size);
  else if ((size_t)bytes > room)
    (void)snprintf(fault, sizeof fault, "takes %" PRId64 " bytes, but %s has %zu from there on", bytes, holder, room);
  else return CX_OK;

  char extents[CX_MAX_EXTENTS_ * EXTENT_TEXT_BYTES] = "";
  for (int k = 0, used = 0; k < shape.rank; ++k)
    used += snprintf(extents + used, EXTENT_TEXT_BYTES, "[%" PRId64 "]", shape.extents[k]);
  return error_set(err, CX_ERR_INVALID, "parameter %s has the shape %.200s = %s, which %s", param->name, param->shape,
                   extents, fault);
}
