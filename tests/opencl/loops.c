/* Rounds that are queued in batches. */
#include "watch.h"

enum { N = 100 };

static cx_sender *count_up_to(int64_t *x, int64_t limit) {
  return cx_repeat_while(cx_pipe(device_load(x), device_below(limit)), add_to(x, N, 1));
}

TEST_WITH(loop_ends_on_its_exact_round_wherever_that_lies_in_a_batch, NEEDS_OPENCL) {
  cx_scheduler *s = test_open("opencl");
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  for (int64_t rounds = 0; rounds < 40; ++rounds) {
    cx_sender *until = cx_repeat_until(cx_pipe(add_to(y, N, 1), device_load(y), device_at_least(rounds + 1)));
    CHECK_RUN(s, cx_pipe(fill(x, N, 0), fill(y, N, 0), count_up_to(x, rounds), until));
    CHECK_SENDS(s, cx_when_all(sum_of(x, N), sum_of(y, N)), rounds * N, (rounds + 1) * N);
  }
}

/* One batch that is quick is enough. */
TEST_WITH(loop_does_not_wait_in_every_round, NEEDS_OPENCL) {
  enum { ROUNDS = 2000 };
  cx_scheduler *s = test_open("opencl");
  int64_t *x = device_array(s, N);
  const uint64_t before = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
  CHECK_SENDS(s, cx_pipe(count_up_to(x, ROUNDS), sum_of(x, N)), ROUNDS * N);
  CHECK_LT(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - before, ROUNDS);
}

TEST_WITH(branch_takes_no_host_wait_of_its_own, NEEDS_OPENCL) {
  enum { LONG = 100000 }; /* beyond what a kernel would copy outside a branch */
  cx_scheduler *s = test_open("opencl");
  int64_t *x = device_array(s, LONG), *y = device_array(s, LONG);
  for (int64_t limit = 0; limit < 2; ++limit) {
    cx_sender *chosen = cx_if(cx_copy(y, x, LONG * sizeof *x), cx_repeat_n(1, add_to(y, LONG, 1)));
    const uint64_t before = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
    CHECK_SENDS(
        s, cx_pipe(fill(x, LONG, 5), fill(y, LONG, 0), device_load(y), device_below(limit), chosen, sum_of(y, LONG)),
        (limit ? 5 : 1) * LONG);
    CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - before, 1);
  }
}

TEST_WITH(endless_loop_in_a_branch_that_is_not_taken_is_left, NEEDS_OPENCL) {
  cx_scheduler *s = test_open("opencl");
  int64_t *x = device_array(s, N);
  cx_sender *chosen = cx_if(cx_repeat_n(INT64_MAX, add_to(x, N, 1)), add_to(x, N, 2));
  CHECK_SENDS(s, cx_pipe(device_load(x), device_below(0), chosen, sum_of(x, N)), 2 * N);
}

TEST_WITH(explain_tells_of_the_batches, NEEDS_OPENCL) {
  cx_scheduler *s = test_open("opencl");
  cx_op *op = connect_on(s, count_up_to(device_array(s, N), 3));
  char text[4096] = "";
  FILE *out = fmemopen(text, sizeof text, "w");
  CHECK_STATUS(cx_op_explain(op, "text", out), CX_OK, NULL);
  fclose(out);
  cx_op_destroy(op);
  CHECK_CONTAINS(text, "batches");
}
