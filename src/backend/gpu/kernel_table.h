/* Generated kernels, loaded on a GPU. They are found by content, and stay for the life of the process. */
#ifndef CEXEC_GPU_KERNEL_TABLE_H
#define CEXEC_GPU_KERNEL_TABLE_H

#include "backend/gpu/generate.h"
#include "trace/counters.h"

/* Kernels that are wanted. Set all but `missing`, which starts as NULL. */
typedef struct kernel_batch {
  gpu_device *device;
  counters *counters;
  bool fma;
  struct missing_kernel *missing;
} kernel_batch;

/* Sets `*found` now if the draft is loaded, else in batch_resolve. After a failure, abandon the batch. */
cx_status batch_request(kernel_batch *batch, const draft *d, kernel_form form, const loaded_kernel **found,
                        cx_error *err);

/* Compiles what is missing, side by side, loads it and empties the batch. */
cx_status batch_resolve(kernel_batch *batch, cx_error *err);

/* Empties the batch. */
void batch_abandon(kernel_batch *batch);

/* Sets the device's `copy_kernel` and `deliver_kernel`. */
cx_status load_builtin_kernels(gpu_device *device, cx_error *err);

/* Compiles one kernel as a launch of its own, and needs no GPU. */
cx_status check_kernel_compiles(const kernel_info *kernel, const gpu_compiler *compiler, int architecture,
                                cx_error *err);

/* CX_ERR_LIMIT if a GPU cannot be handed the arguments of `g`. */
cx_status check_argument_bytes(const group *g, cx_error *err);

#endif
