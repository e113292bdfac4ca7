/* What every launch in plain C is made of. It follows the dialect of a back end. */
#include "abi.h"

/* What stands for a struct that is passed by value, which may hold no generic pointer. */
#define WORDS_OF(type)                      \
  typedef struct CX_ANY_TYPE type##_words { \
    u64 at[sizeof(type) / sizeof(u64)];     \
  } type##_words

/* ---- A kernel's arguments, whose types only its own code knows ---- */

#define ARGUMENTS(number, size, alignment)        \
  union CX_ALIGNED(alignment) arguments##number { \
    gpu_space space;                              \
    unsigned char bytes[size];                    \
  }

CX_GPU_INLINE const void *load_pointer(const unsigned char *at) {
  const void *target;
  memcpy(&target, at, sizeof target);
  return target;
}

CX_GPU_INLINE void store_pointer(unsigned char *at, const void *target) { memcpy(at, &target, sizeof target); }

#define pointer_at(a, offset) load_pointer((a).bytes + (offset))
#define point(a, offset, target) store_pointer((a).bytes + (offset), target)
#define take(size, to, offset, from, source) memcpy((to).bytes + (offset), (from).bytes + (source), size)

/* Both sides have that alignment, or one of 8 bytes. A GPU's memcpy would go byte by byte. */
CX_GPU_INLINE void copy_words(void *to, const void *from, u32 bytes, u32 alignment) {
  if (alignment % 8 == 0)
    for (u32 k = 0; k < bytes / 8; ++k) ((cx_u64 *)to)[k] = ((const cx_u64 *)from)[k];
  else if (alignment % 4 == 0)
    for (u32 k = 0; k < bytes / 4; ++k) ((cx_u32 *)to)[k] = ((const cx_u32 *)from)[k];
  else memcpy(to, from, bytes);
}

CX_GPU_INLINE char *aligned_up(char *at, u64 alignment) { return at + (-(u64)at & (alignment - 1)); }

/* ---- Ranges ---- */

typedef struct indices {
  long plane, row, col;
} indices;

/* `n` is below `count`, whose top bit is clear. */
CX_GPU_INLINE u64 divide(u64 n, u64 count, u64 magic, u32 shift) {
  if (count >> 31) return multiply_high(2 * n, magic) >> shift;
  return multiply_high(2 * (u32)n, (u32)(magic >> 32) + 1) >> shift;
}

CX_GPU_INLINE indices indices_of(int rank, const gpu_space *space, u64 at) {
  const u64 line = rank > 1 ? divide(at, space->count, space->cols_magic, space->cols_shift) : 0;
  const u64 plane = rank > 2 ? divide(line, space->count, space->rows_magic, space->rows_shift) : 0;
  return (indices){space->begin[0] + plane, space->begin[1] + (line - plane * space->rows),
                   space->begin[2] + (at - line * space->cols)};
}

/* With a variable subscript, each thread would get its own copy of all parameters that were passed by value. */
CX_GPU_INLINE indices indices_in_parts(int rank, const gpu_parts *parts, u64 at) {
  gpu_space space = parts->spaces[0];
  CX_UNROLL for (int k = 1; k < MAX_RANGE_PARTS; ++k) {
    if (at < space.count) continue;
    at -= space.count;
    space = parts->spaces[k];
  }
  return indices_of(rank, &space, at);
}

CX_GPU_INLINE u64 limited_count(const gpu_space *space) {
  const long limit = *space->limit;
  return limit < 0 ? 0 : (u64)limit < space->count ? limit : space->count;
}

/* ---- The end of a pass ---- */

/* True in one thread, which does not wait for the others. Its block may have been added for it. */
CX_GPU_INLINE bool leads(void) { return block_index() == block_count() - 1 && thread_index() == 0; }

/* For one thread of each block, after a barrier. The counter returns to zero, ready for the next launch. */
CX_GPU_INLINE bool arrives_last(char *scratch) {
  if (block_count() == 1) return true;
  fence_in_gpu();
  if (cx_atomic_add_uint_(scratch, 1) != block_count() - 1) return false;
  fence_in_gpu();
  cx_atomic_exchange_uint_(scratch, 0);
  return true;
}

/* True in one thread, once all have arrived. */
CX_GPU_INLINE bool gather(char *scratch) {
  sync_block();
  return thread_index() == 0 && arrives_last(scratch);
}

/* ---- Gates; see backend/gpu/gates.h. The host looks for stops, and sizes the batches. ---- */

CX_GPU_INLINE void set_condition(u64 gate, bool value) {
  if (gate) *(u32 *)gate = value;
}

CX_GPU_INLINE void shut_gates(const gpu_steering *s) {
  set_condition(s->first, false);
  set_condition(s->second, false);
}

CX_GPU_INLINE void begin_loop(const gpu_steering *s, gpu_watch watch) { *s->loop.round = 0; }
CX_GPU_INLINE bool host_lets_loop_go_on(const gpu_steering *s, const gpu_header *header, gpu_watch watch) {
  return true;
}
CX_GPU_INLINE bool batch_fits(const gpu_steering *s, long round) { return false; }

#include "steering.h"
