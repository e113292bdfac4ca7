/* How cx_enqueue and cx_capture meet the driver. */
#include "backend/cuda/driver.h"
#include "base/heap.h"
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

/* ---- Recordings that a conditional body forbids. No kernel runs, so conditions come from a script. ---- */

static CUgraphNodeType recorded_type;
static atomic_int graph_launches;
static const char *script = ""; /* '1' and '0', for the conditions in the order of their reading */

static CUresult one_node(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  if (nodes) *nodes = (CUgraphNode)graph;
  *count = 1;
  return CUDA_SUCCESS;
}

static CUresult type_of_node(CUgraphNode node, CUgraphNodeType *type) {
  *type = node ? recorded_type : CU_GRAPH_NODE_TYPE_EMPTY;
  return CUDA_SUCCESS;
}

static CUresult count_launch(CUgraphExec graph, CUstream stream) {
  graph_launches += graph && stream;
  return CUDA_SUCCESS;
}

static CUresult read_script(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  CHECK(src && stream && bytes == sizeof(bool) && *script);
  *(bool *)dst = *script++ == '1';
  return CUDA_SUCCESS;
}

static cx_scheduler *open_recording(CUgraphNodeType type) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  recorded_type = type;
  cu.GraphGetNodes = one_node;
  cu.GraphNodeGetType = type_of_node;
  cu.GraphLaunch = count_launch;
  cu.MemcpyAsync = read_script;
  return s;
}

static int recordings;
static cx_sender *captured(void) { return cx_capture(queue_nothing, &recordings); }
static cx_sender *condition(void) { return cx_pipe(device_emit(0), device_below(1)); }

/* For each of two starts. Returns how often a cx_capture was recorded. */
static int check_launches(cx_scheduler *s, cx_sender *work, const char *conditions, int wanted) {
  recordings = 0;
  cx_op *op = connect_on(s, work);
  for (int start = 0; start < 2; ++start) {
    script = conditions;
    graph_launches = 0;
    start_and_wait(op);
    CHECK_EQ(graph_launches, wanted);
    CHECK_STR(script, "");
  }
  cx_op_destroy(op);
  return recordings;
}

TEST_WITH(host_drives_a_loop_only_around_a_forbidden_node, OWN_PROCESS) {
  cx_scheduler *s = open_recording(CU_GRAPH_NODE_TYPE_MEMSET);
  CHECK_EQ(check_launches(s, cx_repeat_n(7, captured()), "", 1), 1);
  static const CUgraphNodeType forbidden_types[] = {CU_GRAPH_NODE_TYPE_HOST, CU_GRAPH_NODE_TYPE_EVENT_RECORD,
                                                    CU_GRAPH_NODE_TYPE_WAIT_EVENT, CU_GRAPH_NODE_TYPE_MEM_ALLOC};
  for (size_t k = 0; k < COUNT_OF(forbidden_types); ++k) {
    recorded_type = forbidden_types[k];
    CHECK_EQ(check_launches(s, cx_repeat_n(7, captured()), "", 7), 1);
  }
  recorded_type = CU_GRAPH_NODE_TYPE_HOST;
  CHECK_EQ(check_launches(s, cx_pipe(captured(), cx_repeat_n(7, condition())), "", 1), 1);
}

TEST_WITH(host_follows_every_kind_of_loop_and_branch, OWN_PROCESS) {
  cx_scheduler *s = open_recording(CU_GRAPH_NODE_TYPE_HOST);
  check_launches(s, cx_repeat_while(condition(), captured()), "1110", 3);
  check_launches(s, cx_repeat_while(condition(), captured()), "0", 0);
  check_launches(s, cx_repeat_until(cx_pipe(captured(), condition())), "001", 3);
  check_launches(s, cx_pipe(cx_repeat_n(3, cx_repeat_n(4, captured())), captured()), "", 13);
  check_launches(s, cx_when_all(cx_repeat_n(2, captured()), cx_repeat_n(5, captured())), "", 7);
  cx_sender *branch = cx_pipe(condition(), cx_if(captured(), cx_pipe(captured(), captured())));
  check_launches(s, cx_ref(branch), "1", 1);
  check_launches(s, cx_ref(branch), "0", 2);
  check_launches(s, cx_repeat_n(3, branch), "010", 5);
}

TEST_WITH(loop_that_the_host_drives_stops_and_lets_its_start_return, OWN_PROCESS) {
  cx_scheduler *s = open_recording(CU_GRAPH_NODE_TYPE_HOST);
  cx_stop_source *source = new_stop_source();
  cx_op *op = start_on(s, cx_stoppable(source, cx_repeat_n(INT64_MAX, captured())));
  await_count(&graph_launches, 3);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
}

TEST_WITH(forbidden_node_in_a_loop_on_the_callers_stream_is_refused, OWN_PROCESS) {
  open_recording(CU_GRAPH_NODE_TYPE_HOST);
  CHECK_FAILS(test_open_stream(NULL, NULL), cx_repeat_n(7, captured()), CX_ERR_INVALID, "use cx_enqueue");
}

static atomic_long allocations_left;
static bool allocation_is_due(void) { return atomic_fetch_sub(&allocations_left, 1) == 1; }

TEST_WITH(turning_to_the_host_is_tried_again_after_memory_ran_out, OWN_PROCESS) {
  cx_scheduler *s = open_recording(CU_GRAPH_NODE_TYPE_HOST);
  int failures = 0;
  for (long allocation = 1; allocations_left <= 0; ++allocation) {
    cx_op *op = connect_on(s, cx_repeat_n(7, cx_pipe(device_emit(1), captured())));
    allocations_left = allocation;
    heap_set_fault_hook(allocation_is_due);
    failures += cx_start(op) != CX_OK || cx_wait(op, NULL) != CX_OK;
    heap_set_fault_hook(NULL);
    graph_launches = 0;
    start_and_wait(op);
    CHECK_EQ(graph_launches, 7);
    cx_op_destroy(op);
  }
  CHECK_LT(2, failures);
}
