/* An assertion in a user's function fails the algorithm. Its threads work together, so none may hang or go astray. */
#include "arrays.h"

#undef NDEBUG
#include <assert.h>

CX_PREDICATE(is_odd, (int, x), (), {
  assert(x >= 0);
  return x % 2;
})
CX_COMPARATOR(is_less, (int, a, b), (), {
  assert(a >= 0 && b >= 0);
  return a < b;
})
CX_REDUCER(larger, (int, a, b), (0), {
  assert(a >= 0 && b >= 0);
  return a < b ? b : a;
})

enum { CALLS = 18, SEGMENTS = 3 };

typedef struct operands {
  int64_t n;
  int *x, *y, *out, *out_keys;
  const int64_t *offsets;
} operands;

static cx_sender *call_number(int k, operands on) {
  int *x = on.x, *y = on.y, *out = on.out;
  const int64_t n = on.n;
  switch (k) {
  case 0: return CX_COUNT_IF(x, n, is_odd);
  case 1: return CX_COPY_IF(out, x, n, is_odd);
  case 2: return CX_PARTITION(out, x, n, is_odd);
  case 3: return CX_MIN_ELEMENT(x, n, is_less);
  case 4: return CX_IS_SORTED(x, n, is_less);
  case 5: return CX_EQUAL(x, y, n, is_less);
  case 6: return CX_UNIQUE(out, x, n, is_less);
  case 7: return CX_UNIQUE_BY_KEY(on.out_keys, out, x, y, n, is_less);
  case 8: return CX_SORT(x, n, is_less);
  case 9: return CX_SORT_BY_KEY(x, out, n, is_less);
  case 10: return CX_MERGE(out, x, n, y, n, is_less);
  case 11: return CX_LOWER_BOUND(out, x, n, y, n, is_less);
  case 12: return CX_SET_UNION(out, x, n, y, n, is_less);
  case 13: return CX_SET_DIFFERENCE(out, x, n, y, n, is_less);
  case 14: return CX_SEGMENTED_SORT(x, n, on.offsets, SEGMENTS, is_less);
  case 15: return CX_INCLUSIVE_SCAN(out, x, n, larger);
  case 16: return CX_INCLUSIVE_SCAN_BY_KEY(out, y, x, n, larger);
  default: return CX_REDUCE_BY_KEY(on.out_keys, out, y, x, n, larger);
  }
}

/* Both arrays rise in runs of four, but every `stride`-th element of `x` is negative. */
static operands new_operands(cx_scheduler *s, int64_t n, int64_t stride) {
  int *x = HOST(int, n), *y = HOST(int, n);
  const int64_t offsets[SEGMENTS + 1] = {0, 9, n / 2, n};
  for (int i = 0; i < n; ++i) {
    y[i] = i / 4;
    x[i] = i % stride == stride - 1 ? -1 : y[i];
  }
  return (operands){
      n, UPLOAD(s, x, n), UPLOAD(s, y, n), JUNK(s, int, 2 * n), JUNK(s, int, n), UPLOAD(s, offsets, SEGMENTS + 1)};
}

TEST_ON(an_assertion_fails_each_algorithm_and_leaves_the_gpu_usable, ON_CUDA) {
  for (int k = 0; k < CALLS; ++k) {
    test_restart_clock();
    for (int64_t n = 1000; n <= 1000000; n *= 1000) {
      for (int64_t stride = 2; stride < n; stride = 331 * stride + 1) {
        cx_error err = {0};
        CHECK_STATUS(cx_run(s, call_number(k, new_operands(s, n, stride)), &err), CX_ERR_DEVICE, &err);
        CHECK_CONTAINS(err.message, ">= 0` failed");
      }
      CHECK_RUN(s, call_number(k, new_operands(s, n, n + 1)));
      free_arrays();
    }
  }
}
