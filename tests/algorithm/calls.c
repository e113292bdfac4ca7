#include "calls.h"

CX_PREDICATE(exceeds, (int, x), ((int, limit)), { return x > limit; })

cx_sender *call_number(int k, operands on, int64_t n) {
  int *x = on.x;
  int *y = on.y;
  int *out = on.out;
  switch (k) {
  case 0: return CX_FILL(out, n, 7);
  case 1: return CX_SEQUENCE(out, n, 3, 2);
  case 2: return CX_GATHER(out, x, on.indices, n);
  case 3: return CX_SCATTER(out, x, on.indices, n);
  case 4: return CX_REVERSE(out, x, n);
  case 5: return CX_REVERSE(x, x, n);
  case 6: return CX_REDUCE_ARRAY(int64_t, x, n, CX_SUM);
  case 7: return CX_INNER_PRODUCT(int64_t, x, y, n);
  case 8: return CX_MIN_ELEMENT(x, n);
  case 9: return CX_MAX_ELEMENT(on.indices, n);
  case 10: return CX_COUNT_IF(x, n, exceeds, .limit = 3);
  case 11: return CX_FIND_IF(on.indices, n, exceeds, .limit = 1000);
  case 12: return CX_SORT(x, n);
  case 13: return CX_MISMATCH(x, x, n);
  case 14: return CX_MISMATCH(x, y, n);
  case 15: return CX_HISTOGRAM(out, on.m, x, n, 0, 9);
  case 16: return CX_HISTOGRAM(out, on.m, x, n, 0.5, 9);
  case 17: return CX_INCLUSIVE_SCAN(out, x, n, CX_SUM);
  case 18: return CX_EXCLUSIVE_SCAN(x, x, n, CX_SUM);
  case 19: return CX_INCLUSIVE_SCAN_BY_KEY(out, x, y, n, CX_SUM);
  case 20: return CX_EXCLUSIVE_SCAN_BY_KEY(y, x, y, n, CX_SUM);
  case 21: return CX_REDUCE_BY_KEY(on.out_keys, out, x, y, n, CX_SUM);
  case 22: return CX_COPY_IF(out, x, n, exceeds, .limit = 3);
  case 23: return CX_REMOVE_IF(x, x, n, exceeds, .limit = 3);
  case 24: return CX_PARTITION(x, x, n, exceeds, .limit = 3);
  case 25: return CX_UNIQUE(out, x, n);
  case 26: return CX_UNIQUE_BY_KEY(x, y, x, y, n);
  case 27: return CX_SORT_BY_KEY(x, y, n, CX_DESCENDING);
  case 28: return CX_SEGMENTED_SORT(x, n, on.offsets, 3);
  case 29: return CX_LOWER_BOUND(out, x, n, y, on.m);
  case 30: return CX_ADJACENT_DIFFERENCE(x, x, n);
  case 31: return CX_EQUAL(x, y, n);
  case 32: return CX_IS_SORTED(on.indices, n);
  case 33: return CX_UPPER_BOUND(out, x, n, y, on.m);
  case 34: return CX_MERGE(out, x, n, y, on.m);
  case 35: return CX_SET_INTERSECTION(out, x, n, y, on.m);
  case 36: return CX_SET_UNION(out, x, n, y, on.m);
  case 37: return CX_SET_DIFFERENCE(out, x, n, y, on.m);
  case 38: return CX_SET_SYMMETRIC_DIFFERENCE(out, x, n, y, on.m);
  default: return NULL;
  }
}

bool call_sends_bool(int k) { return k == 31 || k == 32; }
