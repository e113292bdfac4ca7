/* How cx_enqueue and cx_capture meet the driver. */
#include "backend/cuda/driver.h"
#include "support.h"

static cx_status queue_nothing(cx_call *call, void *calls) {
  ++*(int *)calls;
  return cx_call_stream(call) ? CX_OK : CX_ERR_INVALID;
}

TEST_WITH(a_captured_loop_is_a_graph_that_is_recorded_once, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  int calls = 0;
  cx_sender *loop = cx_repeat_n(100, cx_capture(queue_nothing, &calls));
  CHECK_CONTAINS(explanation(s, cx_ref(loop)), "a persistent kernel cannot hold another library's work");
  cx_op *op = connect_on(s, loop);
  CHECK_EQ(calls, 0);
  for (int start = 0; start < 3; ++start) start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(calls, 1);
  CHECK_RUN(s, cx_repeat_n(100, cx_enqueue(queue_nothing, &calls)));
  CHECK_EQ(calls, 101);
}

static cx_status wait_for_stream(cx_call *call, void *unused) {
  (void)unused;
  cu.StreamSynchronize(cx_call_stream(call));
  return CX_OK;
}

TEST_ON(a_capture_that_waits_fails_and_one_that_is_empty_does_not, ON_CUDA_GRAPH) {
  int calls = 0;
  CHECK_FAILS(s, cx_capture(wait_for_stream, NULL), CX_ERR_DEVICE, "recording the work of cx_capture");
  CHECK_SENDS(s, cx_pipe(device_emit(1), cx_repeat_n(9, cx_capture(queue_nothing, &calls)), device_plus(2)), 3);
}
