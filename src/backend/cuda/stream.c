#include "backend/cuda/stream.h"

CUresult stream_launch(CUstream stream, const launch *l) {
  if (launch_is_idle(l)) return CUDA_SUCCESS;
  CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  if (l->in_cluster)
    together = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {l->blocks, 1, 1}};
  const CUlaunchConfig config = {
      l->blocks, 1, 1, l->threads, 1, 1, l->block_memory_bytes, stream, &together, l->in_cluster || l->cooperative};
  void *list[1 + MAX_UNCHANGED_ARRAYS];
  return cu.LaunchKernelEx(&config, l->kernel->function, list_parameters(l, list), NULL);
}

/* The driver may refuse a pitch, such as one of 2 GiB. The rows then go one by one. */
static CUresult stream_copy_rows(CUstream stream, const copy_node *copy) {
  const CUDA_MEMCPY2D all = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = (CUdeviceptr)copy->src,
                             .srcPitch = copy->rows.src_pitch,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = (CUdeviceptr)copy->dst,
                             .dstPitch = copy->rows.dst_pitch,
                             .WidthInBytes = copy->rows.row_bytes,
                             .Height = copy->bytes / copy->rows.row_bytes};
  CUresult result = cu.Memcpy2DAsync(&all, stream);
  if (result != CUDA_ERROR_INVALID_VALUE) return result;
  result = CUDA_SUCCESS;
  for (size_t row = 0; row < all.Height && result == CUDA_SUCCESS; ++row)
    result = cu.MemcpyAsync(all.dstDevice + row * all.dstPitch, all.srcDevice + row * all.srcPitch, all.WidthInBytes,
                            stream);
  return result;
}

CUresult stream_copy(CUstream stream, const copy_node *copy) {
  if (copy->rows.row_bytes) return stream_copy_rows(stream, copy);
  return cu.MemcpyAsync((CUdeviceptr)copy->dst, (CUdeviceptr)copy->src, copy->bytes, stream);
}

/* A host value travels as kernel parameters, which the driver copies at once and without waiting. */
CUresult stream_fill_slot(const gpu *g, CUstream stream, const slot_input *input) {
  if (input->on_device) {
    gpu_copy job = {.dst = input->slot, .src = input->source, .bytes = input->bytes};
    const launch copy = copy_launch(g->device.copy_kernel, &job);
    return stream_launch(stream, &copy);
  }
  gpu_inline_copy job = {0};
  const launch delivery = {
      .kernel = g->device.deliver_kernel, .params = (char *)&job, .blocks = 1, .threads = LAUNCH_THREADS};
  CUresult result = CUDA_SUCCESS;
  for (size_t done = 0; done < input->bytes && result == CUDA_SUCCESS; done += job.bytes) {
    cut_delivery(input, done, &job);
    result = stream_launch(stream, &delivery);
  }
  return result;
}
