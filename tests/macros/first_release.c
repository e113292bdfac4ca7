/* The macros of version 0.1.0, and some of its functions. It is only compiled. Each name of its own starts with my_, so
 * that any other word in its expansion comes from the headers. */
#include <cexec/cexec.h>

CX_INCLUDE("flagged.h")
CX_SHARED(typedef struct { double my_a, my_b; } my_pair;)

CX_PREDICATE(my_test, (int, my_a), ((int, my_b)), { return my_a > my_b; })
CX_COMPARATOR(my_order, (int, my_a, my_b), (), { return my_a < my_b; })
CX_REDUCER(my_or, (int, my_a, my_b), (0), { return my_a | my_b; })

CX_FOR_KERNEL(my_line, (my_i), ((int *, my_x)), {
  cx_atomic_add(my_x, 1);
  cx_atomic_min(my_x, 1);
  cx_atomic_max(my_x, 1);
})
CX_FOR_KERNEL(my_grid, (my_i, my_j), ((int *, my_x), (const my_pair *, my_p), (int, my_n)), { my_x[my_j] = my_n; })
CX_REDUCE_KERNEL(my_fold, (my_i, my_j, my_k), (),
                 ((int, my_a, CX_SUM), (float, my_b, CX_PRODUCT), (double, my_c, CX_MIN), (int, my_d, CX_MAX),
                  (int, my_e, my_or)),
                 { ++my_a; })
CX_REDUCE_KERNEL(my_braceless, (my_i), (), (int, my_a, CX_SUM), (++my_a), (++my_a);)
CX_THEN_KERNEL(my_once, ((const int *, my_a), (int *, my_b)), { *my_b = *my_a; })

static cx_status my_step(cx_call *my_call, void *my_user) {
  (void)my_user;
  CX_PUT(my_call, int, CX_GET(my_call, 0, int));
  return CX_OK;
}

cx_sender *my_kernels(cx_scheduler *my_s, int *my_x);
cx_sender *my_kernels(cx_scheduler *my_s, int *my_x) {
  return cx_pipe(CX_FOR(my_line, cx_slice(0, 1), .my_x = my_x), CX_FOR(my_grid, cx_range2(1, 1), my_x, NULL, 1),
                 CX_REDUCE(my_fold, cx_range3(1, 1, 1)), CX_THEN(my_once, .my_a = CX_IN(0, int), .my_b = CX_OUT(int)),
                 cx_then(my_step, NULL), CX_INTO(my_x), cx_when_all(CX_JUST(int, 1), cx_when_any(cx_delay(1))),
                 cx_repeat_n(2, cx_copy(cx_alloc(my_s, 4), my_x, 4)));
}

cx_sender *my_algorithms(int *my_x);
cx_sender *my_algorithms(int *my_x) {
  return cx_pipe(
      CX_FILL(my_x, 1, 0), CX_SEQUENCE(my_x, 1, 0, 1), CX_GATHER(my_x, my_x, my_x, 1), CX_SCATTER(my_x, my_x, my_x, 1),
      CX_REVERSE(my_x, my_x, 1), CX_REDUCE_ARRAY(int, my_x, 1, my_or), CX_INNER_PRODUCT(int, my_x, my_x, 1),
      CX_MIN_ELEMENT(my_x, 1), CX_MAX_ELEMENT(my_x, 1, my_order), CX_COUNT_IF(my_x, 1, my_test, .my_b = 1),
      CX_FIND_IF(my_x, 1, my_test, 1), CX_EQUAL(my_x, my_x, 1), CX_IS_SORTED(my_x, 1, CX_DESCENDING),
      CX_HISTOGRAM(my_x, 1, my_x, 1, 0, 1), CX_INCLUSIVE_SCAN(my_x, my_x, 1, CX_SUM),
      CX_EXCLUSIVE_SCAN(my_x, my_x, 1, CX_PRODUCT), CX_INCLUSIVE_SCAN_BY_KEY(my_x, my_x, my_x, 1, CX_MIN),
      CX_EXCLUSIVE_SCAN_BY_KEY(my_x, my_x, my_x, 1, CX_MAX), CX_REDUCE_BY_KEY(my_x, my_x, my_x, my_x, 1, CX_SUM),
      CX_COPY_IF(my_x, my_x, 1, my_test, 1), CX_REMOVE_IF(my_x, my_x, 1, my_test, 1),
      CX_PARTITION(my_x, my_x, 1, my_test, 1), CX_UNIQUE(my_x, my_x, 1), CX_SORT(my_x, 1),
      CX_SORT_BY_KEY(my_x, my_x, 1), CX_MERGE(my_x, my_x, 1, my_x, 1), CX_LOWER_BOUND(my_x, my_x, 1, my_x, 1),
      CX_UPPER_BOUND(my_x, my_x, 1, my_x, 1));
}
