// The CUDA runtime, with destructors and exceptions.
#pragma once

#include "harness/row.hpp"

#include <cuda_runtime.h>

#include <algorithm>
#include <stdexcept>

#define CHECK(call) check(call, #call)

inline void check(cudaError_t status, const char *call) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

template <class Handle> using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

// Zeroed, and ready for any stream.
template <class T> std::shared_ptr<T> device_array(int64_t count) {
  T *array = nullptr;
  CHECK(cudaMalloc(&array, count * sizeof(T)));
  std::shared_ptr<T> owned(array, [](T *p) { cudaFree(p); });
  CHECK(cudaMemset(array, 0, count * sizeof(T)));
  CHECK(cudaDeviceSynchronize());
  return owned;
}

// In any direction. Even a plain cudaMemcpy may return before the device has the data.
template <class T> void copy_and_wait(T *to, const T *from, int64_t count) {
  CHECK(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDefault));
  CHECK(cudaDeviceSynchronize());
}

template <class T> std::shared_ptr<T> device_copy(const T *from, int64_t count) {
  const std::shared_ptr<T> array = device_array<T>(count);
  copy_and_wait(array.get(), from, count);
  return array;
}

// Zeroed host memory that kernels can write.
template <class T> std::shared_ptr<T> mapped_array(int64_t count) {
  T *array = nullptr;
  CHECK(cudaHostAlloc(&array, count * sizeof(T), cudaHostAllocMapped));
  std::fill_n(array, count, T{});
  return {array, [](T *p) { cudaFreeHost(p); }};
}

template <class T> std::shared_ptr<T> mapped_value() { return mapped_array<T>(1); }

inline int multiprocessors() {
  int count = 0;
  CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

// How many blocks of this kernel the whole GPU holds at once.
template <class Kernel> int resident_blocks(Kernel kernel, int threads, size_t shared_bytes = 0) {
  int each = 0;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes));
  return each * multiprocessors();
}

// Lets the kernel's blocks have at least this much dynamic shared memory, or returns false if the GPU has less.
template <class Kernel> bool allow_shared_memory(Kernel kernel, size_t wanted) {
  int most = 0;
  cudaFuncAttributes attributes{};
  CHECK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  CHECK(cudaFuncGetAttributes(&attributes, kernel));
  if (attributes.sharedSizeBytes + wanted > static_cast<size_t>(most)) return false;
  if (static_cast<int>(wanted) > attributes.maxDynamicSharedSizeBytes)
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(wanted)));
  return true;
}

constexpr int block_threads = 256;

inline int blocks_for(int64_t items, int threads = block_threads) {
  return static_cast<int>((items + threads - 1) / threads);
}

inline Owned<cudaGraph_t> create_graph() {
  cudaGraph_t graph = nullptr;
  CHECK(cudaGraphCreate(&graph, 0));
  return {graph, cudaGraphDestroy};
}

// Keeps `graph`, which owns the conditions of its loops.
inline Owned<cudaGraphExec_t> instantiate(const Owned<cudaGraph_t> &graph) {
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph.get(), 0));
  return {executable, [graph](cudaGraphExec_t done) { cudaGraphExecDestroy(done); }};
}

class Stream {
  cudaStream_t stream = nullptr;

public:
  Stream() { CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)); }
  Stream(const Stream &) = delete;
  ~Stream() { cudaStreamDestroy(stream); }

  operator cudaStream_t() const { return stream; }

  // Also reports a launch that was refused since the last wait.
  void wait() const {
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(stream));
  }

  // Adds what `launch` queues on this stream to `graph`.
  template <class Launch> void capture(cudaGraph_t graph, Launch launch) const {
    CHECK(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeThreadLocal));
    launch();
    CHECK(cudaGetLastError());
    CHECK(cudaStreamEndCapture(stream, &graph));
  }

  // A graph of what `launch` queues on this stream.
  template <class Launch> Owned<cudaGraphExec_t> record(Launch launch) const {
    const Owned<cudaGraph_t> graph = create_graph();
    capture(graph.get(), launch);
    return instantiate(graph);
  }

  // A graph that repeats what `launch(loop)` queues, until a kernel sets the condition `loop` to 0.
  template <class Launch> Owned<cudaGraphExec_t> record_loop(Launch launch) const {
    const Owned<cudaGraph_t> graph = create_graph();
    cudaGraphConditionalHandle loop = 0;
    CHECK(cudaGraphConditionalHandleCreate(&loop, graph.get(), 1, cudaGraphCondAssignDefault));
    cudaGraphNodeParams node{};
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.handle = loop;
    node.conditional.type = cudaGraphCondTypeWhile;
    node.conditional.size = 1;
    cudaGraphNode_t added = nullptr;
    CHECK(cudaGraphAddNode(&added, graph.get(), nullptr, nullptr, 0, &node));
    capture(node.conditional.phGraph_out[0], [&] { launch(loop); });
    return instantiate(graph);
  }

  // Launches a graph, and waits.
  void run(const Owned<cudaGraphExec_t> &executable) const {
    CHECK(cudaGraphLaunch(executable.get(), stream));
    wait();
  }
};
