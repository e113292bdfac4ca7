#include "plan/recording.h"

#include "segment/planned_segment.h"

const cx_scheduler *find_callers_stream(const plan *p) {
  for (const planned_segment *s = p->segments; s; s = s->next)
    if (s->segment.scheduler->spec.borrows_stream) return s->segment.scheduler;
  return NULL;
}

static cx_status refuse(const char *name, const char *cause, cx_error *err) {
  return error_set(err, CX_ERR_INVALID, "%.400s: the stream is being captured, and %s; start this outside the capture",
                   name, cause);
}

static const kernel_info *find_failing_kernel(const node *n) {
  const kernel_info *found = NULL;
  for (; n && !found; n = n->next) {
    if (n->kind == NODE_KERNEL && n->kernel.can_fail) found = n->kernel.kernel;
    for (size_t k = 0; n->kind == NODE_FORK && k < n->fork.count && !found; ++k)
      found = find_failing_kernel(n->fork.branches[k]);
    if (n->kind != NODE_LOOP && n->kind != NODE_BRANCH) continue;
    found = find_failing_kernel(n->kind == NODE_LOOP ? n->loop.head : n->branch.yes);
    if (!found) found = find_failing_kernel(n->kind == NODE_LOOP ? n->loop.tail : n->branch.no);
  }
  return found;
}

static cx_status check_segment(const planned_segment *s, const cx_scheduler *stream, cx_error *err) {
  const segment *seg = &s->segment;
  if (seg->scheduler != stream) return refuse(seg->name, "this work is on another scheduler", err);
  if (s->staged_count > 0)
    return refuse(seg->name,
                  "a cx_copy or CX_INTO with ordinary host memory needs the host, as cx_alloc_host's does not", err);
  char name[KERNEL_NAME_BYTES];
  const kernel_info *failing = seg->failure ? find_failing_kernel(seg->first) : NULL;
  return failing ? refuse(kernel_name(failing, name), "a kernel that can fail needs the host to report that", err)
                 : CX_OK;
}

/* Whether the thread in cx_start goes through it without a wait, and without looking at a value. */
static bool only_submits(const step *s, const cx_scheduler *stream) {
  switch (s->kind) {
  case STEP_MOVE: return s->scheduler == stream || scheduler_runs_in_place(s->scheduler);
  case STEP_FORK: return !is_race(s) && (s->scheduler == stream || scheduler_runs_in_place(s->scheduler));
  case STEP_LOOP: return loop_leads(s, stream);
  case STEP_FORWARD:
  case STEP_JUST:
  case STEP_ITERATION:
  case STEP_BODY:
  case STEP_BRANCH_END:
  case STEP_JOIN:
  case STEP_LOOP_END:
  case STEP_REGION:
  case STEP_REGION_END: return true;
  default: return false;
  }
}

/* A construct stays with the host for the sake of something inside it, which is the better one to name. */
cx_status check_recording(const plan *p, const cx_scheduler *stream, bool values_are_read, cx_error *err) {
  const step *culprit = NULL;
  for (const step *s = p->steps; s->kind != STEP_END; s += s->kind == STEP_SEGMENT ? s->jump : 1) {
    if (s->kind == STEP_SEGMENT) {
      if (check_segment(s->state, stream, err) != CX_OK) return CX_ERR_INVALID;
    } else if (!only_submits(s, stream)) {
      const bool is_construct = step_opens(s) || step_closes(s);
      if (!culprit || !is_construct) culprit = s;
      if (!is_construct) break;
    }
  }
  if (culprit) {
    const cx_status status = refuse(sender_name(culprit->sender), "this step needs the host", err);
    if (culprit->label) error_prefix(err, culprit->label);
    return status;
  }
  if (values_are_read && (!p->outgoing || p->outgoing->count > 0))
    return refuse("the receiver's set_value", "no value can reach the host", err);
  return CX_OK;
}
