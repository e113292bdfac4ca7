/* CX_INTO and copies where no segment can take them. */
#include "backend/memory.h"
#include "backend/shuffle/check/check.h"
#include "run/steps/steps.h"
#include "sender/copy.h"

/* Any back end can reach shuffle's memory. */
static bool are_strangers(const backend *a, const backend *b) {
  return a && b && a != b && a != &shuffle_backend && b != &shuffle_backend;
}

static cx_status copy_now(fiber *f, const step *s, copy_node *copy, const backend *sides[2], cx_error *err) {
  const bool may_be_checked = atomic_load_explicit(&checks_are_in_use, memory_order_relaxed);
  if (may_be_checked && check_copy(copy, &f->past, err) != CX_OK) return err->code;
  const backend *device = sides[0] && (sides[0] != &shuffle_backend || !sides[1]) ? sides[0] : sides[1];
  if (!device) {
    copy_rows(copy->dst, copy->src, &copy->rows, 0, copy->bytes);
    return CX_OK;
  }
  counters *counts = &s->scheduler->counters;
  const int64_t began = scheduler_is_device(s->scheduler) ? count_beginning(counts, CX_COUNT_HOST_WAITS) : 0;
  const cx_status status = are_strangers(sides[0], sides[1]) ? copy_through_host(sides[0], sides[1], copy, err)
                                                             : device->device->copy_now(copy, err);
  if (began) report_counted(counts, CX_COUNT_HOST_WAITS, 1, step_name(s), began, 0);
  return status;
}

fiber *run_copy(runner *r, fiber *f, step *s) {
  if (!reach_with_values(r, &f, s)) return f;
  copy_node copy = {s->sender->dst, s->sender->src, s->sender->size, *sender_rows(s->sender)};
  const backend *sides[2] = {memory_device_of(copy.dst), memory_device_of(copy.src)};
  cx_error error;
  if (copy_now(f, s, &copy, sides, &error) != CX_OK) fiber_fail_step(f, step_name(s), &error);
  return go_to(f, s + 1);
}

/* All types are checked first, so that a failing step stores nothing. */
static cx_status store(fiber *f, const step *s, cx_error *err) {
  const value_list values = f->values;
  const cx_target_ *targets = sender_data(s->sender);
  const size_t count = (size_t)s->sender->count;
  for (size_t k = 0; k < count; ++k)
    if (k >= values.count || values.items[k].type != targets[k].type)
      return type_mismatch(err, k, values.count, targets[k].type, k < values.count ? values.items[k].type : 0);
  cx_status status = CX_OK;
  for (size_t k = 0; k < count && status == CX_OK; ++k) {
    const backend *sides[2] = {s->flags & STEP_STORES_ON_DEVICE ? memory_device_of(targets[k].address) : NULL, NULL};
    copy_node copy = {
        .dst = targets[k].address, .src = value_data(&values.items[k]), .bytes = type_size(targets[k].type)};
    status = copy_now(f, s, &copy, sides, err);
  }
  return status;
}

fiber *run_into(runner *r, fiber *f, step *s) {
  if (!reach_with_values(r, &f, s)) return f;
  cx_error error;
  if (store(f, s, &error) != CX_OK) fiber_fail_step(f, step_name(s), &error);
  return go_to(f, s + 1);
}
