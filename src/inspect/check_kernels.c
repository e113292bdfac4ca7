#include "plan/plan.h"

#include <cexec/kernel.h>

cx_status cx_check_kernels(cx_sender *work, cx_error *err) {
  cx_error flaw;
  plan p = {0};
  const plan_context context = {.scheduler = &unnamed_scheduler, .in_loop = true, .only_inspected = true};
  cx_status status = plan_build(&p, work, &context, &flaw);
  const kernel_info *previous = NULL;
  for (uint32_t i = 0; status == CX_OK && i < p.count; ++i) {
    if (p.steps[i].kind != STEP_KERNEL || p.steps[i].sender->kernel == previous) continue;
    previous = p.steps[i].sender->kernel;
    status = default_gpu_backend()->check_kernel(previous, &flaw);
  }
  plan_destroy(&p);
  return status == CX_OK ? CX_OK : error_copy(err, &flaw);
}
