/* Each call of the driver, and each host allocation, fails in turn. The result is a clean error or the right answer,
 * and nothing that the driver made is lost. */
#include "support.h"

#include "backend/cuda/driver.h"
#include "base/heap.h"
#include "harness/wrapping.h"

static driver real;
static atomic_long calls_left; /* the call that takes it to zero fails */
static atomic_long blocks, graphs, contexts;

static bool is_due(void) { return atomic_fetch_sub(&calls_left, 1) == 1; }

static CUresult tally(CUresult result, atomic_long *count, long change) {
  if (result == CUDA_SUCCESS) *count += change;
  return result;
}

static atomic_long uncounted;

/* X(name, may fail, what it counts, by how much, number of parameters, their types). Calls that only release something
 * never fail here, since nobody could do anything about that. */
#define WRAPPED(X)                                                                                                     \
  X(DeviceGet, true, uncounted, 0, 2, CUdevice *, int)                                                                 \
  X(DeviceGetCount, true, uncounted, 0, 1, int *)                                                                      \
  X(DeviceGetAttribute, true, uncounted, 0, 3, int *, CUdevice_attribute, CUdevice)                                    \
  X(DevicePrimaryCtxRetain, true, uncounted, 0, 2, CUcontext *, CUdevice)                                              \
  X(CtxGetId, true, uncounted, 0, 2, CUcontext, unsigned long long *)                                                  \
  X(CtxPushCurrent, true, contexts, 1, 1, CUcontext)                                                                   \
  X(CtxPopCurrent, false, contexts, -1, 1, CUcontext *)                                                                \
  X(MemAlloc, true, blocks, 1, 2, CUdeviceptr *, size_t)                                                               \
  X(MemFree, false, blocks, -1, 1, CUdeviceptr)                                                                        \
  X(MemHostAlloc, true, blocks, 1, 3, void **, size_t, unsigned)                                                       \
  X(MemFreeHost, false, blocks, -1, 1, void *)                                                                         \
  X(MemcpyAsync, true, uncounted, 0, 4, CUdeviceptr, CUdeviceptr, size_t, CUstream)                                    \
  X(MemsetD8Async, true, uncounted, 0, 4, CUdeviceptr, unsigned char, size_t, CUstream)                                \
  X(PointerGetAttributes, true, uncounted, 0, 4, unsigned, CUpointer_attribute *, void **, CUdeviceptr)                \
  X(StreamCreate, true, uncounted, 0, 2, CUstream *, unsigned)                                                         \
  X(StreamWaitEvent, true, uncounted, 0, 3, CUstream, CUevent, unsigned)                                               \
  X(StreamIsCapturing, true, uncounted, 0, 2, CUstream, CUstreamCaptureStatus *)                                       \
  X(StreamSynchronize, true, uncounted, 0, 1, CUstream)                                                                \
  X(EventCreate, true, uncounted, 0, 2, CUevent *, unsigned)                                                           \
  X(EventRecord, true, uncounted, 0, 2, CUevent, CUstream)                                                             \
  X(ModuleLoadData, true, uncounted, 0, 2, CUmodule *, const void *)                                                   \
  X(ModuleGetFunction, true, uncounted, 0, 3, CUfunction *, CUmodule, const char *)                                    \
  X(FuncGetAttribute, true, uncounted, 0, 3, int *, CUfunction_attribute, CUfunction)                                  \
  X(FuncSetAttribute, true, uncounted, 0, 3, CUfunction, CUfunction_attribute, int)                                    \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, true, uncounted, 0, 4, int *, CUfunction, int, size_t)                  \
  X(OccupancyMaxPotentialClusterSize, true, uncounted, 0, 3, int *, CUfunction, const CUlaunchConfig *)                \
  X(LaunchKernelEx, true, uncounted, 0, 4, const CUlaunchConfig *, CUfunction, void **, void **)                       \
  X(GraphCreate, true, graphs, 1, 2, CUgraph *, unsigned)                                                              \
  X(GraphDestroy, false, graphs, -1, 1, CUgraph)                                                                       \
  X(GraphAddNode, true, uncounted, 0, 6, CUgraphNode *, CUgraph, const CUgraphNode *, const CUgraphEdgeData *, size_t, \
    CUgraphNodeParams *)                                                                                               \
  X(GraphConditionalHandleCreate, true, uncounted, 0, 5, CUgraphConditionalHandle *, CUgraph, CUcontext, unsigned,     \
    unsigned)                                                                                                          \
  X(GraphInstantiateWithFlags, true, graphs, 1, 3, CUgraphExec *, CUgraph, unsigned long long)                         \
  X(GraphExecDestroy, false, graphs, -1, 1, CUgraphExec)                                                               \
  X(GraphLaunch, true, uncounted, 0, 2, CUgraphExec, CUstream)

#define DEFINE(name, may_fail, count, change, n, ...)                                              \
  static CUresult wrapped_##name(PARAMS_##n(__VA_ARGS__)) {                                        \
    return may_fail && is_due() ? CUDA_ERROR_UNKNOWN : tally(real.name(ARGS_##n), &count, change); \
  }
WRAPPED(DEFINE)

/* Only a finished event counts, since a wait asks any number of times. */
static CUresult wrapped_EventQuery(CUevent event) {
  const CUresult result = real.EventQuery(event);
  return result == CUDA_SUCCESS && is_due() ? CUDA_ERROR_UNKNOWN : result;
}

static void wrap_driver(void) {
  CHECK_EQ(driver_load(NULL), CX_OK);
  real = cu;
#define INSTALL(name, ...) cu.name = wrapped_##name;
  WRAPPED(INSTALL)
  cu.EventQuery = wrapped_EventQuery;
}

enum { SIZE = 40000, ROUNDS = 6 };

/* Two queues, one of them borrowed, a value from the host, a loop, a race and a large copy. */
static cx_status run_scenario(const char *spec, int64_t *sum, cx_error *err) {
  cx_scheduler *first = cx_scheduler_open(spec, err),
               *second = first ? cx_scheduler_from_stream(NULL, spec, err) : NULL;
  cx_status status = err->code;
  if (second) {
    const size_t bytes = SIZE * sizeof(int64_t);
    const arrays a = {SIZE, cx_alloc(first, bytes), cx_alloc(first, bytes), cx_alloc_host(first, bytes)};
    status = err->code = CX_ERR_NO_MEMORY;
    if (a.x && a.y && a.cell) {
      cx_sender *work = cx_pipe(host_emit(1), CX_INTO(a.x), cx_copy(a.y, a.x, bytes), cx_continues_on(second),
                                relaxation(a, ROUNDS), cx_when_any(sweeps(a, ROUNDS)), CX_INTO(sum));
      status = cx_run(first, work, err);
    }
    cx_free(a.x), cx_free(a.y), cx_free(a.cell);
  }
  cx_scheduler_close(first);
  cx_scheduler_close(second);
  return status;
}

/* Kernels and spare handles stay once they are made, so the calls that make them come round only until then. */
static void fail_each_call(const char *spec, bool kernels_run) {
  int64_t wanted = 0;
  cx_scheduler *cpu = test_open("serial");
  CHECK_RUN(cpu, cx_pipe(sweeps(new_arrays(cpu, SIZE), ROUNDS), CX_INTO(&wanted)));
  long failures = 0;
  for (long call = 1; calls_left <= 0; ++call) {
    cx_error err = {0};
    int64_t sum = 0;
    calls_left = call;
    const cx_status status = run_scenario(spec, &sum, &err);
    failures += status != CX_OK;
    if (status == CX_OK && kernels_run) CHECK_EQ(sum, wanted);
    if (status != CX_OK && (calls_left > 0 || (status != CX_ERR_DEVICE && status != CX_ERR_UNAVAILABLE &&
                                               status != CX_ERR_NO_MEMORY && status != CX_ERR_MEMORY_SPACE)))
      FAIL("call %ld: status %d: %s", call, status, err.message);
    CHECK_EQ(graphs, 0);
    CHECK_EQ(contexts, 0);
  }
  CHECK_LT(20, failures);
  CHECK_EQ(blocks, 1); /* the word that pauses loops, which stays */
}

static void fail_driver_calls(bool on_gpu) {
  if (!on_gpu) use_fake_driver();
  wrap_driver();
  static const char *const specs[] = {"cuda,mode=persistent", "cuda,mode=graph"};
  for (size_t k = 0; k < COUNT_OF(specs); ++k) {
    calls_left = 0;
    fail_each_call(specs[k], on_gpu);
  }
}

TEST_WITH(each_call_of_the_driver_fails_cleanly, NEEDS_GPU | OWN_PROCESS) { fail_driver_calls(true); }
TEST_WITH(each_call_of_a_fake_driver_fails_cleanly, OWN_PROCESS) { fail_driver_calls(false); }

TEST_WITH(each_host_allocation_for_a_gpu_fails_cleanly, OWN_PROCESS) {
  use_fake_driver();
  wrap_driver();
  int64_t sum = 0;
  cx_error err = {0};
  CHECK_STATUS(run_scenario("cuda", &sum, &err), CX_OK, &err);
  heap_set_fault_hook(is_due);
  fail_each_call("cuda", false);
  heap_set_fault_hook(NULL);
}

enum { SIDE = 2048 };

CX_FOR_KERNEL(add_row_above, (y, x), ((int64_t, side), (const int *, from), (int *, to), (const int64_t *, round)),
              { to[y * side + x] = from[(y ? y - 1 : 0) * side + x] + (int)*round; })

static cx_sender *add_rows(const int *from, int *to) {
  return cx_pipe(cx_iteration(), CX_FOR(add_row_above, cx_range2(SIDE, SIDE), .side = SIDE, .from = from, .to = to,
                                        .round = CX_IN(0, int64_t)));
}

TEST_WITH(each_allocation_and_driver_call_for_a_tiled_loop_fails_cleanly, OWN_PROCESS) {
  use_fake_driver();
  wrap_driver();
  cx_scheduler *s = test_open("cuda");
  int *u = cx_alloc(s, sizeof *u * SIDE * SIDE), *v = cx_alloc(s, sizeof *v * SIDE * SIDE);
  cx_sender *loop = cx_repeat_n(9, cx_pipe(add_rows(u, v), add_rows(v, u)));
  CHECK_CONTAINS(explanation(s, cx_ref(loop)), "in overlapped tiles");
  heap_set_fault_hook(is_due);
  long survived = 0;
  for (long call = 1; calls_left <= 0; ++call) {
    cx_error err = {0};
    calls_left = call;
    const cx_status status = cx_run(s, cx_ref(loop), &err);
    if (status != CX_OK && (calls_left > 0 || (status != CX_ERR_NO_MEMORY && status != CX_ERR_DEVICE)))
      FAIL("call %ld: status %d: %s", call, status, err.message);
    survived += status == CX_OK && calls_left <= 0;
    CHECK_EQ(graphs, 0);
  }
  heap_set_fault_hook(NULL);
  CHECK_LT(0, survived);
  cx_unref(loop);
  cx_free(u);
  cx_free(v);
}
