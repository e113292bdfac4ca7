/* Gives a lowered segment its memory, and hands it to its back end. */
#include "backend/memory.h"
#include "plan/fusion/fuse.h"
#include "plan/lower.h"
#include "plan/probe.h"

#include <stdlib.h>

static int by_host_address(const void *left, const void *right) {
  const uintptr_t a = (uintptr_t)((const staged_range *)left)->host;
  const uintptr_t b = (uintptr_t)((const staged_range *)right)->host;
  return (a > b) - (a < b);
}

/* Ranges that overlap share their staging, so that the device's order holds among them. With no `base` it only
 * measures. Each range keeps its place within a cache line. */
static size_t place_staging(planned_segment *s, char *base, size_t used) {
  uintptr_t window_begin = 0;
  uintptr_t window_end = 0;
  size_t window_offset = used;
  for (size_t i = 0; i < s->staged_count; ++i) {
    staged_range *range = &s->staged[i];
    const uintptr_t begin = (uintptr_t)range->host;
    if (begin >= window_end) {
      window_begin = begin;
      window_offset = round_up(used, CACHE_LINE) + begin % CACHE_LINE;
    }
    if (begin + range->bytes > window_end) window_end = begin + range->bytes;
    used = window_offset + (window_end - window_begin);
    if (!base) continue;
    range->pinned = base + window_offset + (begin - window_begin);
    if (range->copy_out) range->copy->dst = range->pinned;
    else range->copy->src = range->pinned;
  }
  return used;
}

/* The part of the slots that holds every exported value. */
static void exported_span(const planned_segment *s, size_t *begin, size_t *end) {
  *begin = *end = 0;
  for (const item *e = s->exports; e && e < s->exports + s->export_count; ++e) {
    if (e->is_incoming) continue;
    if (*end == 0 || e->at < *begin) *begin = e->at;
    if (e->at + type_size(e->type) > *end) *end = e->at + type_size(e->type);
  }
}

static bool take_pinned_memory(lowering *l, planned_segment *s) {
  size_t begin = 0;
  size_t end = 0;
  exported_span(s, &begin, &end);
  if (end == 0 && s->staged_count == 0 && !s->has_loop) return true;
  if (s->staged_count > 1) qsort(s->staged, s->staged_count, sizeof *s->staged, by_host_address);
  s->pinned_bytes = place_staging(s, NULL, CACHE_LINE + end);
  s->pinned = memory_take(l->scheduler, s->pinned_bytes, USE_PINNED);
  if (!s->pinned) return false;
  place_staging(s, s->pinned, CACHE_LINE + end);
  if (s->has_loop) s->segment.signals = (loop_signals *)(void *)s->pinned;
  s->mirror = s->pinned + CACHE_LINE;
  if (end > begin) lower_copy_out(l, s->pinned + CACHE_LINE + begin, begin, end - begin);
  return true;
}

static const char *work_name(const cx_sender *s, char buffer[KERNEL_NAME_BYTES]) {
  return s->kind == SENDER_KERNEL ? kernel_name(s->kernel, buffer) : sender_name(s);
}

/* Only a device can fail in a way that needs the name, so the CPU's small segments do not pay for it. */
static const char *describe(lowering *l, const planned_segment *s) {
  if (!scheduler_is_device(l->scheduler) && !s->is_traced) return "segment";
  char first[KERNEL_NAME_BYTES];
  char last[KERNEL_NAME_BYTES];
  char text[3 * KERNEL_NAME_BYTES];
  const char *label = s->label;
  const bool several = l->now.first_work != l->now.last_work;
  (void)snprintf(text, sizeof text, "%.200s%ssegment %s%s%s", label ? label : "", label ? ": " : "",
                 work_name(l->now.first_work, first), several ? " to " : "",
                 several ? work_name(l->now.last_work, last) : "");
  char *name = arena_alloc(l->memory, strlen(text) + 1);
  return name ? memcpy(name, text, strlen(text) + 1) : NULL;
}

cx_status planned_segment_prepare(lowering *l, planned_segment *s, cx_error *err) {
  segment *seg = &s->segment;
  const bool on_device = scheduler_is_device(seg->scheduler);
  s->is_traced = (l->tracing & TRACE_EVENTS) != 0;
  seg->name = describe(l, s);
  seg->slot_bytes = l->now.slot_bytes;
  if (seg->slot_bytes > 0)
    seg->slots = on_device ? memory_take(seg->scheduler, seg->slot_bytes, USE_DEVICE)
                           : arena_alloc_aligned(l->memory, round_up(seg->slot_bytes, CACHE_LINE), CACHE_LINE);
  if (!on_device) s->mirror = seg->slots;
  if (!seg->name || (seg->slot_bytes > 0 && !seg->slots) || (on_device && !take_pinned_memory(l, s)) ||
      l->out_of_memory)
    return error_set(err, CX_ERR_NO_MEMORY, "%s: out of memory on %s", seg->name ? seg->name : "segment",
                     seg->scheduler->name);

  for (size_t i = 0; i < l->now.uses; ++i) {
    const slot_use *use = (const slot_use *)l->uses.items + i;
    const char *address = seg->slots + use->offset;
    memcpy(use->pointer, (const void *)&address, sizeof address);
  }
  seg->first = l->first;
  if (seg->scheduler->spec.fuse) fuse_segment(seg, l->memory);
  if (lowering_is_probed(l) && !(s->probe = probe_create(seg, l->memory))) return error_no_memory(err);
  const cx_status status = seg->scheduler->backend->prepare(seg, err);
  s->is_prepared = status == CX_OK;
  if (status != CX_OK && status != CX_ERR_COMPILE && on_device) error_prefix(err, seg->name);
  return status;
}

void planned_segment_release(planned_segment *s) {
  segment *seg = &s->segment;
  cx_scheduler *scheduler = seg->scheduler;
  failure_unref(s->failure);
  if (scheduler_is_device(scheduler) && scheduler_is_inherited(scheduler)) return;
  if (s->probe) probe_destroy(s->probe);
  if (s->is_prepared) scheduler->backend->release(seg);
  if (!scheduler_is_device(scheduler)) return;
  memory_give_back(scheduler, seg->slots, seg->slot_bytes, USE_DEVICE);
  memory_give_back(scheduler, s->pinned, s->pinned_bytes, USE_PINNED);
}

cx_status call_foreign(const foreign_node *self, segment *seg, void *stream, cx_error *err) {
  planned_segment *s = CONTAINER_OF(seg, planned_segment, segment);
  cx_call call = {.scheduler = self->policy, .stop = s->stop, .stream = stream};
  cx_status status = self->sender->then(&call, self->sender->user);
  failure *cause = call_conclude(&call, status, self->name);
  if (cause) status = error_copy(err, &cause->error);
  else if (status == CX_STOPPED) error_set(err, status, "stopped");
  failure_unref(cause);
  s->function_failed = status != CX_OK;
  return status;
}

/* Comparing every pair must stay cheap beside a launch. */
enum { MOST_RANGE_PAIRS = 4096 };

bool segment_must_follow_on_host(const planned_segment *later, const planned_segment *earlier) {
  if ((later->reads_host && earlier->staged_count > 0) || (earlier->reads_host && later->staged_count > 0)) return true;
  if (later->staged_count * earlier->staged_count > MOST_RANGE_PAIRS) return true;
  for (size_t i = 0; i < later->staged_count; ++i) {
    const staged_range *in = &later->staged[i];
    if (in->copy_in && later == earlier) return true;
    for (size_t j = 0; in->copy_in && j < earlier->staged_count; ++j) {
      const staged_range *out = &earlier->staged[j];
      if (out->copy_out && (uintptr_t)in->host < (uintptr_t)out->host + out->bytes &&
          (uintptr_t)out->host < (uintptr_t)in->host + in->bytes)
        return true;
    }
  }
  return false;
}
