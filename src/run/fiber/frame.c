/* A frame is a plan with the run-time state of its steps. All of that is made at connect, so that running allocates
 * nothing. */
#include "inspect/explain.h"
#include "inspect/probe.h"
#include "run/polled/order.h"
#include "run/polled/polled.h"
#include "run/steps/steps.h"

/* A small plan's steps share the frame's own block, and so does the state of a short one, such as a fork of two. */
enum { MAX_INLINE_STEPS = 32, MAX_STEPS_WITH_INLINE_STATE = 10, STATE_BYTES_PER_STEP = 128 };

static void *create_state(frame *owner, step *s) {
  switch (s->kind) {
  case STEP_FORK: return fork_state_create(owner, s);
  case STEP_LOOP:
  case STEP_FINALLY: return saved_state_create(owner, s);
  case STEP_STOPPABLE: return stop_scope_create(owner, s);
  case STEP_BULK: return bulk_state_create(owner);
  case STEP_ASYNC: return async_state_create(owner, s);
  case STEP_POLLED: return polled_state_create(owner, s);
  case STEP_DELAY: return delay_state_create(owner, s);
  case STEP_AWAIT: return waiter_create(owner, s);
  case STEP_REGION: return region_state_create(owner, s);
  case STEP_JUST_ERROR: {
    failure *f = failure_create(s->sender->code, "%s", (const char *)sender_data(s->sender));
    return f == failure_no_memory() ? NULL : f;
  }
  default: return NULL;
  }
}

static step *next_host_step(step *s) { return s + (s->kind == STEP_SEGMENT ? s->jump : 1); }

static bool create_states(frame *owner) {
  const step *const last = owner->plan.steps + owner->plan.last_with_state;
  for (step *s = owner->plan.steps; s <= last; s = next_host_step(s))
    if ((s->flags & STEP_HAS_STATE) && !(s->state = create_state(owner, s))) return false;
  return true;
}

/* Kept out of line, since a plan of host functions needs none of this. */
__attribute__((noinline)) static cx_status prepare_plan(plan *p, const plan_context *context, cx_error *err) {
  cx_status status = trace_needs_probes(p->tracing) ? probes_attach(p, err) : CX_OK;
  if (status == CX_OK) status = plan_prepare(p, err);
  if (status == CX_OK && (p->tracing & TRACE_EXPLAIN) && context->is_operation) plan_explain(p, EXPLAIN_TEXT, stderr);
  return status;
}

frame *frame_create(cx_sender *work, const plan_context *context, cx_error *err) {
  const size_t steps = work && work->steps < MAX_INLINE_STEPS ? work->steps + 1 : 0;
  const size_t header = round_up(sizeof(frame), ARENA_ALIGNMENT);
  const bool may_have_state = steps > 0 && steps <= MAX_STEPS_WITH_INLINE_STATE && (work->flags & SENDER_NEEDS_CHECKS);
  const size_t step_bytes = sizeof(step) + (may_have_state ? STATE_BYTES_PER_STEP : 0);
  const size_t bytes = header + round_up(steps * step_bytes, ARENA_ALIGNMENT);
  frame *f = block_alloc(bytes);
  if (!f) {
    cx_unref(work);
    error_no_memory(err);
    return NULL;
  }
  f->plan.memory = (arena){.next = (char *)f + header, .end = (char *)f + bytes};
  f->parent = NULL;
  f->scheduler = NULL;
  f->bytes = (uint32_t)bytes;
  atomic_init(&f->keeps_children, false);
  cx_status status = plan_build(&f->plan, work, context, err);
  if (status == CX_OK && (f->plan.segments || f->plan.tracing)) status = prepare_plan(&f->plan, context, err);
  if (poller && status == CX_OK) order_plan(&f->plan, context->lanes_after);
  if (status != CX_OK) f->plan.has_state = false;
  else if (!f->plan.has_state || create_states(f)) return f;
  else error_set(err, CX_ERR_NO_MEMORY, "out of memory, or of threads, while connecting");
  frame_destroy(f);
  return NULL;
}

__attribute__((always_inline)) static inline void free_states(frame *owner, frame **dead) {
  const plan *p = &owner->plan;
  const bool keeps_children = atomic_load_explicit(&owner->keeps_children, memory_order_relaxed);
  if (!p->has_state && !keeps_children) return;
  const step *const last = p->steps + (keeps_children ? p->count - 1 : p->last_with_state);
  for (step *s = p->steps; s <= last; s = next_host_step(s)) {
    if (!s->state) continue;
    switch (s->kind) {
    case STEP_FORK: fork_state_free(s->state); break;
    case STEP_LOOP:
    case STEP_FINALLY: saved_state_free(s->state); break;
    case STEP_DELAY: delay_state_free(s->state); break;
    case STEP_AWAIT: waiter_return_loan(s->state); break;
    case STEP_REGION: region_state_free(s->state); break;
    case STEP_JUST_ERROR: failure_unref(s->state); break;
    case STEP_LET:
      ((frame *)s->state)->next_to_free = *dead;
      *dead = s->state;
      break;
    default: break;
    }
  }
}

static inline void free_frame(frame *f) {
  if (f->plan.tracing) probes_detach(&f->plan);
  plan_destroy(&f->plan);
  if (f->scheduler) cx_scheduler_close(f->scheduler);
  block_free(f, f->bytes);
}

/* Children go before their parents, whose senders keep their schedulers and their user data alive. */
__attribute__((noinline)) static void destroy_frames(frame *unvisited) {
  frame *visited = NULL;
  while (unvisited) {
    frame *f = unvisited;
    unvisited = f->next_to_free;
    free_states(f, &unvisited);
    f->next_to_free = visited;
    visited = f;
  }
  for (frame *next; visited; visited = next) {
    next = visited->next_to_free;
    free_frame(visited);
  }
}

/* Most frames have no children. Keeping `top` out of the lists saves 3% of a small pipeline's time. */
void frame_destroy(frame *top) {
  frame *children = NULL;
  free_states(top, &children);
  if (children) destroy_frames(children);
  free_frame(top);
}

void frame_release_device_work(frame *top) {
  for (step *s = top->plan.steps; s->kind != STEP_END; s = next_host_step(s)) {
    if (s->kind == STEP_AWAIT) waiter_return_loan(s->state);
    if (s->kind != STEP_LET || !s->state) continue;
    frame_destroy(s->state);
    s->state = NULL;
  }
}
