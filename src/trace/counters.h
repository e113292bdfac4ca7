/* Events that cx_scheduler_count counts. They enter the stream here, and go no further unless a tool is attached. */
#ifndef CEXEC_TRACE_COUNTERS_H
#define CEXEC_TRACE_COUNTERS_H

#include "trace/trace.h"

#include <cexec/scheduler.h>

enum { COUNTER_KINDS = CX_COUNT_COMPILES + 1 };
_Static_assert(COUNTER_KINDS == CX_EVENT_COMPILE + 1, "each counter has the number of its event");

typedef struct counters {
  _Atomic uint64_t counts[COUNTER_KINDS];
  const cx_scheduler *owner; /* this and the next are set when it is opened, and go into its events */
  trace_processor processor;
} counters;

/* A time of 0 is now. */
void report_counted(const counters *c, cx_counter which, uint64_t times, const char *name, int64_t began,
                    int64_t ended);

static inline void count_event(counters *c, cx_counter which, uint64_t times) {
  atomic_fetch_add_explicit(&c->counts[which], times, memory_order_relaxed);
  if (trace_is_on()) report_counted(c, which, times, NULL, 0, 0);
}

/* For an event that takes time. Unless the result is 0, the caller gives it to report_counted at the end. */
static inline int64_t count_beginning(counters *c, cx_counter which) {
  atomic_fetch_add_explicit(&c->counts[which], 1, memory_order_relaxed);
  return trace_is_on() ? now_ns() : 0;
}

#endif
