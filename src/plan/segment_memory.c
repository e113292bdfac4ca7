/* Gives a lowered segment its memory, which makes its addresses final, so that it can be fused. */
#include "backend/memory.h"
#include "backend/stand_ins.h"
#include "plan/lower_parts.h"
#include "plan/overlap.h"
#include "plan/reorder.h"
#include "segment/fuse.h"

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
  const bool can_fail = l->now.failing_kernels > 0;
  if (end == 0 && s->staged_count == 0 && !s->has_loop && !can_fail) return true;
  const size_t report = round_up(CACHE_LINE + end, CACHE_LINE);
  const size_t used = can_fail ? report + sizeof(failure_report) : CACHE_LINE + end;
  s->pinned_bytes = staging_measure(s, used);
  s->pinned = memory_take(l->scheduler, s->pinned_bytes, USE_PINNED);
  if (!s->pinned) return false;
  staging_place(s, used);
  if (s->has_loop || can_fail)
    s->segment.signals =
        l->scheduler->backend->device->is_steered_by_host ? lowering_alloc(l, sizeof(loop_signals)) : (void *)s->pinned;
  if (can_fail) s->segment.failure = (failure_report *)(void *)(s->pinned + report);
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

static size_t bytes_of_slot_block(const segment *seg) {
  return seg->slot_bytes + seg->scheduler->backend->device->bytes_after_slots;
}

cx_status planned_segment_place(lowering *l, planned_segment *s, cx_error *err) {
  segment *seg = &s->segment;
  const bool on_device = scheduler_is_device(seg->scheduler);
  s->is_traced = (l->tracing & TRACE_EVENTS) != 0;
  seg->name = describe(l, s);
  seg->slot_bytes = l->now.slot_bytes;
  if (seg->slot_bytes > 0)
    seg->slots = on_device ? memory_take(seg->scheduler, bytes_of_slot_block(seg), USE_DEVICE)
                           : arena_alloc_aligned(l->memory, round_up(seg->slot_bytes, CACHE_LINE), CACHE_LINE);
  if (!on_device) s->mirror = seg->slots;
  if (!on_device) seg->failure = lowering_alloc(l, sizeof *seg->failure);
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
  seg->takes_new_arguments = planning_with != NULL;
  seg->takes_new_sizes = planning_with && planning_with->has_free_sizes;
  seg->find_allocation = memory_find_allocation;
  const spec *options = &seg->scheduler->spec;
  if (options->fuse) {
    fuse_segment(seg, l->memory);
    reorder_segment(l, s);
  }
  if (options->fuse || options->always_overlaps) overlap_segment(l, s);
  return l->out_of_memory ? error_no_memory(err) : CX_OK;
}

void planned_segment_release(planned_segment *s) {
  segment *seg = &s->segment;
  cx_scheduler *scheduler = seg->scheduler;
  failure_unref(s->failure);
  if (scheduler_is_device(scheduler) && scheduler_is_inherited(scheduler)) return;
  if (s->is_prepared) scheduler->backend->release(seg);
  if (!scheduler_is_device(scheduler)) return;
  memory_give_back(scheduler, seg->slots, bytes_of_slot_block(seg), USE_DEVICE);
  memory_give_back(scheduler, s->pinned, s->pinned_bytes, USE_PINNED);
}
