/* A cx_capture in a loop or branch records what the body of a conditional node cannot hold. */
#include "harness/kernels.h"

#include <cuda_runtime_api.h>

enum { N = 1000, ROUNDS = 9, ON_GRAPHS = ON_CUDA_AUTO | ON_CUDA_GRAPH | OWN_PROCESS };

/* Each recorded pass copies x[0] to `seen`, and then does something forbidden. */
typedef struct observer {
  int64_t *x, *seen;
  int64_t total; /* of all that a host function found in `seen` */
  atomic_int passes;
  int recordings;
  cudaEvent_t event;
} observer;

static observer *new_observer(cx_scheduler *s) {
  observer *o = host_bytes(sizeof *o);
  o->x = device_array(s, N);
  o->seen = pinned_array(s, 1);
  return o;
}

static cx_status status_of(cx_call *call, cudaError_t result) {
  return result ? cx_fail(call, CX_ERR_DEVICE, "%s", cudaGetErrorString(result)) : CX_OK;
}

static cudaError_t observe(cx_call *call, observer *o) {
  ++o->recordings;
  return cudaMemcpyAsync(o->seen, o->x, sizeof *o->x, cudaMemcpyDefault, cx_call_stream(call));
}

static void add_seen(void *user) {
  observer *o = user;
  o->total += *o->seen;
  ++o->passes;
}

static cx_status with_host_function(cx_call *call, void *o) {
  const cudaError_t result = observe(call, o);
  return status_of(call, result ? result : cudaLaunchHostFunc(cx_call_stream(call), add_seen, o));
}

static cx_status with_event(cx_call *call, void *user) {
  observer *o = user;
  const cudaError_t result = observe(call, o);
  return status_of(call,
                   result ? result : cudaEventRecordWithFlags(o->event, cx_call_stream(call), cudaEventRecordExternal));
}

static cx_status with_allocation(cx_call *call, void *o) {
  void *block = NULL;
  cudaError_t result = observe(call, o);
  if (!result) result = cudaMallocAsync(&block, N, cx_call_stream(call));
  return status_of(call, result ? result : cudaFreeAsync(block, cx_call_stream(call)));
}

TEST_ON(counted_loop_runs_each_forbidden_node_in_every_round, ON_GRAPHS) {
  observer *o = new_observer(s);
  CHECK_EQ(cudaEventCreate(&o->event), cudaSuccess);
  cx_then_fn *const functions[] = {with_host_function, with_event, with_allocation};
  for (size_t k = 0; k < COUNT_OF(functions); ++k) {
    o->recordings = 0;
    cx_sender *round = cx_pipe(cx_iteration(), add_incoming(o->x, N), cx_capture(functions[k], o));
    int64_t sum = 0;
    cx_op *op = connect_on(s, cx_pipe(fill(o->x, N, 0), cx_repeat_n(ROUNDS, round), sum_of(o->x, N), CX_INTO(&sum)));
    for (int start = 0; start < 2; ++start) {
      sum = *o->seen = 0;
      start_and_wait(op);
      CHECK_EQ(2 * *o->seen, ROUNDS * (ROUNDS - 1));
      CHECK_EQ(sum, N * *o->seen);
    }
    cx_op_destroy(op);
    CHECK_EQ(o->recordings, 1);
  }
  CHECK_EQ(3 * o->total, (ROUNDS + 1) * ROUNDS * (ROUNDS - 1));
  CHECK_EQ(cudaEventDestroy(o->event), cudaSuccess);
}

TEST_ON(conditions_around_a_host_function_are_followed, ON_GRAPHS) {
  observer *o = new_observer(s);
  cx_sender *step = cx_pipe(add_to(o->x, N, 1), cx_capture(with_host_function, o));
  cx_sender *few = cx_pipe(device_load(o->x), device_below(ROUNDS));
  CHECK_SENDS(s, cx_pipe(cx_ref(few), cx_if(cx_ref(step), cx_pass()), device_load(o->x)), 1);
  CHECK_SENDS(s, cx_pipe(cx_repeat_while(cx_ref(few), cx_ref(step)), device_load(o->x)), ROUNDS);
  CHECK_SENDS(s, cx_pipe(few, cx_if(cx_ref(step), cx_pass()), device_load(o->x)), ROUNDS);
  CHECK_RUN(s, cx_repeat_until(cx_pipe(step, device_load(o->x), device_at_least(2 * ROUNDS))));
  CHECK_EQ(o->passes, 2 * ROUNDS);
  CHECK_EQ(o->total, ROUNDS * (2 * ROUNDS + 1));
}

CX_FOR_KERNEL(stay_below, (i), ((const int64_t *, x), (int64_t, limit)), {
  if (x[i] >= limit) cx_kernel_fail(1, "too large in row", i);
})

TEST_ON(failure_skips_a_host_function_and_ends_its_loop, ON_GRAPHS) {
  observer *o = new_observer(s);
  cx_sender *step = cx_pipe(add_to(o->x, N, 1), CX_FOR(stay_below, cx_range1(N), .x = o->x, .limit = 3),
                            cx_capture(with_host_function, o));
  CHECK_FAILS(s, cx_repeat_n(99, cx_ref(step)), 1, "too large in row 0");
  cx_op *op = start_on(s, step);
  CHECK_ENDS(op, 1);
  CHECK(o->passes == 2 && fetch(s, o->x) == 4);
}

TEST_ON(endless_loop_around_a_host_function_stops, ON_GRAPHS) {
  observer *o = new_observer(s);
  cx_stop_source *source = new_stop_source();
  cx_op *op = start_on(s, cx_stoppable(source, cx_repeat_n(INT64_MAX, cx_capture(with_host_function, o))));
  await_count(&o->passes, 3);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
}
