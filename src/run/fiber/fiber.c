#include "run/fiber/runner.h"

void fiber_init(fiber *f) {
  f->task.run = run_posted_fiber;
  f->failure = NULL;
  atomic_init(&f->lanes, 0);
  f->pending = (pending_set){0};
  f->past = NULL;
  buffer_init(&f->buffers[0]);
  buffer_init(&f->buffers[1]);
}

void root_rewind(root *r, frame *top, stop_node *stop) {
  fiber *f = &r->fiber;
  fiber_recover(f);
  f->task.owner = r;
  f->at = top->plan.steps;
  f->frame = top;
  f->sent = f->resumed = f->was_refused = f->in_race = f->in_cleanup = false;
  f->stop = stop;
  f->round = NULL;
  f->fork = NULL;
  atomic_init(&r->start, 0);
  r->is_recording = false;
}

uint64_t root_start(const fiber *f) {
  static _Atomic uint64_t starts;
  root *r = (root *)f->task.owner;
  uint64_t none = 0;
  if (!atomic_load(&r->start)) atomic_compare_exchange_strong(&r->start, &none, atomic_fetch_add(&starts, 1) + 1);
  return atomic_load(&r->start);
}

void fiber_fail(fiber *f, failure *cause) {
  if (f->channel == CHANNEL_ERROR) {
    failure_unref(cause);
    return;
  }
  f->channel = CHANNEL_ERROR;
  f->failure = cause;
  f->values = (value_list){0};
}

void fiber_fail_step(fiber *f, const char *name, cx_error *error) {
  error_prefix(error, name);
  fiber_fail(f, failure_from(error));
}

void fiber_fail_to_keep(fiber *f, const step *s, cx_status status) {
  fiber_fail(f, failure_create(status, "%.300s: %s", step_name(s), buffer_problem(status)));
}

void fiber_stop(fiber *f) {
  if (f->channel != CHANNEL_VALUE) return;
  f->channel = CHANNEL_STOPPED;
  f->values = (value_list){0};
}

void fiber_recover(fiber *f) {
  if (f->failure) failure_unref(f->failure);
  f->failure = NULL;
  f->channel = CHANNEL_VALUE;
  f->values = (value_list){0};
}

void fiber_conclude(fiber *f, const step *s, cx_call *call, cx_status status) {
  failure *cause = call_conclude(call, status, step_name(s));
  if (call->out) fiber_recover(f);
  if (cause) fiber_fail(f, cause);
  else if (status == CX_STOPPED) fiber_stop(f);
  else if (call->out) fiber_send(f, buffer_list(call->out));
}

void fiber_own_values(fiber *f, const step *s) {
  if (f->values.count == 0) return;
  value_buffer *spare = fiber_spare(f);
  if (fiber_check_kept(f, s, buffer_append_from_host(spare, f->values))) f->values = buffer_list(spare);
}

void fiber_inherit_pending(fiber *f, const pending_set *from) {
  if (from->count == 0 || pending_inherit(&f->pending, from)) return;
  const visit v = visit_begin();
  failure *fault = pending_await(from, &v);
  visit_end(&v);
  if (fault) fiber_fail(f, fault);
}
