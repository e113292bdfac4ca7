/* cx_enqueue and cx_capture. */
#include "harness/kernels.h"

#include <dlfcn.h>
#include <string.h>

enum { N = 1000, ROUNDS = 20, GRAPH_MODE = ON_SHUFFLE_GRAPH | ON_CUDA_GRAPH };

typedef cx_sender *foreign_step(cx_then_fn *fn, void *user);
static foreign_step *const both[] = {cx_enqueue, cx_capture};

/* Another library's job: it copies `from` to `to`. */
typedef struct job {
  int64_t *to, *from;
  int (*copy_on_stream)(void *to, const void *from, size_t bytes, void *stream); /* on a GPU */
  int calls;
  cx_status outcome;
} job;

static int copy_on_opencl_queue(void *to, const void *from, size_t bytes, void *queue) {
  int (*copy)(void *queue, uint32_t blocks, void *to, const void *from, size_t bytes, uint32_t event_count,
              const void *events, void *event) = NULL;
  void *address = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clEnqueueSVMMemcpy");
  CHECK(address);
  memcpy(&copy, &address, sizeof address);
  return copy(queue, 0, to, from, bytes, 0, NULL, NULL);
}

static job new_job(cx_scheduler *s) {
  job j = {.to = device_array(s, N), .from = device_array(s, N)};
  if (test_is_on(ON_OPENCL)) j.copy_on_stream = copy_on_opencl_queue;
  if (!test_is_on(ON_CUDA)) return j;
  void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemcpyAsync");
  CHECK(address);
  memcpy(&j.copy_on_stream, &address, sizeof address);
  return j;
}

static cx_status do_job(cx_call *call, void *user) {
  job *j = user;
  void *stream = cx_call_stream(call);
  ++j->calls;
  CHECK_EQ(stream != NULL, j->copy_on_stream != NULL);
  CHECK_EQ(cx_call_count(call), 0);
  if (j->copy_on_stream) CHECK_EQ(j->copy_on_stream(j->to, j->from, N * sizeof *j->to, stream), 0);
  else memcpy(j->to, j->from, N * sizeof *j->to);
  return j->outcome == CX_OK ? CX_OK : cx_fail(call, j->outcome, "the library refuses");
}

/* Adds 3 to `from`, by way of `to`. */
static cx_sender *round_trip(foreign_step *step, job *j) {
  return cx_pipe(add_to(j->from, N, 1), step(do_job, j), add_to(j->to, N, 2), mirror(j->from, j->to, N));
}

TEST_ON(foreign_work_runs_between_its_neighbours, ON_ALL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    job j = new_job(s);
    CHECK_SENDS(s, cx_pipe(round_trip(both[k], &j), round_trip(both[k], &j), sum_of(j.from, N)), 6 * N);
    CHECK_EQ(j.calls, 2);
  }
}

TEST_ON(foreign_steps_pass_their_values, ON_ALL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    job j = new_job(s);
    CHECK_SENDS(s, cx_pipe(just(5), both[k](do_job, &j)), 5);
    CHECK_SENDS(s, cx_pipe(device_emit(5), both[k](do_job, &j), device_plus(2)), 7);
  }
}

TEST_ON(foreign_work_runs_in_loops_forks_and_branches, ON_ALL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    job a = new_job(s);
    job b = new_job(s);
    cx_sender *counted = cx_repeat_n(ROUNDS, round_trip(both[k], &a));
    cx_sender *tested = cx_repeat_while(cx_pipe(device_load(b.from), device_below(30)), round_trip(both[k], &b));
    CHECK_SENDS(s, cx_pipe(cx_when_all(counted, tested), cx_when_all(sum_of(a.from, N), sum_of(b.from, N))),
                3 * ROUNDS * N, 30 * N);
    cx_sender *chosen = cx_if(round_trip(both[k], &a), round_trip(both[k], &b));
    CHECK_SENDS(s, cx_pipe(device_emit(1), device_below(0), chosen, cx_when_all(sum_of(a.from, N), sum_of(b.from, N))),
                3 * ROUNDS * N, 33 * N);
  }
}

TEST_ON(foreign_functions_wait_for_the_start_and_work_at_every_start, ON_ALL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    job j = new_job(s);
    cx_op *op = connect_on(s, round_trip(both[k], &j));
    CHECK_EQ(j.calls, 0);
    for (int start = 0; start < 3; ++start) start_and_wait(op);
    cx_op_destroy(op);
    CHECK_EQ(fetch(s, j.from), 9);
    CHECK_EQ(j.calls, both[k] == cx_capture && test_is_on(ON_CUDA & ~ON_CUDA_STREAM) ? 1 : 3);
  }
}

static uint64_t count_in_run(cx_scheduler *s, cx_counter which, cx_sender *work) {
  cx_op *op = connect_on(s, work);
  const uint64_t before = cx_scheduler_count(s, which);
  start_and_wait(op);
  cx_op_destroy(op);
  return cx_scheduler_count(s, which) - before;
}

TEST_ON(foreign_steps_add_no_host_wait, ON_DEVICE) {
  job j = new_job(s);
  for (size_t k = 0; k < COUNT_OF(both); ++k)
    CHECK_EQ(count_in_run(s, CX_COUNT_HOST_WAITS, round_trip(both[k], &j)), 1);
  j.calls = 0;
  cx_sender *loop = cx_pipe(cx_repeat_n(ROUNDS, round_trip(cx_enqueue, &j)), sum_of(j.from, N));
  CHECK_EQ(count_in_run(s, CX_COUNT_HOST_WAITS, loop), 1);
  CHECK_EQ(j.calls, ROUNDS);
}

TEST_ON(capture_joins_the_graph_and_enqueue_divides_it, GRAPH_MODE) {
  job j = new_job(s);
  CHECK_EQ(count_in_run(s, CX_COUNT_GRAPH_SUBMITS, cx_repeat_n(ROUNDS, round_trip(cx_capture, &j))), 1);
  CHECK_EQ(count_in_run(s, CX_COUNT_GRAPH_SUBMITS, round_trip(cx_enqueue, &j)), 2);
}

TEST_ON(a_foreign_error_or_stop_skips_the_rest_and_reaches_its_handler, ON_ALL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    job j = new_job(s);
    int64_t *cell = device_array(s, 1);
    int64_t stored = -1;
    cx_sender *work = cx_pipe(both[k](do_job, &j), fill(cell, 1, 1), device_emit(1), CX_INTO(&stored));
    j.outcome = FIRST_ERROR;
    cx_error err;
    CHECK_STATUS(cx_run(s, cx_label("blas", cx_ref(work)), &err), FIRST_ERROR, &err);
    CHECK_STR(err.message, "blas: the library refuses");
    CHECK_FAILS(s, cx_repeat_n(ROUNDS, cx_ref(work)), FIRST_ERROR, k == 0 ? "cx_enqueue: " : "cx_capture: ");
    j.outcome = CX_STOPPED;
    CHECK_SENDS(s, cx_pipe(work, let_return(cx_let_stopped, just(4))), 4);
    CHECK_EQ(j.calls, 3);
    CHECK_EQ(fetch(s, cell), 0);
    CHECK_EQ(stored, -1);
  }
}

TEST_ON(an_operation_works_again_after_a_foreign_error, ON_ALL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    job j = new_job(s);
    cx_op *op = connect_on(s, cx_pipe(fill(j.from, N, 0), cx_repeat_n(ROUNDS, round_trip(both[k], &j))));
    j.outcome = FIRST_ERROR;
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_EQ(cx_wait(op, NULL), FIRST_ERROR);
    j.outcome = CX_OK;
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_ENDS(op, CX_OK);
    CHECK_EQ(fetch(s, j.from), 3 * ROUNDS);
  }
}

TEST_ON(an_endless_loop_of_foreign_work_can_be_stopped, ON_ALL & ~ON_SERIAL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    job j = new_job(s);
    int64_t *cell = pinned_array(s, 1);
    cx_stop_source *source = new_stop_source();
    cx_op *op = start_on(s, cx_stoppable(source, cx_repeat_n(INT64_MAX, cx_pipe(both[k](do_job, &j), tick(cell)))));
    await_ticks(s, cell, 3);
    cx_request_stop(source);
    CHECK_ENDS(op, CX_STOPPED);
  }
}

static cx_status put_value(cx_call *call, void *unused) {
  (void)unused;
  CX_PUT(call, int, 1);
  return CX_OK;
}

static cx_status check_no_stream(cx_call *call, void *unused) {
  (void)unused;
  CHECK(!cx_call_stream(call));
  return CX_OK;
}

TEST_ON(foreign_steps_refuse_misuse, ON_ALL) {
  for (size_t k = 0; k < COUNT_OF(both); ++k) {
    CHECK_REFUSED(s, both[k](NULL, NULL), CX_ERR_INVALID, "the function is NULL");
    CHECK_FAILS(s, both[k](put_value, NULL), CX_ERR_INVALID, "CX_PUT");
    CHECK_STOPS(s, cx_pipe(cx_just_stopped(), both[k](forbidden_call, NULL)));
  }
  CHECK_RUN(s, cx_then(check_no_stream, NULL));
}
