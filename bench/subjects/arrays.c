#include "subjects/arrays.h"

cx_sender *array_sort(uint32_t *out, const uint32_t *in, int64_t n) {
  (void)in;
  return CX_SORT(out, n);
}

cx_sender *array_scan(uint32_t *out, const uint32_t *in, int64_t n) { return CX_INCLUSIVE_SCAN(out, in, n, CX_SUM); }

cx_sender *array_reduce(uint32_t *out, const uint32_t *in, int64_t n) {
  return cx_pipe(CX_REDUCE_ARRAY(uint32_t, in, n, CX_SUM), CX_INTO(out));
}
