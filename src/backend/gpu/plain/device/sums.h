/* Merging the accumulators of a launch. It follows the generator's all_sums. The order is fixed, so the bits are too.
 */

/* The first threads each merge a column of the block's sums, and thread 0 merges those. */
#define COLUMNS (THREADS < 16 ? THREADS : 16)

/* The loops over a column take 15 turns. Unrolling lets their loads overlap. */
#if UNROLLS_MERGING
#define MERGING_LOOP _Pragma("unroll 5")
#else
#define MERGING_LOOP CX_GPU_NO_UNROLL
#endif

/* A barrier, which leaves the block's total in thread 0 if the block `takes_part`. */
CX_GPU_INLINE void merge_block(all_sums *sums, all_sums *places, bool takes_part) {
  const u32 thread = thread_index();
  if (THREADS == 1) return;
  if (takes_part) places[thread] = *sums;
  sync_block();
  if (takes_part && thread < COLUMNS) {
    MERGING_LOOP for (u32 k = COLUMNS; k < THREADS; k += COLUMNS) merge_sums(sums, &places[thread + k]);
    places[thread] = *sums;
  }
  sync_block();
  if (takes_part && thread == 0) {
    MERGING_LOOP for (u32 k = 1; k < COLUMNS; ++k) merge_sums(sums, &places[k]);
  }
}

#define PUT_MEMBER(name, at) copy_words(part + (at), &sums->name, sizeof sums->name, __alignof__(sums->name));
#define GET_MEMBER(name, at) copy_words(&later.name, part + (at), sizeof later.name, __alignof__(later.name));

CX_GPU_INLINE char *part_of_block(char *scratch, u32 block) {
  return scratch + SCRATCH_HEADER_BYTES + (u64)block * PART_BYTES;
}

/* True in one thread, once all have arrived; its `sums` are then the totals. Without `takes_part`, it is true in none,
 * and `scratch` is left alone. */
CX_GPU_INLINE bool gather_sums(all_sums *sums, all_sums *places, u32 *is_last, char *scratch, bool takes_part) {
  merge_block(sums, places, takes_part);
  if (thread_index() == 0) {
    char *part = part_of_block(scratch, block_index());
    if (takes_part && block_count() > 1) {
      EACH_MEMBER(PUT_MEMBER)
    }
    *is_last = takes_part && arrives_last(scratch);
  }
  sync_block();
  const bool merges_parts = *is_last && block_count() > 1;
  if (merges_parts) {
    clear_sums(sums);
    CX_GPU_NO_UNROLL for (u32 block = thread_index(); block < block_count(); block += THREADS) {
      const char *part = part_of_block(scratch, block);
      all_sums later;
      EACH_MEMBER(GET_MEMBER)
      merge_sums(sums, &later);
    }
  }
  merge_block(sums, places, merges_parts);
  return *is_last && thread_index() == 0;
}
