#include "trace/range.h"

#include "base/heap.h"

#include <string.h>

static int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }

trace_range *range_open(const trace_event *e) {
  const size_t bytes = strlen(e->shown.name) + 1;
  trace_range *r = heap_alloc(sizeof *r + bytes);
  if (!r) return NULL;
  *r = (trace_range){.event = *e, .holders = 1};
  r->event.shown.name = memcpy(r + 1, e->shown.name, bytes);
  trace_enter(&r->event);
  return r;
}

void range_close(trace_range *r) {
  trace_leave(&r->event);
  range_settle(r, RANGE_END, 0);
}

void range_hold(trace_range *r) {
  mutex_lock(&r->lock);
  ++r->holders;
  mutex_unlock(&r->lock);
}

void range_settle(trace_range *r, range_edge edge, int64_t time) {
  mutex_lock(&r->lock);
  r->not_before[edge] = later(r->not_before[edge], time);
  const bool last = --r->holders == 0;
  mutex_unlock(&r->lock);
  if (!last) return;
  cx_event *e = &r->event.shown;
  e->begin_ns = later(e->begin_ns, r->not_before[RANGE_BEGIN]);
  e->end_ns = later(e->begin_ns, later(e->end_ns, r->not_before[RANGE_END]));
  trace_report(&r->event);
  heap_free(r);
}
