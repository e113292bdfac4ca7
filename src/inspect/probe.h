/* Times the work inside a segment, without a wait. Marks, which are tiny kernels, stand before and after each piece
 * and note the clock in memory that the host reads later. Unlike a CUDA event, a mark can stand in a device loop. */
#ifndef CEXEC_INSPECT_PROBE_H
#define CEXEC_INSPECT_PROBE_H

#include "backend/scheduler.h"
#include "base/arena.h"
#include "trace/range.h"

typedef struct probe probe;

/* Puts marks into `seg`, which has been fused, and dissolves its regions. NULL if there is no memory. */
probe *probe_create(segment *seg, arena *memory);
void probe_destroy(probe *p);

/* Around each submit to a device. `serial` is 0 if it failed. */
void probe_submitting(probe *p);
void probe_submitted(probe *p, uint64_t serial);

/* That submission has finished. Reports all that has run, unless a later one is still writing. */
void probe_collect(probe *p, uint64_t serial);

/* On the CPU: reports what has run. Work that has begun is closed, unless it `goes_on`. */
void probe_collect_here(probe *p, bool goes_on);

/* Moves an edge of `r` behind the latest submission. */
void probe_tie(probe *p, trace_range *r, range_edge edge);

#endif
