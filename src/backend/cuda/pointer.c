#include "backend/cuda/pointer.h"

pointer_facts pointer_inspect(const void *p) {
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  pointer_facts facts = {0};
  void *values[] = {&facts.type, &facts.is_managed, &facts.ordinal, &facts.begin, &facts.bytes};
  const bool known = driver_is_loaded() && cu.PointerGetAttributes(sizeof values / sizeof *values, attributes, values,
                                                                   (CUdeviceptr)p) == CUDA_SUCCESS;
  return known && facts.type ? facts : (pointer_facts){0};
}

unsigned long long pointer_allocation_id(const void *p) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  unsigned long long id = 0;
  return cu.PointerGetAttributes(1, &attribute, (void *[]){&id}, (CUdeviceptr)p) == CUDA_SUCCESS ? id : 0;
}
