/* Finds the kernels of a segment that need no barrier between them. */
#ifndef CEXEC_SEGMENT_FUSE_H
#define CEXEC_SEGMENT_FUSE_H

#include "base/arena.h"
#include "segment/segment.h"

/* A longer group saves little and compiles slowly. */
enum { MAX_FUSED_KERNELS = 16 };

/* Sets `fused` and `barrier_reason` on the kernels of `seg`, whose addresses are final, and may turn a fork into a
 * list where that lets its branches fuse. Reasons live in `memory`. Without memory it only fuses less. */
void fuse_segment(segment *seg, arena *memory);

static inline bool is_range_kernel(const node *n) { return n && n->kind == NODE_KERNEL && n->kernel.kernel->rank > 0; }

bool same_range(const cx_range *a, const cx_range *b);

/* Whether these kernels, in this order, would be right as one group. It does not ask whether that would pay. */
bool kernels_can_fuse(const segment *seg, const kernel_node *const *kernels, size_t count);

#endif
