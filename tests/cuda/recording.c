/* cx_start on a stream that is being captured, on the fake driver. tests/foreign launches such graphs on a GPU. */
#include "fake_driver.h"
#include "foreign/pipelines.h"
#include "support.h"

#include "backend/cuda/gpu.h"

#include <dlfcn.h>

static CUstream new_stream(void) {
  use_fake_driver();
  CHECK_EQ(driver_load(NULL), CX_OK);
  CUstream stream = NULL;
  CHECK_EQ(cu.CtxPushCurrent((CUcontext)FAKE_PRIMARY_CONTEXT), CUDA_SUCCESS);
  CHECK_EQ(cu.StreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  cu.CtxPopCurrent(&(CUcontext){NULL});
  return stream;
}

static void begin_capture(CUstream stream) {
  CHECK_EQ(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
}

static void queue_own_work(CUstream stream) { CHECK_EQ(cu.MemsetD8Async(0, 0, 1, stream), CUDA_SUCCESS); }

/* The capture must still be valid, and its graph must run from one first node to one last. Returns how many it has. */
static int end_capture(CUstream stream) {
  CHECK_EQ(cu.StreamEndCapture(stream, &(CUgraph){NULL}), CUDA_SUCCESS);
  const fake_graph *graph = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "fake_captured");
  CHECK(graph && graph->roots <= 1 && graph->leaves <= 1);
  return graph->nodes;
}

/* Returns how many nodes it has added between two of the caller's. */
static int record(CUstream stream, cx_op *op, cx_status wanted, cx_error *err) {
  begin_capture(stream);
  queue_own_work(stream);
  CHECK_EQ(cx_start(op), CX_OK);
  CHECK(cx_is_done(op));
  queue_own_work(stream);
  CHECK_STATUS(cx_wait(op, err), wanted, err);
  return end_capture(stream) - 2;
}

TEST_WITH(the_fake_driver_invalidates_a_capture_at_each_forbidden_call, OWN_PROCESS) {
  CUstream stream = new_stream(), other = (CUstream)0x7710;
  CUevent inside = (CUevent)0x1000, outside = (CUevent)0x2000;
  for (int call = 0; call < 7; ++call) {
    begin_capture(stream);
    CHECK_EQ(cu.EventRecord(inside, stream), CUDA_SUCCESS);
    const CUresult result = call == 0   ? cu.StreamSynchronize(stream)
                            : call == 1 ? cu.EventQuery(inside)
                            : call == 2 ? cu.EventQuery(outside)
                            : call == 3 ? cu.StreamWaitEvent(stream, outside, 0)
                            : call == 4 ? cu.StreamWaitEvent(other, inside, 0)
                            : call == 5 ? cu.GraphLaunch(NULL, stream)
                                        : cu.MemAlloc(&(CUdeviceptr){0}, 256);
    CHECK_NE(result, CUDA_SUCCESS);
    CHECK_EQ(cu.StreamEndCapture(stream, &(CUgraph){NULL}), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  }
}

static void check_pipelines(const char *text) {
  CUstream stream = new_stream();
  cx_scheduler *s = test_open_stream(stream, text);
  const workspace w = {s, test_open("cuda"), cx_alloc(s, sizeof(int64_t[ELEMENTS])),
                       cx_alloc(s, sizeof(int64_t[ELEMENTS])), strstr(text, "stream") != NULL};
  test_defer(cx_free, w.x);
  test_defer(cx_free, w.spare);
  for (int k = 0; pipeline_name(k); ++k) {
    cx_error err;
    cx_op *op = connect_on(NULL, pipeline_make(k, &w));
    const char *refusal = pipeline_refusal(k);
    const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
    const int nodes = record(stream, op, refusal ? CX_ERR_INVALID : CX_OK, &err);
    CHECK_EQ(nodes == 0, refusal != NULL);
    CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS), waits);
    if (refusal) CHECK_CONTAINS(err.message, refusal);
    start_and_wait(op);
    CHECK_EQ(record(stream, op, refusal ? CX_ERR_INVALID : CX_OK, &err), nodes);
    cx_op_destroy(op);
  }
}

TEST_WITH(leading_work_joins_the_capture_or_is_refused, OWN_PROCESS) { check_pipelines("cuda"); }
TEST_WITH(leading_work_joins_the_capture_from_a_graph, OWN_PROCESS) { check_pipelines("cuda,mode=graph"); }
TEST_WITH(leading_work_joins_the_capture_from_a_stream, OWN_PROCESS) { check_pipelines("cuda,mode=stream"); }

TEST_WITH(every_shape_of_graph_joins_the_capture_also_as_its_first_node, OWN_PROCESS) {
  CUstream stream = new_stream();
  cx_scheduler *s = test_open_stream(stream, "cuda,mode=graph");
  const arrays a = new_arrays(s, 1000);
  for (const test_shape *form = shapes; form < shapes + shape_count; ++form) {
    cx_op *op = connect_on(s, form->make(a));
    const int nodes = record(stream, op, CX_OK, &(cx_error){0});
    CHECK_LT(1, nodes);
    begin_capture(stream);
    start_and_wait(op);
    CHECK_EQ(end_capture(stream), nodes);
    cx_op_destroy(op);
  }
}

TEST_WITH(a_scheduler_can_be_opened_and_an_operation_connected_during_the_capture, OWN_PROCESS) {
  CUstream stream = new_stream();
  begin_capture(stream);
  cx_scheduler *s = test_open_stream(stream, "cuda,mode=graph");
  int64_t *x = cx_alloc(s, sizeof(int64_t[100]));
  test_defer(cx_free, x);
  cx_op *op = connect_on(s, fill(x, 100, 1));
  start_and_wait(op);
  start_and_wait(op);
  CHECK_EQ(end_capture(stream), 2);
  cx_op_destroy(op);
}

static cx_status queue_twice(cx_call *call, void *calls) {
  ++*(int *)calls;
  queue_own_work(cx_call_stream(call));
  queue_own_work(cx_call_stream(call));
  return CX_OK;
}

TEST_WITH(another_librarys_work_joins_the_capture, OWN_PROCESS) {
  CUstream stream = new_stream();
  cx_scheduler *s = test_open_stream(stream, NULL);
  int calls = 0;
  cx_op *op = connect_on(s, cx_repeat_n(3, cx_enqueue(queue_twice, &calls)));
  CHECK_EQ(record(stream, op, CX_OK, &(cx_error){0}), 6);
  cx_op_destroy(op);
  op = connect_on(s, cx_capture(queue_twice, &calls));
  for (int start = 0; start < 2; ++start) CHECK_EQ(record(stream, op, CX_OK, &(cx_error){0}), 1);
  CHECK_EQ(calls, 3 + 1);
  cx_op_destroy(op);
}

static void check_not_recorded(CUstream stream, cx_op *op, const char *name) {
  cx_error err;
  begin_capture(stream);
  CHECK_EQ(cx_start(op), CX_OK);
  CHECK_STATUS(cx_wait(op, &err), CX_ERR_INVALID, &err);
  CHECK_EQ(end_capture(stream), 0);
  CHECK_CONTAINS(err.message, name);
  CHECK_CONTAINS(err.message, "being captured");
  cx_op_destroy(op);
}

CX_FOR_KERNEL(insist, (i), ((const int64_t *, x)), {
  if (x[i] < 0) cx_kernel_fail(CX_ERR_INVALID, "negative at", i);
})

static void never_given_values(cx_call *call, void *unused) { forbidden_call(call, unused); }

TEST_WITH(work_that_needs_the_host_is_refused_by_name_before_anything_is_recorded, OWN_PROCESS) {
  CUstream stream = new_stream();
  cx_scheduler *s = test_open_stream(stream, NULL), *by_host = test_open_stream(stream, "cuda,mode=stream");
  int64_t *x = new_arrays(s, 100).x, on_host = 0;
  int calls = 0;
  const struct {
    cx_sender *work;
    const char *name;
  } refused[] = {{cx_label("log", forbidden()), "log: cx_then"},
                 {cx_repeat_n(2, cx_when_all(fill(x, 100, 2), cx_delay(1))), "cx_delay"},
                 {let_return(cx_let_value, cx_pass()), "cx_let_value"},
                 {cx_upon_error(forbidden_call, NULL), "cx_upon_error"},
                 {cx_finally(forbidden()), "cx_finally"},
                 {cx_pipe(sum_of(x, 100), CX_INTO(&on_host)), "ordinary host memory"},
                 {cx_copy(x, &on_host, sizeof on_host), "ordinary host memory"},
                 {cx_repeat_n(2, CX_FOR(insist, cx_range1(100), .x = x)), "insist (recording.c"},
                 {cx_repeat_n(1001, cx_enqueue(queue_twice, &calls)), "cx_repeat_n"},
                 {cx_on(test_open("serial"), fill(&on_host, 1, 1)), "another scheduler"},
                 {cx_continues_on(test_open("threads")), "cx_continues_on"}};
  for (size_t k = 0; k < COUNT_OF(refused); ++k)
    check_not_recorded(stream, connect_on(s, cx_pipe(fill(x, 100, 1), refused[k].work)), refused[k].name);
  CHECK_EQ(calls + on_host, 0);
  check_not_recorded(stream, connect_on(by_host, cx_repeat_until(cx_pipe(device_emit(1), device_below(2)))),
                     "cx_repeat_until");
  const cx_receiver reader = {.size = sizeof reader, .set_value = never_given_values};
  check_not_recorded(stream, connect_with(s, sum_of(x, 100), &reader), "set_value");
}

TEST_WITH(a_receiver_that_takes_no_values_is_called_once_the_work_is_recorded, OWN_PROCESS) {
  CUstream stream = new_stream();
  cx_scheduler *s = test_open_stream(stream, NULL);
  atomic_int calls = 0;
  any_receiver receiver = {increment, &calls, CX_STOPPED};
  cx_op *op = connect_to(s, fill(new_arrays(s, 100).x, 100, 1), &receiver);
  begin_capture(stream);
  start_and_wait(op);
  CHECK(calls == 1 && receiver.status == CX_OK);
  CHECK_EQ(end_capture(stream), 1);
  cx_op_destroy(op);
}

TEST_WITH(a_capture_that_is_invalid_already_fails_the_start, OWN_PROCESS) {
  CUstream stream = new_stream();
  cx_scheduler *s = test_open_stream(stream, NULL);
  cx_op *op = connect_on(s, device_emit(1));
  begin_capture(stream);
  CHECK_NE(cu.StreamSynchronize(stream), CUDA_SUCCESS);
  CHECK_EQ(cx_start(op), CX_OK);
  cx_error err;
  CHECK_STATUS(cx_wait(op, &err), CX_ERR_INVALID, &err);
  CHECK_CONTAINS(err.message, "invalidated");
  cu.StreamEndCapture(stream, &(CUgraph){NULL});
  start_and_wait(op);
  cx_op_destroy(op);
}
