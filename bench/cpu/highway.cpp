#include "cpu/array_rows.hpp"

#include <hwy/contrib/sort/vqsort.h>

ArrayJob highway_sort() {
  return [sorter = std::make_shared<hwy::Sorter>()](uint32_t *out, const uint32_t *, int64_t n) {
    (*sorter)(out, static_cast<size_t>(n), hwy::SortAscending());
  };
}
