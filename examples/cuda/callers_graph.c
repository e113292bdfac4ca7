/* A pipeline as a part of the program's own CUDA graph.
 *
 * Prints:
 *   3 became 3072
 *   5 became 5120
 */
#include "../example.h"

#include <cuda_runtime_api.h>

CX_FOR_KERNEL(twice, (i), ((double *, x)), { x[i] *= 2; })

static void check(cudaError_t result) { require(result == cudaSuccess, cudaGetErrorString(result)); }

int main(void) {
  int gpus = 0;
  require(cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0, "there is no GPU");
  cudaStream_t stream;
  double *x, *on_host;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc((void **)&x, sizeof *x));
  check(cudaMallocHost((void **)&on_host, sizeof *x));

  cx_error err;
  cx_scheduler *s = cx_scheduler_from_stream(stream, NULL, &err);
  require(s != NULL, err.message);
  cx_op *op = cx_connect(cx_starts_on(s, cx_repeat_n(10, CX_FOR(twice, cx_range1(1), .x = x))), NULL, &err);
  require(op != NULL, err.message);

  cudaGraph_t graph;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaMemcpyAsync(x, on_host, sizeof *x, cudaMemcpyHostToDevice, stream));
  require(cx_start(op) == CX_OK, "cannot start");
  require(cx_wait(op, &err) == CX_OK, err.message);
  check(cudaMemcpyAsync(on_host, x, sizeof *x, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t executable;
  check(cudaGraphInstantiate(&executable, graph, 0));
  for (int first = 3; first <= 5; first += 2) {
    *on_host = first;
    check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
    printf("%d became %g\n", first, *on_host);
  }

  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  cx_op_destroy(op);
  cx_scheduler_close(s);
  check(cudaFreeHost(on_host));
  check(cudaFree(x));
  check(cudaStreamDestroy(stream));
  return 0;
}
