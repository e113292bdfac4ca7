#include "backend/opencl/gate_copies.h"

typedef union gate_copy {
  unsigned gates[GATES_IN_A_COPY];
  union gate_copy *next_free;
} gate_copy;

enum { ALL_BYTES = GATE_COPIES * sizeof(gate_copy) };

static void add_to_free(opencl_device *d, gate_copy *copy) {
  copy->next_free = d->free_gate_copies;
  d->free_gate_copies = copy;
}

cl_int make_gate_copies(opencl_device *d) {
  if (d->gate_copies) return CL_SUCCESS;
  cl_int result = CL_SUCCESS;
  cl_command_queue queue = NULL;
  if (!d->gate_buffer) d->gate_buffer = cl.CreateBuffer(d->context, CL_MEM_ALLOC_HOST_PTR, ALL_BYTES, NULL, &result);
  if (result == CL_SUCCESS) result = opencl_take_queue(d, &queue);
  if (result != CL_SUCCESS) return result;
  d->gate_copies = cl.EnqueueMapBuffer(queue, d->gate_buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, ALL_BYTES, 0,
                                       NULL, NULL, &result);
  opencl_give_back_queue(d, queue);
  for (size_t k = 0; d->gate_copies && k < GATE_COPIES; ++k) add_to_free(d, &d->gate_copies[k]);
  return result;
}

unsigned *take_gate_copy(opencl_device *d, size_t gate_count) {
  if (gate_count > GATES_IN_A_COPY) return NULL;
  mutex_lock(&d->lock);
  gate_copy *copy = d->free_gate_copies;
  if (copy) d->free_gate_copies = copy->next_free;
  mutex_unlock(&d->lock);
  return copy ? copy->gates : NULL;
}

void give_back_gate_copy(opencl_device *d, unsigned *gates) {
  if ((uintptr_t)gates - (uintptr_t)d->gate_copies >= ALL_BYTES) return;
  mutex_lock(&d->lock);
  add_to_free(d, (gate_copy *)(void *)gates);
  mutex_unlock(&d->lock);
}
