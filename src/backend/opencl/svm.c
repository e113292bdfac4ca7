#include "backend/opencl/svm.h"

#include "backend/opencl/reach.h"

/* ---- The list, under the device's lock ---- */

/* The first block that ends after `address`. */
static svm_block *first_after(const opencl_device *d, uintptr_t address) {
  size_t low = 0, high = d->svm_count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if ((uintptr_t)d->svm[middle].begin + d->svm[middle].bytes > address) high = middle;
    else low = middle + 1;
  }
  return d->svm + low;
}

svm_block *svm_block_around(const opencl_device *d, uintptr_t address) {
  if (d->svm_count == 0 || address < (uintptr_t)d->svm->begin) return NULL;
  svm_block *b = first_after(d, address);
  return b < d->svm + d->svm_count && (uintptr_t)b->begin <= address ? b : NULL;
}

static bool make_room(opencl_device *d) {
  if (d->svm_count < d->svm_capacity) return true;
  const size_t capacity = 2 * d->svm_capacity + 64;
  svm_block *blocks = heap_resize(d->svm, capacity * sizeof *blocks);
  if (blocks) d->svm = blocks;
  void **pointers = blocks ? heap_resize((void *)d->reached, capacity * sizeof *pointers) : NULL;
  if (!pointers) return false;
  d->reached = pointers;
  d->svm_capacity = capacity;
  return true;
}

static bool add_block(opencl_device *d, svm_block added) {
  mutex_lock(&d->lock);
  const bool fits = make_room(d);
  if (fits) {
    svm_block *place = first_after(d, (uintptr_t)added.begin);
    memmove(place + 1, place, (size_t)(d->svm + d->svm_count++ - place) * sizeof *place);
    *place = added;
    ++d->svm_changes;
  }
  mutex_unlock(&d->lock);
  return fits;
}

static svm_block remove_block(opencl_device *d, const void *p) {
  mutex_lock(&d->lock);
  finish_wide_launches(d);
  svm_block *place = first_after(d, (uintptr_t)p);
  const svm_block removed = *place;
  memmove(place, place + 1, (size_t)(d->svm + --d->svm_count - place) * sizeof *place);
  d->lent_count -= removed.borrower != NULL;
  ++d->svm_changes;
  mutex_unlock(&d->lock);
  return removed;
}

memory_kind svm_locate(opencl_device *d, const void *p) {
  mutex_lock(&d->lock);
  const svm_block *b = svm_block_around(d, (uintptr_t)p);
  const memory_kind kind = !b ? MEMORY_HOST : b->use == USE_DEVICE ? MEMORY_DEVICE : MEMORY_SHARED;
  mutex_unlock(&d->lock);
  return kind;
}

opencl_device *svm_holder(const void *p) {
  for (int number = 0, count = opencl_is_loaded() ? MAX_OPENCL_DEVICES : 0; number < count; ++number) {
    opencl_device *d = opencl_device_at(number);
    if (atomic_load(&d->is_ready) && svm_locate(d, p) == MEMORY_DEVICE) return d;
  }
  return NULL;
}

/* ---- Allocating ---- */

/* Returns when it is done. */
static cl_int set_mapped(opencl_device *d, const svm_block *b, bool is_mapped) {
  cl_command_queue queue = NULL;
  cl_int result = opencl_take_queue(d, &queue);
  if (result != CL_SUCCESS) return result;
  if (is_mapped)
    result = cl.EnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, b->begin, b->bytes, 0, NULL, NULL);
  else result = cl.EnqueueSVMUnmap(queue, b->begin, b->taken_back != NULL, b->taken_back ? &b->taken_back : NULL, NULL);
  if (!is_mapped) finish_queue(queue);
  opencl_give_back_queue(d, queue);
  return result;
}

static int allocate(block_cache *cache, size_t bytes, memory_use use, void **block) {
  opencl_device *d = CONTAINER_OF(cache, opencl_device, blocks);
  const cl_svm_mem_flags grain = use == USE_PINNED && !svm_is_coarse(d) ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
  const svm_block b = {
      .begin = cl.SVMAlloc(d->context, CL_MEM_READ_WRITE | grain, bytes, 0), .bytes = bytes, .use = use};
  if (!b.begin) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  cl_int result = svm_takes_turns(d, &b) ? set_mapped(d, &b, true) : CL_SUCCESS;
  if (result == CL_SUCCESS && !add_block(d, b)) result = CL_OUT_OF_HOST_MEMORY;
  if (result == CL_SUCCESS) *block = b.begin;
  else cl.SVMFree(d->context, b.begin);
  return result;
}

static void free_block(block_cache *cache, void *block, memory_use use) {
  (void)use;
  opencl_device *d = CONTAINER_OF(cache, opencl_device, blocks);
  const svm_block b = remove_block(d, block);
  if (svm_takes_turns(d, &b) && !b.borrower) set_mapped(d, &b, false);
  if (b.taken_back) cl.ReleaseEvent(b.taken_back);
  cl.SVMFree(d->context, block);
}

const block_source svm_source = {
    .allocate = allocate, .free = free_block, .out_of_memory = CL_MEM_OBJECT_ALLOCATION_FAILURE};
