/* Counting the predecessors of a step that have yet to end, on any threads. */
#ifndef CEXEC_BASE_PREDECESSORS_H
#define CEXEC_BASE_PREDECESSORS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Each calls this as it ends. The last sees the others' work, and sets `unmet` back to `all` for the next run.
 * A count of 1 is the caller's own, so a step with one predecessor costs no locked instruction. */
static inline bool is_last_predecessor(_Atomic uint32_t *unmet, uint32_t all) {
  if (atomic_load_explicit(unmet, memory_order_acquire) != 1 &&
      atomic_fetch_sub_explicit(unmet, 1, memory_order_acq_rel) != 1)
    return false;
  atomic_store_explicit(unmet, all, memory_order_relaxed);
  return true;
}

#endif
