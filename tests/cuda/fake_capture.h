/* Between the two halves of the fake driver. */
#ifndef CEXEC_TESTS_CUDA_FAKE_CAPTURE_H
#define CEXEC_TESTS_CUDA_FAKE_CAPTURE_H

#include <cuda.h>

typedef void any_function(void);

typedef struct named_function {
  const char *name;
  any_function *implementation;
} named_function;

#define AS(name, implementation) \
  { "cu" #name, (any_function *)(implementation) }

/* Ends with a NULL name. */
extern const named_function capture_functions[];

CUresult new_handle(void **handle);

/* For a call that only a thread in the relaxed mode may make during a capture. */
CUresult capture_check_unsafe_call(void);

CUresult capture_add_node(CUgraph graph, CUgraphNode node, const CUgraphNode *after, size_t count);

#endif
