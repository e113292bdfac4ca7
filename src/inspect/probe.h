/* Times the work inside a segment, without a wait. Marks, which are tiny kernels, stand before and after each piece
 * and note the clock in memory that the host reads later. Unlike a driver's event, a mark can stand in a device loop.
 */
#ifndef CEXEC_INSPECT_PROBE_H
#define CEXEC_INSPECT_PROBE_H

#include "plan/plan.h"
#include "trace/range.h"

typedef struct probe probe;

/* Gives each segment a probe, before plan_prepare. Marks take the place of the forks that stood for regions. */
cx_status probes_attach(plan *p, cx_error *err);

/* Before plan_destroy, also if probes_attach has failed. Reports the times that have not been collected. */
void probes_detach(plan *p);

/* Around each submit to a device. `serial` is 0 if it failed. */
void probe_submitting(probe *p);
void probe_submitted(probe *p, uint64_t serial);

/* That submission has finished. Reports all that has run, unless a later one is still writing. */
void probe_collect(probe *p, uint64_t serial);

/* On the CPU: reports what has run. Work that has begun is closed, unless the segment is paused and `goes_on`. */
void probe_collect_here(probe *p, bool goes_on);

/* Makes the begin or the end of `r` no earlier than the end of the latest submission, once that is known. */
void probe_tie(probe *p, trace_range *r, range_edge edge);

#endif
