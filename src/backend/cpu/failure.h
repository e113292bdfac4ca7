/* Failures of kernels that run on the CPU. Any function may call cx_kernel_fail, so it finds its kernel by the thread.
 */
#ifndef CEXEC_BACKEND_CPU_FAILURE_H
#define CEXEC_BACKEND_CPU_FAILURE_H

#include "backend/cpu/pass.h"
#include "base/system.h"

/* NULL outside a kernel. */
extern THREAD_LOCAL const pass_kernel *running_kernel;

/* From any thread. The caller leaves `what.launch` out. */
void record_failure(const pass_kernel *k, kernel_failure what, const char *text);

#endif
