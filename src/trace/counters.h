/* The counts behind cx_scheduler_count. */
#ifndef CEXEC_TRACE_COUNTERS_H
#define CEXEC_TRACE_COUNTERS_H

#include <cexec/scheduler.h>

#include <stdatomic.h>

enum { COUNTER_KINDS = CX_COUNT_COMPILES + 1 };

typedef struct counters {
  _Atomic uint64_t counts[COUNTER_KINDS];
} counters;

static inline void count_event(counters *c, cx_counter which, uint64_t times) {
  atomic_fetch_add_explicit(&c->counts[which], times, memory_order_relaxed);
}

#endif
