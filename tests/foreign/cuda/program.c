#include "foreign/cuda/program.h"

static void free_on_device(void *p) { CHECK_CUDA(cudaFree(p)); }
static void free_pinned(void *p) { CHECK_CUDA(cudaFreeHost(p)); }
static void destroy_stream(void *stream) { CHECK_CUDA(cudaStreamDestroy(stream)); }

cudaStream_t new_stream(void) {
  cudaStream_t stream = NULL;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  test_defer(destroy_stream, stream);
  return stream;
}

static int64_t *new_array(cudaError_t (*allocate)(void **, size_t), void (*release)(void *)) {
  void *p = NULL;
  CHECK_CUDA(allocate(&p, BYTES));
  test_defer(release, p);
  return p;
}

program *new_program(cudaStream_t stream, const char *spec) {
  program *p = host_bytes(sizeof *p);
  p->stream = stream;
  p->input = new_array(cudaMalloc, free_on_device);
  p->output = new_array(cudaMallocHost, free_pinned);
  p->w = (workspace){test_open_stream(stream, spec), test_open("cuda"), new_array(cudaMalloc, free_on_device),
                     new_array(cudaMalloc, free_on_device), spec && strstr(spec, "stream")};
  for (int i = 0; i < ELEMENTS; ++i) p->output[i] = i;
  CHECK_CUDA(cudaMemcpy(p->input, p->output, BYTES, cudaMemcpyDefault));
  return p;
}
