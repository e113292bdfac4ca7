/* Rounds that are queued in batches. */
#include "watch.h"

#include "backend/gpu/gates.h"
#include "backend/gpu/tuning.h"
#include "backend/opencl/gate_copies.h"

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

TEST_WITH(loops_run_when_the_locked_copies_of_gates_are_taken_or_too_small, WATCHED) {
  cx_scheduler *s = test_open("opencl");
  opencl_device *d = opencl_device_of(s);
  int64_t *x = device_array(s, N);
  cx_sender *loops = fill(x, N, 0);
  for (int k = 1; k <= GATES_IN_A_COPY + 1; ++k) loops = cx_pipe(loops, count_up_to(x, 3 * k));
  CHECK_SENDS(s, cx_pipe(loops, sum_of(x, N)), 3 * (GATES_IN_A_COPY + 1) * N);

  unsigned *last = NULL;
  for (int k = 0; k < GATE_COPIES; ++k) CHECK((last = take_gate_copy(d, 1)));
  CHECK_SENDS(s, cx_pipe(fill(x, N, 0), count_up_to(x, 9), sum_of(x, N)), 9 * N);
  CHECK(!take_gate_copy(d, 1));
  give_back_gate_copy(d, last);
  cx_op *op = connect_on(s, count_up_to(x, 20));
  CHECK(!take_gate_copy(d, 1));
  cx_op_destroy(op);
  CHECK(take_gate_copy(d, 1) == last);
}

/* ---- Batches follow the clock, so these tests give the times themselves ---- */

static const bool some_condition = true;
static const node tested_loop = {.kind = NODE_LOOP, .loop = {.condition = &some_condition, .count = -1}};

/* Returns the waits, and leaves in `loop->round` the rounds that were queued. */
static int64_t run_batches(action *loop, int64_t rounds, int64_t round_ns) {
  int64_t waits = 0;
  for (loop->round = 0; loop->round < rounds; ++waits) {
    const int64_t size = rounds_of_next_batch(loop);
    CHECK(size == 1 || size * round_ns <= LONG_BATCH_NS);
    loop->batch.first_round = loop->round;
    loop->round += size;
    resize_batch(loop, size * round_ns);
  }
  return waits;
}

TEST(short_rounds_take_few_waits_and_few_are_wasted) {
  for (int64_t rounds = 100; rounds < 100000; rounds += rounds / 7) {
    action loop = {.control = &tested_loop, .batch.size = 1};
    CHECK_LT(7 * run_batches(&loop, rounds, 20000), rounds);
    CHECK_LT(4 * (loop.round - rounds), rounds);
  }
}

TEST(long_rounds_are_queued_one_at_a_time) {
  action loop = {.control = &tested_loop, .batch.size = 1};
  CHECK_EQ(run_batches(&loop, 50, SHORT_BATCH_NS), 50);
}

static int launches_seen;

static int count_launch(host_run *run, const launch *l) {
  (void)run, (void)l;
  ++launches_seen;
  return 0;
}

TEST(whole_batch_is_queued_before_a_wait) {
  action round = {.kind = DO_LAUNCH};
  action loop = {
      .kind = DO_WHILE, .body = &round, .control = &tested_loop, .batch = {.size = 8, .earlier_rounds = 1000}};
  host_run run = {.queue = &(queue_ops){.launch = count_launch}, .seg = &(segment){.signals = &(loop_signals){0}}};
  host_run_begin(&run, &loop);
  CHECK_EQ(host_run_advance(&run), 0);
  CHECK_EQ(launches_seen, 8);
  CHECK_EQ(run.waits, 1);
}

/* ---- Steering ---- */

static bool count_kernels(opencl_call call) {
  launches_seen += call == CALL_EnqueueNDRangeKernel;
  return false;
}

static cx_sender *add_until(int64_t *x, int64_t n, int64_t limit) {
  return cx_repeat_until(cx_pipe(device_load(x), device_at_least(limit), add_to(x, n, 1)));
}

/* The first batch is one round. Before it, a launch enters the loop. */
TEST_WITH(last_kernel_of_a_round_also_steers, WATCHED) {
  enum { MANY_BLOCKS = 20 * LAUNCH_THREADS };
  watch_driver(count_kernels);
  cx_scheduler *s = test_open("opencl");
  int64_t *x = device_array(s, MANY_BLOCKS);
  launches_seen = 0;
  CHECK_RUN(s, add_until(x, MANY_BLOCKS, 0));
  CHECK_EQ(launches_seen, 3);
  CHECK_SENDS(s, cx_pipe(add_until(x, MANY_BLOCKS, 9), sum_of(x, MANY_BLOCKS)), 10 * MANY_BLOCKS);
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
