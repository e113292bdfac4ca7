// What the device code of backend/gpu/ is written in, for CUDA. Another back end defines the same names.

#define CX_GPU_KERNEL extern "C" __global__ void
#define CX_GPU_BOUNDS(...) __launch_bounds__(__VA_ARGS__) // the most threads in a block, and then the resident blocks
#define CX_GPU_IN_PLACE __grid_constant__                 // a parameter that is not copied if its address is taken
#define CX_GPU_INLINE __forceinline__
#define CX_GPU_NEVER_INLINE __noinline__
#define CX_GPU_INLINE_LAMBDA __attribute__((always_inline))
#define CX_GPU_BLOCK_MEMORY __shared__
#define CX_GPU_IN_GLOBAL(type, address) in_global((type *)(address))
#define CX_ANY_TYPE // marks a type that may alias any other, as all do here

extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);

// ---- Large structs, of which the compiler would write out each word of each copy. Emitted code uses these too. ----

template <class Word> __noinline__ void cx_copy_in_a_loop(Word *to, const Word *from, unsigned count) {
#pragma unroll 4
  for (unsigned k = 0; k < count; ++k) to[k] = from[k];
}

template <class T> void cx_copy_large(T *to, const T *from) {
  if constexpr (alignof(T) % 8 == 0) cx_copy_in_a_loop((long *)to, (const long *)from, sizeof(T) / 8);
  else if constexpr (alignof(T) % 4 == 0) cx_copy_in_a_loop((int *)to, (const int *)from, sizeof(T) / 4);
  else cx_copy_in_a_loop((char *)to, (const char *)from, sizeof(T));
}

// Among the members of a large struct.
#define CX_COPIED_IN_A_LOOP(T)                     \
  T() = default;                                   \
  T(const T &from) { cx_copy_large(this, &from); } \
  void operator=(const T &from) { cx_copy_large(this, &from); }

namespace cx_gpu {

using u32 = unsigned;
using u64 = unsigned long long;
using widest_unit = uint4; // of one load or store

// ---- Threads ----

constexpr u32 WARP = 32;

CX_GPU_INLINE u32 thread_index() { return threadIdx.x; }
CX_GPU_INLINE u32 block_threads() { return blockDim.x; }
CX_GPU_INLINE u32 block_index() { return blockIdx.x; }
CX_GPU_INLINE u32 block_count() { return gridDim.x; }

CX_GPU_INLINE void sync_block() { __syncthreads(); }
CX_GPU_INLINE bool sync_block_or(bool vote) { return __syncthreads_or(vote); }

// The whole warp calls it together.
CX_GPU_INLINE u32 from_later_lane(u32 word, u32 distance) { return __shfl_down_sync(~0U, word, distance); }
CX_GPU_INLINE u32 from_first_lane(u32 word) { return __shfl_sync(~0U, word, 0); }

// Whether all lanes of the warp are here at once, with this value. They all get the same answer.
CX_GPU_INLINE bool whole_warp_has(u64 value) {
  int is_alike = 0;
  if (__activemask() == ~0U) __match_all_sync(~0U, value, &is_alike);
  return is_alike;
}

// Atomic across the whole GPU, and relaxed. Returns what was there.
template <class Word> CX_GPU_INLINE Word compare_exchange(Word *p, Word expected, Word desired) {
  return atomicCAS(p, expected, desired);
}

// For a part of a warp: `width` neighbouring lanes, which are those in `mask`.
CX_GPU_INLINE void sync_in_warp(u32 mask) { __syncwarp(mask); }
CX_GPU_INLINE u32 from_first_of_lanes(u32 mask, u32 word, u32 width) { return __shfl_sync(mask, word, 0, width); }
CX_GPU_INLINE u32 from_later_of_lanes(u32 mask, u32 word, u32 distance, u32 width) {
  return __shfl_down_sync(mask, word, distance, width);
}

// Ends a turn of a loop that waits for a lock. The lanes of a warp make progress independently, so it needs nothing.
CX_GPU_INLINE void rejoin_lanes() {}

// For some whole warps of a block. `barrier` is from 1 to 15.
CX_GPU_INLINE void sync_warps(u32 barrier, u32 threads) {
  asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Returns the counter, and adds one to it or wraps it from `last` to zero. It both acquires and releases.
CX_GPU_INLINE u32 count_arrival(u32 *counter, u32 last) {
  u32 earlier;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;" : "=r"(earlier) : "l"(counter), "r"(last) : "memory");
  return earlier;
}

// ---- Memory ----

// As many bytes as the launch asked for.
CX_GPU_INLINE char *block_memory() {
  extern __shared__ widest_unit launch_memory[];
  return (char *)launch_memory;
}

// For a pointer that was made from a number, and so could point into any kind of memory.
template <class T> CX_GPU_INLINE T *in_global(T *p) { return (T *)__cvta_global_to_generic(size_t(p)); }

// Hides which kind of memory it points into.
template <class T> CX_GPU_INLINE T *in_any_memory(T *p) {
  asm("" : "+l"(p));
  return p;
}

// The address of a shared variable, which the compiler would slowly work out again at each use. The whole warp calls it
// together.
CX_GPU_INLINE char *kept_in_register(char *p) {
  return (char *)__cvta_shared_to_generic(from_first_lane(u32(__cvta_generic_to_shared(p))));
}

// ---- Arithmetic ----

CX_GPU_INLINE u32 multiply_high(u32 a, u32 b) { return __umulhi(a, b); }
CX_GPU_INLINE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

// Keeps the compiler from putting these values off until they are used.
CX_GPU_INLINE void compute_now(long a, long b, long c) { asm volatile("" ::"l"(a), "l"(b), "l"(c)); }

// ---- Graphs ----

// In a graph, a kernel may start while the one before it still runs. This waits for it, and lets the next one start.
// It must come before any access to memory, and costs nothing the second time.
CX_GPU_INLINE void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

CX_GPU_INLINE void set_graph_condition(u64 handle, bool value) { cudaGraphSetConditional(handle, value); }

CX_GPU_INLINE u64 now_ns() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// ---- Persistent kernels. These accesses are to global memory, and are ordered across the whole GPU. ----

CX_GPU_INLINE u64 now_cycles() { return clock64(); }

CX_GPU_INLINE u64 load_acquire(const u64 *p) {
  u64 value;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(p)) : "memory");
  return value;
}

CX_GPU_INLINE void store_release(u64 *p, u64 value) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(p)), "l"(value) : "memory");
}

CX_GPU_INLINE void add_release(u64 *p, u64 value) {
  asm volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(p)), "l"(value) : "memory");
}

CX_GPU_INLINE u64 load_relaxed(const u64 *p) {
  u64 value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_global(p)) : "memory");
  return value;
}

CX_GPU_INLINE void store_relaxed(u64 *p, u64 value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(p)), "l"(value) : "memory");
}

// Each word of a pair is read or written whole.
using word_pair = ulonglong2;

CX_GPU_INLINE word_pair load_relaxed(const word_pair *p) {
  word_pair value;
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(value.x), "=l"(value.y)
               : "l"(__cvta_generic_to_global(p))
               : "memory");
  return value;
}

CX_GPU_INLINE void store_relaxed(word_pair *p, word_pair value) {
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(p)), "l"(value.x),
               "l"(value.y)
               : "memory");
}

// Both acquires and releases.
CX_GPU_INLINE void fence_in_gpu() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

// A fence is slow, so one warp can publish the writes of its whole block, after a barrier there.
CX_GPU_INLINE void sync_cluster(bool warp_publishes) {
  if (warp_publishes) asm volatile("barrier.cluster.arrive;" ::: "memory");
  else asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

// The same shared variable in another block of the cluster.
template <class T> CX_GPU_INLINE T *in_block(u32 block, T *p) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(p) : "r"(block));
  return p;
}

// Relaxed accesses to a shared variable: that of any block of the cluster, and this block's own.
CX_GPU_INLINE void store_in_block(u32 block, word_pair *p, word_pair value) {
  u32 address = u32(__cvta_generic_to_shared(p));
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
  asm volatile("st.relaxed.cluster.shared::cluster.v2.u64 [%0], {%1, %2};" ::"r"(address), "l"(value.x), "l"(value.y)
               : "memory");
}

CX_GPU_INLINE word_pair load_in_block(const word_pair *p) {
  word_pair value;
  asm volatile("ld.relaxed.cluster.shared::cta.v2.u64 {%0, %1}, [%2];"
               : "=l"(value.x), "=l"(value.y)
               : "r"(u32(__cvta_generic_to_shared(p)))
               : "memory");
  return value;
}

} // namespace cx_gpu
