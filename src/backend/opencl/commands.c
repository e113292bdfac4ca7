#include "backend/opencl/commands.h"

#include "backend/opencl/svm.h"
#include "lang/lang.h"

/* ---- Launches ---- */

static bool follows_pointers(const group *g) {
  for (const node *n = g->first; n != g->after; n = n->next)
    if (!effects_of_kernel(n->kernel.kernel)->keeps_to_arguments) return true;
  return false;
}

/* Every kernel takes its parameters and its gate. The library's own take the parameters by value. */
static cl_int set_arguments(cl_kernel kernel, const launch *l) {
  const cl_ulong gate = (uintptr_t)l->gate;
  const cl_int result = l->params_on_device ? cl.SetKernelArgSVMPointer(kernel, 0, l->params_on_device)
                                            : cl.SetKernelArg(kernel, 0, l->param_bytes, l->params);
  return result == CL_SUCCESS ? cl.SetKernelArg(kernel, 1, sizeof gate, &gate) : result;
}

/* Only the start of the parameters may hold pointers that the kernel follows. */
static cl_int queue_kernel(opencl_device *d, cl_command_queue queue, const launch *l, size_t pointer_bytes) {
  opencl_kernel *kernel = l->kernel->function;
  const size_t in_block = l->threads, in_all = l->blocks * in_block;
  const svm_reach reach = {l->params, pointer_bytes, svm_is_coarse(d) && follows_pointers(&l->group)};
  mutex_lock(&d->lock);
  cl_int result = svm_lend(d, queue, reach);
  if (result == CL_SUCCESS) result = svm_name_blocks(d, kernel);
  if (result == CL_SUCCESS) result = set_arguments(kernel->handle, l);
  if (result == CL_SUCCESS)
    result = cl.EnqueueNDRangeKernel(queue, kernel->handle, 1, NULL, &in_all, &in_block, 0, NULL, NULL);
  const cl_int taking = svm_take_back(d, queue);
  mutex_unlock(&d->lock);
  return result == CL_SUCCESS ? taking : result;
}

cl_int command_launch(opencl_device *d, cl_command_queue queue, const launch *l) {
  return launch_is_idle(l) ? CL_SUCCESS : queue_kernel(d, queue, l, l->param_bytes);
}

/* ---- Copies ---- */

cl_int command_copy(opencl_device *d, cl_command_queue queue, const copy_node *copy) {
  const void *const sides[] = {copy->dst, copy->src};
  const size_t length = copy->rows.row_bytes ? copy->rows.row_bytes : copy->bytes;
  mutex_lock(&d->lock);
  cl_int result = svm_lend(d, queue, (svm_reach){(const void *)sides, sizeof sides, false});
  for (size_t row = 0; row * length < copy->bytes && result == CL_SUCCESS; ++row)
    result = cl.EnqueueSVMMemcpy(queue, CL_FALSE, (char *)copy->dst + row * copy->rows.dst_pitch,
                                 (const char *)copy->src + row * copy->rows.src_pitch, length, 0, NULL, NULL);
  const cl_int taking = svm_take_back(d, queue);
  mutex_unlock(&d->lock);
  return result == CL_SUCCESS ? taking : result;
}

/* A host value travels as a kernel's argument, which the runtime copies at once. */
cl_int command_fill_slot(opencl_device *d, cl_command_queue queue, const slot_input *input) {
  if (input->on_device)
    return command_copy(d, queue, &(copy_node){.dst = input->slot, .src = input->source, .bytes = input->bytes});
  gpu_inline_copy job = {0};
  const launch delivery = {
      .kernel = d->gpu.deliver_kernel, .params = (char *)&job, .param_bytes = sizeof job, .blocks = 1, .threads = 1};
  cl_int result = CL_SUCCESS;
  for (size_t done = 0; done < input->bytes && result == CL_SUCCESS; done += job.bytes) {
    cut_delivery(input, done, &job);
    result = queue_kernel(d, queue, &delivery, 0);
  }
  return result;
}

void drain_commands(opencl_device *d, cl_command_queue queue) {
  mutex_lock(&d->lock);
  svm_take_back(d, queue);
  mutex_unlock(&d->lock);
  cl.Finish(queue);
}
