/* cx_scheduler_from_stream, on the fake driver. tests/foreign has the same on a GPU. */
#include "fake_driver.h"
#include "foreign/pipelines.h"
#include "order.h"
#include "support.h"

#include "backend/cuda/gpu.h"
#include "backend/gpu/device/abi.h"

static void enter_context(uintptr_t context) { CHECK_EQ(cu.CtxPushCurrent((CUcontext)context), CUDA_SUCCESS); }

static CUstream new_stream(uintptr_t context) {
  CUstream stream = NULL;
  enter_context(context);
  CHECK_EQ(cu.StreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  cu.CtxPopCurrent(&(CUcontext){NULL});
  return stream;
}

static CUstream watched_stream(void) {
  order_watch();
  return new_stream(FAKE_PRIMARY_CONTEXT);
}

static const char *refusal(void *stream, const char *text) {
  static cx_error err;
  CHECK(!cx_scheduler_from_stream(stream, text, &err));
  CHECK_STATUS(err.code, CX_ERR_INVALID, &err);
  CHECK(!cx_scheduler_from_stream(stream, text, NULL));
  return err.message;
}

/* ---- Opening ---- */

TEST(only_a_cuda_spec_takes_a_stream) {
  CHECK_CONTAINS(refusal(NULL, "threads"), "threads takes no stream");
  CHECK_CONTAINS(refusal(NULL, "shuffle,seed=1"), "shuffle takes no stream");
  CHECK_CONTAINS(refusal(NULL, "cuda,mode=fast"), "fast");
}

TEST_WITH(device_is_the_streams_and_no_other, OWN_PROCESS) {
  order_watch();
  CUstream stream = new_stream(FAKE_PRIMARY_CONTEXT + 2);
  CHECK_EQ(gpu_of(test_open_stream(stream, NULL))->ordinal, 2);
  CHECK_EQ(test_open_stream(stream, "cuda,fuse=off")->spec.device, 2);
  CHECK_EQ(test_open_stream(stream, "cuda,device=2")->spec.device, 2);
  CHECK_CONTAINS(refusal(stream, "cuda,device=0"), "the stream is on device 2, but the spec names device 0");
  CHECK_CONTAINS(refusal(new_stream(FAKE_OTHER_CONTEXT + 1), NULL), "not in the primary context of device 1");
}

TEST_WITH(default_stream_is_of_the_named_device_else_of_the_current_one, OWN_PROCESS) {
  order_watch();
  CHECK_EQ(test_open_stream(NULL, NULL)->spec.device, 0);
  enter_context(FAKE_PRIMARY_CONTEXT + 1);
  CHECK_EQ(test_open_stream(NULL, NULL)->spec.device, 1);
  CHECK_EQ(test_open_stream(CU_STREAM_PER_THREAD, "cuda,device=2")->spec.device, 2);
  enter_context(FAKE_OTHER_CONTEXT);
  CHECK_CONTAINS(refusal(NULL, NULL), "primary context");
  CHECK_CONTAINS(refusal(NULL, "cuda,device=0"), "primary context");
}

static cx_status note_stream(cx_call *call, void *stream) {
  *(void **)stream = cx_call_stream(call);
  return CX_OK;
}

static void *stream_of(cx_scheduler *s) {
  void *stream = NULL;
  CHECK_RUN(s, cx_enqueue(note_stream, (void *)&stream));
  return stream;
}

TEST_WITH(every_default_stream_is_the_legacy_one, OWN_PROCESS) {
  CUstream stream = watched_stream();
  CHECK(stream_of(test_open_stream(stream, NULL)) == stream);
  void *const defaults[] = {NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
  for (size_t k = 0; k < COUNT_OF(defaults); ++k)
    CHECK(stream_of(test_open_stream(defaults[k], NULL)) == CU_STREAM_LEGACY);
}

TEST_WITH(closing_neither_destroys_nor_reuses_the_stream, OWN_PROCESS) {
  CUstream stream = watched_stream();
  for (int k = 0; k <= MAX_SPARE_HANDLES; ++k) cx_scheduler_close(cx_scheduler_from_stream(stream, NULL, NULL));
  CHECK(!order_was_disturbed(stream));
  CHECK(stream_of(test_open("cuda")) != stream);
}

TEST_WITH(running_is_refused_and_leaves_the_stream_alone_while_it_is_captured, OWN_PROCESS) {
  CUstream stream = watched_stream();
  cx_scheduler *s = test_open_stream(stream, NULL);
  cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK(test_open_stream(stream, NULL));
  CHECK_FAILS(s, device_emit(1), CX_ERR_INVALID, "being captured");
  CHECK_FAILS(s, cx_when_any(device_emit(1)), CX_ERR_INVALID, "being captured");
  CHECK_EQ(order_count(), 0);
  CHECK(!order_was_disturbed(stream));
  cu.StreamEndCapture(stream, &(CUgraph){NULL});
  CHECK_RUN(s, device_emit(1));
}

static CUstreamCaptureMode capture_mode(void) {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  cu.ThreadExchangeStreamCaptureMode(&mode);
  cu.ThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){mode});
  return mode;
}

static cx_status allocate_inside(cx_call *call, void *unused) {
  (void)unused;
  cx_free(cx_alloc(cx_call_scheduler(call), 1 << 21));
  CHECK_EQ(capture_mode(), CU_STREAM_CAPTURE_MODE_RELAXED);
  return CX_OK;
}

static CUresult destroy_graph(CUgraphExec graph) {
  CHECK(graph);
  CHECK_EQ(capture_mode(), CU_STREAM_CAPTURE_MODE_RELAXED);
  return CUDA_SUCCESS;
}

TEST_WITH(callers_context_and_capture_mode_are_left_as_they_were, OWN_PROCESS) {
  CUstream stream = watched_stream();
  enter_context(FAKE_OTHER_CONTEXT + 1);
  cu.GraphExecDestroy = destroy_graph;
  CHECK_RUN(test_open_stream(stream, "cuda,mode=graph"), cx_pipe(device_emit(1), cx_enqueue(allocate_inside, NULL)));
  refusal(stream, "cuda,device=1");
  CUcontext current = NULL;
  cu.CtxGetCurrent(&current);
  CHECK_EQ((uintptr_t)current, FAKE_OTHER_CONTEXT + 1);
  CHECK_EQ(capture_mode(), CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* ---- Order ---- */

/* The caller's work before a start is number 0. */
static void produce(CUstream stream) {
  order_hold();
  order_queue(stream);
}

static void check_all_follows_producer(const char *name) {
  CHECK_LT(1, order_count());
  for (int k = 1; k < order_count(); ++k)
    if (!order_follows(k, 0)) FAIL("%s: work %d does not follow the caller's", name, k);
}

/* Queues a consumer, and lets `op` or `scope` finish. */
static void check_was_queued_whole(const char *name, CUstream stream, cx_op *op, cx_scope *scope) {
  check_all_follows_producer(name);
  const int consumer = order_queue(stream);
  for (int k = 1; k < consumer; ++k)
    if (!order_follows(consumer, k)) FAIL("%s: the caller's stream does not follow work %d", name, k);
  order_release();
  cx_error err;
  CHECK_STATUS(op ? cx_wait(op, &err) : cx_sync_wait(cx_scope_join(scope), &err), CX_OK, &err);
  if (order_count() != consumer + 1) FAIL("%s: work was queued after the start had returned", name);
  CHECK(!order_was_disturbed(stream));
}

static void check_pipelines(const char *text) {
  CUstream stream = watched_stream();
  cx_scheduler *s = test_open_stream(stream, text);
  const arrays a = new_arrays(s, ELEMENTS);
  const workspace w = {s, test_open("cuda"), a.x, a.y, s->spec.mode == MODE_STREAM};
  cx_scope *scope = new_scope();
  for (int k = 0; pipeline_name(k); ++k) {
    cx_op *op = connect_on(NULL, pipeline_make(k, &w));
    for (int start = 0; start < 2; ++start) {
      produce(stream);
      CHECK_EQ(cx_start(op), CX_OK);
      check_was_queued_whole(pipeline_name(k), stream, op, NULL);
    }
    cx_op_destroy(op);
    produce(stream);
    CHECK_EQ(cx_spawn(scope, pipeline_make(k, &w), NULL), CX_OK);
    check_was_queued_whole(pipeline_name(k), stream, NULL, scope);
  }
}

TEST_WITH(start_queues_the_leading_work_between_the_callers, OWN_PROCESS) { check_pipelines(NULL); }
TEST_WITH(start_queues_the_leading_launches_between_the_callers, OWN_PROCESS) { check_pipelines("cuda,mode=stream"); }

static void check_side_by_side(CUstream stream, cx_sender *two_pieces) {
  cx_op *op = connect_on(NULL, two_pieces);
  produce(stream);
  CHECK_EQ(cx_start(op), CX_OK);
  for (int polls = 0; order_count() < 3; ++polls) back_off(polls);
  check_all_follows_producer("a branch");
  CHECK(!order_follows(2, 1));
  order_release();
  CHECK_ENDS(op, CX_OK);
}

TEST_WITH(no_branch_waits_for_another_through_the_callers_stream, OWN_PROCESS) {
  CUstream stream = watched_stream();
  cx_scheduler *s = test_open_stream(stream, "cuda,mode=graph"), *twin = test_open_stream(stream, NULL);
  int64_t *x = new_arrays(s, 1).x;
  cx_sender *piece = cx_starts_on(s, fill(x, 1, 1));
  cx_sender *pairs[] = {
      cx_when_any(cx_ref(piece), cx_ref(piece)),
      cx_when_any(cx_ref(piece), cx_starts_on(twin, fill(x, 1, 1))),
      cx_when_any(cx_split(cx_ref(piece)), cx_ref(piece)),
      cx_when_all(cx_ref(piece), cx_pipe(cx_delay(1000), cx_ref(piece))),
  };
  cx_unref(piece);
  for (size_t k = 0; k < COUNT_OF(pairs); ++k) check_side_by_side(stream, pairs[k]);
}

TEST_WITH(host_step_that_comes_first_waits_for_the_callers_work, OWN_PROCESS) {
  CUstream stream = watched_stream();
  cx_scheduler *s = test_open_stream(stream, NULL);
  atomic_int calls = 0;
  cx_sender *firsts[] = {counting(&calls), cx_on(test_open("threads"), counting(&calls)),
                         cx_when_all(device_emit(1), counting(&calls)), cx_repeat_n(1, counting(&calls))};
  cx_scope *scope = new_scope();
  for (size_t k = 0; k < COUNT_OF(firsts); ++k) {
    CHECK_CONTAINS(explanation(s, cx_ref(firsts[k])), "in order with the caller's stream");
    produce(stream);
    CHECK_EQ(cx_spawn(scope, cx_starts_on(s, firsts[k]), NULL), CX_OK);
    sleep_microseconds(20000);
    CHECK_EQ(calls, k);
    order_release();
    CHECK_RUN(s, cx_scope_join(scope));
    CHECK_EQ(calls, k + 1);
  }
}

TEST_WITH(waiting_for_the_callers_work_alone_skips_no_step, OWN_PROCESS) {
  cx_scheduler *s = test_open_stream(watched_stream(), NULL);
  cx_sender *stopping = cx_when_all(cx_just_stopped(), returning(FIRST_ERROR));
  CHECK_FAILS(s, cx_ref(stopping), FIRST_ERROR, "");
  CHECK_STOPS(test_open("cuda"), cx_pipe(device_emit(1), cx_continues_on(s), stopping));
}

static cx_status queue_and_end_with(cx_call *call, void *status) {
  order_queue(cx_call_stream(call));
  return *(const cx_status *)status;
}

TEST_WITH(foreign_error_or_stop_waits_for_its_work_but_not_inside_start, OWN_PROCESS) {
  CUstream stream = watched_stream();
  cx_scheduler *s = test_open_stream(stream, "cuda,mode=stream");
  for (int k = 0; k < 2 * CHANNEL_COUNT; ++k) {
    cx_status status = channel_status[k / 2];
    cx_op *op = connect_on(s, (k % 2 ? cx_capture : cx_enqueue)(queue_and_end_with, &status));
    produce(stream);
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK(!order_was_disturbed(stream));
    CHECK_STILL_RUNNING(op);
    order_release();
    CHECK_ENDS(op, status);
  }
}

static gpu_header launched;

static CUresult note_header(const CUlaunchConfig *config, CUfunction function, void **params, void **extra) {
  (void)function, (void)extra;
  launched = *(const gpu_header *)params[0];
  order_queue(config->hStream);
  return CUDA_SUCCESS;
}

/* The test plays the device, which leaves by way of a pause if it sees a stop in the last round. */
TEST_WITH(loop_is_never_taken_up_again_behind_the_callers_work, OWN_PROCESS) {
  CUstream stream = watched_stream();
  cu.LaunchKernelEx = note_header;
  cx_scheduler *s = test_open_stream(stream, "cuda,mode=persistent");
  cx_stop_source *stop = new_stop_source();
  cx_op *op = connect_on(s, cx_stoppable(stop, cx_repeat_n(2, fill(new_arrays(s, 1).x, 1, 1))));
  produce(stream);
  CHECK_EQ(cx_start(op), CX_OK);
  atomic_store(gpu_of(s)->device.pause, 1);
  CHECK_EQ(*launched.pause, 0);
  atomic_store(gpu_of(s)->device.pause, 0);
  cx_request_stop(stop);
  launched.signals->halted = FIRST_PAUSE_POINT + 1;
  order_release();
  CHECK_ENDS(op, CX_STOPPED);
  CHECK_EQ(order_count(), 2);
}

TEST_WITH(host_loop_is_queued_whole_up_to_a_thousand_rounds, OWN_PROCESS) {
  CUstream stream = watched_stream();
  cx_scheduler *s = test_open_stream(stream, "cuda,mode=stream");
  int64_t *x = new_arrays(s, 1).x;
  for (int rounds = 1000; rounds <= 1001; ++rounds) {
    cx_sender *loop = cx_repeat_n(rounds, fill(x, 1, 1));
    CHECK_CONTAINS(explanation(s, cx_ref(loop)), rounds == 1000 ? "queues all rounds" : "2 ms ahead");
    cx_op *op = connect_on(s, loop);
    produce(stream);
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_EQ(order_count() - 1, rounds == 1000 ? rounds : 1);
    order_release();
    CHECK_ENDS(op, CX_OK);
    CHECK_EQ(order_count() - 1, rounds);
  }
}
