/* Algorithms among other steps. */
#include "arrays.h"

enum { N = 10000, LEVELS = 100, SUM_OF_LEVELS = 4950, POSITIVES = N - N / LEVELS };

CX_FOR_KERNEL(scramble, (i), ((int *, x)), { x[i] = (int)(i * 37 % 100); })
CX_REDUCE_KERNEL(add, (i), ((const int *, x)), (int64_t, sum, CX_SUM), { sum += x[i]; })
CX_THEN_KERNEL(at_most, ((bool *, done), (const int64_t *, count), (int64_t, limit)), { *done = *count <= limit; })
CX_FOR_KERNEL(halve, (i), ((int *, x)), { x[i] /= 2; })
CX_PREDICATE(positive, (int, x), (), { return x > 0; })

TEST_ON(a_pipeline_of_algorithms_waits_once_and_can_restart, ON_ALL) {
  int *x = JUNK(s, int, N);
  int *distinct = JUNK(s, int, N);
  int64_t sum = 0;
  int64_t count = 0;
  int64_t copied = 0;
  int greatest = 0;
  cx_error err;
  cx_sender *work = cx_pipe(CX_FOR(scramble, cx_range1(N), .x = x), CX_SORT(x, N), CX_UNIQUE(distinct, x, N),
                            cx_when_all(CX_REDUCE(add, cx_range_at(CX_IN(0, int64_t), N), .x = distinct),
                                        CX_COUNT_IF(x, N, positive), CX_REDUCE_ARRAY(int, x, N, CX_MAX)),
                            CX_INTO(&sum, &count, &greatest), CX_COPY_IF(distinct, x, N, positive), CX_INTO(&copied));
  cx_op *op = cx_connect(cx_starts_on(s, work), NULL, &err);
  if (!op) FAIL("%s", err.message);
  for (int run = 0; run < 3; ++run) {
    const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
    sum = count = copied = greatest = 0;
    CHECK_STATUS(cx_start(op), CX_OK, NULL);
    CHECK_STATUS(cx_wait(op, &err), CX_OK, &err);
    CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - waits, test_is_on(ON_DEVICE));
    CHECK_EQ(sum, SUM_OF_LEVELS);
    CHECK_EQ(count, POSITIVES);
    CHECK_EQ(copied, count);
    CHECK_EQ(greatest, LEVELS - 1);
  }
  cx_op_destroy(op);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_QUEUE_WAITS), 0);
}

TEST_ON(algorithms_run_inside_a_device_loop, ON_ALL) {
  int *x = JUNK(s, int, N);
  int *distinct = JUNK(s, int, N);
  const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
  cx_sender *round = cx_pipe(
      CX_FOR(halve, cx_range1(N), .x = x), CX_REVERSE(x, x, N), CX_SORT(x, N), CX_UNIQUE(distinct, x, N),
      cx_when_all(cx_forward(), CX_THEN(at_most, .done = CX_OUT(bool), .count = CX_IN(0, int64_t), .limit = 10)));
  CHECK_EQ(count_from(s, cx_pipe(CX_FOR(scramble, cx_range1(N), .x = x), cx_repeat_until(round))), 7);
  if (test_is_on(ON_SHUFFLE_GRAPH | ON_CUDA_GRAPH | ON_CUDA_PERSISTENT))
    CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - waits, 1);
}

TEST_ON(algorithms_without_a_result_pass, ON_ALL) {
  int *x = JUNK(s, int, N);
  int *y = JUNK(s, int, N);
  CHECK_EQ(count_from(s, cx_pipe(CX_JUST(int64_t, 42), CX_SEQUENCE(x, N, 0, 1), CX_SORT(x, N, CX_DESCENDING),
                                 CX_HISTOGRAM(y, 3, x, N, 0, 3), CX_INCLUSIVE_SCAN_BY_KEY(y, x, x, N, CX_SUM),
                                 CX_EXCLUSIVE_SCAN(x, x, N, CX_MAX), CX_SORT(x, -1))),
           42);
}
