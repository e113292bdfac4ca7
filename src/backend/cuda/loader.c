#include "backend/cuda/loader.h"

#include "backend/cuda/gpu.h"
#include "backend/cuda/pointer.h"

static CUresult allow_block_memory(const gpu_traits *traits, CUfunction function, int *free_bytes) {
  int declared = 0;
  const CUresult result = cu.FuncGetAttribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  *free_bytes = traits->block_memory_bytes > declared ? traits->block_memory_bytes - declared : 0;
  return result == CUDA_SUCCESS
             ? cu.FuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, *free_bytes)
             : result;
}

static CUresult measure_clusters(CUfunction function, int block_bytes, int *blocks) {
  const CUlaunchConfig shape = {.gridDimX = MAX_CLUSTER_BLOCKS,
                                .gridDimY = 1,
                                .gridDimZ = 1,
                                .blockDimX = TEAM_THREADS,
                                1,
                                1,
                                (unsigned)block_bytes};
  const CUresult result = cu.FuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  return result == CUDA_SUCCESS ? cu.OccupancyMaxPotentialClusterSize(blocks, function, &shape) : result;
}

/* Asking about a function also makes the driver load it now, and not at its first launch. */
static CUresult describe(const gpu_traits *traits, CUmodule module, const char *name, kernel_form form,
                         loaded_kernel *kernel) {
  int threads = form >= FORM_LAUNCH ? LAUNCH_THREADS : TEAM_THREADS;
  CUfunction function = NULL;
  CUresult result = cu.ModuleGetFunction(&function, module, name);
  kernel->function = function;
  if (result == CUDA_SUCCESS)
    result = cu.FuncGetAttribute(&kernel->local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
  if (result == CUDA_SUCCESS && form == FORM_LANES)
    result = cu.FuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  if (result == CUDA_SUCCESS)
    result = cu.OccupancyMaxActiveBlocksPerMultiprocessor(&kernel->resident_blocks, function, threads, 0);
  if (result == CUDA_SUCCESS && form != FORM_LAUNCH)
    result = allow_block_memory(traits, function, &kernel->free_block_bytes);
  if (result == CUDA_SUCCESS && form == TEAM_CLUSTER)
    result = measure_clusters(function, kernel->free_block_bytes, &kernel->cluster_blocks);
  return result;
}

static cx_status load(gpu_device *device, const text_buffer *code, const char *name, kernel_form form,
                      loaded_kernel *kernel, cx_error *err) {
  const gpu *g = CONTAINER_OF(device, gpu, device);
  CUmodule module = NULL;
  CUresult result = cu.ModuleLoadData(&module, code->data);
  if (result == CUDA_SUCCESS) {
    result = describe(&device->traits, module, name, form, kernel);
    /* Unloading would wait for a loop that may be endless. */
    if (result != CUDA_SUCCESS && !atomic_load(&g->blocks.loops)) cu.ModuleUnload(module);
  }
  return driver_status(result, "loading a kernel", err);
}

static bool is_pinned(const void *p) { return pointer_inspect(p).type == CU_MEMORYTYPE_HOST; }

const gpu_driver cuda_loader = {.load = load, .is_pinned = is_pinned};
