/* cx_scheduler_from_stream inside a program of the CUDA runtime, on its streams and its memory. */
#include "foreign/cuda/program.h"

#include <dlfcn.h>

enum { MOST_HELD_MILLISECONDS = 5000 };

static void hold_stream(void *user) {
  program *p = user;
  int polls = 0;
  for (; !p->may_produce && polls < MOST_HELD_MILLISECONDS; ++polls) sleep_microseconds(1000);
  p->was_waited_for = polls == MOST_HELD_MILLISECONDS;
}

/* Nothing is produced until `consume` has queued its copy, so work that does not wait its turn sees zeros. */
static void produce(program *p) {
  CHECK_CUDA(cudaMemset(p->w.x, 0, BYTES));
  CHECK_CUDA(cudaDeviceSynchronize());
  p->may_produce = false;
  CHECK_CUDA(cudaLaunchHostFunc(p->stream, hold_stream, p));
  CHECK_CUDA(cudaMemcpyAsync(p->w.x, p->input, BYTES, cudaMemcpyDefault, p->stream));
}

/* Returns how many elements have not gained `gain`. */
static int consume(program *p, int64_t gain) {
  CHECK_CUDA(cudaMemcpyAsync(p->output, p->w.x, BYTES, cudaMemcpyDefault, p->stream));
  sleep_microseconds(5000);
  p->may_produce = true;
  CHECK_CUDA(cudaStreamSynchronize(p->stream));
  int wrong = 0;
  for (int i = 0; i < ELEMENTS; ++i) wrong += p->output[i] != i + gain;
  return wrong;
}

static void check_consumer(program *p, const char *name, const char *how, int64_t gain) {
  if (consume(p, gain)) FAIL("%s, %s: element 1 is %lld", name, how, (long long)p->output[1]);
  if (p->was_waited_for) FAIL("%s, %s: the start has waited for the stream", name, how);
}

/* The runs before each check load the kernels, for which the driver may wait until the GPU is idle. */
static void check_pipeline(program *p, int k) {
  cx_op *op = connect_on(NULL, pipeline_make(k, &p->w));
  start_and_wait(op);
  for (int start = 0; start < 2; ++start) {
    produce(p);
    CHECK_EQ(cx_start(op), CX_OK);
    check_consumer(p, pipeline_name(k), "started", GAIN);
    CHECK_EQ(cx_wait(op, NULL), CX_OK);
  }
  cx_op_destroy(op);

  cx_scope *scope = new_scope();
  CHECK_RUN(p->w.other, pipeline_make(k, &p->w));
  produce(p);
  CHECK_EQ(cx_spawn(scope, pipeline_make(k, &p->w), NULL), CX_OK);
  check_consumer(p, pipeline_name(k), "spawned", GAIN);
  CHECK_RUN(p->w.other, cx_scope_join(scope));
}

static void check_pipelines(program *p) {
  for (int k = 0; pipeline_name(k); ++k) check_pipeline(p, k);
}

TEST_ON(leading_work_runs_between_a_producer_and_a_consumer, ON_CUDA | OWN_PROCESS) {
  check_pipelines(new_program(new_stream(), test_spec()));
}

TEST_WITH(so_it_does_on_the_legacy_stream, ALONE_ON_GPU) { check_pipelines(new_program(NULL, NULL)); }
TEST_WITH(so_it_does_on_the_per_thread_stream, ALONE_ON_GPU) {
  check_pipelines(new_program(cudaStreamPerThread, NULL));
}

TEST_WITH(work_on_a_queue_of_its_own_does_not, ALONE_ON_GPU) {
  program *p = new_program(new_stream(), NULL);
  p->w.stream = p->w.other;
  cx_op *op = connect_on(NULL, pipeline_make(0, &p->w));
  start_and_wait(op);
  produce(p);
  start_and_wait(op);
  CHECK_EQ(consume(p, GAIN), ELEMENTS);
  cx_op_destroy(op);
}

/* Device loops on other schedulers pause for as long as a foreign function runs. */
static cx_status run_pipelines_meanwhile(cx_call *call, void *user) {
  (void)call;
  program *p = user;
  for (int k = 0; pipeline_name(k); ++k)
    if (strstr(pipeline_name(k), "_loop")) check_pipeline(p, k);
  return CX_OK;
}

TEST_ON(loop_never_pauses_in_front_of_the_callers_work, ON_CUDA_GRAPH | ON_CUDA_PERSISTENT | OWN_PROCESS) {
  CHECK_RUN(s, cx_enqueue(run_pipelines_meanwhile, new_program(new_stream(), test_spec())));
}

static cx_status check_produced(cx_call *call, void *user) {
  (void)call;
  CHECK(((program *)user)->may_produce);
  return CX_OK;
}

TEST_ON(endless_loop_loses_a_race_and_lets_the_stream_go_on, ON_CUDA_AUTO | ON_CUDA_GRAPH | OWN_PROCESS) {
  program *p = new_program(new_stream(), test_spec());
  int64_t *ticks = pinned_array(s, 1);
  cx_sender *rivals[] = {device_emit(1), cx_pipe(cx_then(check_produced, p), device_emit(1))};
  for (size_t k = 0; k < COUNT_OF(rivals); ++k) {
    cx_op *op = connect_on(p->w.stream, cx_when_any(ticking_for_ever(ticks), rivals[k]));
    produce(p);
    CHECK_EQ(cx_start(op), CX_OK);
    check_consumer(p, "a race", "started", 0);
    CHECK_ENDS(op, CX_OK);
  }
}

static void end_capture(cudaStream_t stream) {
  cudaGraph_t graph = NULL;
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  CHECK_CUDA(cudaGraphDestroy(graph));
}

TEST_WITH(capture_of_the_stream_refuses_cx_run_and_survives, ALONE_ON_GPU) {
  cudaStream_t stream = new_stream();
  cx_scheduler *s = test_open_stream(stream, NULL);
  CHECK_SENDS(s, device_emit(1), 1);
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cx_error err;
  CHECK_STATUS(cx_run(s, device_emit(1), &err), CX_ERR_INVALID, &err);
  CHECK_CONTAINS(err.message, "being captured");
  end_capture(stream);
  CHECK_SENDS(s, device_emit(2), 2);
}

static bool is_captured(cudaStream_t stream) {
  enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream, &status) == cudaSuccess && status == cudaStreamCaptureStatusActive;
}

TEST_WITH(capture_of_another_stream_disturbs_no_work_and_survives, ALONE_ON_GPU) {
  enum { N = 1 << 20 };
  cudaStream_t stream = new_stream();
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cx_scheduler *s = cx_scheduler_open("cuda", NULL);
  int64_t *x = cx_alloc(s, N * sizeof *x);
  CHECK(x && is_captured(stream));
  cx_op *op = connect_on(s, cx_pipe(fill(x, N, 0), cx_repeat_n(3, add_to(x, N, 1))));
  CHECK(is_captured(stream));
  start_and_wait(op);
  CHECK(is_captured(stream));
  cx_op_destroy(op);
  CHECK(is_captured(stream));
  CHECK_ENDS(start_on(s, add_to(x, N, 1)), CX_OK);
  CHECK(is_captured(stream));
  CHECK_SENDS(s, sum_of(x, N), 4 * N);
  CHECK(is_captured(stream));
  cx_free(x);
  cx_scheduler_close(s);
  end_capture(stream);
}

TEST_WITH(gpu_opens_again_after_a_reset, ALONE_ON_GPU) {
  for (int resets = 0; resets < 3; ++resets) {
    cx_error err;
    cx_scheduler *s = cx_scheduler_open("cuda", &err);
    if (!s) FAIL("after %d resets: %s", resets, err.message);
    CHECK_SENDS(s, cx_pipe(device_emit(1), cx_repeat_n(3, device_emit(0)), device_plus(2)), 3);
    cx_scheduler_close(s);
    CHECK_CUDA(cudaDeviceReset());
    if (resets == 1) CHECK_CUDA(cudaFree(NULL)); /* so that the runtime is first to make the context anew */
  }
}

static void find_in_driver(const char *name, void *function) {
  void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  CHECK(address);
  memcpy(function, (const void *)&address, sizeof address);
}

TEST_WITH(another_context_stays_current_and_its_streams_are_refused, ALONE_ON_GPU) {
  cx_scheduler *s = test_open_stream(new_stream(), NULL);
  int (*create)(void **context, unsigned flags, int device) = NULL, (*get_current)(void **context) = NULL;
  find_in_driver("cuCtxCreate_v2", (void *)&create);
  find_in_driver("cuCtxGetCurrent", (void *)&get_current);
  void *context = NULL, *current = NULL;
  CHECK_EQ(create(&context, 0, 0), 0);
  void *const streams[] = {new_stream(), NULL};
  for (size_t k = 0; k < COUNT_OF(streams); ++k) {
    cx_error err;
    CHECK(!cx_scheduler_from_stream(streams[k], NULL, &err));
    CHECK_CONTAINS(err.message, "not in the primary context");
  }
  CHECK_SENDS(s, device_emit(1), 1);
  CHECK_EQ(get_current(&current), 0);
  CHECK(current == context);
}
