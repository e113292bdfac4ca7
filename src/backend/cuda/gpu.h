/* One GPU, shared by all of its schedulers, and kept for the life of the process. Callable from any thread. */
#ifndef CEXEC_CUDA_GPU_H
#define CEXEC_CUDA_GPU_H

#include "backend/backend.h"
#include "backend/cuda/driver.h"
#include "backend/gpu/block_cache.h"
#include "backend/gpu/device.h"
#include "backend/gpu/spares.h"

/* The first architecture with clusters, and with kernels that start before their predecessor ends. */
enum { HOPPER = 90 };

/* A child of a fork never touches a gpu, so fork need not take these locks. */
typedef struct gpu {
  int ordinal;
  CUcontext context; /* the primary one */
  unsigned long long context_id;
  const struct gpu *replaced; /* after a reset of the device; kept, since gpu_find takes no lock */
  gpu_device device;

  atomic_size_t schedulers;
  spare_handles streams, events;
  block_cache blocks;

  mutex sides_lock;
  struct list_link *sides; /* of side_queue */
} gpu;

/* Loads the driver. Fails with CX_ERR_UNAVAILABLE. */
cx_status gpu_count(int *count, cx_error *err);

/* Counts one more scheduler. Fails with CX_ERR_UNAVAILABLE, unless memory ran out. */
cx_status gpu_open(int ordinal, gpu **out, cx_error *err);
void gpu_close(gpu *g);

/* The GPU with this ordinal if it was ever opened, else any that was, else NULL. */
gpu *gpu_find(int ordinal);

/* Driver calls stand between these two, which leave the calling thread as it was. */
CUresult gpu_enter(const gpu *g);
void gpu_leave(void);

/* Between gpu_enter and gpu_leave. What is given back must be idle. */
CUresult gpu_take_stream(gpu *g, CUstream *stream);
CUresult gpu_take_event(gpu *g, CUevent *event);

/* Anywhere. NULL is ignored. */
void gpu_give_back_stream(gpu *g, CUstream stream);
void gpu_give_back_event(gpu *g, CUevent event);

/* A cuda scheduler's state. */
typedef struct queue {
  gpu *gpu;
  CUstream stream; /* the caller's, if the spec borrows it */
} queue;

static inline gpu *gpu_of(const cx_scheduler *s) { return ((const queue *)s->state)->gpu; }

#endif
