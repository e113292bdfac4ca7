/* cx_let_* calls a new frame on the same fiber, and the end of a frame returns from it. */
#include "run/steps/steps.h"

static bool has_device_work(const frame *f) {
  return f->plan.has_device_work || atomic_load_explicit(&f->keeps_children, memory_order_relaxed);
}

/* Whether the frame has nothing left to do after `s`, and nothing that a child could need. */
static bool is_tail_call(const frame *current, const step *s) {
  if (!current->parent || current->plan.owns_resources) return false;
  for (++s; s->kind == STEP_IF_END || s->kind == STEP_ELSE; ++s)
    if (s->kind == STEP_ELSE) s += s->jump + s[s->jump].jump - 1;
  return s->kind == STEP_END;
}

static void detach_values(fiber *f, const step *s) {
  if (!fiber_owns_values(f) || has_device_work(f->frame)) fiber_own_values(f, s);
}

/* The child takes the place of the current frame, so that endless recursion needs no more memory than a loop. */
static fiber *replace_frame(runner *r, fiber *f, step *s, frame *child) {
  frame *current = f->frame;
  detach_values(f, s);
  if (!has_values(f)) {
    frame_destroy(child);
    return go_to(f, s + 1);
  }
  child->parent = current->parent;
  child->caller = current->caller;
  if (s->policy != current->caller->policy) child->scheduler = scheduler_ref(s->policy);
  cx_scheduler *scheduler = s->scheduler;
  frame_destroy(current);
  f->frame = child;
  f->at = child->plan.steps;
  return time_slice_is_over(r, scheduler) ? yield_thread(r, f, scheduler) : f;
}

static fiber *call_frame(runner *r, fiber *f, step *s, cx_sender *work) {
  const plan_context context = {.scheduler = s->policy,
                                .incoming = f->values.count == 0 ? &no_values : NULL,
                                .label = s->label,
                                .environment = s->environment,
                                .lanes_after = s[1].lanes,
                                .in_loop = f->round != NULL,
                                .in_fork = f->fork != NULL,
                                .in_race = f->in_race,
                                .runs_once = true};
  cx_error error;
  frame *child = frame_create(work, &context, &error);
  if (!child) {
    fiber_fail_step(f, step_name(s), &error);
    return go_to(f, s + 1);
  }
  if (is_tail_call(f->frame, s)) return replace_frame(r, f, s, child);
  child->parent = f->frame;
  child->caller = s;
  f->frame = child;
  return go_to(f, child->plan.steps);
}

/* A value that is at hand needs no frame. */
static fiber *send_at_once(fiber *f, step *s, cx_sender *just) {
  value_buffer *out = fiber_spare(f);
  const cx_status status = just->sends.count > 0 ? buffer_put(out, just->type, sender_data(just)) : CX_OK;
  if (fiber_check_kept(f, s, status)) fiber_send(f, buffer_list(out));
  cx_unref(just);
  return go_to(f, s + 1);
}

fiber *run_let(runner *r, fiber *f, step *s) {
  if (!reach_function(r, &f, s)) return f;
  if (s->state) frame_destroy(s->state); /* from an earlier round, whose device work has now finished */
  s->state = NULL;
  cx_call call = call_for(f, s, NULL);
  cx_sender *work = s->sender->let(&call, s->sender->user);
  if (!has_values(f)) {
    fiber_recover(f);
    f->sent = true;
  }
  if (!work && !call.failure)
    cx_fail(&call, CX_ERR_INVALID, "its function returned NULL; return cx_pass() to do nothing");
  if (call.failure) fiber_conclude(f, s, &call, work ? CX_OK : call.failure->error.code);
  if (!has_values(f)) {
    cx_unref(work);
    return go_to(f, s + 1);
  }
  return work && work->kind == SENDER_JUST ? send_at_once(f, s, work) : call_frame(r, f, s, work);
}

static fiber *return_from_frame(fiber *f, const step *end) {
  frame *child = f->frame;
  step *caller = child->caller;
  const bool still_needed = f->pending.count > 0;
  if (!still_needed) detach_values(f, end);
  f->frame = child->parent;
  if (still_needed) {
    pending_mark_borrowed(&f->pending);
    caller->state = child;
    atomic_store_explicit(&f->frame->keeps_children, true, memory_order_relaxed);
  } else {
    frame_destroy(child);
  }
  return go_to(f, caller + 1);
}

fiber *run_end(runner *r, fiber *f, step *s) {
  if (f->frame->parent) return return_from_frame(f, s);
  root *self = CONTAINER_OF(f, root, fiber);
  const root_kind *kind = self->kind;
  if (!kind->hands_over_device_work && !await_device(r, &f, WAIT_FOR_OUTCOME)) return f;
  if (kind->needs_scheduler && kind->needs_scheduler(self) && !move_to(r, &f, s->scheduler)) return f;
  if (f->pending.count == 0 && has_device_work(f->frame)) {
    fiber_own_values(f, s);
    frame_release_device_work(f->frame);
  }
  return kind->finish(self, r);
}
