#include "backend/opencl/commands.h"

#include "backend/opencl/reach.h"

/* ---- Launches ---- */

/* Every kernel takes its parameters and its gate. */
static cl_int set_arguments(cl_kernel kernel, const launch *l) {
  const cl_ulong gate = (uintptr_t)l->gate;
  const cl_int result = l->params_on_device ? cl.SetKernelArgSVMPointer(kernel, 0, l->params_on_device)
                                            : cl.SetKernelArg(kernel, 0, l->param_bytes, l->params);
  return result == CL_SUCCESS ? cl.SetKernelArg(kernel, 1, sizeof gate, &gate) : result;
}

static bool is_repeated(const opencl_device *d, const opencl_kernel *kernel, const launch *l) {
  return kernel->can_repeat && kernel->svm_changes == d->svm_changes && kernel->gate == l->gate &&
         l->straying == KEEPS_TO_ARGUMENTS && memcmp(kernel->params, l->params, l->param_bytes) == 0;
}

/* A kernel keeps its arguments, and the rounds of a loop mostly give it the same. */
static cl_int set_up_kernel(opencl_device *d, cl_command_queue queue, const launch *l, const svm_reach *reach) {
  opencl_kernel *kernel = l->kernel->function;
  if (is_repeated(d, kernel, l)) return CL_SUCCESS;
  bool stays_open = false;
  cl_int result = open_reach(d, queue, reach, kernel, &stays_open);
  if (result == CL_SUCCESS) result = set_arguments(kernel->handle, l);
  kernel->can_repeat = result == CL_SUCCESS && stays_open && !l->params_on_device;
  kernel->svm_changes = d->svm_changes;
  kernel->gate = l->gate;
  if (kernel->can_repeat) memcpy(kernel->params, l->params, l->param_bytes);
  return result;
}

/* Under the device's lock. */
static cl_int queue_kernel(opencl_device *d, cl_command_queue queue, const launch *l, svm_reach reach) {
  const opencl_kernel *kernel = l->kernel->function;
  const size_t in_block = l->threads, in_all = l->blocks * in_block;
  const cl_int result = set_up_kernel(d, queue, l, &reach);
  if (result != CL_SUCCESS) return result;
  return cl.EnqueueNDRangeKernel(queue, kernel->handle, 1, NULL, &in_all, &in_block, 0, NULL, NULL);
}

cl_int command_launch(opencl_device *d, cl_command_queue queue, const launch *l) {
  if (launch_is_idle(l)) return CL_SUCCESS;
  const void *report =
      l->failures_offset ? pointer_in(l->params, l->failures_offset + offsetof(gpu_failures, report)) : NULL;
  mutex_lock(&d->lock);
  const cl_int result = queue_kernel(d, queue, l, (svm_reach){l->params, l->param_bytes, l->gate, report, l->straying});
  mutex_unlock(&d->lock);
  return result;
}

/* ---- Copies ---- */

cl_int command_copy(opencl_device *d, cl_command_queue queue, const copy_node *copy) {
  const void *const sides[] = {copy->dst, copy->src};
  const size_t length = copy->rows.row_bytes ? copy->rows.row_bytes : copy->bytes;
  mutex_lock(&d->lock);
  cl_int result =
      open_reach(d, queue, &(svm_reach){.bytes = (const void *)sides, .size = sizeof sides}, NULL, &(bool){false});
  for (size_t row = 0; row * length < copy->bytes && result == CL_SUCCESS; ++row)
    result = cl.EnqueueSVMMemcpy(queue, CL_FALSE, (char *)copy->dst + row * copy->rows.dst_pitch,
                                 (const char *)copy->src + row * copy->rows.src_pitch, length, 0, NULL, NULL);
  mutex_unlock(&d->lock);
  return result;
}

/* A host value travels as a kernel's argument, which the runtime copies at once. */
cl_int command_fill_slot(opencl_device *d, cl_command_queue queue, const slot_input *input) {
  if (input->on_device)
    return command_copy(d, queue, &(copy_node){.dst = input->slot, .src = input->source, .bytes = input->bytes});
  gpu_inline_copy job = {0};
  const launch delivery = {
      .kernel = d->gpu.deliver_kernel, .params = (char *)&job, .param_bytes = sizeof job, .blocks = 1, .threads = 1};
  cl_int result = CL_SUCCESS;
  mutex_lock(&d->lock);
  for (size_t done = 0; done < input->bytes && result == CL_SUCCESS; done += job.bytes) {
    cut_delivery(input, done, &job);
    result = queue_kernel(d, queue, &delivery, (svm_reach){.bytes = (const void *)&job.dst, .size = sizeof job.dst});
  }
  mutex_unlock(&d->lock);
  return result;
}

void drain_commands(opencl_device *d, cl_command_queue queue) {
  if (take_back_loans(d, queue) != CL_SUCCESS) take_back_loans(d, queue);
  finish_queue(queue);
}
