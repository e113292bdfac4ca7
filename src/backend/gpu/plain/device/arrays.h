/* The phases of a kernel with array accumulators; see backend/gpu/arrays.h. It follows launch.h. In the macros, `n` is
 * the accumulator's parameter. */

/* What the code for a shared copy calls; see lang/lang.h. The generator defines it. */
CX_GPU_INLINE void cx_fold_element(int n, char *at, char *value);

CX_GPU_INLINE char *array_in(const gpu_copies *copies, u64 part, const gpu_array *array) {
  return copies->parts + part * copies->stride + array->offset;
}

#define ELEMENT(n, copies, part, array, k) ((k0_element##n *)array_in(&(copies), part, &(array)) + (k))

#define CLEAR_PARTS(n, copies, array)                                                               \
  for (u64 k = thread_in_launch(); k < (copies).part_count * (array).length; k += launch_threads()) \
  k0_clear_element(n, ELEMENT(n, copies, k / (array).length, array, k % (array).length))

/* Merges element `k` of the parts from `first` to before `end`, in that order. */
#define MERGE_PARTS(n, copies, array, k, first, end, step, to)         \
  do {                                                                 \
    k0_element##n total = *ELEMENT(n, copies, first, array, k);        \
    for (u64 part = (first) + (step); part < (end); part += (step))    \
      k0_merge_element(n, &total, ELEMENT(n, copies, part, array, k)); \
    *(to) = total;                                                     \
  } while (false)

/* Leaves the total of a block's private copies in the first of them. */
#define MERGE_IN_BLOCK(n, copies, array)                                                                      \
  for (u64 k = thread_index(), own = (u64)block_index() * (copies).workers; k < (array).length; k += THREADS) \
  MERGE_PARTS(n, copies, array, k, own, own + (copies).workers, 1, ELEMENT(n, copies, own, array, k))

#define STORE_TOTALS(n, copies, array)                                        \
  for (u64 k = thread_in_launch(); k < (array).length; k += launch_threads()) \
  MERGE_PARTS(n, copies, array, k, 0, (copies).part_count, (copies).workers, (k0_element##n *)(array).totals + k)

/* For an element that is a number as wide as `word`. */
#define MERGE_BY_EXCHANGE(word, n, at, value)                                            \
  for (word seen = cx_atomic_or_##word##_(at, 0), expected = ~seen; seen != expected;) { \
    word wanted = expected = seen;                                                       \
    k0_merge_element(n, &wanted, value);                                                 \
    seen = cx_atomic_cas_##word##_(at, expected, wanted);                                \
  }
