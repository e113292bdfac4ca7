/* Operations that join a graph of the CUDA runtime, which is then launched. */
#include "foreign/cuda/program.h"

static const enum cudaStreamCaptureMode modes[] = {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                                                   cudaStreamCaptureModeRelaxed};

static void destroy_executable(void *graph) { CHECK_CUDA(cudaGraphExecDestroy(graph)); }

/* Of the input's copy, `starts` starts of `op`, and the output's copy. */
static cudaGraphExec_t capture(program *p, cx_op *op, int starts, enum cudaStreamCaptureMode mode, cx_error *err) {
  CHECK_CUDA(cudaStreamBeginCapture(p->stream, mode));
  CHECK_CUDA(cudaMemcpyAsync(p->w.x, p->input, BYTES, cudaMemcpyDefault, p->stream));
  for (int start = 0; start < starts; ++start) {
    CHECK_EQ(cx_start(op), CX_OK);
    cx_wait(op, err);
  }
  CHECK_CUDA(cudaMemcpyAsync(p->output, p->w.x, BYTES, cudaMemcpyDefault, p->stream));
  cudaGraph_t graph = NULL;
  cudaGraphExec_t executable = NULL;
  CHECK_CUDA(cudaStreamEndCapture(p->stream, &graph));
  CHECK_CUDA(cudaGraphInstantiate(&executable, graph, 0));
  CHECK_CUDA(cudaGraphDestroy(graph));
  test_defer(destroy_executable, executable);
  return executable;
}

static void check_launch(program *p, cudaGraphExec_t graph, const char *name, int64_t gain) {
  memset(p->output, 0, BYTES);
  CHECK_CUDA(cudaGraphLaunch(graph, p->stream));
  CHECK_CUDA(cudaStreamSynchronize(p->stream));
  for (int i = 0; i < ELEMENTS; ++i)
    if (p->output[i] != i + gain) FAIL("%s: element %d is %lld", name, i, (long long)p->output[i]);
}

static void clear(program *p) {
  CHECK_CUDA(cudaMemset(p->w.x, 0, BYTES));
  CHECK_CUDA(cudaDeviceSynchronize());
}

TEST_ON(recorded_work_runs_at_each_launch_of_the_graph_and_refused_work_at_none, ON_CUDA | OWN_PROCESS) {
  program *p = new_program(new_stream(), test_spec());
  for (int k = 0; pipeline_name(k); ++k) {
    cx_error err;
    cx_op *op = connect_on(NULL, pipeline_make(k, &p->w));
    const char *refusal = pipeline_refusal(k);
    const int starts = 1 + k % 2;
    clear(p);
    cudaGraphExec_t graph = capture(p, op, starts, modes[k % COUNT_OF(modes)], &err);
    CHECK_STATUS(err.code, refusal ? CX_ERR_INVALID : CX_OK, &err);
    if (refusal) CHECK_CONTAINS(err.message, refusal);
    CHECK_EQ(fetch(p->w.other, p->w.x + 1), 0);
    for (int launch = 0; launch < 3; ++launch) {
      check_launch(p, graph, pipeline_name(k), refusal ? 0 : starts * GAIN);
      if (launch == 0) continue;
      clear(p);
      start_and_wait(op);
      CHECK_EQ(fetch(p->w.other, p->w.x + 1), GAIN);
    }
    cx_op_destroy(op);
  }
}

TEST_WITH(all_can_be_opened_and_connected_during_the_capture, ALONE_ON_GPU) {
  program *p = new_program(new_stream(), NULL);
  cudaGraph_t graph = NULL;
  CHECK_CUDA(cudaStreamBeginCapture(p->stream, cudaStreamCaptureModeGlobal));
  CHECK_CUDA(cudaMemcpyAsync(p->w.x, p->input, BYTES, cudaMemcpyDefault, p->stream));
  cx_op *op = connect_on(test_open_stream(p->stream, NULL), cx_pipe(just(5), add_incoming(p->w.x, ELEMENTS)));
  start_and_wait(op);
  CHECK_CUDA(cudaMemcpyAsync(p->output, p->w.x, BYTES, cudaMemcpyDefault, p->stream));
  CHECK_CUDA(cudaStreamEndCapture(p->stream, &graph));
  cudaGraphExec_t executable = NULL;
  CHECK_CUDA(cudaGraphInstantiate(&executable, graph, 0));
  check_launch(p, executable, "a constant", 5);
  CHECK_CUDA(cudaGraphExecDestroy(executable));
  CHECK_CUDA(cudaGraphDestroy(graph));
  cx_op_destroy(op);
}

/* The rounds decide from a reduction over many blocks, which needs the scratch memory to be clear at each launch. */
TEST_ON(a_recorded_loop_decides_anew_at_each_launch, ON_CUDA_GRAPH | ON_CUDA_PERSISTENT | OWN_PROCESS) {
  enum { N = 1 << 20 };
  program *p = new_program(new_stream(), test_spec());
  int64_t *x = device_array(s, N), *total = pinned_array(s, 1);
  cx_sender *round = cx_pipe(add_to(x, N, 3), sum_of(x, N), CX_INTO(total), device_at_least((int64_t)30 * N));
  cx_op *op = connect_on(p->w.stream, cx_repeat_until(round));
  cx_error err;
  cudaGraphExec_t graph = capture(p, op, 1, cudaStreamCaptureModeGlobal, &err);
  CHECK_STATUS(err.code, CX_OK, &err);
  for (int64_t first = 0; first < 3; ++first) {
    CHECK_RUN(s, fill(x, N, first));
    check_launch(p, graph, "a loop", 0);
    CHECK_EQ(*total, (30 + first) * N);
  }
  cx_op_destroy(op);
}
