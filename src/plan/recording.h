/* Whether a plan can be recorded in a graph that a stream of the caller's is capturing. The host has no part in the
 * launches of that graph, so it may do nothing but submit. */
#ifndef CEXEC_PLAN_RECORDING_H
#define CEXEC_PLAN_RECORDING_H

#include "plan/plan.h"

/* The first scheduler of `p` that is on a stream of the caller's, or NULL. */
const cx_scheduler *find_callers_stream(const plan *p);

/* CX_ERR_INVALID names the first step that cannot be recorded on `stream`. */
cx_status check_recording(const plan *p, const cx_scheduler *stream, bool values_are_read, cx_error *err);

#endif
