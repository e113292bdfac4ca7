#include "backend/opencl/reach.h"

#include "backend/memory.h"
#include "backend/opencl/svm.h"

/* ---- Loans ---- */

static cl_int take_back(opencl_device *d, svm_block *b) {
  cl_command_queue queue = b->borrower;
  cl_event mapped = NULL;
  const cl_int result =
      cl.EnqueueSVMMap(queue, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, b->begin, b->bytes, 0, NULL, &mapped);
  if (result != CL_SUCCESS) return result;
  if (b->taken_back) cl.ReleaseEvent(b->taken_back);
  b->taken_back = mapped;
  b->borrower = NULL;
  --d->lent_count;
  return cl.Flush(queue); /* another queue may wait for the event */
}

static cl_int lend(opencl_device *d, cl_command_queue queue, svm_block *b) {
  if (b->borrower == queue) return CL_SUCCESS;
  cl_int result = b->borrower ? take_back(d, b) : CL_SUCCESS;
  if (result == CL_SUCCESS)
    result = cl.EnqueueSVMUnmap(queue, b->begin, b->taken_back != NULL, b->taken_back ? &b->taken_back : NULL, NULL);
  if (result != CL_SUCCESS) return result;
  b->borrower = queue;
  ++d->lent_count;
  return CL_SUCCESS;
}

cl_int take_back_loans(opencl_device *d, cl_command_queue queue) {
  if (!svm_is_coarse(d)) return CL_SUCCESS;
  cl_int result = CL_SUCCESS;
  mutex_lock(&d->lock);
  for (size_t k = 0; k < d->svm_count && d->lent_count > 0 && result == CL_SUCCESS; ++k)
    if (d->svm[k].borrower == queue) result = take_back(d, &d->svm[k]);
  mutex_unlock(&d->lock);
  return result;
}

/* Nobody can be told of a failure, so each call gets a second try. */
void settle_loan(opencl_device *d, const void *block) {
  if (!svm_is_coarse(d)) return;
  mutex_lock(&d->lock);
  svm_block *b = svm_block_around(d, (uintptr_t)block);
  for (int tries = 0; tries < 2 && b->borrower; ++tries) take_back(d, b);
  if (b->taken_back && cl.WaitForEvents(1, &b->taken_back) != CL_SUCCESS) cl.WaitForEvents(1, &b->taken_back);
  mutex_unlock(&d->lock);
}

/* ---- Wide launches ---- */

void finish_wide_launches(opencl_device *d) {
  while (d->wide_queue_count > 0) finish_queue(d->wide_queues[--d->wide_queue_count]);
}

static void note_wide_launch(opencl_device *d, cl_command_queue queue) {
  for (size_t k = 0; k < d->wide_queue_count; ++k)
    if (d->wide_queues[k] == queue) return;
  if (d->wide_queue_count == MAX_WIDE_QUEUES) finish_wide_launches(d);
  d->wide_queues[d->wide_queue_count++] = queue;
}

void forget_queue(opencl_device *d, cl_command_queue queue) {
  mutex_lock(&d->lock);
  for (size_t k = d->wide_queue_count; k-- > 0;)
    if (d->wide_queues[k] == queue) d->wide_queues[k] = d->wide_queues[--d->wide_queue_count];
  mutex_unlock(&d->lock);
}

/* ---- The blocks of a command, which are gathered in the device's `reached` ---- */

static void add_block(opencl_device *d, svm_block *b, size_t *count) {
  if (!b || b->is_reached) return;
  b->is_reached = true;
  d->reached[(*count)++] = b->begin;
}

/* A stray pointer may happen to lie in pinned memory that the library itself is using. */
static bool may_stray_into(const opencl_device *d, const svm_block *b) {
  return !svm_takes_turns(d, b) || memory_is_users(b->begin);
}

static size_t gather_blocks(opencl_device *d, const svm_reach *reach) {
  size_t count = 0;
  const svm_block *last = &d->svm[d->svm_count - 1];
  const uintptr_t lowest = (uintptr_t)d->svm->begin, span = (uintptr_t)last->begin + last->bytes - lowest;
  for (size_t at = 0; at + sizeof(void *) <= reach->size; ++at) {
    const uintptr_t address = (uintptr_t)pointer_in(reach->bytes, at);
    svm_block *b = address - lowest < span ? svm_block_around(d, address) : NULL;
    if (b && (reach->straying == KEEPS_TO_ARGUMENTS || may_stray_into(d, b))) add_block(d, b, &count);
  }
  add_block(d, svm_block_around(d, (uintptr_t)reach->gate), &count);
  if (reach->failure_report) add_block(d, svm_block_around(d, (uintptr_t)reach->failure_report), &count);
  for (svm_block *b = d->svm; reach->straying != KEEPS_TO_ARGUMENTS && b <= last; ++b)
    if (reach->straying == STRAYS_ANYWHERE ? may_stray_into(d, b) : !svm_takes_turns(d, b)) add_block(d, b, &count);
  return count;
}

cl_int open_reach(opencl_device *d, cl_command_queue queue, const svm_reach *reach, opencl_kernel *kernel,
                  bool *stays_open) {
  *stays_open = reach->straying == KEEPS_TO_ARGUMENTS;
  const bool needs_names = kernel && !(d->sharing & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
  if (!needs_names && !svm_is_coarse(d)) return CL_SUCCESS;
  size_t count = gather_blocks(d, reach);
  cl_int result = CL_SUCCESS;
  for (size_t k = 0; k < count; ++k) {
    svm_block *b = svm_block_around(d, (uintptr_t)d->reached[k]);
    b->is_reached = false;
    if (!svm_takes_turns(d, b)) continue;
    *stays_open = false;
    if (result == CL_SUCCESS) result = lend(d, queue, b);
  }
  if (result != CL_SUCCESS || !needs_names) return result;
  if (count == 0) d->reached[count++] = d->placeholder;
  if (reach->straying != KEEPS_TO_ARGUMENTS) note_wide_launch(d, queue);
  return kernel_name_blocks(kernel, d, count);
}
