#include "backend/opencl/kernel.h"

#include <stdio.h>

/* The runtime keeps the old one until its queued launches have ended. */
static cl_int renew(opencl_kernel *kernel, kernel_instance *instance) {
  cl_int result = CL_SUCCESS;
  cl_kernel made = cl.CreateKernel(kernel->program, kernel->name, &result);
  if (result != CL_SUCCESS) return result;
  if (instance->handle) cl.ReleaseKernel(instance->handle);
  *instance = (kernel_instance){.handle = kernel->handle = made};
  return CL_SUCCESS;
}

cl_int kernel_init(opencl_kernel *kernel, cl_program program, const char *name) {
  kernel->program = program;
  (void)snprintf(kernel->name, sizeof kernel->name, "%s", name);
  return renew(kernel, kernel->instances);
}

/* An address that was freed since an instance was told of it may now be that of another block. */
cl_int kernel_name_blocks(opencl_kernel *kernel, const opencl_device *d, size_t count) {
  const size_t bytes = count * sizeof *d->reached;
  const digest list = digest_add((digest){EMPTY_DIGEST.low, d->svm_changes}, (const void *)d->reached, bytes);
  for (const kernel_instance *known = kernel->instances; known < kernel->instances + MAX_KERNEL_INSTANCES; ++known) {
    if (!digests_equal(known->list, list)) continue;
    kernel->handle = known->handle;
    return CL_SUCCESS;
  }
  kernel_instance *own = &kernel->instances[kernel->next_replaced];
  const bool is_unused = own->handle && digests_equal(own->list, (digest){0});
  cl_int result = is_unused ? CL_SUCCESS : renew(kernel, own);
  if (result == CL_SUCCESS)
    result = cl.SetKernelExecInfo(own->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS, bytes, (const void *)d->reached);
  if (result != CL_SUCCESS) return result;
  own->list = list;
  kernel->handle = own->handle;
  kernel->next_replaced = (kernel->next_replaced + 1) % MAX_KERNEL_INSTANCES;
  return CL_SUCCESS;
}
