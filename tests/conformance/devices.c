/* Memory spaces, work in flight and device faults. */
#include "harness/kernels.h"

enum { N = 1000 };

TEST_ON(launched_work_has_finished_before_an_error_or_stop_completes, ON_ALL) {
  enum { BIG = 50000 };
  int64_t *x = pinned_array(s, BIG);
  for (int k = 1; k < CHANNEL_COUNT; ++k) {
    const cx_status status = channel_status[k];
    CHECK_FAILS(s, cx_pipe(fill(x, BIG, 1), ending_with(status)), status, "");
    CHECK_EQ(x[0] + x[BIG - 1], 2);
    CHECK_FAILS(s, cx_when_all(fill(x, BIG, 2), returning(status)), status, "");
    CHECK_EQ(x[0] + x[BIG - 1], 4);
  }
}

TEST_ON(error_in_one_branch_waits_for_a_running_kernel_in_another, ON_DEVICE) {
  need_live_cells(s);
  int64_t *cells = pinned_array(s, 3);
  cx_op *op = start_on(s, cx_when_all(spin_until_told(cells), returning(FIRST_ERROR)));
  await_cell(cells, 1);
  CHECK_STILL_RUNNING(op);
  set_cell(cells + 1, 1);
  CHECK_ENDS(op, FIRST_ERROR);
  CHECK_EQ(cells[2], 1);
}

static cx_status check_filled(cx_call *call, void *user) {
  (void)call;
  const int64_t *x = user;
  for (int i = 0; i < N; ++i) CHECK_EQ(x[i], 7);
  return CX_OK;
}

TEST_ON(host_functions_and_handlers_see_all_earlier_kernels, ON_ALL) {
  cx_scheduler *other = test_open(test_spec());
  for (int way = 0; way < 3; ++way) {
    int64_t *x = pinned_array(s, N);
    cx_sender *halves = cx_when_all(fill(x, N / 2, 7), cx_on(other, fill(x + N / 2, N / 2, 7)));
    cx_sender *reader = way == 0   ? cx_then(check_filled, x)
                        : way == 1 ? cx_pipe(ending_with(FIRST_ERROR), cx_upon_error(check_filled, x))
                                   : cx_finally(cx_then(check_filled, x));
    CHECK_RUN(s, cx_pipe(halves, reader));
  }
}

TEST_ON(host_pointer_in_a_device_kernel_is_refused_unless_the_device_can_read_it, ON_DEVICE) {
  int64_t *host = host_bytes(N * sizeof *host), *x = device_array(s, N);
  host[0] = 5;
  cx_error err = {0};
  cx_op *op = cx_connect(cx_starts_on(s, mirror(x, host, N)), NULL, &err);
  if (op && test_is_on(ON_GPU)) {
    start_and_wait(op);
    cx_op_destroy(op);
    CHECK_EQ(fetch(s, x + N - 1), 5);
    return;
  }
  CHECK(!op);
  CHECK_EQ(err.code, CX_ERR_MEMORY_SPACE);
  CHECK_CONTAINS(err.message, "mirror_kernel (");
  CHECK_CONTAINS(err.message, "kernels.c:");
  CHECK_CONTAINS(err.message, "argument from");
  CHECK_CONTAINS(err.message, "cx_alloc");
}

TEST_ON(device_pointer_in_a_cpu_kernel_is_refused, ON_DEVICE) {
  static const char *const specs[] = {"serial", "threads,count=1", "loop"};
  int64_t *host = host_bytes(N * sizeof *host), *x = device_array(s, N);
  for (size_t k = 0; k < COUNT_OF(specs); ++k) {
    cx_scheduler *cpu = test_open(specs[k]);
    CHECK_REFUSED(cpu, mirror(host, x, N), CX_ERR_MEMORY_SPACE, "argument from");
    CHECK_REFUSED(cpu, fill(x + N - 1, 1, 0), CX_ERR_MEMORY_SPACE, "argument x");
  }
}

TEST_ON(pinned_memory_serves_both_sides, ON_DEVICE) {
  int64_t *x = pinned_array(s, N);
  CHECK_SENDS(s, cx_pipe(fill(x, N, 1), cx_on(test_open("threads"), add_to(x, N, 2)), sum_of(x, N)), 3 * N);
}

TEST_ON(null_pointer_argument_is_in_no_memory_space, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(fill(NULL, 0, 1), sum_of(NULL, 0)), 0);
}

CX_FOR_KERNEL(wild_store, (i), ((uintptr_t, address)), { *(volatile int *)address = 1; })

TEST_ON(device_fault_reaches_the_next_handler_and_says_that_the_gpu_is_lost,
        ON_CUDA_STREAM | ON_CUDA_GRAPH | OWN_PROCESS) {
  probe handler = {0};
  cx_op *later = connect_on(s, device_emit(1));
  CHECK_RUN(s,
            cx_pipe(CX_FOR(wild_store, cx_range1(1), .address = 8), forbidden(), cx_upon_error(probe_call, &handler)));
  CHECK_EQ(handler.error.code, CX_ERR_DEVICE);
  CHECK_CONTAINS(handler.error.message, "wild_store");
  CHECK_CONTAINS(handler.error.message, "lost");
  CHECK_EQ(cx_start(later), CX_OK);
  CHECK_ENDS(later, CX_ERR_DEVICE);
  CHECK_FAILS(s, device_emit(1), CX_ERR_DEVICE, "");
  CHECK_SENDS(test_open("threads"), device_emit(1), 1);
}

static int64_t unshared_gain;

CX_FOR_KERNEL(add_gain, (i), ((int64_t *, x)), { x[i] += unshared_gain; })
CX_THEN_KERNEL(double_first, ((const int64_t *, x), (int64_t *, out)), { *out = 2 * *x; })

/* No GPU could run `add_gain`. The later runs may use a kept plan. */
TEST(store_into_a_variable_that_is_not_shared_is_seen_by_later_steps_and_rounds) {
  cx_scheduler *s = test_open("shuffle");
  int64_t *x = pinned_array(s, 1);
  for (int64_t run = 1; run <= 4; ++run) {
    *x = 0;
    unshared_gain = run;
    cx_sender *add = CX_FOR(add_gain, cx_range1(1), .x = x);
    cx_sender *store = cx_pipe(CX_THEN(double_first, .x = x, .out = CX_OUT(int64_t)), CX_INTO(&unshared_gain));
    CHECK_RUN(s, cx_pipe(cx_repeat_n(3, cx_pipe(cx_ref(add), store)), add));
    CHECK_EQ(*x, 27 * run);
  }
}
