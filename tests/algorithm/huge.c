#include "arrays.h"

#include <stdlib.h>

/* It takes 4 GiB, so on the CPU it runs only when asked. */
TEST_ON(indices_go_past_2_to_the_31, ON_THREADS | ON_CUDA_AUTO) {
  if (test_is_on(ON_CPU) && !getenv("CEXEC_TEST_HUGE")) test_skip("set CEXEC_TEST_HUGE=1 to use 4 GiB");
  const int64_t n = ((int64_t)1 << 31) + 1024;
  uint8_t *x = cx_alloc(s, (size_t)n);
  if (!x) test_skip("no room for 2 GiB");
  test_defer(cx_free, x);
  CHECK_RUN(s, cx_pipe(CX_FILL(x, n, 1), CX_FILL(x + n - 5, 1, 0)));
  CHECK_EQ(count_from(s, CX_MIN_ELEMENT(x, n)), n - 5);
  CHECK_EQ(count_from(s, CX_REDUCE_ARRAY(int64_t, x, n, CX_SUM)), n - 1);
  CHECK_RUN(s, CX_INCLUSIVE_SCAN(x, x, n, CX_SUM));
  CHECK_ARRAY(s, x + n - 1, &(uint8_t){255}, 1);
  CHECK_EQ(count_from(s, CX_UNIQUE(x, x, n)), n - 1);
  CHECK(answer_from(s, cx_pipe(CX_SORT(x, n), CX_IS_SORTED(x, n))));
  const int64_t greatest = n / 256 + 1;
  CHECK_EQ(count_from(s, CX_MAX_ELEMENT(x, n)), n - greatest);
  int64_t *bounds = JUNK(s, int64_t, 2);
  CHECK_RUN(s, CX_UPPER_BOUND(bounds, UPLOAD(s, ((uint8_t[]){254, 255}), 2), 2, x, n));
  CHECK_ARRAY(s, bounds, ((int64_t[]){n - greatest, n}), 2);
}
