#include "arrays.h"

#include <math.h>

CX_PREDICATE(above, (int, x), ((const int *, limit)), { return x > *limit; })

CX_PREDICATE(is_set, (int, x), ((bool, wanted)), { return (x != 0) == wanted; })

typedef double vector[3];
CX_PREDICATE(beyond, (int, x), ((const vector, v)), { return x > v[0]; })

typedef struct point {
  int x, y;
} point;

static void check_refused(cx_scheduler *s, cx_sender *work, cx_status code, const char *message) {
  cx_error err;
  CHECK(cx_connect(cx_starts_on(s, work), NULL, &err) == NULL);
  CHECK_STATUS(err.code, code, &err);
  CHECK_CONTAINS(err.message, message);
}

TEST_ON(wrong_types_are_refused, ON_SERIAL) {
  int x[4];
  float reals[4];
  point points[4];
  signed char narrow[4];
  int sorted[128];
  check_refused(s, CX_UNIQUE(reals, x, 4), CX_ERR_TYPE, "CX_UNIQUE: argument out points to float");
  check_refused(s, CX_GATHER(x, x + 2, reals, 2), CX_ERR_TYPE, "argument indices points to float");
  check_refused(s, CX_SORT(points, 4), CX_ERR_TYPE, "define a CX_COMPARATOR");
  check_refused(s, CX_REDUCE_ARRAY(point, points, 4, CX_SUM), CX_ERR_TYPE, "define a CX_REDUCER");
  check_refused(s, CX_INCLUSIVE_SCAN(x, points, 4, CX_SUM), CX_ERR_TYPE, "cannot be converted");
  check_refused(s, CX_INCLUSIVE_SCAN_BY_KEY(x, points, x, 4, CX_SUM), CX_ERR_TYPE, "it needs numbers");
  check_refused(s, CX_COUNT_IF(reals, 4, above, .limit = x), CX_ERR_TYPE, "above takes");
  check_refused(s, CX_ADJACENT_DIFFERENCE(points, points, 4), CX_ERR_TYPE, "it needs numbers");
  check_refused(s, CX_SEGMENTED_REDUCE(x, sorted, reals, 3, CX_SUM), CX_ERR_TYPE, "argument offsets points to float");
  check_refused(s, CX_SEGMENTED_SORT(x, 4, reals, 3), CX_ERR_TYPE, "argument offsets points to float");
  check_refused(s, CX_SET_UNION(sorted, x, 4, reals, 4), CX_ERR_TYPE, "must match the other array");
  check_refused(s, CX_LOWER_BOUND(narrow, x, 4, sorted, 128), CX_ERR_LIMIT, "cannot hold the index 128");
}

TEST_ON(bad_arguments_are_refused, ON_SERIAL) {
  int x[4];
  int y[4];
  check_refused(s, CX_SORT((int *)NULL, 4), CX_ERR_INVALID, "CX_SORT: argument keys is NULL");
  check_refused(s, CX_SORT(x, INT64_MAX), CX_ERR_LIMIT, "too long");
  check_refused(s, CX_SORT(x, 4, CX_SUM), CX_ERR_INVALID, "it takes an order, and CX_SUM is not one");
  check_refused(s, CX_SORT_BY_KEY(x, x, 4), CX_ERR_INVALID, "keys and values overlap");
  check_refused(s, CX_INCLUSIVE_SCAN(x + 1, x, 3, CX_SUM), CX_ERR_INVALID, "out and in overlap");
  check_refused(s, CX_MERGE(x, x, 2, y, 2), CX_ERR_INVALID, "out and in overlap");
  check_refused(s, CX_SET_UNION(y, x, 0, y, 2), CX_ERR_INVALID, "out and other overlap");
  check_refused(s, CX_SEGMENTED_SORT(x + 2, 2, x, 2), CX_ERR_INVALID, "keys and offsets overlap");
  check_refused(s, CX_SEGMENTED_REDUCE(y, (int *)NULL, x, 2, CX_SUM), CX_ERR_INVALID, "argument in is NULL");
  check_refused(s, CX_UNIQUE_BY_KEY(x + 1, y, x, y, 3), CX_ERR_INVALID, "out_keys and keys overlap");
  check_refused(s, CX_COUNT_IF(x, 4, above), CX_ERR_INVALID, "argument limit of above is missing");
  check_refused(s, CX_COUNT_IF(x, 4, above, .limit = CX_IN(0, int)), CX_ERR_INVALID, "CX_INTO");
  check_refused(s, CX_COUNT_IF(x, 4, is_set, .wanted = CX_IN(0, bool)), CX_ERR_INVALID, "CX_INTO");
  check_refused(s, CX_COUNT_IF(x, 4, beyond, .v = {1, 2, 3}), CX_ERR_INVALID, "parameter v of beyond is an array");
  check_refused(s, CX_MIN_ELEMENT(CX_IN(0, int), 1), CX_ERR_INVALID, "only kernels take");
  check_refused(s, CX_HISTOGRAM(x, 4, y, 4, 1, 1), CX_ERR_INVALID, "cannot be cut into bins");
  check_refused(s, CX_HISTOGRAM(x, 4, y, 4, 0, INFINITY), CX_ERR_INVALID, "cannot be cut into bins");
  check_refused(s, cx_algorithm_base(NULL), CX_ERR_INVALID, "a hook");
  CHECK_RUN(s, CX_SORT((int *)NULL, 0));
}

TEST_ON(only_an_algorithm_with_an_n_can_be_sized, ON_SERIAL) {
  int x[4];
  int y[4] = {0};
  const int64_t n = 2;
  const char *one = "cx_sized_at: it takes one algorithm";
  check_refused(s, cx_sized_at(&n, cx_copy(x, y, sizeof x)), CX_ERR_INVALID, one);
  check_refused(s, cx_sized_at(&n, cx_pipe(CX_SORT(x, 4), CX_SORT(y, 4))), CX_ERR_INVALID, one);
  check_refused(s, cx_sized_at(&n, cx_owning(cx_label("mine", cx_pass()), NULL, cx_free)), CX_ERR_INVALID, one);
  check_refused(s, cx_sized_at(&n, NULL), CX_ERR_INVALID, "the algorithm is NULL");
  check_refused(s, cx_sized_at(NULL, CX_SORT(x, 4)), CX_ERR_INVALID, "the size of CX_SORT is NULL");
  check_refused(s, cx_sized_at(&n, cx_sized_at(&n, CX_SORT(x, 4))), CX_ERR_INVALID, "already sized");
  check_refused(s, cx_sized_at(&n, CX_SEGMENTED_REDUCE(x, y, y, 2, CX_SUM)), CX_ERR_INVALID, "has no n");
  check_refused(s, cx_sized_at(&n, CX_SORT((int *)NULL, 4)), CX_ERR_INVALID, "argument keys is NULL");
  check_refused(s, cx_pipe(CX_JUST(int, 2), cx_sized_at(CX_IN(0, int64_t), CX_SORT(x, 4))), CX_ERR_TYPE, "CX_SORT");
}

TEST_ON(memory_out_of_reach_is_refused_at_connect, ON_SHUFFLE) {
  int host[4] = {0};
  int *device = UPLOAD(s, host, 4);
  check_refused(s, CX_SORT(host, 4), CX_ERR_MEMORY_SPACE, "CX_SORT: argument keys is ordinary host memory");
  check_refused(s, CX_COUNT_IF(device, 4, above, .limit = host), CX_ERR_MEMORY_SPACE, "argument limit is ordinary");
  check_refused(test_open("threads"), CX_SORT(device, 4), CX_ERR_MEMORY_SPACE, "argument keys is device memory");
}

TEST_ON(a_bad_derivation_is_refused, ON_SERIAL) {
  cx_error err;
  CHECK(cx_scheduler_derive(NULL, NULL, NULL, &err) == NULL);
  CHECK_CONTAINS(err.message, "the base is NULL");
  CHECK(cx_scheduler_derive(s, &(cx_hooks){0}, NULL, &err) == NULL);
  CHECK_CONTAINS(err.message, "sizeof(cx_hooks)");
}
