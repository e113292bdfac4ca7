/* What the device code of backend/gpu/plain/ is written in, for OpenCL C. A block is a work-group. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define CX_GPU_INLINE static inline __attribute__((always_inline))
#define CX_GPU_BLOCK_MEMORY __local
#define CX_GPU_NO_UNROLL _Pragma("nounroll")
#define CX_GPU_IN_GLOBAL(type, address) ((__global type *)(address))
#define nullptr 0

/* Intel's compiler of 2026 crashes when it turns a loop into a call of strlen. */
#if __has_attribute(no_builtin)
#define CX_NO_LIBRARY_CALLS __attribute__((no_builtin))
#else
#define CX_NO_LIBRARY_CALLS
#endif

/* A generated kernel, and what it knows of its arguments. */
#define CX_GPU_ENTRY(name, threads, given) \
  __kernel CX_NO_LIBRARY_CALLS __attribute__((reqd_work_group_size(threads, 1, 1))) void name(given, ulong gate)
#define CX_GPU_GIVEN_BY_VALUE const params_words given
#define CX_GPU_PARAMS_BY_VALUE (*(const params *)&given)
#define CX_GPU_GIVEN_IN_MEMORY __global const void *restrict given
#define CX_GPU_PARAMS_IN_MEMORY (*(__global const params *)given)
#define CX_GPU_GATE_IS_OPEN (!gate || *(__global const uint *)gate)

typedef uint u32;
typedef ulong u64;
typedef uint4 widest_unit; /* of one load or store */

/* ---- Threads ---- */

CX_GPU_INLINE u32 thread_index(void) { return get_local_id(0); }
CX_GPU_INLINE u32 block_index(void) { return get_group_id(0); }
CX_GPU_INLINE u32 block_count(void) { return get_num_groups(0); }
CX_GPU_INLINE u64 thread_in_launch(void) { return get_global_id(0); }
CX_GPU_INLINE u64 launch_threads(void) { return get_global_size(0); }

CX_GPU_INLINE void sync_block(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

/* Ends a turn of a loop that waits for a lock. Where lanes run in lockstep, the holder must get here with those that
 * wait, so the compiler must not give these a loop of their own. */
CX_GPU_INLINE void rejoin_lanes(void) { volatile int turn = 0; }

#define multiply_high mul_hi

/* ---- Memory. NVIDIA's compiler has generic pointers, but not the functions that come with them. ---- */

#ifdef __NV_CL_C_VERSION
#define CX_SPACE_TEST(name, space)                                                          \
  CX_GPU_INLINE bool name(const void *at) {                                                 \
    u32 is_there;                                                                           \
    __asm__("{ .reg .pred there; isspacep." space " there, %1; selp.u32 %0, 1, 0, there; }" \
            : "=r"(is_there)                                                                \
            : "l"((u64)at));                                                                \
    return is_there;                                                                        \
  }
CX_SPACE_TEST(is_in_device_memory, "global")
CX_SPACE_TEST(is_in_block_memory, "shared")

CX_GPU_INLINE void fence_in_gpu(void) { __asm__ volatile("membar.gl;" ::: "memory"); }
#else
CX_GPU_INLINE bool is_in_device_memory(const void *at) { return to_global(at) != 0; }
CX_GPU_INLINE bool is_in_block_memory(const void *at) { return to_local(at) != 0; }

/* Both acquires and releases. */
CX_GPU_INLINE void fence_in_gpu(void) {
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
}
#endif

/* These are of device memory, and are ordered across the whole device. */
CX_GPU_INLINE u64 load_relaxed(const u64 *at) { return atom_or((volatile __global u64 *)at, 0UL); }
CX_GPU_INLINE void store_relaxed(u64 *at, u64 value) { atom_xchg((volatile __global u64 *)at, value); }

CX_GPU_INLINE u64 load_acquire(const u64 *at) {
  const u64 value = load_relaxed(at);
  fence_in_gpu();
  return value;
}

CX_GPU_INLINE void store_release(u64 *at, u64 value) {
  fence_in_gpu();
  store_relaxed(at, value);
}
