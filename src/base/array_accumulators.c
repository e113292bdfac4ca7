#include "base/array_accumulators.h"

#include "base/array_shape.h"
#include "base/extremes.h"
#include "base/heap.h"

void lay_out_array_accumulators(const kernel_info *kernel, const void *args, size_t max_alignment,
                                array_accumulators *arrays) {
  arrays->count = 0;
  arrays->length = 0;
  arrays->bytes = 0;
  arrays->alignment = 1;
  for (uint64_t left = kernel->array_accumulators; left; left &= left - 1) {
    const int param = __builtin_ctzll(left);
    const field_info *field = &kernel->params[param];
    const size_t size = field->pointee_size, alignment = (size | max_alignment) & -(size | max_alignment);
    const int64_t length = size ? array_shape_length(kernel, field, args) : 0;
    const size_t offset = round_up(arrays->bytes, alignment);
    arrays->list[arrays->count++] = (array_accumulator){field, param, length, offset};
    arrays->length += (int64_t)least_size((size_t)length, MAX_COPY_BYTES);
    arrays->bytes = least_size(offset + (size_t)length * size, MAX_COPY_BYTES);
    if (alignment > arrays->alignment) arrays->alignment = alignment;
  }
  arrays->bytes = round_up(arrays->bytes, arrays->alignment);
}
