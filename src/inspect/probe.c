/* Turns what a segment's marks have noted into events. */
#include "backend/memory.h"
#include "inspect/probe_spans.h"
#include "segment/planned_segment.h"

enum { MAX_CLOCKS = 64 };

/* An edge of a host's range that waits to learn when a submission ended; see probe_tie. */
typedef struct edge_tie {
  struct edge_tie *next;
  trace_range *range;
  range_edge edge;
  int64_t submission; /* counted from the last collection */
} edge_tie;

/* A bit for each queue of its own that is shown. Numbers are reused, so that tracks stay few. */
static _Atomic uint64_t own_queues;

/* For each GPU, the host's clock minus its own; 0 until it is known. */
static _Atomic int64_t clock_offsets[MAX_CLOCKS];

static void name_queue(probe *p) {
  const cx_scheduler *s = p->segment->scheduler;
  if (!p->segment->own_queue) {
    (void)snprintf(p->queue_name, sizeof p->queue_name, "%.16s queue %u", s->name, s->number);
    return;
  }
  uint64_t taken = atomic_load(&own_queues);
  do p->queue_bit = ~taken & (taken + 1);
  while (!atomic_compare_exchange_weak(&own_queues, &taken, taken | p->queue_bit));
  (void)snprintf(p->queue_name, sizeof p->queue_name, "%.16s side queue %d", s->name,
                 __builtin_ffsll((long long)p->queue_bit));
}

cx_status probes_attach(plan *p, cx_error *err) {
  for (planned_segment *s = p->segments; s; s = s->next) {
    s->probe = arena_alloc_zero(&p->memory, sizeof *s->probe);
    if (!s->probe) return error_no_memory(err);
    s->probe->segment = &s->segment;
    if (scheduler_is_device(s->segment.scheduler)) name_queue(s->probe);
    if (!probe_place_marks(s->probe, &p->memory)) return error_no_memory(err);
  }
  return CX_OK;
}

/* When that call of `s` ended; or `otherwise`, if it has not ended or the record had no room for it. */
static int64_t end_of_call(const span *s, int64_t call, int64_t otherwise) {
  return call < s->record[RECORD_CALLS] && call < s->capacity ? s->record[RECORD_TIMES + 2 * call + 1] : otherwise;
}

/* Work begins after its submit and ends before the host sees that. The offset moves only when it breaks one of those
 * bounds, which follows the drift of the clocks. It starts at the first, which is tight, as the queue was idle. */
static int64_t clock_offset(const probe *p, int64_t now) {
  const cx_scheduler *s = p->segment->scheduler;
  if (!s->backend->is_gpu || s->backend->device->is_steered_by_host) return 0;
  const span *whole = p->spans;
  const int64_t calls = whole->record[RECORD_CALLS];
  const int64_t first = whole->record[calls > 0 ? RECORD_TIMES : RECORD_BEGAN];
  _Atomic int64_t *known = &clock_offsets[s->spec.device % MAX_CLOCKS];
  int64_t offset = atomic_load(known);
  if (first == 0) return offset;
  const int64_t least = p->first_submitted_at - first;
  const int64_t most = now - (calls > 0 ? end_of_call(whole, calls - 1, first) : first);
  if (offset == 0 || offset < least) offset = least;
  if (offset > most) offset = most;
  atomic_store(known, offset);
  return offset;
}

static void report_call(const span *s, int64_t begin, int64_t end) {
  trace_event e = s->event;
  e.shown.begin_ns = begin;
  e.shown.end_ns = end > begin ? end : begin;
  trace_report(&e);
}

/* A span is left open by a loop that has halted, or by a fault. */
static void report_span(const span *s, int64_t offset, int64_t now, bool goes_on) {
  int64_t *record = s->record;
  const int64_t kept = record[RECORD_CALLS] < s->capacity ? record[RECORD_CALLS] : s->capacity;
  int64_t rest = record[RECORD_TOTAL];
  for (const int64_t *times = record + RECORD_TIMES; times < record + RECORD_TIMES + 2 * kept; times += 2) {
    report_call(s, times[0] + offset, times[1] + offset);
    rest -= times[1] - times[0];
  }
  if (record[RECORD_CALLS] > kept) {
    trace_event e = s->event;
    e.is_total = true;
    e.shown.begin_ns = now - rest;
    e.shown.end_ns = now;
    e.shown.count = (uint64_t)(record[RECORD_CALLS] - kept);
    trace_report(&e);
  }
  record[RECORD_CALLS] = record[RECORD_TOTAL] = 0;
  if (goes_on || record[RECORD_BEGAN] == 0) return;
  report_call(s, record[RECORD_BEGAN] + offset, now);
  record[RECORD_BEGAN] = 0;
}

static void collect(probe *p, bool goes_on) {
  const int64_t now = now_ns();
  const int64_t offset = clock_offset(p, now);
  for (edge_tie *t; (t = p->ties); heap_free(t)) {
    p->ties = t->next;
    range_settle(t->range, t->edge, end_of_call(p->spans, t->submission, now - offset) + offset);
  }
  for (const span *s = p->spans; s; s = s->next) report_span(s, offset, now, goes_on);
  p->unread = 0;
}

void probe_collect_here(probe *p, bool goes_on) { collect(p, goes_on); }

void probe_collect(probe *p, uint64_t serial) {
  mutex_lock(&p->lock);
  if (p->unread > 0 && !p->submitting && serial == p->serial) collect(p, false);
  mutex_unlock(&p->lock);
}

void probe_submitting(probe *p) {
  mutex_lock(&p->lock);
  p->submitting = true;
  if (p->unread == 0) p->first_submitted_at = now_ns();
  mutex_unlock(&p->lock);
}

void probe_submitted(probe *p, uint64_t serial) {
  mutex_lock(&p->lock);
  p->submitting = false;
  p->unread += serial != 0;
  if (serial != 0) p->serial = serial;
  mutex_unlock(&p->lock);
}

void probe_tie(probe *p, trace_range *r, range_edge edge) {
  mutex_lock(&p->lock);
  edge_tie *t = p->unread > 0 ? heap_alloc(sizeof *t) : NULL;
  if (t) {
    *t = (edge_tie){p->ties, r, edge, p->unread - 1};
    p->ties = t;
    range_hold(r);
  }
  mutex_unlock(&p->lock);
}

static void destroy(probe *p) {
  if (p->unread > 0) collect(p, false);
  atomic_fetch_and(&own_queues, ~p->queue_bit);
  memory_give_back(p->segment->scheduler, p->records, p->record_bytes + 1, USE_PINNED);
}

void probes_detach(plan *p) {
  for (planned_segment *s = p->segments; s && s->probe; s = s->next)
    if (!scheduler_is_device(s->segment.scheduler) || !scheduler_is_inherited(s->segment.scheduler)) destroy(s->probe);
}
