/* A stand-in for libcuda that describes three H100s and runs nothing. With it, a machine with no GPU can plan, compile,
 * load and submit any pipeline. Its "device" memory is the host's. */
#include "fake_driver.h"
#include "fake_capture.h"

#include "backend/cuda/driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCKS = 4096, ALIGNMENT = 256, MOST_PUSHED = 16 };

static struct block {
  char *begin;
  size_t bytes;
  CUmemorytype type;
  unsigned long long id;
} blocks[MOST_BLOCKS], *blocks_end = blocks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- Memory ---- */

static CUresult allocate(void **p, size_t bytes, CUmemorytype type) {
  static unsigned long long allocations; /* under the lock */
  if (capture_check_unsafe_call() != CUDA_SUCCESS) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  pthread_mutex_lock(&lock);
  struct block *b = blocks;
  while (b < blocks + MOST_BLOCKS && b->begin) ++b;
  *p = b < blocks + MOST_BLOCKS ? aligned_alloc(ALIGNMENT, bytes) : NULL;
  if (*p) *b = (struct block){*p, bytes, type, ++allocations};
  if (*p && b == blocks_end) ++blocks_end;
  pthread_mutex_unlock(&lock);
  return *p ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* Returns the block that holds `address`, or zeros. */
static struct block find_block(CUdeviceptr address, bool remove) {
  struct block found = {0};
  pthread_mutex_lock(&lock);
  for (struct block *b = blocks; b < blocks_end && !found.begin; ++b) {
    if (address - (CUdeviceptr)b->begin >= b->bytes) continue;
    found = *b;
    if (remove) *b = (struct block){0};
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static CUresult mem_alloc(CUdeviceptr *p, size_t bytes) {
  void *address = NULL;
  const CUresult result = allocate(&address, bytes, CU_MEMORYTYPE_DEVICE);
  *p = (CUdeviceptr)address;
  return result;
}

static CUresult mem_host_alloc(void **p, size_t bytes) { return allocate(p, bytes, CU_MEMORYTYPE_HOST); }

static CUresult mem_free(CUdeviceptr p) {
  const CUresult result = capture_check_unsafe_call();
  if (result == CUDA_SUCCESS) free(find_block(p, true).begin);
  return result;
}

static CUresult pointer_attributes(unsigned count, const CUpointer_attribute *attributes, void **values,
                                   CUdeviceptr p) {
  const struct block b = find_block(p, false);
  for (unsigned k = 0; k < count; ++k) {
    if (attributes[k] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *(unsigned *)values[k] = b.type;
    if (attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) *(CUdeviceptr *)values[k] = (CUdeviceptr)b.begin;
    if (attributes[k] == CU_POINTER_ATTRIBUTE_BUFFER_ID) *(unsigned long long *)values[k] = b.id;
    if (attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *(size_t *)values[k] = b.bytes;
  }
  return CUDA_SUCCESS;
}

/* ---- Answers. The callers' trailing arguments are ignored. ---- */

static CUresult answer(int *out, int value) {
  *out = value;
  return CUDA_SUCCESS;
}

static int setting(const char *variable, int usual) {
  const char *text = getenv(variable);
  return text ? (int)strtol(text, NULL, 10) : usual;
}

CUresult cuDriverGetVersion(int *driverVersion) { return answer(driverVersion, setting("FAKE_CUDA_VERSION", 13000)); }

static CUresult succeed(void) { return CUDA_SUCCESS; }
static CUresult three(int *out) { return answer(out, 3); }
static CUresult cluster_size(int *out) { return answer(out, 16); }

static CUresult function_attribute(int *value, CUfunction_attribute which) {
  *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 256 : 0;
  return CUDA_SUCCESS;
}

static CUresult occupancy(int *out, CUfunction function, int threads) {
  (void)function;
  return answer(out, 2048 / threads);
}

static CUresult device_attribute(int *out, CUdevice_attribute attribute) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(out, setting("FAKE_GPU_ARCHITECTURE", 90) / 10);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(out, setting("FAKE_GPU_ARCHITECTURE", 90) % 10);
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(out, 132);
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return answer(out, 2619000);
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return answer(out, 5120);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return answer(out, 232448);
  case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH: return answer(out, 1);
  case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: return answer(out, getenv("FAKE_GPU_HAS_WATCHDOG") != NULL);
  default: return answer(out, 0);
  }
}

static CUresult error_string(CUresult result, const char **text) {
  *text = result == CUDA_SUCCESS ? "no error" : "a fake error";
  return CUDA_SUCCESS;
}

CUresult new_handle(void **handle) {
  static _Atomic size_t handles;
  *handle = (void *)++handles;
  return CUDA_SUCCESS;
}

/* ---- Contexts. A stream's handle ends in its context's, and that in the number of its device. ---- */

static _Thread_local CUcontext contexts[MOST_PUSHED];
static _Thread_local int pushed;

static CUresult primary_context(uintptr_t *context, CUdevice device) {
  *context = FAKE_PRIMARY_CONTEXT + (uintptr_t)device;
  return CUDA_SUCCESS;
}

static CUresult push_context(CUcontext context) {
  if (!context || pushed + 1 == MOST_PUSHED) return CUDA_ERROR_INVALID_CONTEXT;
  contexts[++pushed] = context;
  return CUDA_SUCCESS;
}

static CUresult current_context(CUcontext *context) {
  *context = contexts[pushed];
  return CUDA_SUCCESS;
}

static CUresult pop_context(CUcontext *context) {
  if (pushed == 0) return CUDA_ERROR_INVALID_CONTEXT;
  *context = contexts[pushed--];
  return CUDA_SUCCESS;
}

static CUresult context_device(CUdevice *device) { return answer(device, (int)((uintptr_t)contexts[pushed] % 16)); }

static CUresult new_stream(uintptr_t *stream) {
  void *handle = NULL;
  new_handle(&handle);
  *stream = (uintptr_t)handle << 8 | (uintptr_t)contexts[pushed];
  return pushed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult stream_context(uintptr_t stream, uintptr_t *context) {
  *context = stream % 256;
  return CUDA_SUCCESS;
}

/* ---- Graphs. A node's handle ends in its type, and a condition's in its graph. ---- */

static CUgraphNodeType type_of(CUgraphNode node) { return (CUgraphNodeType)((uintptr_t)node % 256); }

static CUresult new_condition(CUgraphConditionalHandle *condition, CUgraph graph) {
  void *handle = NULL;
  new_handle(&handle);
  *condition = (uint64_t)(uintptr_t)handle << 32 | (uintptr_t)graph;
  return CUDA_SUCCESS;
}

/* None may be named twice, and only a kernel may start early, after another. */
static bool allows_edges(const CUgraphNode *after, const CUgraphEdgeData *edges, size_t count, CUgraphNodeType type) {
  enum { MAX_COMPARED = 64 };
  for (size_t k = 0; k < count; ++k) {
    const bool joins_kernels = type == CU_GRAPH_NODE_TYPE_KERNEL && type_of(after[k]) == type;
    if (!after[k] || (edges && edges[k].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC && !joins_kernels)) return false;
    for (size_t earlier = 0; earlier < k && earlier < MAX_COMPARED; ++earlier)
      if (after[earlier] == after[k]) return false;
  }
  return true;
}

static CUresult add_node(void **added, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *edges,
                         size_t count, CUgraphNodeParams *params) {
  static _Thread_local void *body;
  if (!allows_edges(after, edges, count, params->type)) return CUDA_ERROR_INVALID_VALUE;
  if (params->type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
    if ((uint32_t)params->conditional.handle != (uintptr_t)graph) return CUDA_ERROR_INVALID_VALUE;
    new_handle(&body);
    params->conditional.phGraph_out = (CUgraph *)&body;
  }
  new_handle(added);
  *added = (void *)((uintptr_t)*added << 8 | params->type);
  return capture_add_node(graph, *added, after, count);
}

static CUresult update_node(CUgraphExec executable, CUgraphNode node, const CUgraphNodeParams *params) {
  const bool is_allowed = executable && params->type == type_of(node) && params->type != CU_GRAPH_NODE_TYPE_CONDITIONAL;
  return is_allowed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult no_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  (void)graph, (void)nodes;
  *count = 0;
  return CUDA_SUCCESS;
}

static const named_function functions[] = {
    AS(GetErrorString, error_string),
    AS(DeviceGet, answer),
    AS(DeviceGetCount, three),
    AS(DeviceGetAttribute, device_attribute),
    AS(DevicePrimaryCtxRetain, primary_context),
    AS(CtxGetCurrent, current_context),
    AS(CtxGetDevice, context_device),
    AS(CtxPushCurrent, push_context),
    AS(CtxPopCurrent, pop_context),
    AS(MemAlloc, mem_alloc),
    AS(MemFree, mem_free),
    AS(MemHostAlloc, mem_host_alloc),
    AS(MemFreeHost, mem_free),
    AS(PointerGetAttributes, pointer_attributes),
    AS(StreamCreate, new_stream),
    AS(StreamGetCtx, stream_context),
    AS(EventCreate, new_handle),
    AS(ModuleLoadData, new_handle),
    AS(ModuleGetFunction, new_handle),
    AS(FuncGetAttribute, function_attribute),
    AS(OccupancyMaxActiveBlocksPerMultiprocessor, occupancy),
    AS(OccupancyMaxPotentialClusterSize, cluster_size),
    AS(GraphCreate, new_handle),
    AS(GraphGetNodes, no_nodes),
    AS(GraphAddNode, add_node),
    AS(GraphConditionalHandleCreate, new_condition),
    AS(GraphExecNodeSetParams, update_node),
    AS(GraphInstantiateWithFlags, new_handle),
};

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus) {
  (void)cudaVersion, (void)flags, (void)symbolStatus;
  any_function *found = (any_function *)succeed;
  for (size_t k = 0; k < sizeof functions / sizeof *functions; ++k)
    if (strcmp(symbol, functions[k].name) == 0) found = functions[k].implementation;
  for (const named_function *f = capture_functions; f->name; ++f)
    if (strcmp(symbol, f->name) == 0) found = f->implementation;
  memcpy(pfn, &found, sizeof found);
  return CUDA_SUCCESS;
}
