/* The OpenCL devices. Each is shared by all of its schedulers, and kept for the life of the process. Callable from any
 * thread. */
#ifndef CEXEC_OPENCL_DEVICE_H
#define CEXEC_OPENCL_DEVICE_H

#include "backend/gpu/block_cache.h"
#include "backend/gpu/device.h"
#include "backend/gpu/spares.h"
#include "backend/opencl/driver.h"

enum { MAX_OPENCL_DEVICES = 64, DEVICE_TEXT_BYTES = 256, MAX_WIDE_QUEUES = 2 * MAX_SPARE_HANDLES };

enum { MAX_PARAMETER_BYTES = 4096 }; /* by value. NVIDIA's assembler takes more only for some GPUs */

/* A child of a fork never touches one, so fork need not take these locks. */
typedef struct opencl_device {
  cl_device_id id;
  cl_context context;
  char name[DEVICE_TEXT_BYTES], driver_version[DEVICE_TEXT_BYTES];
  cl_device_type type;
  cl_device_svm_capabilities sharing;
  bool rounds_correctly; /* it can divide floats and take their roots as C does */
  const char *language;  /* the compiler's options that work */
  void *placeholder;     /* a block for a kernel that reaches none, since a runtime may refuse an empty list */
  cl_mem gate_buffer;
  union gate_copy *gate_copies; /* that buffer, mapped */
  atomic_bool is_ready;         /* all of the above is set, and the library's own kernels are loaded */

  gpu_device gpu; /* its `architecture` is the device's number */
  atomic_uint unused_pause;
  atomic_size_t schedulers;
  spare_handles queues;
  block_cache blocks;

  mutex lock;            /* for what follows, and from setting a kernel's arguments until it is queued */
  struct svm_block *svm; /* all that the runtime has allocated, by address */
  void **reached;        /* room for a pointer to each */
  size_t svm_count, svm_capacity, lent_count;
  uint64_t svm_changes;                          /* blocks made and freed */
  cl_command_queue wide_queues[MAX_WIDE_QUEUES]; /* on which a kernel that was told of all blocks may be waiting */
  size_t wide_queue_count;
  union gate_copy *free_gate_copies;
} opencl_device;

/* Those that ranks share out: the GPUs, or all devices if there is none. Fails with CX_ERR_UNAVAILABLE. */
cx_status opencl_count_devices(int *count, cx_error *err);

/* Counts one more scheduler. Unless the spec names a device, it sets the first that works. Fails with
 * CX_ERR_UNAVAILABLE, unless memory ran out. */
cx_status opencl_open_device(spec *wanted, opencl_device **out, cx_error *err);
void opencl_close_device(opencl_device *d);

/* Any number below MAX_OPENCL_DEVICES. It may not be ready. */
opencl_device *opencl_device_at(int number);

/* In order. What is given back must be idle, and NULL is ignored. */
cl_int opencl_take_queue(opencl_device *d, cl_command_queue *queue);
void opencl_give_back_queue(opencl_device *d, cl_command_queue queue);

/* For cleaning up, where nobody can be told of a failure. */
static inline void finish_queue(cl_command_queue queue) {
  if (cl.Finish(queue) != CL_SUCCESS) cl.Finish(queue);
}

void opencl_describe(FILE *out);

/* An opencl scheduler's state. */
typedef struct opencl_state {
  opencl_device *device;
  cl_command_queue queue;
} opencl_state;

static inline opencl_device *opencl_device_of(const cx_scheduler *s) {
  return ((const opencl_state *)s->state)->device;
}

#endif
