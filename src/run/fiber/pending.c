#include "run/fiber/pending.h"

#include "inspect/probe.h"

#include <stdlib.h>

enum {
  /* A thread keeps its seat this long while it waits for a device: a few short kernels. */
  SEATED_WAIT_NS = 50000,
  /* Each submit looks at every entry, so a long run of segments with results to stage out is cut by a wait. */
  MAX_COVERED_ENTRIES = 256,
  USUAL_DEPENDENCIES = 8
};

static _Atomic uint64_t submissions;

bool pending_reserve(pending_set *set, size_t count) {
  if (count <= set->capacity) return true;
  const size_t capacity = count < 4 ? 4 : 2 * count;
  pending_entry *entries = capacity <= UINT32_MAX ? heap_resize(set->entries, capacity * sizeof *entries) : NULL;
  if (entries) *set = (pending_set){entries, set->count, (uint32_t)capacity};
  return entries != NULL;
}

bool pending_inherit(pending_set *set, const pending_set *from) {
  if (!pending_reserve(set, (size_t)set->count + from->count)) return false;
  for (uint32_t i = 0; i < from->count; ++i) {
    set->entries[set->count] = from->entries[i];
    set->entries[set->count++].inherited = true;
  }
  return true;
}

void pending_mark_borrowed(pending_set *set) {
  for (uint32_t i = 0; i < set->count; ++i) set->entries[i].borrowed = true;
}

bool pending_holds_work(const pending_set *set) {
  for (uint32_t i = 0; i < set->count; ++i)
    if (!set->entries[i].is_idle) return true;
  return false;
}

bool pending_shares_borrowed(const pending_set *set) {
  for (uint32_t i = 0; i < set->count; ++i)
    if (set->entries[i].borrowed && set->entries[i].inherited) return true;
  return false;
}

static int by_serial(const void *left, const void *right) {
  const uint64_t a = ((const pending_entry *)left)->serial;
  const uint64_t b = ((const pending_entry *)right)->serial;
  return (a > b) - (a < b);
}

/* A later submission stands for an earlier one. A fault must still be reported to whoever comes after it. */
static bool needs_attention(const pending_entry *entry) {
  planned_segment *s = entry->segment;
  mutex_lock(&s->lock);
  const bool needed = entry->serial == s->submitted && (entry->serial > s->finished || s->failure);
  mutex_unlock(&s->lock);
  return needed;
}

void pending_tidy(pending_set *set) {
  if (set->count > 1) qsort(set->entries, set->count, sizeof *set->entries, by_serial);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < set->count; ++i) {
    const pending_entry entry = set->entries[i];
    if (kept > 0 && set->entries[kept - 1].serial == entry.serial) set->entries[kept - 1].covered |= entry.covered;
    else if (needs_attention(&entry)) set->entries[kept++] = entry;
  }
  set->count = kept;
}

bool pending_blocks(const pending_set *set, const planned_segment *next) {
  uint32_t covered = 0;
  for (uint32_t i = 0; i < set->count; ++i) {
    const planned_segment *earlier = set->entries[i].segment;
    if (!same_device(earlier->segment.scheduler, next->segment.scheduler) || segment_must_follow_on_host(next, earlier))
      return true;
    covered += set->entries[i].covered && (!earlier->probe || earlier->staged_count > 0);
  }
  return covered > MAX_COVERED_ENTRIES;
}

/* An entry that is covered stays only if the host has something to do when it finishes, or for the sake of a join. */
static void cover_with(pending_set *set, planned_segment *next, uint64_t serial) {
  const bool is_idle = next->is_move && !pending_holds_work(set);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < set->count; ++i) {
    pending_entry entry = set->entries[i];
    const planned_segment *s = entry.segment;
    const bool stays = s->staged_count > 0 || s->reads_host || s->probe || (entry.inherited && !entry.covered);
    entry.covered = true;
    if (s != next && stays) set->entries[kept++] = entry;
  }
  set->entries[kept] = (pending_entry){.segment = next, .serial = serial, .is_idle = is_idle};
  set->count = kept + 1;
}

static cx_status submit_traced(planned_segment *next, const submission *order, cx_error *err) {
  segment *seg = &next->segment;
  trace_event e = {.shown = {.kind = CX_EVENT_SEGMENT, .name = seg->name, .scheduler = seg->scheduler}};
  trace_enter(&e);
  if (next->probe) probe_submitting(next->probe);
  const cx_status status = seg->scheduler->backend->device->submit(seg, order, err);
  if (next->probe && status != CX_OK) probe_submitted(next->probe, 0);
  trace_leave(&e);
  return status;
}

cx_status pending_submit(pending_set *set, planned_segment *next, submission order, cx_error *err) {
  segment *usual[USUAL_DEPENDENCIES];
  segment **after = set->count <= USUAL_DEPENDENCIES ? usual : heap_alloc(set->count * sizeof(segment *));
  cx_status status = CX_OK;
  /* So that a foreign function's error or stop makes no cx_start wait for the device. */
  bool left_running = false;
  if (next->staged_count == 0 && !next->segment.signals && !next->probe) order.left_running = &left_running;
  if (!after || !pending_reserve(set, set->count + 1)) {
    status = error_no_memory(err);
  } else {
    order.after = after;
    for (uint32_t i = 0; i < set->count; ++i)
      if (!set->entries[i].covered) after[order.after_count++] = &set->entries[i].segment->segment;
    staging_copy_in(next);
    status = next->is_traced ? submit_traced(next, &order, err)
                             : next->segment.scheduler->backend->device->submit(&next->segment, &order, err);
  }
  if (after != usual) heap_free((void *)after);
  if (status != CX_OK && !left_running) return status;
  const uint64_t serial = atomic_fetch_add(&submissions, 1) + 1;
  mutex_lock(&next->lock);
  failure_unref(next->failure);
  next->failure = NULL;
  next->submitted = serial;
  mutex_unlock(&next->lock);
  if (next->probe) probe_submitted(next->probe, serial);
  cover_with(set, next, serial);
  return status;
}

static void await_segment(const pending_entry *entry, const visit *v) {
  planned_segment *s = entry->segment;
  mutex_lock(&s->lock);
  bool finished = s->finished >= entry->serial;
  mutex_unlock(&s->lock);
  if (finished) return;
  const device_ops *device = s->segment.scheduler->backend->device;
  cx_error fault;
  cx_status status = pool_current() ? device->wait(&s->segment, SEATED_WAIT_NS, &finished, &fault) : CX_OK;
  if (status == CX_OK && !finished) {
    visit_step_aside(v);
    status = device->wait(&s->segment, -1, &finished, &fault);
  }
  if (status == CX_OK) return;
  error_prefix(&fault, s->segment.name);
  failure *f = failure_from(&fault);
  mutex_lock(&s->lock);
  failure *spare = s->failure;
  s->failure = f;
  mutex_unlock(&s->lock);
  failure_unref(spare);
}

static failure *finish_segment(const pending_entry *entry, bool after_fault) {
  planned_segment *s = entry->segment;
  mutex_lock(&s->lock);
  if (s->finished < entry->serial && !s->failure && !after_fault) staging_copy_out(s);
  if (s->finished < entry->serial) s->finished = entry->serial;
  failure *fault = after_fault ? NULL : failure_ref(s->failure);
  mutex_unlock(&s->lock);
  return fault;
}

failure *pending_await(const pending_set *set, const visit *v) {
  for (uint32_t i = set->count; i > 0; --i) await_segment(&set->entries[i - 1], v);
  failure *first = NULL;
  for (uint32_t i = 0; i < set->count; ++i) {
    failure *fault = finish_segment(&set->entries[i], first != NULL);
    if (fault) first = fault;
  }
  return first;
}

void pending_collect(const pending_set *set) {
  for (uint32_t i = 0; i < set->count; ++i)
    if (set->entries[i].segment->probe) probe_collect(set->entries[i].segment->probe, set->entries[i].serial);
}
