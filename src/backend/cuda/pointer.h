/* What the driver knows of an address. Callable from any thread, with no context. */
#ifndef CEXEC_CUDA_POINTER_H
#define CEXEC_CUDA_POINTER_H

#include "backend/cuda/driver.h"

/* All zero for ordinary host memory. */
typedef struct pointer_facts {
  unsigned type, is_managed;
  int ordinal;
  CUdeviceptr begin;
  size_t bytes;
} pointer_facts;

pointer_facts pointer_inspect(const void *p);

static inline bool pointer_is_on_device(const pointer_facts *facts) {
  return facts->type == CU_MEMORYTYPE_DEVICE && !facts->is_managed;
}

/* A number that no other allocation of this process has had; 0 for memory that the driver does not know. */
unsigned long long pointer_allocation_id(const void *p);

#endif
