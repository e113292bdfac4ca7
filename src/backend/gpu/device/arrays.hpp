// The launches of a kernel with array accumulators; see backend/gpu/arrays.h. An `Element` is one element of such an
// accumulator, which starts as the identity and has a `merge`.
#include "launch.hpp"

// What the code for a shared copy calls; see lang/lang.h. The generator defines it.
CX_GPU_INLINE void cx_fold_element(int n, char *at, char *value);

namespace cx_gpu {

// ---- Copies ----

// A thread's place among those of a block, or of the whole launch.
struct crew {
  u32 member, size;
};

CX_GPU_INLINE crew whole_block() { return {thread_index(), LAUNCH_THREADS}; }
CX_GPU_INLINE crew whole_launch() {
  return {block_index() * LAUNCH_THREADS + thread_index(), block_count() * LAUNCH_THREADS};
}

template <class Element> CX_GPU_INLINE Element *array_in(char *first, u64 stride, u64 copy, const gpu_array &array) {
  return (Element *)(first + copy * stride + array.offset);
}

template <class Element> CX_GPU_INLINE void clear_array(Element *elements, u64 length, crew c) {
#pragma unroll 1
  for (u64 k = c.member; k < length; k += c.size) elements[k] = Element();
}

template <class Element> CX_GPU_INLINE void clear_parts(const gpu_copies &copies, const gpu_array &array) {
  const crew c = whole_launch();
  // Either a block for each part, or all of them for each.
  const bool by_blocks = copies.part_count >= block_count();
#pragma unroll 1
  for (u32 part = by_blocks ? block_index() : 0; part < copies.part_count; part += by_blocks ? block_count() : 1)
    clear_array(array_in<Element>(copies.parts, copies.stride, part, array), array.length,
                by_blocks ? whole_block() : c);
}

// Merges `count` copies of an array into `totals`. The order depends on the sizes alone, so the bits do too.
template <class Element>
CX_GPU_INLINE void merge_copies(Element *totals, char *first, u64 stride, u32 count, const gpu_array &array, crew c) {
  constexpr u32 BATCH = sizeof(Element) <= 16 ? 8 : 1; // loads in flight
  const bool by_warps = count >= WARP && array.length <= c.size / 4;
  const u32 lanes = by_warps ? WARP : 1;
#pragma unroll 1
  for (u64 k = c.member / lanes; k < array.length; k += c.size / lanes) {
    Element total;
#pragma unroll 1
    for (u32 copy = c.member % lanes; copy < count; copy += BATCH * lanes) {
      Element batch[BATCH];
#pragma unroll
      for (u32 n = 0; n < BATCH; ++n)
        if (copy + n * lanes < count) batch[n] = array_in<Element>(first, stride, copy + n * lanes, array)[k];
#pragma unroll
      for (const Element &later : batch) total.merge(later);
    }
    if (by_warps) merge_warp(total);
    if (c.member % lanes == 0) totals[k] = total;
  }
}

template <class Element> CX_GPU_INLINE void store_totals(const gpu_copies &copies, const gpu_array &array) {
  merge_copies((Element *)array.totals, copies.parts, copies.stride, copies.part_count, array, whole_launch());
}

// ---- The pass. A block's copies are in its own memory if `InBlock`, and all its threads have one if `Shared`. ----

template <bool InBlock, bool Shared> struct array_pass {
  const gpu_copies &copies;

  CX_GPU_INLINE bool works() const { return thread_index() < copies.workers; }
  CX_GPU_INLINE u32 worker() const { return block_index() * copies.workers + thread_index(); }

  // Where this thread's iterations fold into.
  template <class Element> CX_GPU_INLINE Element *own(const gpu_array &array) const {
    if (InBlock)
      return (Element *)(block_memory() + ((Shared ? 0 : thread_index() * u32(copies.stride)) + u32(array.offset)));
    return in_global(array_in<Element>(copies.parts, copies.stride, Shared ? 0 : worker(), array));
  }

  // A barrier stands between each of these two and `walk`.
  template <class Element> CX_GPU_INLINE void begin(const gpu_array &array) const {
    if (InBlock && works()) clear_array(own<Element>(array), array.length, Shared ? whole_block() : crew{0, 1});
  }

  template <class Element> CX_GPU_INLINE void end(const gpu_array &array) const {
    if (InBlock)
      merge_copies(array_in<Element>(copies.parts, copies.stride, block_index(), array), block_memory(), copies.stride,
                   Shared ? 1 : copies.workers, array, whole_block());
  }

  template <int Rank, u32 Unroll, class Body>
  CX_GPU_INLINE void walk(const gpu_space &space, u64 count, Body body) const {
    const auto find = [&](u64 at) {
      return Rank > 1 && space.count >> 31 == 0 ? indices_of<Rank>(space, u32(at)) : indices_of<Rank>(space, at);
    };
    const u64 step = u64(block_count()) * copies.workers;
    u64 at = works() ? worker() : count;
#pragma unroll 1
    for (; Unroll > 1 && at + (Unroll - 1) * step < count; at += Unroll * step) {
#pragma unroll
      for (u32 k = 0; k < Unroll; ++k) body(find(at + k * step));
    }
#pragma unroll 1
    for (; at < count; at += step) body(find(at));
  }
};

// ---- Folding into a copy that threads share ----

// For an element of 4 or 8 bytes, which is aligned to its size.
template <class Word, class Element> CX_GPU_INLINE void merge_by_exchange(Element *at, const Element &later) {
  for (Word seen = *(volatile Word *)at;;) {
    Element total;
    memcpy(&total, &seen, sizeof seen);
    total.merge(later);
    Word wanted;
    memcpy(&wanted, &total, sizeof wanted);
    const Word expected = seen;
    if (wanted == expected || (seen = compare_exchange((Word *)at, expected, wanted)) == expected) return;
  }
}

// Each guards the elements whose numbers it divides alike. All are open between launches.
constexpr u32 ELEMENT_LOCKS = 1 << 14;
CX_STATIC_DATA u32 element_locks[ELEMENT_LOCKS];

// For any element, in the device's memory.
template <class Element> CX_GPU_INLINE void merge_under_lock(Element *at, const Element &later) {
  u32 *lock = &element_locks[u64(at) / sizeof(Element) % ELEMENT_LOCKS];
  for (bool is_merged = false; !is_merged;) {
    if (compare_exchange(lock, 0U, 1U) != 0) continue;
    fence_in_gpu();
    at->merge(later);
    fence_in_gpu();
    compare_exchange(lock, 1U, 0U);
    is_merged = true;
  }
}

template <class Element> CX_GPU_INLINE void merge_atomically(Element *at, const Element &later) {
  if constexpr (sizeof(Element) == 4 && alignof(Element) == 4) merge_by_exchange<u32>(at, later);
  else if constexpr (sizeof(Element) == 8 && alignof(Element) == 8) merge_by_exchange<u64>(at, later);
  else merge_under_lock(at, later);
}

// A warp whose lanes all fold into one element does so just once. Returns whether this lane must fold `value`.
template <class Element> CX_GPU_INLINE bool merge_within_warp(const char *at, Element &value) {
  if (!whole_warp_has(u64(at))) return true;
  merge_warp(value);
  return thread_index() % WARP == 0;
}

} // namespace cx_gpu
