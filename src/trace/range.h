/* Work whose edges the host passes. An edge lies at the end of the device work before it, which is learnt later. */
#ifndef CEXEC_TRACE_RANGE_H
#define CEXEC_TRACE_RANGE_H

#include "trace/trace.h"

typedef enum range_edge { RANGE_BEGIN, RANGE_END } range_edge;

typedef struct trace_range {
  trace_event event;
  mutex lock; /* guards the rest */
  size_t holders;
  int64_t not_before[2]; /* for each edge */
} trace_range;

/* Copies `e` with its name, and enters it. NULL if there is no memory. */
trace_range *range_open(const trace_event *e);

/* Leaves it. It is reported when every range_hold has been answered too. */
void range_close(trace_range *r);

/* Promises one range_settle, which says that the edge is no earlier than `time`. */
void range_hold(trace_range *r);
void range_settle(trace_range *r, range_edge edge, int64_t time);

#endif
