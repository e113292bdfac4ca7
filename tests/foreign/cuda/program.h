/* A program of the CUDA runtime, with a stream and memory of its own. All of it lasts until the test ends. */
#ifndef CEXEC_TESTS_FOREIGN_CUDA_PROGRAM_H
#define CEXEC_TESTS_FOREIGN_CUDA_PROGRAM_H

#include "foreign/pipelines.h"
#include "harness/kernels.h"

#include <cuda_runtime_api.h>
#include <string.h>

#define CHECK_CUDA(call) CHECK_STR(cudaGetErrorName(call), "cudaSuccess")

enum { BYTES = ELEMENTS * sizeof(int64_t), ALONE_ON_GPU = NEEDS_GPU | OWN_PROCESS };

typedef struct program {
  cudaStream_t stream;
  workspace w;
  int64_t *input;  /* on the device: 0, 1, 2, ... */
  int64_t *output; /* pinned */
  atomic_bool may_produce;
  bool was_waited_for; /* the stream had to be let go before the consumer was queued */
} program;

cudaStream_t new_stream(void);
program *new_program(cudaStream_t stream, const char *spec);

#endif
