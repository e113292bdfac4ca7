/* Finds the kernels of a segment that need no barrier between them. */
#ifndef CEXEC_SEGMENT_FUSE_H
#define CEXEC_SEGMENT_FUSE_H

#include "base/arena.h"
#include "segment/segment.h"

/* Sets `fused` and `barrier_reason` on the kernels of `seg`, whose addresses are final, and may turn a fork into a
 * list where that lets its branches fuse. Reasons live in `memory`. Without memory it only fuses less. */
void fuse_segment(segment *seg, arena *memory);

#endif
